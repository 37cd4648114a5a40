//! One issue from a vague report to a mergeable pull request, against `emulate` and with real runs.

use serde_json::{Value, json};

use super::emulate::Emulate;
use super::host::Delivery;
use super::scene::{CART, FIXED_CART, SCRIPT, Scene};
use crate::api::server::{Server, eventually};
use crate::service::deployment::{SECRET, classified};
use crate::support::{Machine, Model, Reply};

const FIRST_TRY: &str = "def total(prices):\n    return prices[0] + sum(prices[1:])\n";
const REVIEWED: &str = "def total(prices):\n    return sum(prices, 0)\n";
const MENDED: &str = "def total(amounts):\n    return sum(amounts, 0)\n";
const WIDER_SCRIPT: &str = "from cart import total\nassert total([]) == 0\n\
                            assert total([1, 2]) == 3, 'first price dropped'\n";

#[tokio::test]
async fn in_actions() {
    let (emulate, model) = (Emulate::start(None), Model::start());
    let scene = Scene::at(&emulate.url, Machine::with_model(&model, ""), model);
    converse(&scene, |event| scene.workflow(&event)).await;
}

#[tokio::test]
async fn in_serve() {
    // emulate must know the address before the server starts, so it is one that no other test has.
    let address = format!("127.0.0.2:{}", rand::random_range(20_000..30_000));
    let emulate = Emulate::start(Some((&format!("http://{address}/webhooks/github"), SECRET)));
    let model = Model::start();
    let config = "[server]\nrepositories = ['acme/cart']";
    let scene = Scene::at(&emulate.url, Machine::with_model(&model, config), model);
    let mut command = Server::command_at(&scene.machine, &address);
    let _server =
        Server::spawn(command.envs(scene.host.env()).env("REPROBOT_WEBHOOK_SECRET", SECRET)).await;
    converse(&scene, drop).await;
}

/// `deliver` has nothing to do where `emulate` sends its own webhooks.
async fn converse(scene: &Scene, deliver: impl Fn(Delivery)) {
    let Scene { host, model, .. } = scene;
    let step = async |event, (number, count), text: &str, state: &str| {
        deliver(event);
        let is_over = async || {
            let comments = scene.comments_in(number);
            let is_reported =
                comments.len() >= count && !comments.concat().contains(r#""kind":"started""#);
            (is_reported && host.labels(1) != ["triage/reproducing"] && host.labels(1).len() == 1)
                .then_some(())
        };
        eventually(text, is_over).await;
        let comment = scene.has_said_in(number, count, text);
        eventually(state, async || (host.labels(1) == [format!("triage/{state}")]).then_some(()))
            .await;
        comment
    };
    let found = &scene.fixed(FIXED_CART).record["result"];
    let asks = json!({"outcome": "needs-info", "notes": "No input is named.", "questions": ["Which prices?"]});
    let verdict =
        json!({"verdict": "bug", "matchesReport": true, "explanation": "Every price counts."});
    host.push(&[("test_cart.py", "# Tests.\n")]);
    host.call("rita", "PATCH", "/issues/1", json!({"body": "Totals look wrong."}));
    model
        .on("classify", [classified("bug")])
        .on("reproduce", [Reply::tool("submit_reproduction", asks)])
        .on("diagnose", [Reply::tool("submit_diagnosis", found["diagnosis"].clone())])
        .on("verify", [Reply::tool("submit_verdict", verdict)])
        .on(
            "challenge",
            [Reply::tool("submit_challenge", json!({"outcome": "none", "notes": "It holds."}))],
        );
    step(scene.say("mia", "@reprobot investigate"), (1, 1), "Which prices?", "needs-info").await;

    let shown = json!({
        "outcome": "reproduced", "notes": "", "command": "python3 -B test_cart.py",
        "symptom": "first price dropped", "files": ["test_cart.py"],
    });
    let reproduces = |script| {
        let claim = Reply::tool("submit_reproduction", shown.clone());
        model.on("reproduce", [write("test_cart.py", script), claim]);
    };
    let fixes = |cart, message: &str| {
        let claim = json!({"fixed": true, "commitMessage": message, "notes": "", "forReporter": "Bitte prüfen."});
        model.on(
            "fix",
            [Reply::bash("cat cart.py"), write("cart.py", cart), Reply::tool("submit_fix", claim)],
        );
    };
    reproduces(SCRIPT);
    fixes(FIRST_TRY, "Add the first price");
    let answer = scene.say("rita", "1 and 2 make 2.");
    let offer = step(answer, (1, 2), "Thank you for the details", "awaiting-reporter").await;
    assert!(offer.find("> Bitte prüfen.").unwrap() < offer.find("### Cause").unwrap());

    reproduces(WIDER_SCRIPT);
    fixes(FIXED_CART, "Count every price");
    let no = scene.reply("Now an empty cart crashes.", "negative");
    let offer = step(no, (1, 3), "retry 1 of 3", "awaiting-reporter").await;
    assert!(offer.contains("-    return prices[0] + sum(prices[1:])"), "{offer}");
    assert!(
        model.heard("reproduce").contains("was rejected")
            && model.heard("fix").contains("prices[0] +")
    );
    assert!(!model.heard("verify").contains("found no counterexample"), "it judges afresh");
    assert_eq!(scene.file("test_cart.py"), WIDER_SCRIPT);
    assert_eq!(calls(model, "classify"), 2, "a retry keeps what is known");

    host.push(&[("README", "The base moves.\n")]);
    let before = model.requests().len();
    let yes = scene.reply("That works.", "positive");
    step_on_opening(scene, &deliver, yes).await;
    scene.has_said(4, "up for review in #2");
    scene.has_said_in(2, 1, "Proven again on the latest base");
    assert_eq!(model.requests().len(), before + 1, "only the reply is read");

    let hers = host.push_to("bot/fix-1", &[("NEWS", "Totals are right.\n")]);
    let reproduced = calls(model, "reproduce");
    fixes(REVIEWED, "Start the sum at 0");
    let review = host.review(2, "mia", "Nearly.", ("cart.py", "Spell out the start."));
    step(review, (2, 2), "**Revised** in", "verified").await;
    assert!(model.heard("fix").contains("Spell out the start."));
    assert_eq!(scene.file("cart.py"), REVIEWED);

    host.push(&[
        ("cart.py", &CART.replace("prices", "amounts")),
        ("test_cart.py", "# More tests.\n"),
    ]);
    model.on(
        "fix",
        [
            write("cart.py", MENDED),
            write(">test_cart.py", WIDER_SCRIPT),
            write("NEWS", "Totals are right.\n"),
            Reply::tool(
                "submit_fix",
                json!({"fixed": true, "commitMessage": "Follow the new name", "notes": ""}),
            ),
        ],
    );
    // On the issue, since emulate's webhook for a comment does not tell a pull request from one.
    step(scene.say("mia", "@reprobot update"), (1, 5), "mends the conflict", "verified").await;

    assert_eq!(calls(model, "reproduce"), reproduced, "a revision keeps the reproduction");
    assert_eq!([scene.file("cart.py"), scene.file("NEWS")], [MENDED, "Totals are right.\n"]);
    assert_eq!(scene.file("test_cart.py"), format!("# More tests.\n{WIDER_SCRIPT}"));
    for ancestor in ["trunk", &hers] {
        host.origin.git(&["merge-base", "--is-ancestor", ancestor, "bot/fix-1"]);
    }
    let [pull]: [Value; 1] = host.pull_requests().try_into().unwrap();
    assert_eq!((&pull["state"], &pull["title"]), (&json!("open"), &json!("Count every price")));
}

/// The pull request's comments cannot be asked for until it is there.
async fn step_on_opening(scene: &Scene, deliver: impl Fn(Delivery), yes: Delivery) {
    deliver(yes);
    let is_proven = async || {
        let comments = scene.host.pull_requests().first().map(|_| scene.comments_in(2))?;
        let is_reported = comments.len() == 1 && comments[0].contains(r#""kind":"report""#);
        (is_reported && scene.host.labels(1) == ["triage/verified"]).then_some(())
    };
    eventually("the pull request to be proven again", is_proven).await;
}

fn calls(model: &Model, stage: &str) -> usize {
    model.requests().iter().filter(|request| request.stage == stage).count()
}

/// With `>` before the path, it appends.
pub fn write(path: &str, text: &str) -> Reply {
    Reply::bash(&format!("mkdir -p .bot-artifacts; cat >{path} <<'END'\n{text}END"))
}
