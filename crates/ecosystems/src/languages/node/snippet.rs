//! Runs pasted JavaScript and TypeScript.

use super::package::Package;
use crate::detect::word;
use crate::pattern::pattern;
use crate::snippet::{Code, Pasted, Prompts, Script};

pub const PASTED: Pasted = Pasted {
    labels: &["js", "javascript", "mjs", "cjs", "node", "nodejs", "ts", "typescript", "mts"],
    looks: &[r#"\brequire\(['"]"#, r#"^(?:import|\}) .*from ['"]"#],
    prompts: Some(Prompts {
        first: "> ",
        continuation: r"\.{3,} ?|\| ",
        telltale: r#".*\b(?:require|import)\(['"]"#,
    }),
    preambles: &[r"^\S+\.[cm]?js:\d+$", r"^(?:Uncaught|Thrown):?$"],
    crashes: &[r"^(?:Uncaught (?:\(in promise\) )?)?(\w*(?:Error|Exception)(?: \[\w+\])?: \S.*)"],
    reworded: &[
        (
            "Cannot read property ('.*') of (undefined|null)",
            "Cannot read properties of $2 (reading $1)",
        ),
        (
            "Cannot set property ('.*') of (undefined|null)",
            "Cannot set properties of $2 (setting $1)",
        ),
    ],
    frames: &[r"^\s*at (?:.* \(|async )?([^\s()]+?):(\d+):\d+\)?(?: \{)?$"],
    ..Pasted::DEFAULT
};

const LOADED: &str = r#"(?:require\(|import\(|from |import )['"]([^'"\n]+)['"]"#;
/// A name that is taken apart, called or looked into. The other branches step over properties and strings.
const USED: &str =
    r#"= ([A-Z]\w*);?$|([A-Za-z_$][\w$]*)(?:\(|(?:\.\w+)+)|\.?[\w$]+|"[^"\n]*"|'[^'\n]*'"#;
const DECLARED: &str = r"\b(?:const|let|var|function|class) ([\w$]+)";
const KEYWORDS: [&str; 10] =
    ["if", "for", "while", "switch", "catch", "function", "async", "this", "require", "console"];

/// Takes the types out with the project's own compiler. Node can do that itself only since 22.
const TRANSPILE: &str = r#"const [fs, ts] = [require("fs"), require("typescript")];
const source = fs.readFileSync(process.argv[2], "utf8");
const compilerOptions = { target: "es2022", module: "esnext", experimentalDecorators: true };
fs.writeFileSync(process.argv[3], ts.transpileModule(source, { compilerOptions }).outputText);
"#;

pub fn scripts(code: &Code) -> Vec<Script> {
    let root = Package::read(code.tree, "");
    let loaded = code.names(LOADED);
    let is_loaded = |name: &str| {
        loaded
            .iter()
            .any(|it| it.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('/')))
    };
    let is_module = code.has(r"^import\b[^(]|^export |^(?:\S.* )?await ");

    // The script is one folder below the root, where the reporter's was.
    let mut text = pattern(r#"((?:require\(|from )['"])\.(/|['"])"#)
        .replace_all(code.text, "$1..$2")
        .into_owned();
    if let Some(name) = root.as_ref().and_then(Package::name)
        && !is_loaded(name)
        && !loaded.iter().any(|path| path.starts_with('.'))
    {
        text.insert_str(0, &missing_import(code, name, is_module));
    }
    if is_module && text.contains("require(") && !text.contains("createRequire") {
        text.insert_str(
            0,
            "const require = (await import('node:module')).createRequire(import.meta.url);\n",
        );
    }

    // Not every package manager links a workspace's packages at its root.
    let members = root.iter().flat_map(|root| root.members(code.tree));
    let links = members.filter_map(|member| {
        let link =
            format!(".bot-artifacts/node_modules/{}", member.name().filter(|it| is_loaded(it))?);
        let (link, folder) = (word(&link), word(&member.folder));
        Some(format!("mkdir -p \"$(dirname {link})\" && ln -sfn \"$PWD\"/{folder} {link} && "))
    });
    // An old Node refuses the option, so it is given only where a build may have left maps.
    let is_built = root.as_ref().is_some_and(|root| root.script(&["build"]).is_some())
        || code.tree.paths().any(|path| path.ends_with("tsconfig.json") || path.ends_with(".map"));
    let option = if is_built { " --enable-source-maps" } else { "" };
    let node = format!("{}node{option}", links.collect::<String>());

    let kind = if is_module { 'm' } else { 'c' };
    let [js, ts] = ["js", "ts"].map(|language| format!(".bot-artifacts/repro.{kind}{language}"));
    let uses = |name| root.as_ref().is_some_and(|root| root.depends_on_name(name));
    let is_typed = code.label.contains("ts") || code.label == "typescript";
    if is_typed && uses("typescript") {
        let transpile = ".bot-artifacts/transpile.cjs";
        let command = format!("node {transpile} {ts} {js} && {node} {js}");
        return vec![Script::new(&ts, text, command).with(transpile, TRANSPILE)];
    }
    // Much that is labelled as TypeScript has no types.
    let typed = is_typed
        .then(|| Script::new(&ts, &text, format!("{node} --experimental-strip-types {ts}")));
    [Script::new(&js, &text, format!("{node} {js}"))].into_iter().chain(typed).collect()
}

/// Makes each name that the code leaves undeclared the package's export of that name, or the package.
/// Its syntax is that of the oldest Node that a project may pin.
fn missing_import(code: &Code, package: &str, is_module: bool) -> String {
    let declared = code.names(DECLARED);
    let mut names = code.names(USED);
    names.retain(|name| !declared.contains(name) && !KEYWORDS.contains(name));
    let load = if is_module { "await import" } else { "require" };
    format!(
        "const $project = {load}({package:?}), $main = $project.default || $project;\n\
         for (const name of {names:?})\n  \
         if (!(name in global)) global[name] = $project[name] || $main[name] || $main;\n",
        names = Vec::from_iter(names)
    )
}
