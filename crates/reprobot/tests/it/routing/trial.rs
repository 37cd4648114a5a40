//! How `doctor` tries a model.

use super::*;
use crate::investigate::scene::Scene;

fn doctor(scene: &Scene) -> Ran {
    Ran::of(scene.machine.reprobot(&["doctor", "--repo", "repo", "--no-checks"]).env("KEY", "none"))
}

fn tool_names(request: &Request) -> Vec<&Value> {
    request.body["tools"].as_array().unwrap().iter().map(|it| &it["function"]["name"]).collect()
}

#[test]
fn it_offers_an_investigations_tools_and_sends_the_first_reply_back() {
    let scene = Scene::new();
    scene.investigate(&["--no-fix"]);
    let investigation = scene.model.requests();
    scene
        .model
        .on("classify", [Reply::text("Gladly."), Reply::bash("echo ok"), Reply::text("Done.")]);
    doctor(&scene).exits(0).says("ok    model local/big: ");

    let last = scene.model.requests().pop().unwrap();
    let reproduce = investigation.iter().find(|it| it.stage == "reproduce").unwrap();
    assert_eq!(tool_names(&last), tool_names(reproduce));
    let messages = &last.body["messages"];
    assert_eq!(messages[4]["tool_calls"][0]["id"], messages[5]["tool_call_id"].as_str().unwrap());
}

#[test]
fn a_model_fails_if_it_calls_no_tool_or_its_own_reply_is_refused() {
    let scene = Scene::new();
    scene
        .model
        .on("classify", [Reply::bash("echo ok"), refuses(400, json!({"message": "Bad turn"}))]);
    doctor(&scene).exits(1).says("FAIL  model local/big: ").says("Bad turn");
    scene.model.on("classify", [Reply::text("No.")]);
    doctor(&scene).exits(1).says("called no tool");
}

#[test]
fn it_says_at_what_price_an_unpriced_model_is_budgeted() {
    let scene = Scene::new();
    let config = "[providers.paid]\napi = 'openai'\nbase_url = 'URL'\napi_key_env = 'KEY'\n\
                  [routing]\ninvestigate = ['paid/new']";
    scene.machine.write("operator.toml", config.replace("URL", scene.model.url()));
    doctor(&scene)
        .exits(0)
        .says("note  model paid/new: its price is unknown, so budgets count $10");
}
