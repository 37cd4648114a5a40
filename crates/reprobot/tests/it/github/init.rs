//! `reprobot init`

use reprobot_ecosystems::project::Project;

use super::scene::Scene;
use crate::support::{Machine, Ran, Repo};

const WORKFLOW: &str = "app/.github/workflows/reprobot.yml";

fn machine_with_project() -> Machine {
    let machine = Machine::new();
    let manifest = r#"{"name": "app", "scripts": {"test": "node --test"}}"#;
    Repo::init(machine.path("app"))
        .commit("Start", &[("package.json", manifest), ("src/a.test.js", "")]);
    machine
}

#[test]
fn one_command_leaves_one_secret_and_one_label_to_add() {
    let machine = machine_with_project();
    let source = "https://example.test/reprobot.git#v1";
    machine
        .run(&[
            "init",
            "--repo",
            "app/src",
            "--model",
            "anthropic/big,gemini/small",
            "--source",
            source,
        ])
        .exits(0)
        .says("gh secret set ANTHROPIC_API_KEY")
        .says("gh label create bot:repro");

    let project = Project::parse(&machine.read("app/.reprobot/project.toml")).unwrap();
    assert!(project.checks["test"].run.contains("test"));
    assert!(
        machine
            .read("app/.reprobot/operator.toml")
            .contains("\ninvestigate = [\"anthropic/big\", \"gemini/small\"]")
    );
    machine.run(&["runs", "list", "--config", "app/.reprobot/operator.toml"]).exits(0);

    let workflow = machine.read(WORKFLOW);
    assert!(workflow.contains(source) && !workflow.contains("OPENAI") && !workflow.contains("__"));
    let sweep = machine.read("app/.github/workflows/reprobot-sweep.yml");
    assert!(
        sweep.contains(source) && sweep.contains("schedule:") && !workflow.contains("schedule:")
    );
    let (work, publish) =
        workflow.split_once("\n  work:").unwrap().1.split_once("\n  publish:").unwrap();
    assert!(work.contains("secrets.ANTHROPIC_API_KEY") && !publish.contains("ANTHROPIC"));
    assert!(!work.contains(": write") && !work.contains("APP_") && !work.contains("WRITE_TOKEN"));
}

#[test]
fn nothing_is_overwritten_unasked() {
    let machine = machine_with_project();
    machine.write(WORKFLOW, "mine");
    machine.run(&["init", "--repo", "app"]).exits(0).says("kept").says("REPROBOT_SOURCE");
    assert_eq!(machine.read(WORKFLOW), "mine");
    machine.run(&["init", "--repo", "app", "--force"]).exits(0);
    assert!(machine.read(WORKFLOW).contains("vars.REPROBOT_SOURCE"));
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let machine = machine_with_project();
    let init = |flag, value| machine.run(&["init", "--repo", "app", flag, value]).exits(2);
    init("--model", "nowhere/big").says("nowhere");
    init("--source", "https://example.test/reprobot.tar.gz").says("checksum");
    init("--source", "https://me:secret@example.test/reprobot.git").says("credentials");
    init("--source", "https://a-token@example.test/reprobot.git").says("credentials");
    assert!(!machine.path("app/.reprobot").exists());
    machine.run(&["init"]).exits(2).says("not in a git repository");
}

#[test]
fn a_token_lets_it_create_the_labels() {
    let (scene, _fake) = Scene::new();
    let mut init = scene.machine.reprobot(&["init", "--repo", "checkout"]);
    init.envs(scene.host.env()).env("GH_TOKEN", "token-of-acme");
    for _ in 0..2 {
        assert!(!Ran::of(&mut init).exits(0).stdout.contains("gh label"));
        assert_eq!(scene.host.get("/labels").as_array().unwrap().len(), 10);
    }
}
