//! What the first release stored still opens. The fixtures are its own output, for one fixed bug.

use std::fs::{self, File};
use std::process::Command;

use serde_json::Value;

use crate::support::{Machine, Ran, Repo};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/first_release");

/// Every field of `old` is in `new`, with the same value.
#[track_caller]
fn assert_holds(new: &Value, old: &Value) {
    match old {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, old)| assert_holds(&new[name], old))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, old)| assert_holds(&new[at], old))
        }
        _ => assert_eq!(new, old),
    }
}

#[tokio::test]
async fn its_runs_and_bundles_open_whole_and_replay() {
    let machine = Machine::new();
    let repo = Repo::init(machine.path("repo"));
    let history = File::open(format!("{FIXTURES}/history.fi")).unwrap();
    Ran::of(
        Command::new("git").args(["fast-import", "--quiet"]).current_dir(&repo.path).stdin(history),
    )
    .exits(0);
    repo.git(&["reset", "--quiet", "--hard"]);
    let database = machine.write("data/runs.sqlite", "");
    let pool =
        sqlx::SqlitePool::connect(&format!("sqlite://{}", database.display())).await.unwrap();
    sqlx::raw_sql(concat!("PRAGMA foreign_keys = OFF;", include_str!("first_release/store.sql")))
        .execute(&pool)
        .await
        .unwrap();
    pool.close().await;

    let old: Value = serde_json::from_str(include_str!("first_release/bundle/run.json")).unwrap();
    let id = old["runId"].as_str().unwrap();
    assert_holds(
        &machine.run(&["runs", "show", id, "--json", "--out", "again"]).exits(0).json(),
        &old,
    );
    for patch in ["repro.patch", "fix.patch"] {
        assert_eq!(
            machine.read(&format!("again/{patch}")),
            fs::read_to_string(format!("{FIXTURES}/bundle/{patch}")).unwrap()
        );
    }
    assert!(
        machine
            .read("again/report.md")
            .contains("**Reproduced and fixed:** the reproduction fails without")
    );

    let bundles = [&format!("{FIXTURES}/bundle"), "again"];
    let replay = |bundle| machine.run(&["replay", bundle, "--repo", "repo"]);
    bundles.into_iter().for_each(|bundle| drop(replay(bundle).exits(1).says("sum is -1")));
    repo.git(&["apply", "../again/fix.patch"]);
    repo.commit("Merge the fix", &[]);
    bundles.into_iter().for_each(|bundle| drop(replay(bundle).exits(0).says("gone")));
}
