//! Makes a test of pasted Rust, in the crate that it uses.

use toml::{Table, Value};

use crate::layout::is_aside;
use crate::pattern::pattern;
use crate::snippet::{Code, Pasted, Script};

pub const PASTED: Pasted = Pasted {
    labels: &["rust", "rs"],
    looks: &[r"fn main\(", r"#\[test\]", r"^use \w+::"],
    preambles: &[r"^thread '", r"^\s*(?:Compiling|Finished|Running) [\w`]"],
    crashes: &[
        // Before 1.73. Since then, the message has the next line to itself.
        r"panicked at '(.+?)(?:', \S+:\d+.*)?$",
        r"^'(.+?)', \S+\.rs:\d+",
        r"^Panic: (.+)",
        r" panicked at .*:\n(.+)",
        r" panicked at \S+:\d+: (.+)",
        // The standard panics, which people often quote alone.
        r"^((?:index out of bounds: |attempt to |called `\w+::unwrap\(\)` on |assertion failed: |(?:start |end )?byte index \d|range (?:start|end) index \d|slice index starts at |internal error: entered unreachable|capacity overflow).*)",
        r"^(fatal runtime error: stack overflow)",
    ],
    reworded: &[(r"^assertion failed: `\((left [=!]= right)\)`.*", "assertion `$1` failed")],
    frames: &[r"^\s*at (\S+\.rs):(\d+):\d+$", r"panicked at (?:'.*', )?(\S+?):(\d+)"],
    ..Pasted::DEFAULT
};

const TEST: &str = "reported_crash";
const OWN_CRATE: &str = ".bot-artifacts/repro";
/// What people use without showing the import, with its module.
const STANDARD: [(&str, &str); 4] = [
    ("BTreeMap", "collections"),
    ("Cursor", "io"),
    ("HashMap", "collections"),
    ("HashSet", "collections"),
];

struct Crate {
    /// Empty at the root, and else ends in `/`.
    prefix: String,
    /// As code names it.
    name: String,
    package: String,
    has_features: bool,
    /// Those that have a version, which a user's crate could ask for too.
    dependencies: Table,
}

pub fn scripts(code: &Code) -> Vec<Script> {
    let named = code.names(r"\b(\w+)::|extern crate (\w+)");
    let mut crates = crates(code);
    crates.sort_by_key(|it| (!named.contains(it.name.as_str()), it.prefix.len()));
    let Some(used) = crates.first() else { return Vec::new() };
    let Crate { prefix, name, has_features, .. } = used;

    // Documentation hides lines of its examples behind `# `.
    let mut text = as_test(&pattern(r"^# ").replace_all(code.text, ""));
    let is_library = code.tree.has(&format!("{prefix}src/lib.rs")) || named.contains(name.as_str());
    let mut others = used.dependencies.clone();
    others.retain(|package, _| named.contains(&*package.replace('-', "_")));
    let crates = others.keys().map(|package| package.replace('-', "_"));
    for name in crates.chain(is_library.then(|| name.clone())) {
        // In the 2015 edition, `use` finds only the crates that were declared.
        if !code.names(r"extern crate (\w+)").contains(name.as_str()) {
            text += &format!("\nextern crate {name};\n");
        }
    }
    let missing = STANDARD.iter().filter(|(name, _)| {
        code.has(&format!(r"[^:\w]{name}::"))
            && !code.has(&format!(r"\b(?:use .*|struct )\b{name}\b"))
    });
    text.extend(missing.map(|(name, module)| format!("use std::{module}::{name};\n")));
    if code.has(r"::from_str\(") {
        text += "#[allow(unused_imports)]\nuse std::str::FromStr as _;\n";
    }
    if is_library && !code.names(r"\buse (\w+)").contains(name.as_str()) {
        let root = code.tree.text(&format!("{prefix}src/lib.rs"));
        let modules =
            pattern(r"^pub mod (\w+)").captures_iter(&root).map(|it| format!(", {}::*", &it[1]));
        // A module that a feature turns off could not be imported.
        let modules: String =
            modules.filter(|_| !named.contains(name.as_str()) && !*has_features).collect();
        text += &format!("#[allow(unused_imports)]\nuse {name}::{{*{modules}}};\n");
    }

    // With fewer crates than the build took, their dependencies would be compiled again with fewer features.
    let command = format!("RUST_BACKTRACE=1 cargo test --quiet --workspace --test {TEST}");
    let with_features = has_features.then(|| format!("{command} --all-features"));
    let path = format!("{prefix}tests/{TEST}.rs");
    let inside = |command| Script::new(&path, &text, command);
    let outside = is_library.then(|| in_a_crate_of_its_own(&text, used, others));
    [inside(command)].into_iter().chain(outside).chain(with_features.map(inside)).collect()
}

/// As a user's crate, it does without the development dependencies, which may no longer compile.
fn in_a_crate_of_its_own(test: &str, used: &Crate, mut dependencies: Table) -> Script {
    let path = format!("../../{}", used.prefix);
    dependencies.insert(used.package.clone(), toml::toml!(path = path).into());
    let manifest = toml::toml! {
        package = { name = "repro", version = "0.0.0", edition = "2021" }
        workspace = {}
        dependencies = dependencies
    };
    let command = format!(
        "cp Cargo.lock {OWN_CRATE} && RUST_BACKTRACE=1 cargo test --quiet --offline --lib \
         --manifest-path {OWN_CRATE}/Cargo.toml --target-dir target"
    );
    Script::new(&format!("{OWN_CRATE}/src/lib.rs"), test, command)
        .with(&format!("{OWN_CRATE}/Cargo.toml"), manifest.to_string())
}

fn crates(code: &Code) -> Vec<Crate> {
    let manifests = code.tree.paths().filter(|path| !is_aside(path));
    let crates = manifests.filter_map(|path| {
        let prefix = path.strip_suffix("Cargo.toml")?.into();
        let manifest: Table = code.tree.text(path).parse().ok()?;
        let name_of = |table| manifest.get(table)?.get("name")?.as_str();
        let package = name_of("package")?;
        let listed = manifest.get("dependencies").and_then(Value::as_table).into_iter().flatten();
        let has_version = |(_, it): &(&String, &Value)| it.is_str() || it.get("version").is_some();
        let plain = listed
            .filter(has_version)
            .map(|(name, it)| (name.clone(), it.get("version").unwrap_or(it).clone()));
        Some(Crate {
            dependencies: plain.collect(),
            prefix,
            name: name_of("lib").unwrap_or(package).replace('-', "_"),
            package: package.into(),
            has_features: manifest.contains_key("features"),
        })
    });
    crates.collect()
}

fn as_test(code: &str) -> String {
    let mut functions = pattern(r"^fn (\w+)\(\)").captures_iter(code);
    let uncalled = functions.find(|it| code.matches(&format!("{}(", &it[1])).count() == 1);
    if code.contains("#[test]") || code.contains("::test]") {
        code.into()
    } else if code.contains("fn main(") {
        format!(
            "{code}\n#[test]\nfn {TEST}() -> impl std::process::Termination {{\n    main()\n}}\n"
        )
    } else if let Some(test) = uncalled {
        code.replacen(&test[0], &format!("#[test]\n{}", &test[0]), 1)
    } else {
        let end = if code.trim_end().ends_with(')') { ";\n" } else { "" };
        let result = "std::result::Result<(), Box<dyn std::error::Error>>";
        format!("#[test]\nfn {TEST}() -> {result} {{\n{code}{end}Ok(())\n}}\n")
    }
}
