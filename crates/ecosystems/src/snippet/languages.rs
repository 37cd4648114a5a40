//! How to recognise a block of each language, and how to run it.

use std::collections::BTreeSet;

use super::Snippet;
use super::transcript::Prompts;

pub(super) const PYTHON_PROMPTS: Prompts = Prompts { first: ">>> ", continuation: "..." };
const SHELL_PROMPTS: Prompts = Prompts { first: "$ ", continuation: ">" };

/// The checkout stands in for what these would fetch.
const INSTALLERS: [&str; 6] =
    ["pip install", "pip3 install", "npm install", "npm i ", "cargo install", "go install"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Shell,
    Python,
    JavaScript,
    Rust,
}

impl Language {
    pub fn of(label: &str, block: &str) -> Option<Self> {
        let starts = |opening| block.lines().any(|line| line.starts_with(opening));
        Some(match label {
            _ if PYTHON_PROMPTS.appear_in(block) => Self::Python,
            "python" | "python3" | "py" => Self::Python,
            "js" | "javascript" | "mjs" | "cjs" | "node" | "ts" | "typescript" => Self::JavaScript,
            "rust" | "rs" => Self::Rust,
            "sh" | "bash" | "shell" | "zsh" => Self::Shell,
            "" | "text" | "console" | "shell-session" if SHELL_PROMPTS.appear_in(block) => {
                Self::Shell
            }
            "" if block.contains("fn main(") || block.contains("#[test]") => Self::Rust,
            "" if block.contains("= require(") => Self::JavaScript,
            "" if starts("import ")
                && (block.contains(" from '") || block.contains(" from \"")) =>
            {
                Self::JavaScript
            }
            "" if starts("import ") || starts("from ") => Self::Python,
            _ => return None,
        })
    }

    /// The block's code, without the output that was pasted with it.
    pub fn code(self, block: &str, symptom: &str) -> String {
        let (prompts, comment) = match self {
            Self::Shell => (Some(SHELL_PROMPTS), "#"),
            Self::Python => (Some(PYTHON_PROMPTS), "#"),
            Self::JavaScript | Self::Rust => (None, "//"),
        };
        let typed = prompts.filter(|it| it.appear_in(block)).map(|it| it.typed(block, symptom));
        let lines = typed.as_deref().unwrap_or(block).lines().map(|line| {
            let remark = line.find(symptom).and_then(|start| line[..start].rfind(comment));
            &line[..remark.unwrap_or(line.len())]
        });
        let is_output = |line: &str| {
            line.starts_with(symptom)
                || line.starts_with("Traceback (")
                || line.starts_with("thread '")
        };
        let installs =
            |line: &str| self == Self::Shell && INSTALLERS.iter().any(|it| line.starts_with(it));
        let code = lines.take_while(|line| !is_output(line)).filter(|line| !installs(line));
        code.flat_map(|line| [line, "\n"]).collect()
    }

    pub fn snippet(self, code: &str, symptom: &str) -> Snippet {
        let (path, text, runner) = match self {
            Self::Shell => (".bot-artifacts/repro.sh", format!("set -eo pipefail\n{code}"), "bash"),
            Self::Python => {
                (".bot-artifacts/repro.py", code.into(), "PYTHONPATH=\"$PYTHONPATH:.\" python3")
            }
            Self::JavaScript if is_module(code) => {
                (".bot-artifacts/repro.mjs", code.into(), "node")
            }
            Self::JavaScript => (".bot-artifacts/repro.cjs", code.into(), "node"),
            Self::Rust => {
                ("tests/reported_crash.rs", rust_test(code), "RUST_BACKTRACE=1 cargo test")
            }
        };
        let target = if self == Self::Rust { "--quiet --test reported_crash" } else { path };
        Snippet {
            files: vec![(path.into(), text)],
            command: format!("{runner} {target}"),
            symptom: symptom.into(),
        }
    }
}

fn is_module(code: &str) -> bool {
    code.lines().any(|line| line.starts_with("import ")) || !code.contains("require(")
}

fn rust_test(code: &str) -> String {
    let test = if code.contains("#[test]") {
        code.into()
    } else if code.contains("fn main(") {
        format!(
            "{code}\n#[test]\nfn reported_crash() -> impl std::process::Termination {{\n    main()\n}}\n"
        )
    } else {
        let body: String = code.lines().map(|line| format!("    {line}\n")).collect();
        let end = if code.trim_end().ends_with(')') { "    ;\n" } else { "" };
        let result = "Result<(), Box<dyn std::error::Error>>";
        format!("#[test]\nfn reported_crash() -> {result} {{\n{body}{end}    Ok(())\n}}\n")
    };
    // In the 2015 edition, `use` finds only the crates that were declared.
    let used = code.lines().filter_map(|line| Some(line.strip_prefix("use ")?.split_once("::")?.0));
    let undeclared = used.filter(|name| {
        name.starts_with(char::is_lowercase)
            && !["std", "core", "crate", "self", "super"].contains(name)
            && !code.contains("extern crate ")
            && !code.contains("mod ")
    });
    let crates: BTreeSet<_> = undeclared.collect();
    crates.iter().fold(test, |test, name| format!("{test}\nextern crate {name};\n"))
}
