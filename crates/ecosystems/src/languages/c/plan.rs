//! Builds a project with the first build system that has its tests.

use super::C;
use crate::detect::{Plan, Tree, first_of, going_without};
use crate::languages::python::install_program;
use crate::languages::shell::check_with_make;
use crate::pattern::pattern;

/// Each new compiler brings warnings that the authors could not have seen, and `-Werror` is common.
const NO_WARNINGS: &str = "-w";
const CMAKE_TEST_OPTION: &str =
    r"(?i)option\s*\(\s*(\w*?(?:BUILD_|ENABLE_|WITH_|_)(?:UNIT_?)?TEST(?:S|ING)?)\s";
const TEST_PROGRAM: &str = r"(?i)add_executable\s*\(\s*([\w-]*test[\w-]*)\s";
const NOT_PLAIN_TESTS: &str =
    r"(?i)(?:^|_)NO_|WITHOUT|DISABLE|SKIP|FUZZ|VALGRIND|CUDA|PERF|BENCH|SLOW|LONG|INSTALL";

pub fn plan(plan: &mut Plan, tree: &Tree) {
    // The C is then an extension, which its own language's tools build.
    if !plan.build.is_empty() {
        return;
    }
    let build = build_folder(tree);
    // A small library often has these only for its users, and keeps its tests in a makefile.
    let make_has_tests = pattern("^(?:test|check) *:").is_match(&tree.text("Makefile"));
    let serves = |file| {
        tree.has(file) && (!make_has_tests || pattern("(?i)test").is_match(&tree.text(file)))
    };
    let outputs = if serves("CMakeLists.txt") {
        cmake(plan, tree, ".", build);
        format!("$PWD/{build}")
    } else if let Some(folder) = only_tests_are_built(tree) {
        cmake(plan, &tree.within(&format!("{folder}/")), folder, build);
        format!("$PWD/{build}")
    } else if serves("meson.build") {
        meson(plan, tree, build);
        format!("$PWD/{build}")
    } else {
        make(plan, tree);
        "$PWD".into()
    };
    plan.path.extend(["", "/bin", "/src"].map(|folder| format!("{outputs}{folder}")));
}

pub fn build_folder(tree: &Tree) -> &'static str {
    if tree.under("build/").next().is_some() || tree.has("build") { ".build" } else { "build" }
}

/// The folder of the tests, in a library of headers that has nothing else to build.
fn only_tests_are_built(tree: &Tree) -> Option<&'static str> {
    let has_build = C.files.roots.iter().any(|root| !root.contains('/') && tree.has(root));
    let is_built = |folder: &&str| tree.has(&format!("{folder}/CMakeLists.txt"));
    ["test", "tests"].into_iter().find(is_built).filter(|_| !has_build)
}

fn cmake(plan: &mut Plan, tree: &Tree, source: &str, build: &str) {
    plan.tool("cmake");
    let lists = tree.text("CMakeLists.txt");
    let option = pattern(CMAKE_TEST_OPTION);
    let options = option.captures_iter(&lists).map(|groups| groups.extract::<1>().1[0]);
    let options: Vec<_> = options.filter(|name| !pattern(NOT_PLAIN_TESTS).is_match(name)).collect();
    let tests = |value| {
        let names = ["BUILD_TESTING"].iter().chain(&options);
        names.map(|name| format!(" -D{name}={value}")).collect::<String>()
    };
    // CMake 4 refuses a project that asks for a version before 3.5.
    let configure = format!(
        "cmake -S {source} -B {build} -DCMAKE_BUILD_TYPE=Debug -DCMAKE_POLICY_VERSION_MINIMUM=3.5 \
         -DCMAKE_C_FLAGS={NO_WARNINGS} -DCMAKE_CXX_FLAGS={NO_WARNINGS}"
    );
    let [with_tests, without_tests] = ["ON", "OFF"].map(|it| format!("{configure}{}", tests(it)));

    let lists = tree
        .paths()
        .filter(|path| path.ends_with("CMakeLists.txt") && path.matches('/').count() < 2);
    let downloads = pattern("(?i)FetchContent_Declare|CPMAddPackage");
    if lists.into_iter().any(|path| downloads.is_match(&tree.text(path))) {
        let fallback = format!("{{ {}; {without_tests}; }}", going_without("what its tests need"));
        plan.setup.push(first_of([with_tests.clone(), fallback]));
    }
    let offline = |configure| format!("{configure} -DFETCHCONTENT_FULLY_DISCONNECTED=ON");
    plan.build.push(first_of([with_tests, without_tests].map(offline)));
    plan.build.push(format!("cmake --build {build} --parallel \"$(nproc)\""));
    if declares_tests(tree) {
        plan.check("ctest", format!("cd {build} && ctest --output-on-failure"));
    } else if let Some(program) = pattern(TEST_PROGRAM).captures(&tree.text("CMakeLists.txt")) {
        plan.check("test", format!("{build}/{}", &program[1]));
    }
}

/// Whether CTest will know of any.
fn declares_tests(tree: &Tree) -> bool {
    let lists = tree.paths().filter(|path| path.ends_with("CMakeLists.txt"));
    let enables = pattern(r"(?i)enable_testing|add_test|include\s*\(\s*CTest");
    lists.into_iter().any(|path| enables.is_match(&tree.text(path)))
}

fn meson(plan: &mut Plan, tree: &Tree, build: &str) {
    install_program(plan, "meson");
    install_program(plan, "ninja");
    if tree.under("subprojects/").any(|path| path.ends_with(".wrap")) {
        let download = "meson subprojects download".into();
        plan.setup.push(first_of([download, going_without("its subprojects")]));
    }
    plan.build.push(format!(
        "[[ -f {build}/build.ninja ]] || {{ rm -rf {build}; meson setup -Dwerror=false {build}; }}"
    ));
    plan.build.push(format!("meson compile -C {build}"));
    plan.check("meson-test", format!("meson test -C {build} --print-errorlogs"));
}

fn make(plan: &mut Plan, tree: &Tree) {
    if tree.has("configure.ac") && !tree.has("configure") {
        plan.build.push("[[ -f configure ]] || autoreconf --install".into());
    }
    if tree.has("configure.ac") {
        plan.build.push(format!("[[ -f config.status ]] || ./configure CFLAGS='-g {NO_WARNINGS}'"));
    } else if tree.has("configure") {
        plan.build.push("./configure".into());
    }
    // Not every makefile can be run in parallel.
    plan.build.push("make -j\"$(nproc)\" || make".into());
    if tree.has("Makefile.am") {
        plan.check("make", "make --keep-going check".into());
    } else {
        check_with_make(plan, tree);
    }
}
