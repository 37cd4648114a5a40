//! Finds the runner behind a package's test script, and has it list its tests.

use super::manager::Manager;
use super::package::Package;
use crate::detect::{Plan, Tree, word};
use crate::layout::file_name;
use crate::pattern::pattern;
use crate::project::{Check, ONLY};

/// In order of preference: `test` often adds lint, coverage or an audit that needs the network.
pub(super) const TEST_SCRIPTS: [&str; 3] = ["tests-only", "test:unit", "test"];
/// They judge by rules that move on, and their failure would keep the tests from running.
const LINTERS: [&str; 8] =
    ["xo", "eslint", "standard", "jshint", "prettier", "tslint", "tsd", "biome"];
const LINTING_SCRIPT: &str = r"(?:^|:)(?:lint|check|types?|typecheck|format)(?:$|:)";
/// How far one script is followed into others, which may call each other in a circle.
const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy)]
enum Runner {
    Vitest,
    Jest,
    Mocha,
    Node,
    Ava,
    Bun,
    /// It prints TAP unasked.
    Tape,
}

impl Runner {
    fn of(command: &str) -> Option<Self> {
        let runs = |program| command.split_whitespace().any(|word| program_name(word) == program);
        let known = [
            (Self::Vitest, runs("vitest")),
            (Self::Jest, runs("jest") || runs("react-scripts") && runs("test")),
            (Self::Mocha, runs("mocha") || runs("_mocha") && !runs("istanbul")),
            (Self::Node, (runs("node") || runs("tsx")) && runs("--test")),
            (Self::Bun, command.contains("bun test")),
            (Self::Ava, runs("ava")),
            (Self::Tape, runs("tape")),
        ];
        // After a pipe, arguments would go to another program.
        let is_simple =
            !command.contains(" | ") && !command.contains([';', '>']) && !command.contains("||");
        known.into_iter().find_map(|(runner, is_it)| (is_it && is_simple).then_some(runner))
    }
}

fn program_name(word: &str) -> &str {
    let is_installed = word.contains("node_modules/");
    if is_installed { file_name(word).trim_end_matches(".js") } else { word }
}

pub(super) fn is_test(path: &str) -> bool {
    path.contains("test") || path.contains("spec")
}

pub(super) fn test_script<'a>(tree: &Tree, package: &'a Package) -> Option<(&'a str, &'a str)> {
    // Released packages keep the script, but often not the tests.
    let has_tests = tree.under(&package.path("")).any(is_test);
    package
        .script(&TEST_SCRIPTS)
        .filter(|(_, body)| has_tests && !body.contains("no test specified"))
}

pub(super) fn test_check<'p>(
    plan: &'p mut Plan,
    tree: &Tree,
    manager: &Manager,
    package: &Package,
) -> Option<&'p mut Check> {
    let (script, body) = test_script(tree, package)?;
    let name = if package.folder.is_empty() { "test".into() } else { package.path("test") };
    let all = commands(package, body, MAX_DEPTH);
    let mut runners = all.iter().enumerate().filter_map(|(at, it)| Some((at, Runner::of(it)?)));
    let Some((at, runner)) = runners.next() else {
        return Some(plan.check(&name, manager.run(package, script, "")));
    };

    // Arguments reach only a script's last command. Where that is not the runner, it is started
    // without the script.
    let needed = all[..=at].iter().filter(|command| !lints(command));
    let needed = needed.copied().collect::<Vec<_>>().join(" && ");
    let needed = match runner {
        Runner::Mocha => pattern(r" (?:-R|--reporter)[ =]\S+").replace_all(&needed, "").into(),
        _ => needed,
    };
    let run = |arguments: &str| match package.folder.as_str() {
        _ if needed == body.trim() => manager.run(package, script, arguments),
        "" => format!("{needed} {arguments}").trim_end().into(),
        _ => format!(
            "PATH=\"$PWD\"/{0}/node_modules/.bin:$PATH env -C {0} bash -c {1} - {arguments}",
            word(&package.folder),
            word(&format!("{needed} \"$@\""))
        ),
    };
    Some(match runner {
        Runner::Vitest => plan.reporting_check(&name, "xml", |xml| {
            run(&format!("--reporter=default --reporter=junit --outputFile.junit={xml} ${ONLY}"))
        }),
        Runner::Jest => plan.reporting_check(&name, "json", |json| {
            run(&format!("--json --outputFile={json} ${ONLY}"))
        }),
        Runner::Mocha => plan
            .reporting_check(&name, "xml", |xml| run(&format!("--reporter xunit -O output={xml}"))),
        // Node reads its options only before the first file, so they cannot be appended.
        Runner::Node => plan.reporting_check(&name, "xml", |xml| {
            let has_own = needed.contains("--test-reporter");
            let shown = if has_own { "" } else { " --test-reporter=spec" };
            let options = format!(
                "'--test-reporter=junit --test-reporter-destination='{xml}'{shown} \
                 --test-reporter-destination=stdout'"
            );
            format!("export NODE_OPTIONS={options}; {}", run(""))
        }),
        Runner::Bun => plan.reporting_check(&name, "xml", |xml| {
            run(&format!("--reporter=junit --reporter-outfile={xml}"))
        }),
        Runner::Ava => plan.check(&name, run("--tap")),
        Runner::Tape => plan.check(&name, run("")),
    })
}

/// The commands of a script, with those of the scripts that it runs in their place.
fn commands<'a>(package: &'a Package, body: &'a str, depth: usize) -> Vec<&'a str> {
    let expanded = body.split("&&").map(str::trim).flat_map(|command| {
        let called: Vec<_> = match *command.split_whitespace().collect::<Vec<_>>() {
            ["npm" | "pnpm" | "yarn", "run", "-s" | "--silent", name]
            | ["npm" | "pnpm" | "yarn", "run" | "run-script", name]
            | ["npm" | "pnpm" | "yarn", name] => vec![name],
            ["run-s" | "run-p" | "npm-run-all", ref names @ ..] => names.into(),
            _ => Vec::new(),
        };
        let scripts: Vec<_> = called.iter().flat_map(|name| package.scripts_like(name)).collect();
        if scripts.is_empty() || depth == 0 {
            return vec![command];
        }
        let needed = scripts.into_iter().filter_map(|(name, body)| {
            let own = commands(package, body, depth - 1);
            let runs_tests = own.iter().any(|command| Runner::of(command).is_some());
            (runs_tests || !pattern(LINTING_SCRIPT).is_match(name)).then_some(own)
        });
        needed.flatten().collect()
    });
    expanded.collect()
}

fn lints(command: &str) -> bool {
    command.split(' ').next().is_some_and(|program| LINTERS.contains(&program_name(program)))
}
