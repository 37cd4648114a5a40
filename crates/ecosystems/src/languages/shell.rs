//! Shell scripts, and the commands of any project's program.

mod results;
mod snippet;

use crate::detect::{Plan, Tree};
use crate::ecosystem::{Ecosystem, Files};
use crate::pattern::pattern;

pub static SHELL: Ecosystem = Ecosystem {
    name: "shell",
    files: Files {
        extensions: "sh bash zsh",
        comments: r#"(?:^|\s)(#.*)|"(?:\\.|[^"\\])*"|'[^'\n]*'"#,
        tests: "*.bats",
        runner_settings: "{run_test,run-test,runtest}{s,s.*,.*} /{test,tests,check}.sh \
                          {scripts,script,bin,ci,.ci}/{test,tests,test.*,tests.*,test-*,test_*}",
        ..Files::NONE
    },
    needs_no_manifest,
    plan,
    printed_tests: results::tap,
    tally: results::tally,
    pasted: snippet::PASTED,
    scripts: snippet::scripts,
    ..Ecosystem::DEFAULT
};

fn needs_no_manifest(tree: &Tree) -> bool {
    make_target_for_tests(tree).is_some()
}

fn plan(plan: &mut Plan, tree: &Tree) {
    plan.path.extend(["$PWD".into(), "$PWD/bin".into()]);
    check_with_make(plan, tree);
}

pub fn check_with_make(plan: &mut Plan, tree: &Tree) {
    if let Some(target) = make_target_for_tests(tree) {
        plan.check("make", format!("make --keep-going {target}"));
    }
}

fn make_target_for_tests(tree: &Tree) -> Option<&'static str> {
    let makefile =
        ["GNUmakefile", "makefile", "Makefile", "Makefile.in"].map(|name| tree.text(name)).concat();
    let defines = |target: &&str| {
        pattern(&format!(r"^(?:[\w-]+ )*{target}(?: [\w-]+)* *:(?:[^=]|$)")).is_match(&makefile)
    };
    ["test", "check", "tests"].into_iter().find(defines)
}
