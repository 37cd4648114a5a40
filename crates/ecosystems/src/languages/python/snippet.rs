//! Runs pasted Python, with the imports that the reporter left out.

use super::PYTHON;
use crate::layout::is_aside;
use crate::pattern::pattern;
use crate::snippet::{Code, Pasted, Prompts, Script};

pub const PASTED: Pasted = Pasted {
    labels: &["python", "python3", "py", "py3", "pycon", "ipython"],
    looks: &[r"^\s*(?:import [\w., ]+|from [\w.]+ import .*)$"],
    prompts: Some(Prompts {
        first: r">>> ?|In \[\d*\]: ?",
        continuation: r"\.{3,}: ?|\.\.\.(?: |$)",
        telltale: r"\w",
    }),
    comment: "#",
    preambles: &[r"Traceback \(most recent", r"^-{20,}$", r"\bline \d+, in \S+$"],
    crashes: &[
        r"^((?:[\w.]*(?:Error|Exception)|\w+\.error|(?:[a-z_]\w*\.)+[A-Z]\w+): \S.*)",
        r"^([\w.]+Error|StopIteration):?$",
    ],
    reworded: &[
        ("^(RecursionError: maximum recursion depth exceeded).*", "$1"),
        ("^(ZeroDivisionError): .*", "$1"),
        (r"(AttributeError: .*)\. Did you mean.*", "$1"),
        (
            "^(UnboundLocalError): local variable ('.+') referenced before assignment",
            "$1: cannot access local variable $2",
        ),
    ],
    frames: &[r#"^\s*File "([^"\n]+)", line (\d+)"#, r"^(\S+\.py):(\d+): "],
    outermost_first: true,
    memory_faults: &[],
};

const PATH: &str = ".bot-artifacts/repro.py";
/// IPython's own commands.
const MAGIC: &str = r"^[%!].*\n";
/// A name that is called, looked into or passed, a decorator or a class. The other branches step over attributes and strings.
const USED: &str =
    r#"\b([A-Za-z_]\w*)(?:[(),]|(?:\.\w+)+)|@(\w+)$|\b([A-Z]\w+)|\.\w+|"[^"\n]*"|'[^'\n]*'"#;
const BOUND: &str = r"\b(?:def|class|as|for) (\w+)|^\s*(\w+) *= ";
const IMPORTS: &str = r"\bimport (\([^)]*\)|.*)";
const BUILT_IN: &str = "abs all any bool bytearray bytes callable chr compile complex dict dir divmod enumerate \
    eval exec filter float format frozenset getattr hasattr hash id input int isinstance iter len list map max \
    min next object open ord pow print property range repr reversed round self set setattr slice sorted str sum \
    super tuple type vars zip False None True";
const STANDARD: &str = "asyncio collections copy dataclasses datetime decimal enum functools io itertools json \
    math os pathlib pickle random re sys time typing";
/// What people import by name, with its module.
const STANDARD_NAMES: [(&str, &str); 7] = [
    ("collections", "OrderedDict defaultdict namedtuple"),
    ("dataclasses", "dataclass field"),
    ("decimal", "Decimal"),
    ("enum", "Enum IntEnum"),
    ("io", "BytesIO StringIO"),
    ("pathlib", "Path"),
    (
        "typing",
        "Any Callable Dict Generic List Literal NamedTuple Optional Set Tuple TypeVar Union",
    ),
];
const ALIASES: [(&str, &str); 4] =
    [("dt", "datetime"), ("np", "numpy"), ("nx", "networkx"), ("pd", "pandas")];
/// How many of the project's files are searched for a name's definition.
const FILES_READ: usize = 60;

pub fn scripts(code: &Code) -> Vec<Script> {
    let (_, rest) = code.split(MAGIC);
    let text = missing_imports(code) + &rest;
    let tests = code.names(r"^def (test\w*)\(");
    let only_defines_tests = !tests.is_empty()
        && tests.iter().all(|name| code.text.matches(&format!("{name}(")).count() == 1);
    // The project's own options may need plugins that a pasted test does not.
    let runner = if only_defines_tests { " -m pytest -q --tb=short -o addopts=" } else { "" };
    vec![Script::new(PATH, text, format!("PYTHONPATH=\"$PYTHONPATH:.\" python3{runner} {PATH}"))]
}

fn missing_imports(code: &Code) -> String {
    let imports = code.names(IMPORTS).into_iter().flat_map(words);
    let known: Vec<_> = imports.chain(code.names(BOUND)).chain(words(BUILT_IN)).collect();
    let mut missing = code.names(USED);
    missing.retain(|name| !known.contains(name));

    let mut modules: Vec<_> = code.tree.sources(&PYTHON).filter(|it| !is_aside(it)).collect();
    modules.retain(|path| *path != "setup.py");
    modules.sort_by_key(|path| (path.matches('/').count(), !path.ends_with("__init__.py")));
    let mut lines = String::new();
    missing.retain(|name| {
        let is_module = words(STANDARD).any(|known| known == *name)
            || modules.iter().any(|path| module(path) == *name);
        // A package may have a function of its own name.
        let is_module = is_module && code.text.contains(&format!("{name}."));
        lines.extend(is_module.then(|| format!("import {name}\n")));
        // Importing a package does not import its modules.
        let inner = modules.iter().map(|path| module(path)).filter(|inner| {
            is_module
                && inner.starts_with(&format!("{name}."))
                && code.text.contains(&format!("{inner}."))
        });
        lines.extend(inner.map(|inner| format!("import {inner}\n")));
        !is_module
    });
    for path in modules.iter().take(FILES_READ) {
        if missing.is_empty() {
            break;
        }
        let text = code.tree.text(path);
        let definition = pattern(r"^(?:def|class) (\w+)|^(\w+)(?:: .+)? = ");
        let mut offered: Vec<_> =
            definition.captures_iter(&text).map(|it| it.extract::<1>().1[0]).collect();
        if path.ends_with("__init__.py") {
            let imports = pattern(IMPORTS);
            offered
                .extend(imports.captures_iter(&text).flat_map(|it| words(it.extract::<1>().1[0])));
        }
        missing.retain(|name| {
            lines.extend(
                offered.contains(name).then(|| format!("from {} import {name}\n", module(path))),
            );
            !offered.contains(name)
        });
    }
    for (module, names) in STANDARD_NAMES {
        let used = words(names).filter(|name| missing.contains(name));
        lines.extend(used.map(|name| format!("from {module} import {name}\n")));
    }
    let aliases = ALIASES.iter().filter(|(alias, _)| missing.contains(alias));
    lines.extend(aliases.map(|(alias, module)| format!("import {module} as {alias}\n")));
    lines
}

/// The name by which the file is imported.
fn module(path: &str) -> String {
    let path = path.trim_start_matches("src/").trim_start_matches("lib/").trim_end_matches(".py");
    path.trim_end_matches("/__init__").replace('/', ".")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|it| !it.is_empty())
}
