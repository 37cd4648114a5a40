//! Runs pasted Go: a program, a test, or a few statements.

use indexmap::IndexMap;

use super::{GO, module_of};
use crate::detect::word;
use crate::layout::{file_name, is_aside};
use crate::pattern::pattern;
use crate::snippet::{Code, Pasted, Script};

pub const PASTED: Pasted = Pasted {
    labels: &["go", "golang"],
    looks: &[r"^package \w+$", r"^func \w+\("],
    preambles: &[r"^goroutine \d+ \[", r"^(?:=== RUN|--- FAIL)"],
    crashes: &[
        r"^(panic: \S.*?)(?: \[recovered.*\])?$",
        r"^(fatal error: \S.*)",
        // From a panic that was recovered, and logged.
        r"(runtime error: (?:index out of|slice bounds|invalid memory|integer divide|makeslice)[^\n`_]*)",
        // The standard panics, which people often quote alone.
        r"^((?:index|slice bounds) out of range(?:$| \[.*))",
        r"(reflect: call of \S+ on \w+ Value)",
    ],
    reworded: &[(
        r"^panic: (index out of|slice bounds|invalid memory)",
        "panic: runtime error: $1",
    )],
    frames: &[r"^\s+(\S+\.go):(\d+)(?: \+0x\w+)?$"],
    ..Pasted::DEFAULT
};

const HEADER: &str = r#"^package \w+.*\n|^import ?(?:\([^)]*\)|.*)\n"#;
const IMPORT: &str = r#"(?:import ?\(?\s*|^\s*)(?:([\w.]+) +)?"(.+?)""#;
const DECLARATION: &str = r"^(?:type|func) [\w(].*\{\n(?s:.*?)^\}\n|^type .*\n|^func \w.*\}\n";
const STANDARD: &str = "bufio bytes context encoding/base64 encoding/hex encoding/json errors fmt io io/ioutil log \
    math math/big net net/http net/url os reflect regexp sort strconv strings sync testing time";

pub fn scripts(code: &Code) -> Vec<Script> {
    let (header, rest) = code.split(HEADER);
    let imports = imports(code, &header);
    let tests = Vec::from_iter(code.names(r"^func (Test\w*)\("));
    if tests.is_empty() {
        let path = ".bot-artifacts/repro.go";
        let body = if code.has(r"^func main\(") { rest } else { with_main(&rest) };
        let text = format!("package main\n\n{imports}\n{body}");
        return vec![Script::new(path, text, format!("go run {path}"))];
    }

    // A test that never names the project is meant for the inside of its package.
    let packages = packages(code);
    let declared = code.names(r"^package (\w+)").pop();
    let is_outside = packages.keys().any(|name| code.text.contains(&format!("{name}.")));
    let home = declared.and_then(|name| packages.get_key_value(name));
    let (package, prefix) = match home.or(packages.first().filter(|_| !is_outside)) {
        Some((name, prefix)) => (name.as_str(), *prefix),
        None => ("repro", ".bot-artifacts/"),
    };
    let target = if package == "repro" { "reported_crash_test.go" } else { "" };
    let command = format!(
        "go test -vet=off -run '^({})$' {}",
        tests.join("|"),
        word(&format!("./{prefix}{target}"))
    );
    let text = format!("package {package}\n\n{imports}\n{rest}");
    vec![Script::new(&format!("{prefix}reported_crash_test.go"), text, command)]
}

/// Puts the statements in a `main`, and uses each variable, as the compiler insists.
fn with_main(code: &str) -> String {
    let declaration = pattern(DECLARATION);
    let declarations: String = declaration.find_iter(code).map(|it| it.as_str()).collect();
    let statements = declaration.replace_all(code, "");
    let variable = pattern(r"^([\w, ]+) :=|^var (\w+)");
    let variables =
        variable.captures_iter(&statements).flat_map(|it| it.extract::<1>().1[0].split(','));
    let variables = variables.map(str::trim).filter(|name| *name != "_" && !name.contains(' '));
    let uses: String = variables.map(|name| format!("_ = {name}\n")).collect();
    format!("{declarations}\nfunc main() {{\n{statements}{uses}}}\n")
}

/// The imports that the code uses, whichever of them the reporter wrote: Go allows no more and no fewer.
fn imports(code: &Code, header: &str) -> String {
    let module = module_of(code.tree);
    let own = packages(code).into_iter().map(|(name, prefix)| {
        (name, format!("{module}/{prefix}").trim_end_matches('/').to_owned())
    });
    let standard = STANDARD.split_whitespace().map(|path| (file_name(path).into(), path.into()));
    let mut known: IndexMap<String, String> = standard.chain(own).collect();

    let mut as_written = String::new();
    for groups in pattern(IMPORT).captures_iter(header) {
        let (alias, path) = (groups.get(1).map(|it| it.as_str()), in_module(&groups[2], &module));
        let known_name = known.iter().find(|(_, known)| **known == path).map(|it| it.0.clone());
        match (alias, known_name) {
            (None, Some(_)) => {}
            (Some(alias), _) if !matches!(alias, "_" | ".") => {
                drop(known.insert(alias.into(), path))
            }
            _ => {
                known.shift_remove(file_name(&path));
                as_written += &format!("import {} {path:?}\n", alias.unwrap_or_default());
            }
        }
    }
    let (used, variables) = (code.names(r"(\w+)\.[A-Z][\w.]*"), code.names(r"(\w+)(?:, \w+)* :="));
    known.retain(|name, path| {
        let is_shadowed =
            variables.contains(name.as_str()) && !header.contains(&format!("{path}\""));
        used.contains(name.as_str()) && !is_shadowed
    });
    known
        .iter()
        .map(|(name, path)| format!("import {name} {path:?}\n"))
        .chain([as_written])
        .collect()
}

/// `path` in this module, if it names the project as a fork, another major version or a clone's URL does.
fn in_module(path: &str, module: &str) -> String {
    let parts = |path| {
        let groups =
            pattern(r"^\w+\.\w+/[^/]+/([^/]+?)(?:\.git)?(?:/v\d+)?(/.*)?$").captures(path)?;
        Some((groups[1].to_lowercase(), groups.get(2).map_or("", |it| it.as_str())))
    };
    match (parts(path), parts(module)) {
        (Some((name, inner)), Some((own, ""))) if name == own => format!("{module}{inner}"),
        _ => path.into(),
    }
}

/// The name and the folder of each of the project's packages, the outermost first.
fn packages<'a>(code: &Code<'a>) -> IndexMap<String, &'a str> {
    let mut files: Vec<_> = code.tree.sources(&GO).filter(|path| !is_aside(path)).collect();
    files.sort_by_key(|path| path.matches('/').count());
    let mut packages = IndexMap::new();
    for path in files {
        let prefix = &path[..path.len() - file_name(path).len()];
        let name = match prefix {
            "" if packages.is_empty() => {
                let text = code.tree.text(path);
                pattern(r"^package (\w+)").captures(&text).map(|groups| groups[1].to_owned())
            }
            "" => None,
            folder => Some(file_name(folder.trim_end_matches('/')).into()),
        };
        if let Some(name) = name.filter(|name| name != "main") {
            packages.entry(name).or_insert(prefix);
        }
    }
    packages
}
