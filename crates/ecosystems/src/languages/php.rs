//! PHP, with Composer.

use serde_json::Value;

use crate::detect::{Plan, Tree, first_of, going_without};
use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;
use crate::results::{Tally, summed};
use crate::snippet::{Code, Pasted, Script};

pub static PHP: Ecosystem = Ecosystem {
    name: "PHP",
    files: Files {
        roots: &["composer.json"],
        extensions: "php",
        comments: LIKE_C,
        tests: "Tests *Test.php *.phpt",
        manifests: "composer.json composer.lock",
        runner_settings: "phpunit*.xml phpunit*.dist phpunit.dist.xml phpstan.neon*",
        litter: ".phpunit.result.cache .phpunit.cache/",
        ..Files::NONE
    },
    plan,
    tally,
    pasted: Pasted {
        labels: &["php"],
        looks: &[r"^<\?php"],
        crashes: &[r"Fatal error: +(Uncaught \S+: .*?)(?:,? (?:called )?in \S+\.php.*)?$"],
        frames: &[r" in (\S+\.php):(\d+)$", r"^#\d+ (\S+\.php)\((\d+)\)"],
        ..Pasted::DEFAULT
    },
    scripts,
    ..Ecosystem::DEFAULT
};

fn plan(plan: &mut Plan, tree: &Tree) {
    plan.tool("php");
    let install = "composer install --no-interaction --no-progress";
    let without_dev = format!("{{ {}; {install} --no-dev; }}", going_without("require-dev"));
    plan.setup.push(first_of([install.into(), without_dev]));
    // A map of classes has to learn of new ones.
    plan.build.push("composer dump-autoload --no-interaction".into());
    plan.path.extend(["$PWD/bin".into(), "$PWD/vendor/bin".into()]);

    let manifest: Value = serde_json::from_str(&tree.text("composer.json")).unwrap_or_default();
    let uses_pest = manifest["require-dev"].get("pestphp/pest").is_some();
    if tree.has_any(&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"]) {
        let runner = if uses_pest { "pest" } else { "phpunit" };
        plan.reporting_check(runner, "xml", |xml| format!("{runner} --log-junit {xml}"));
    } else if manifest["scripts"].get("test").is_some() {
        plan.check("composer-test", "composer run-script test".into());
    }
    if tree.has("public/index.php") {
        plan.serve("php -S 127.0.0.1:8000 -t public", 8000);
    }
}

fn tally(output: &str) -> Option<Tally> {
    summed(
        output,
        &[
            r"^OK \((\d+ tests?), \d+ assertions?\)",
            r"^(Tests: \d+, Assertions: .*)",
            "^No tests executed!",
        ],
    )
}

fn scripts(code: &Code) -> Vec<Script> {
    let path = ".bot-artifacts/repro.php";
    let (_, rest) = code.split(r"^<\?php|^(?:require|include).*autoload\.php.*");
    let command =
        format!("php -d display_errors=1 -d auto_prepend_file=vendor/autoload.php {path}");
    vec![Script::new(path, format!("<?php\n{rest}"), command)]
}
