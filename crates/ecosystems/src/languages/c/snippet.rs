//! Compiles pasted C or C++ against the project, and runs it.

use indexmap::IndexSet;

use super::C;
use super::plan::build_folder;
use crate::detect::word;
use crate::layout::is_aside;
use crate::snippet::{Code, Pasted, Script};

pub const PASTED: Pasted = Pasted {
    labels: &["c", "cpp", "c++", "cxx", "cc"],
    looks: &[r#"^#include ?[<"]"#, r"^int main ?\("],
    preambles: &[r"^={20,}$", r"^AddressSanitizer:DEADLYSIGNAL", r"^terminate called "],
    crashes: &[
        r"^\S+: \S+:\d+: .*: (Assertion `.*' failed)",
        r"(?:ERROR|SUMMARY): (AddressSanitizer: (?:attempting [\w-]+|SEGV|FPE|[a-z]+-[\w-]+))",
        r"ERROR: (LeakSanitizer: detected memory leaks)",
        r"^\S+:\d+:\d+: (runtime error: .*)",
        r"^(terminate called after throwing an instance of .*)",
        r"^(free\(\): .*|double free or corruption.*|\*\*\* stack smashing detected)",
    ],
    frames: &[
        r"^\s*#\d+ 0x\S+ in .* (\S+?):(\d+)(?::\d+)?$",
        r"^\S+: (\S+):(\d+): .*: Assertion `",
        r"^(\S+):(\d+):\d+: runtime error: ",
    ],
    memory_faults: &["Segmentation fault", "Bus error", "Sanitizer: ", "runtime error: "],
    ..Pasted::DEFAULT
};

/// Compiles the project's sources too, so that a sanitizer sees into them. From an archive the
/// linker takes only what the program needs, so other programs' `main` does no harm.
const FROM_SOURCE: &str = r#"objects=$(mktemp -d)
for source in "${sources[@]}"; do
  cc "${flags[@]}" -c "$source" -o "$objects/${source//\//-}.o" 2>/dev/null || true
done
find "$objects" -name '*.o' -exec ar rcs "$objects/all.a" {} +
mapfile -t libraries < <(find "$objects" -name all.a)
"#;
const AS_BUILT: &str = r#"mapfile -t libraries < <(find "$PWD" \( -name 'lib*.a' -o -name 'lib*.so' \) | sort)
LD_LIBRARY_PATH=$(dirname "${libraries[@]}" . | paste -sd:)
export LD_LIBRARY_PATH
"#;
/// SIGBUS and SIGSEGV leave no trace, so the program runs again with a sanitizer that prints one.
const TRACED: &str = r#"status=0
.bot-artifacts/repro || status=$?
if [[ $status == 13[59] ]] && build -fsanitize=address; then .bot-artifacts/repro || true; fi
exit "$status"
"#;
const STANDARD_HEADERS: [&str; 5] = ["assert.h", "stdint.h", "stdio.h", "stdlib.h", "string.h"];

pub fn scripts(code: &Code) -> Vec<Script> {
    let own: Vec<_> = code.tree.sources(&C).filter(|path| !is_aside(path)).collect();
    let (headers, sources): (Vec<&str>, Vec<&str>) =
        own.iter().partition(|path| path.rsplit('.').next().is_some_and(|it| it.starts_with('h')));
    let is_cpp = code.label.len() > 1 || code.has(r"\w::\w");
    let path = if is_cpp { ".bot-artifacts/repro.cpp" } else { ".bot-artifacts/repro.c" };
    let has_cpp = is_cpp || sources.iter().any(|path| !path.ends_with(".c"));
    let compiler = if is_cpp { "c++" } else { "cc" };
    let runtime = if has_cpp { " -lstdc++" } else { "" };

    let sanitizer = match code.symptom {
        symptom if symptom.contains("Sanitizer: ") => " -fsanitize=address",
        symptom if symptom.starts_with("runtime error: ") => {
            " -fsanitize=undefined -fno-sanitize-recover"
        }
        _ => "",
    };
    let flags = format!("flags=(-g -w{sanitizer} {})\n", include_flags(code, &headers));
    // With a command after it, the shell is still there to say that a signal ended the program.
    let ending = if sanitizer.is_empty() { TRACED } else { ".bot-artifacts/repro || exit\n" };
    let run = format!(
        "build() {{\n  {compiler} \"${{flags[@]}}\" \"$@\" {path} -o .bot-artifacts/repro \\\n    \
         -Wl,--start-group \"${{libraries[@]}}\" -Wl,--end-group{runtime} -lm -pthread\n}}\nbuild\n{ending}"
    );
    let listed = sources.iter().map(|path| word(path)).collect::<Vec<_>>().join(" ");
    let from_source = format!("sources=({listed})\n{FROM_SOURCE}");
    let ways = sanitizer.is_empty().then_some(AS_BUILT).into_iter().chain([from_source.as_str()]);
    let program = program(code, &headers);
    let scripts = ways.map(|libraries| {
        let script = format!("set -e\n{flags}{libraries}{run}");
        Script::new(path, &program, "bash .bot-artifacts/repro.sh")
            .with(".bot-artifacts/repro.sh", script)
    });
    scripts.collect()
}

/// The code, with a `main` and the project's outermost headers where it has none.
fn program(code: &Code, headers: &[&str]) -> String {
    let (mut directives, rest) = code.split(r"^#.*\n");
    let has_includes = directives.contains("#include");
    if !has_includes {
        let depth = |path: &str| (!path.starts_with("include/"), path.matches('/').count());
        let top = headers.iter().map(|path| depth(path)).min();
        let own = headers.iter().filter(|path| Some(depth(path)) == top);
        directives = STANDARD_HEADERS
            .iter()
            .chain(own)
            .map(|it| format!("#include \"{it}\"\n"))
            .collect::<String>()
            + &directives;
    }
    match (code.has(r"\bmain ?\("), has_includes) {
        (true, true) => code.text.into(),
        (true, false) => directives + &rest,
        (false, _) => format!("{directives}\nint main() {{\n{rest};\n}}\n"),
    }
}

fn include_flags(code: &Code, headers: &[&str]) -> String {
    let build = build_folder(code.tree);
    let generated = [build.into(), format!("{build}/include"), format!("{build}/src")];
    let included = code.names(r#"^#include ?[<"]([^>"]+)"#);
    let named = included.iter().flat_map(|name| {
        let folders = headers.iter().filter_map(move |path| path.strip_suffix(name));
        folders.filter(|folder| folder.ends_with('/')).take(1).map(String::from)
    });
    let usual = [".", "include", "src"].map(String::from);
    let folders: IndexSet<_> = usual.into_iter().chain(named).chain(generated).collect();
    folders.iter().map(|folder| format!("-I{}", word(folder))).collect::<Vec<_>>().join(" ")
}
