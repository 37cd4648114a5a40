//! Runs a pasted terminal session.

use crate::detect::word;
use crate::layout::file_name;
use crate::pattern::pattern;
use crate::snippet::{Code, Exchange, Pasted, Prompts, Script};

pub const PASTED: Pasted = Pasted {
    labels: &["sh", "bash", "shell", "zsh", "shell-session", "shellsession"],
    looks: &[r"^(?:.*\| (?:\w+=\S+ )*)?(?:cargo run|go run|npx|node -[ep]|python3? -[cm]) "],
    prompts: Some(Prompts {
        first: r"(?:\(\S+\) )?(?:\[?[\w.-]+@[\w.-]+[: ][^$#%\n]*[$#%]|[$%❯]) ",
        continuation: "> ?",
        telltale: r"[\w./]",
    }),
    comment: "#",
    ..Pasted::DEFAULT
};

/// The checkout, which is set up and built, stands in for what these would fetch and make.
const PREPARATION: &str = r"^(?:sudo |(?:python3? -m )?(?:pipx?|pip3|npm|cargo|go|gem|apt|apt-get|brew) (?:install|i|get) |git (?:clone|checkout) |\./configure|cmake |make(?: -j ?\d*| install)?$|(?:source|\.) \S*activate).*\n";
const SHOWN_FILE: &str = r"\Acat ([\w.-]+)\s*\z";
/// A program in the reporter's own build, which is on `PATH` here.
const BUILT_PROGRAM: &str = r"(^|[|;&] *)(\./[\w./-]+|(?:target|build)/[\w./-]+)";

pub fn scripts(code: &Code) -> Vec<Script> {
    let text: String = code.exchanges.iter().map(|exchange| statement(exchange, code)).collect();
    let text = pattern(PREPARATION).replace_all(&text, "");
    let text = pattern(BUILT_PROGRAM).replace_all(&text, |groups: &regex::Captures| {
        let name = file_name(&groups[2]);
        let is_here = code.tree.has(groups[2].trim_start_matches("./"))
            || code.names(r"(?:-o |> ?|chmod \S+ )(?:\./)?([\w.-]+)").contains(name);
        format!("{}{}", &groups[1], if is_here { &groups[2] } else { name })
    });
    if text.trim().is_empty() {
        return Vec::new();
    }
    let path = ".bot-artifacts/repro.sh";
    vec![Script::new(path, format!("set -eo pipefail\n{text}"), format!("bash {path}"))]
}

/// Where the reporter shows a file of their own, it is written.
fn statement(Exchange { typed, printed }: &Exchange, code: &Code) -> String {
    let is_created = |file: &str| code.names(r"> ?([\w.-]+)").contains(file) || code.tree.has(file);
    match pattern(SHOWN_FILE).captures(typed).filter(|file| !is_created(&file[1])) {
        Some(file) => format!("printf '%s\\n' {} >{}\n", word(printed.trim_end()), &file[1]),
        None => typed.clone(),
    }
}
