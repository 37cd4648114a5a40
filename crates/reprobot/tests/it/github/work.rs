//! All three jobs, with a real sandbox between them.

use serde_json::json;

use super::conversation::write;
use super::scene::{FIXED_CART, SCRIPT, Scene};
use crate::support::{Ran, Reply};

#[test]
fn a_label_leads_to_a_proven_fix_and_a_confirmation_to_its_pull_request() {
    let (scene, _fake) = Scene::new();
    let classification = json!({"kind": "bug", "area": "api", "requiresBrowser": false, "summary": "A price is lost."});
    let verdict = json!({"verdict": "bug", "matchesReport": true, "explanation": "Plainly."});
    let found = &scene.fixed(FIXED_CART).record["result"];

    scene
        .model
        .on("classify", [Reply::tool("submit_classification", classification)])
        .on(
            "reproduce",
            [
                Reply::bash("echo ::error::owned\n::error::owned"),
                write(".bot-artifacts/repro.py", SCRIPT),
                Reply::tool("submit_reproduction", found["reproduction"].clone()),
            ],
        )
        .on("diagnose", [Reply::tool("submit_diagnosis", found["diagnosis"].clone())])
        .on("verify", [Reply::tool("submit_verdict", verdict)])
        .on("fix", [write("cart.py", FIXED_CART), Reply::tool("submit_fix", found["fix"].clone())]);

    scene.say("sam", "It happens with three prices too.");
    let trigger = scene.trigger();
    assert!(scene.plan(&trigger));
    let ran = Ran::of(&mut scene.work(&trigger)).exits(0).says("Reproduced and fixed");
    assert!(
        ran.stdout.lines().chain(ran.stderr.lines()).all(|line| !line.trim().starts_with("::"))
    );
    assert!(scene.machine.read("summary").contains("first price dropped"));
    assert!(scene.model.heard("reproduce").contains("three prices too"));
    scene.job("publish", &trigger);

    scene.is_in("awaiting-reporter");
    scene.has_said(1, "AssertionError: first price dropped");
    assert_eq!(scene.host.origin.git(&["diff", "--name-only", "trunk", "bot/fix-1"]), "cart.py");
    let yes = scene.reply("It works.", "positive");
    scene.handles(&yes);
    Ran::of(&mut scene.work(&yes)).exits(0).says("Nothing to investigate");
    scene.is_in("verified");
}

#[test]
fn a_run_that_cannot_start_says_why_on_the_issue() {
    let (scene, _fake) = Scene::new();
    scene.machine.write("operator.toml", "[routing]\ninvestigate = ['anthropic/big']\n");
    let trigger = scene.trigger();
    assert!(scene.plan(&trigger));
    Ran::of(&mut scene.work(&trigger)).exits(2);
    scene.job("publish", &trigger);
    scene.is_in("failed");
    scene.has_said(1, "ANTHROPIC_API_KEY");
}
