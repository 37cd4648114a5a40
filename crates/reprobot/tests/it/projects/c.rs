use super::sample::Sample;

const LIBRARY: &str = "#include <assert.h>
#include \"label.h\"
int width(const char *label) { int n = 0; while (label[n]) n++; return n; }
int share(int people) { assert(people > 0); return 100 / people; }
";
const SOURCES: [(&str, &str); 6] = [
    ("include/label.h", "int width(const char *label);\nint share(int people);\n"),
    ("src/label.c", LIBRARY),
    (
        "src/main.c",
        "#include \"label.h\"\nint main(int count, char **_) { return share(count - 1); }\n",
    ),
    ("tests/good.c", "#include \"label.h\"\nint main(void) { return width(\"\"); }\n"),
    ("tests/bad.c", "#include \"label.h\"\nint main(void) { return width(\"a\"); }\n"),
    // A package index's manifest, which does not make it a Node project.
    ("package.json", r#"{"name": "label"}"#),
];
const ASSERTION: &str = "label: /home/me/label.c:4: share: Assertion `people > 0' failed.";

fn sample(build_files: &[(&str, &str)]) -> Sample {
    Sample::new(&[build_files, &SOURCES].concat())
}

#[test]
fn cmake_builds_what_programs_and_sanitizers_need() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(label C)
        option(LABEL_BUILD_TESTS \"\" OFF)
        include_directories(include)\nadd_library(core SHARED src/label.c)\nlink_libraries(core)
        add_executable(label src/main.c)
        if(LABEL_BUILD_TESTS)\nenable_testing()\nforeach(name good bad)
          add_executable(${name} tests/${name}.c)\nadd_test(${name} ${name})
        endforeach()\nendif()";
    let overflow = "c\n#include <stdlib.h>\n#include <label.h>\n\
        int main(void) { char *text = malloc(1); *text = 'a'; return width(text); }";
    sample(&[("CMakeLists.txt", lists)])
        .lists_tests(1)
        .crashes("\n$ ./label", ASSERTION, ("src/label.c", 4))
        .crashes(
            overflow,
            "==1==ERROR: AddressSanitizer: heap-buffer-overflow on",
            ("src/label.c", 3),
        )
        .crashes("c\nwidth(NULL);", "Segmentation fault (core dumped)", ("src/label.c", 3));
}

#[test]
fn a_segfault_in_the_reporters_own_code_is_no_reproduction() {
    let report = "```c\nint *own = NULL; *own = width(\"a\");\n```\n\n```\nSegmentation fault\n```";
    let makefile = "label: src/*.c\n\tcc -Iinclude -o $@ $^\n";
    let findings = sample(&[("Makefile", makefile)]).investigate(report);
    assert_eq!(findings["outcome"], "skipped", "{findings:#}");
    assert!(findings["refusals"].to_string().contains("no frame of the project's"), "{findings:#}");
}

#[test]
fn meson_builds_and_tests() {
    let build = "project('label', 'c')\nheaders = include_directories('include')
        core = static_library('core', 'src/label.c', include_directories: headers)
        foreach name : ['good', 'bad']
          test(name, executable(name, 'tests' / name + '.c', include_directories: headers, link_with: core))
        endforeach";
    sample(&[("meson.build", build)]).lists_tests(1).crashes(
        "c\nshare(0)",
        ASSERTION,
        ("src/label.c", 4),
    );
}

#[test]
fn autotools_build_and_test() {
    let configure = "AC_INIT([label], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC
AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    let makefile = "AM_CPPFLAGS = -Iinclude\ncheck_PROGRAMS = good bad\nTESTS = good bad
good_SOURCES = tests/good.c src/label.c\nbad_SOURCES = tests/bad.c src/label.c\n";
    sample(&[("configure.ac", configure), ("Makefile.am", makefile)]).lists_tests(1);
}

#[test]
fn make_builds_a_program_for_a_cpp_caller_too() {
    let makefile = "label: src/*.c\n\tcc -Iinclude -o $@ $^\ncheck: label\n\t! ./label a\n";
    let sample = sample(&[("Makefile", makefile)]);
    sample.doctor().exits(0).says("check make: passes");
    let program = "cpp\nextern \"C\" {\n#include \"label.h\"\n}\nint main() { share(0); }";
    sample.crashes("sh\n./label", ASSERTION, ("src/label.c", 4)).crashes(
        program,
        ASSERTION,
        ("src/label.c", 4),
    );
}
