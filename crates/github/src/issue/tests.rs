use serde_json::json;

use super::State::*;
use super::command::Command;
use super::*;

const COMMIT: &str = "c0ffee";

/// Rita reported it, Mia maintains the project, and Sam passes by.
struct Thread(Issue);

impl Thread {
    /// An issue whose last run left it in `state`.
    fn at(state: Option<State>) -> Self {
        let labels = state.iter().map(|state| state.label().into()).collect();
        let issue =
            Issue { number: 7, is_open: true, reporter: "rita".into(), labels, posts: vec![] };
        Self(issue).report(state.unwrap_or(Failed), 0)
    }

    fn report(self, state: State, retries: u32) -> Self {
        let offer =
            Offer { commit: COMMIT.into(), title: "Fix it".into(), retries, directive: None };
        let offer = (state == AwaitingReporter).then_some(offer);
        self.post("bot", "", Some(Marker::Report { run: "1".into(), state, offer }))
    }

    fn answer(self, to: u64, state: State) -> Self {
        self.post(
            "bot",
            "",
            Some(Marker::Answer { to, from: AwaitingReporter, state: Some(state) }),
        )
    }

    fn says(self, author: &str, body: &str) -> Self {
        self.post(author, body, None)
    }

    fn post(mut self, author: &str, body: &str, marker: Option<Marker>) -> Self {
        let id = self.0.posts.len() as u64 + 1;
        self.0.posts.push(Post {
            id,
            author: author.into(),
            body: body.into(),
            marker,
            ..Post::default()
        });
        self
    }

    fn on_comment(&self, comment: u64) -> String {
        let by = self.0.posts[comment as usize - 1].author.clone();
        self.on(&Event::Commented { issue: 7, by, comment }, false)
    }

    /// The effects in a few words. A text's first word is how the model reads it.
    fn on(&self, event: &Event, open_pull_request: bool) -> String {
        let mut facts = Facts::default();
        let mut story = Vec::new();
        let first_word = |text: &str| json!(text.split(' ').next());
        let decision = loop {
            match decide(&self.0, event, &facts) {
                Ok(decision) => break decision,
                Err(Need::IsMaintainer(who)) => {
                    facts.is_maintainer.insert(who.clone(), who == "mia");
                }
                Err(Need::Mention) => facts.mention = Some("@reprobot".into()),
                Err(Need::OpenPullRequest) => facts.has_open_pull_request = Some(open_pull_request),
                Err(Need::Reply(texts)) => {
                    story.push("model".to_owned());
                    facts.reply =
                        serde_json::from_value(first_word(texts.last().unwrap())).unwrap();
                }
                Err(Need::Directive(words)) => {
                    story.push("model".to_owned());
                    let intent =
                        serde_json::from_value(first_word(&words)).unwrap_or(Intent::Unclear);
                    let (directive, reasoning) = Default::default();
                    facts.directive = Some(Directive { intent, directive, reasoning });
                }
            }
        };
        if let Decision::Act(effects) = decision {
            story.extend(effects.iter().map(|effect| match effect {
                Effect::Answer { notice, .. } => format!("{notice:?}"),
                Effect::Label(state) => {
                    state.map_or("unlabel".into(), |state| format!("{state:?}"))
                }
                Effect::Investigate(Work { rejected: Some(_), .. }) => "retry".into(),
                Effect::Investigate(Work { directive: Some(words), .. }) => format!("run({words})"),
                Effect::Investigate(_) => "run".into(),
                Effect::RemoveTrigger => "untrigger".into(),
                Effect::OpenPullRequest { .. } => "PR".into(),
                Effect::DeleteBranches => "delete".into(),
                Effect::Sweep => "sweep".into(),
            }));
        }
        story.join(" ")
    }
}

/// Every state, with what `expected` says for it.
fn in_every_state(
    expected: impl Fn(Option<State>) -> &'static str,
    happens: impl Fn(Thread) -> String,
) {
    for state in State::ALL.iter().copied().map(Some).chain([None]) {
        assert_eq!(happens(Thread::at(state)), expected(state), "in {state:?}");
    }
}

fn labelled(by: &str) -> Event {
    Event::Labelled { issue: 7, by: by.into(), at: String::new() }
}

fn with_trigger(mut thread: Thread) -> Thread {
    thread.0.labels.push(TRIGGER.into());
    thread
}

fn closed(mut thread: Thread) -> Thread {
    thread.0.is_open = false;
    thread
}

#[test]
fn a_maintainer_starts_a_run_unless_one_is_live() {
    let unless_live = |story| move |state| if state == Some(Reproducing) { "" } else { story };
    in_every_state(unless_live("Reproducing untrigger run"), |thread| {
        with_trigger(thread).on(&labelled("mia"), false)
    });
    let dispatch = |by: &str| Event::Dispatched { issue: 7, by: by.into(), directive: None };
    in_every_state(unless_live("Reproducing run"), |thread| thread.on(&dispatch("mia"), false));
    in_every_state(|_| "", |thread| thread.on(&dispatch("sam"), false));
    in_every_state(|_| "", |thread| thread.on(&dispatch("mia"), true));
}

#[test]
fn a_trigger_that_is_repeated_late_or_anyone_elses_starts_nothing() {
    in_every_state(|_| "", |thread| thread.on(&labelled("mia"), false));
    in_every_state(|_| "", |thread| with_trigger(thread).on(&labelled("rita"), false));
    in_every_state(|_| "", |thread| with_trigger(thread).on(&labelled("mia"), true));
    in_every_state(|_| "", |thread| closed(with_trigger(thread)).on(&labelled("mia"), false));
    in_every_state(|_| "sweep", |thread| with_trigger(thread).on(&Event::Daily, false));
}

#[test]
fn every_comment_in_every_state() {
    // Who says what; the effects while a fix is on offer; those once a run has ended without one.
    let table = [
        ("rita", "positive", "model PR", ""),
        ("rita", "negative", "model Reproducing retry", ""),
        ("rita", "unclear", "model AskAgain", ""),
        ("mia", "@reprobot confirm", "PR", "model WhichAction"),
        ("mia", "@reprobot Confirmed!", "PR", "model WhichAction"),
        ("mia", "@reprobot confirmed that it still fails", "", "model WhichAction"),
        ("mia", "@reprobot reject: too slow", "Reproducing retry", "model WhichAction"),
        ("mia", "@reprobot implement B", "", "model Reproducing run(implement B)"),
        ("mia", "@reprobot close it", "", "model ByDesign"),
        ("mia", "@reprobot takeover", "", "model TakenOver"),
        ("mia", "@reprobot hm", "", "model WhichAction"),
        ("mia", "@reprobot", "", "WhichAction"),
        ("mia", "positive", "", ""),
        ("sam", "positive", "", ""),
        ("sam", "@reprobot confirm", "", ""),
        ("sam", "@reprobot implement B", "", ""),
    ];
    for (who, words, on_offer, ended) in table {
        let expected = |state| match state {
            Some(AwaitingReporter) => on_offer,
            Some(Reproduced | ByDesign | NotReproduced | Skipped | Failed) => ended,
            Some(Reproducing | Verified) | None => "",
        };
        in_every_state(expected, |thread| thread.says(who, words).on_comment(2));
        in_every_state(|_| "", |thread| closed(thread).says(who, words).on_comment(2));
    }
}

#[test]
fn closing_cleans_up_in_every_state() {
    let event = Event::Closed { issue: 7 };
    let expected = |state| if state == Some(Reproducing) { "unlabel delete" } else { "delete" };
    in_every_state(expected, |thread| closed(thread).on(&event, false));
    in_every_state(|_| "", |thread| thread.on(&event, false));
}

fn offered() -> Thread {
    Thread::at(Some(AwaitingReporter))
}

#[test]
fn a_reply_counts_only_for_the_offer_before_it() {
    let thread = offered().says("rita", "positive").report(AwaitingReporter, 1);
    assert_eq!(thread.on_comment(2), "");
}

#[test]
fn the_fourth_rejection_ends_it() {
    let after = |retries| offered().report(AwaitingReporter, retries).says("rita", "negative");
    assert_eq!(after(2).on_comment(3), "model Reproducing retry");
    assert_eq!(after(3).on_comment(3), "model GaveUp");
}

#[test]
fn a_reply_whose_event_was_lost_is_picked_up_by_the_next() {
    assert_eq!(offered().says("rita", "positive").says("sam", "+1").on_comment(3), "model PR");
}

#[test]
fn the_reporter_is_asked_again_only_once() {
    let thread = offered().says("rita", "unclear").answer(2, AwaitingReporter);
    assert_eq!(thread.on_comment(2), "");
    let thread = thread.says("rita", "unclear").says("sam", "+1");
    assert_eq!([thread.on_comment(4), thread.on_comment(5)], ["model", ""]);
    assert_eq!(thread.says("rita", "positive").on_comment(6), "model PR");
}

#[test]
fn an_answer_whose_label_never_moved_is_finished_without_a_word() {
    assert_eq!(offered().says("rita", "positive").answer(2, Verified).on_comment(2), "Verified");
}

#[test]
fn a_command_stands_at_the_start_of_a_line_outside_quotes_and_code() {
    let words = |body| Command::find(body, "@reprobot").map(|command| command.words);
    assert_eq!(words("Hm.\r\n@ReproBot: do `B`,\r\n\r\nplease").unwrap(), "do `B`,\n\nplease");
    assert_eq!(words("> Which one?\n\n@reprobot the second").unwrap(), "the second");
    let not_commands = [
        "try @reprobot confirm",
        "@reprobot-two confirm",
        "> @reprobot confirm",
        "> a quote that runs on\n@reprobot confirm",
        "```\n@reprobot confirm\n```",
        "    @reprobot confirm",
        "`code that runs on\n@reprobot confirm`",
        "<!--\n\n@reprobot confirm\n\n-->",
        "\\@reprobot confirm",
    ];
    for body in not_commands {
        assert_eq!(words(body), None, "{body}");
    }
}

#[test]
fn a_marker_counts_on_the_first_line_and_its_title_cannot_end_it() {
    let (title, directive) = ("a --> b\nc".into(), Some(Redacted::new("ask @sam --> #9")));
    let offer = Offer { commit: COMMIT.into(), title, retries: 1, directive };
    let marker = Marker::Report { run: "1".into(), state: AwaitingReporter, offer: Some(offer) };
    let body = marker.on("Hello");
    assert_eq!(body.matches("-->").count(), 1);
    assert_eq!(Marker::of(&body.replace('\n', "\r\n")), Some(marker));
    assert_eq!(Marker::of(&format!("Hello\n{body}")), None);
}
