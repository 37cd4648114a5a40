//! Rita's issue, number 1, and the workflow that serves it. Most tests hand `publish` a bundle made
//! here, so that they need no sandbox.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::fake::Fake;
use super::host::{APP, Delivery, Host};
use crate::support::{Machine, Model, Ran, Reply};

pub const CART: &str = "def total(prices):\n    return sum(prices[1:])\n";
pub const FIXED_CART: &str = "def total(prices):\n    return sum(prices)\n";
pub const SCRIPT: &str =
    "from cart import total\nassert total([1, 2]) == 3, 'first price dropped'\n";
const FILES: [(&str, &str); 3] = [
    ("cart.py", CART),
    ("pyproject.toml", "[project]\nname = \"cart\"\n"),
    (".reprobot/project.toml", "protected = [\"locales\"]\n"),
];

pub struct Scene {
    pub machine: Machine,
    pub model: Model,
    pub host: Host,
    /// Replaces the App's sign-in.
    pub token_of: Option<&'static str>,
    runs: AtomicU32,
}

/// What `work` hands over.
#[derive(Clone)]
pub struct Outcome {
    pub record: Value,
    pub files: Vec<(&'static str, Vec<u8>)>,
}

impl Scene {
    pub fn new() -> (Self, Fake) {
        let fake = Fake::start();
        let model = Model::start();
        (Self::at(&fake.url, Machine::with_model(&model, ""), model), fake)
    }

    pub fn at(api: &str, machine: Machine, model: Model) -> Self {
        let host = Host::new(&machine, api, &FILES);
        host.open_issue("The total leaves out the first price", "`total([1, 2])` gives 2, not 3.");
        Self { machine, model, host, token_of: None, runs: AtomicU32::new(0) }
    }

    /// A scene in which a fix is on offer.
    pub fn offered() -> (Self, Fake) {
        let (scene, fake) = Self::new();
        scene.investigates(&scene.trigger(), &scene.fixed(FIXED_CART));
        (scene, fake)
    }

    /// A scene in which the fix is in review, as number 2.
    pub fn in_review() -> (Self, Fake) {
        let (scene, fake) = Self::offered();
        scene.handles(&scene.say("mia", "@reprobot confirm"));
        (scene, fake)
    }

    pub fn trigger(&self) -> Delivery {
        self.host.trigger(1, "mia")
    }

    pub fn say(&self, who: &str, text: &str) -> Delivery {
        self.host.say(1, who, text)
    }

    /// Rita says `text`, and the model will read it as `classification`.
    pub fn reply(&self, text: &str, classification: &str) -> Delivery {
        let reading = json!({"classification": classification, "explanation": "She says so."});
        self.model.on("reply", [Reply::tool("submit_reply", reading)]);
        self.say("rita", text)
    }

    /// Mia says `text`, and the model will read it as `intent`.
    pub fn direct(&self, text: &str, intent: &str) -> Delivery {
        let reading = json!({"intent": intent, "directive": "Sum all prices.", "explanation": "She says so."});
        self.model.on("directive", [Reply::tool("submit_directive", reading)]);
        self.say("mia", text)
    }

    pub fn command(&self, job: &str, event: &Delivery) -> Command {
        let dir = self.machine.path("handover");
        let mut command = self.machine.reprobot(&["github", job, "--dir", dir.to_str().unwrap()]);
        command
            .envs(self.host.env())
            .envs(self.token_of.map(|login| ("REPROBOT_WRITE_TOKEN", format!("token-of-{login}"))))
            .env("GITHUB_EVENT_NAME", event.name)
            .env("GITHUB_EVENT_PATH", self.machine.write("event.json", event.payload.to_string()))
            .env("GITHUB_OUTPUT", self.machine.write("output", ""))
            .env("GITHUB_STEP_SUMMARY", self.machine.write("summary", ""));
        command
    }

    #[track_caller]
    pub fn job(&self, job: &str, event: &Delivery) -> Ran {
        Ran::of(&mut self.command(job, event)).exits(0)
    }

    /// Runs `plan` on a new runner, and says whether it asks for work.
    #[track_caller]
    pub fn plan(&self, event: &Delivery) -> bool {
        self.new_runner();
        self.job("plan", event);
        self.machine.read("output") == "work=true\n"
    }

    /// As the workflow runs it: in the checkout, and without the App's key.
    pub fn work(&self, event: &Delivery) -> Command {
        let mut work = self.command("work", event);
        work.current_dir(&self.host.checkout.path).env_remove("APP_PRIVATE_KEY");
        work
    }

    /// All three jobs, with a real sandbox between them.
    #[track_caller]
    pub fn workflow(&self, event: &Delivery) {
        self.plan(event);
        Ran::of(&mut self.work(event)).exits(0);
        self.job("publish", event);
    }

    pub fn new_runner(&self) {
        fs::remove_dir_all(self.machine.path("handover")).ok();
    }

    pub fn hand_over(&self, outcome: &Outcome) {
        self.machine.write("handover/bundle/run.json", outcome.record.to_string());
        for (name, bytes) in &outcome.files {
            self.machine.write(&format!("handover/bundle/{name}"), bytes);
        }
    }

    /// The workflow, for an event that starts a run.
    #[track_caller]
    pub fn investigates(&self, event: &Delivery, outcome: &Outcome) {
        assert!(self.plan(event), "no run was started");
        self.is_in("reproducing");
        self.hand_over(outcome);
        self.job("publish", event);
    }

    /// The workflow, for an event that starts none.
    #[track_caller]
    pub fn handles(&self, event: &Delivery) {
        assert!(!self.plan(event), "a run was started");
        self.job("publish", event);
    }

    #[track_caller]
    pub fn ignores(&self, event: &Delivery) {
        let before = (self.standing(), self.model.requests().len());
        self.handles(event);
        assert_eq!((self.standing(), self.model.requests().len()), before);
    }

    #[track_caller]
    pub fn is_in(&self, state: &str) {
        assert_eq!(self.host.labels(1), [format!("triage/{state}")], "{:#?}", self.comments());
    }

    /// Checks the number of the bot's comments, and the text of the last.
    #[track_caller]
    pub fn has_said(&self, count: usize, text: &str) -> String {
        self.has_said_in(1, count, text)
    }

    #[track_caller]
    pub fn has_said_in(&self, number: u64, count: usize, text: &str) -> String {
        let comments = self.comments_in(number);
        assert_eq!(comments.len(), count, "{comments:#?}");
        let last = comments.last().unwrap();
        assert!(last.contains(text), "expected {text:?} in:\n{last}");
        last.clone()
    }

    pub fn comments(&self) -> Vec<String> {
        self.comments_in(1)
    }

    pub fn comments_in(&self, number: u64) -> Vec<String> {
        self.host.comments_by(number, &self.token_of.map_or(format!("{APP}[bot]"), String::from))
    }

    /// All that the bot can change.
    pub fn standing(&self) -> (Vec<String>, Vec<String>, usize, String) {
        let refs = self.host.origin.git(&["for-each-ref"]);
        (self.host.labels(1), self.comments(), self.host.pull_requests().len(), refs)
    }

    pub fn order(&self) -> Value {
        serde_json::from_str(&self.machine.read("handover/plan.json")).unwrap()
    }

    pub fn file(&self, path: &str) -> String {
        self.host.origin.git(&["show", &format!("bot/fix-1:{path}")]) + "\n"
    }

    pub fn tip(&self, branch: &str) -> String {
        self.host.origin.git(&["rev-parse", branch])
    }

    pub fn patch(&self, files: &[(&str, &str)]) -> Vec<u8> {
        let checkout = &self.host.checkout;
        files.iter().for_each(|(path, content)| checkout.write(path, content));
        checkout.git(&["add", "--all"]);
        let patch = checkout.git(&["diff", "--cached", "--binary"]);
        checkout.git(&["reset", "--quiet", "--hard"]);
        format!("{patch}\n").into_bytes()
    }

    /// A proven fix that makes `cart.py` read `cart`.
    pub fn fixed(&self, cart: &str) -> Outcome {
        let record = include_str!("fixed.json")
            .replace("BASE", &self.host.checkout.git(&["rev-parse", "HEAD"]))
            .replace("RUN", &self.runs.fetch_add(1, Ordering::Relaxed).to_string());
        let files = vec![
            ("repro.patch", self.patch(&[(".bot-artifacts/repro.py", SCRIPT)])),
            ("fix.patch", self.patch(&[("cart.py", cart)])),
            ("screenshots/total.png", b"\x89PNG of the cart".to_vec()),
        ];
        Outcome { record: serde_json::from_str(&record).unwrap(), files }
    }

    /// A run that ended with a question for the reporter.
    pub fn asking(&self) -> Outcome {
        let mut asking = self.ended("not-reproduced", "needs-info");
        let result = &mut asking.record["result"];
        result["reproduction"] =
            json!({"outcome": "needs-info", "notes": "", "questions": ["Which version?"]});
        (result["proof"], result["verdict"]) = (Value::Null, Value::Null);
        asking
    }

    /// A run that ended without a fix.
    pub fn ended(&self, outcome: &str, reason: &str) -> Outcome {
        let mut record = self.fixed(FIXED_CART).record;
        let result = &mut record["result"];
        (result["outcome"], result["reason"]) = (json!(outcome), json!(reason));
        (result["fix"], result["proof"]["fix"]) = (Value::Null, Value::Null);
        Outcome { record, files: Vec::new() }
    }
}
