//! Narrows a project's `format` script to the files of a fix. A large tree takes half a minute.

use crate::pattern::pattern;
use crate::project::ONLY;

/// A formatter that is given the whole tree. An option's value is told from a folder by its dot.
const OF_ALL_FILES: &str =
    r"^(prettier|oxfmt)((?: --?[\w-]+(?:=\S+| \.\w+ignore)?)*)(?: \.)?((?: --?[\w-]+)*)$";

/// `None` if the script does anything else, or leaves some files alone.
pub(super) fn narrowed(script: &str) -> Option<String> {
    let lines = script.split("&&").map(|command| {
        let (_, [program, before, after]) =
            pattern(OF_ALL_FILES).captures(command.trim())?.extract();
        let tolerant = if program == "prettier" { " --ignore-unknown" } else { "" };
        // One that knows none of the files fails, and must not stop the next.
        Some(format!("{program}{before}{after}{tolerant} ${{{ONLY}:-.}} || true"))
    });
    Some(lines.collect::<Option<Vec<_>>>()?.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_script_that_formats_everything_is_narrowed() {
        assert_eq!(
            narrowed("oxfmt --ignore-path .gitignore && prettier . --write").unwrap(),
            "oxfmt --ignore-path .gitignore ${REPROBOT_ONLY:-.} || true\n\
             prettier --write --ignore-unknown ${REPROBOT_ONLY:-.} || true"
        );
        for script in
            ["prettier --write src", "prettier -w '**/*.ts'", "prettier -w . && eslint --fix"]
        {
            assert_eq!(narrowed(script), None, "{script}");
        }
    }
}
