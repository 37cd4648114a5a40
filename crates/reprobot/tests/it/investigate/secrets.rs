//! A reporter's secrets go no further than the reading of the report, and a fixture is no secret.

use serde_json::json;

use super::scene::*;
use crate::support::{Ran, Reply};

/// Put together here, so that no scanner takes this file for a leak.
fn token() -> String {
    ["ghp", "R4nd0mT0k3nQ7vLx9Zb2Kc8Wd5Ye1Uf6Hg3J"].join("_")
}

#[test]
fn pasted_code_runs_with_stand_ins_for_its_secrets() {
    let scene = Scene::empty("");
    let client = "def connect(url, token):\n    return int(url.split(':', 2)[2])\n";
    scene.repo.commit("Start", &[("client.py", client)]);
    let report = format!(
        "# connect crashes\n\n```python\nimport client\n\
         client.connect('postgres://app:moonlightbay@db/app', '{}')\n```\n\n\
         ```\nValueError: invalid literal for int() with base 10: 'moonlightbay@db/app'\n```\n",
        token()
    );
    scene.machine.write("issue.md", report);
    scene.machine.write("operator.toml", "");
    let record = scene.investigate(&[]).ends("reproduced", "needs-model");

    let patch = scene.machine.read("out/repro.patch");
    assert!(patch.contains("app:xxxxxxxxxxxx@db/app', 'ghp_X7xx7"), "{patch}");
    let id = record.0["runId"].as_str().unwrap();
    let events = scene.machine.run(&["runs", "show", id, "--events"]).exits(0).stdout;
    for text in [patch, events, record.0.to_string(), scene.machine.read("out/report.md")] {
        assert!(!text.contains("moonlightbay") && !text.contains(&token()), "{text}");
    }
}

#[test]
fn a_fix_may_move_fixtures_and_hold_stand_ins() {
    let scene = Scene::new();
    let [renamed, within, between] = ["a", "b", "c"].map(|end| token().replace('J', end));
    scene.repo.commit(
        "Add fixtures",
        &[
            ("data/renamed.txt", &*renamed),
            ("data/within.txt", &*format!("{within}\n1\n2\n3\n")),
            ("data/from.txt", &*format!("1\n{between}\n")),
        ],
    );
    let moves = "cd data && mv renamed.txt new.txt && tac within.txt > x && mv x within.txt && \
                 echo \"KEY = '$(tail -1 from.txt)'\" > to.py && sed -i 2d from.txt && \
                 echo not-needed AKIA''IOSFODNN7EXAMPLE > keys.txt";
    scene.model.on("fix", [write("calc.py", FIXED), Reply::bash(moves), fix(json!({}))]);
    let ran = Ran::of(scene.command(&[]).env("OPENAI_API_KEY", "not-needed")).exits(0);
    Record(ran.json()).ends("fixed", "proven-fix");
    assert!(scene.machine.read("out/fix.patch").contains(&format!("+KEY = '{between}'")));
}
