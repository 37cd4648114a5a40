//! Every event in every state.

use std::collections::HashSet;
use std::mem::discriminant;

use super::*;

/// The effects with no label, in `Reproducing`, `NeedsInfo`, `AwaitingReporter` and `Verified`, and
/// in the states that wait for a maintainer.
type Row = [&'static str; 6];

const NOTHING: Row = [""; 6];

fn expected(row: Row, state: Option<State>) -> &'static str {
    row[match state {
        None => 0,
        Some(Reproducing) => 1,
        Some(NeedsInfo) => 2,
        Some(AwaitingReporter) => 3,
        Some(Verified) => 4,
        Some(Reproduced | NotReproduced | Skipped | Failed | ByDesign) => 5,
    }]
}

/// For a request that does the same in all states in which no run is under way.
const fn unless_busy(story: &'static str) -> Row {
    [story, "Busy", story, story, story, story]
}

/// Checks the row, and that the event does nothing more when it is delivered again.
#[track_caller]
fn check(row: Row, event: Option<&Event>, arrange: impl Fn(Thread) -> Thread) {
    for state in every_state() {
        let mut thread = arrange(Thread::at(state));
        let event = event.cloned().or(thread.latest.clone()).unwrap();
        let said = thread.issue.posts.last().map(|post| post.body.clone());
        assert_eq!(thread.on(&event), expected(row, state), "{event:?} {said:?} in {state:?}");
        let again = thread.on(&event);
        assert!(
            matches!(&*again, "" | "delete" | "sweep"),
            "{again} for {event:?} again in {state:?}"
        );
    }
}

#[test]
fn every_comment_on_the_issue() {
    let none = "NothingOnOffer";
    let directed = "model Investigate(implement B)";
    let revised = "model Revise(implement B)";
    let (run, read_run) = ("Investigate", "model Investigate");
    let table: [(&str, &str, Row); 25] = [
        ("rita", "positive", ["", "", "Rerun", "model PR", "model pass", ""]),
        ("rita", "negative", ["", "", "Rerun", "model Retry", "model TakenBack", ""]),
        ("rita", "unclear", ["", "", "Rerun", "model AskAgain", "model pass", ""]),
        ("rita", "question", ["", "", "Rerun", "model Reply", "model Reply", ""]),
        ("rita", "@reprobot confirm", ["", "", "Rerun", "PR", "pass", ""]),
        ("rita", "@reprobot reject", ["", "", "Rerun", "Retry", "TakenBack", ""]),
        ("mia", "@reprobot investigate", [run, "Busy", run, run, "PullIsOpen", run]),
        ("mia", "@reprobot status?", ["Status"; 6]),
        ("mia", "@reprobot help", ["Help"; 6]),
        ("mia", "@reprobot", ["Help"; 6]),
        (
            "mia",
            "@reprobot Stop!",
            ["Stopped", "cancel Stopped", "Stopped", "Stopped", "Stopped", "Stopped"],
        ),
        ("mia", "@reprobot Confirmed!", [none, "Busy", none, "PR", "Opened", none]),
        ("mia", "@reprobot reject: too slow", [none, "Busy", none, "Retry", "TakenBack", none]),
        ("mia", "@reprobot update", [none, "Busy", none, "UpToDate", "UpToDate", none]),
        ("mia", "@reprobot implement B", [directed, "Busy", directed, revised, revised, directed]),
        (
            "mia",
            "@reprobot investigate it",
            [read_run, "Busy", read_run, read_run, "model PullIsOpen", read_run],
        ),
        ("mia", "@reprobot close it", unless_busy("model ByDesign")),
        ("mia", "@reprobot takeover", unless_busy("model TakenOver")),
        ("mia", "@reprobot question", unless_busy("model Reply")),
        ("mia", "@reprobot unclear", unless_busy("model WhichAction")),
        ("mia", "@reprobot confirmed that the model is down", unless_busy("model Unreadable")),
        ("mia", "positive", NOTHING),
        ("mia[bot]", "@reprobot status", NOTHING),
        ("sam", "positive", NOTHING),
        ("sam", "@reprobot confirm", NOTHING),
    ];
    for (who, words, row) in table {
        check(row, None, |thread| thread.says(who, words));
        check(NOTHING, None, |thread| thread.says(who, words).with(|it| it.issue.is_locked = true));
    }
    let closed = |thread: Thread| thread.with(|it| it.issue.is_open = false);
    check(["IssueIsClosed"; 6], None, |thread| closed(thread).says("mia", "@reprobot implement B"));
    check(NOTHING, None, |thread| closed(thread).says("rita", "positive"));
}

fn with_pull(state: PullState) -> impl Fn(Thread) -> Thread {
    move |thread| {
        thread.with(|it| it.issue.pull = Some(Pull { number: PULL, state, ..Pull::default() }))
    }
}

#[test]
fn every_comment_and_review_on_the_pull_request() {
    let (open, closed) = (with_pull(PullState::Open), with_pull(PullState::Closed));
    let behind = |thread| open(thread).with(|it| it.base = Base::Moved);
    let wish = "@reprobot implement B";
    check(unless_busy("model Revise(implement B)"), None, |it| open(it).says_on_pull("mia", wish));
    check(unless_busy("Update"), None, |it| behind(it).says_on_pull("mia", "@reprobot rebase"));
    check(["Status"; 6], None, |it| open(it).says_on_pull("mia", "@reprobot status"));
    check(["PullIsClosed"; 6], None, |it| closed(it).says_on_pull("mia", wish));
    for stranger in ["rita", "sam"] {
        check(NOTHING, None, |it| open(it).says_on_pull(stranger, wish));
        check(NOTHING, None, |it| open(it).reviews(stranger, true, wish, wish));
    }

    let revised = "Revise(No. | On `a.py:3`: Rename.)";
    let row = ["", "Busy", revised, revised, revised, revised];
    check(row, None, |it| open(it).reviews("mia", true, "No.", "Rename."));
    check(NOTHING, None, |it| open(it).reviews("mia", false, "Fine.", "Nice."));
    check(NOTHING, None, |it| closed(it).reviews("mia", true, "No.", ""));
    check(["Help"; 6], None, |it| open(it).reviews("mia", false, "", "@reprobot help"));
}

#[test]
fn every_other_event() {
    let labelled = |by: &str| Event::Labelled { issue: 7, by: by.into(), at: String::new() };
    let dispatched = |by: &str| Event::Dispatched { issue: 7, by: by.into(), directive: None };
    let requested = Event::Requested { issue: 7, id: String::new(), directive: None };
    let edited = |by: &str, at| Event::Edited { issue: 7, by: by.into(), at };
    let (opened, closed) = (Event::Opened { issue: 7 }, Event::Closed { issue: 7 });
    let pull_closed = Event::PullClosed { issue: 7, pull: PULL };
    let elsewhere = Event::PullCommented { pull: 7, by: "mia".into(), comment: 0 };

    type Arrange = fn(&mut Thread);
    let as_it_is: Arrange = |_| {};
    let trigger: Arrange = |it| it.issue.labels.push(TRIGGER.into());
    let opt_in: Arrange = |it| it.takes_new_issues = true;
    let close: Arrange = |it| it.issue.is_open = false;
    let lock: Arrange = |it| it.issue.is_locked = true;
    let pull: Arrange = |it| it.issue.pull = Some(Pull { number: PULL, ..Pull::default() });
    let decline: Arrange = |it| it.issue.pull.as_mut().unwrap().state = PullState::Closed;
    let merge: Arrange = |it| it.issue.pull.as_mut().unwrap().state = PullState::Merged;
    let foreign: Arrange = |it| {
        it.issue.is_pull_request = true;
        it.post(Place::Issue, "mia", "@reprobot help", None);
    };

    let (run, start, no) = ("Investigate", "Investigate untrigger", "NotAMaintainer untrigger");
    let table: [(Event, &[Arrange], Row); 25] = [
        (
            labelled("mia"),
            &[trigger],
            [start, "Busy untrigger", start, start, "PullIsOpen untrigger", start],
        ),
        (labelled("mia"), &[as_it_is], NOTHING),
        (labelled("mia"), &[trigger, close], ["IssueIsClosed untrigger"; 6]),
        (labelled("mia"), &[trigger, lock], ["untrigger"; 6]),
        (labelled("rita"), &[trigger], [no; 6]),
        (labelled("rita"), &[trigger, opt_in], [start, no, no, no, no, no]),
        (dispatched("mia"), &[as_it_is], [run, "", run, run, "", run]),
        (requested, &[as_it_is], [run, "", run, run, "", run]),
        (dispatched("mia"), &[lock], NOTHING),
        (dispatched("mia"), &[close], NOTHING),
        (dispatched("sam"), &[as_it_is], NOTHING),
        (opened.clone(), &[as_it_is], NOTHING),
        (opened.clone(), &[opt_in], [run, "", "", "", "", ""]),
        (opened, &[opt_in, lock], NOTHING),
        (edited("rita", Timestamp::MAX), &[as_it_is], ["", "", "Rerun", "", "", ""]),
        (edited("rita", Timestamp::MIN), &[as_it_is], NOTHING),
        (edited("mia", Timestamp::MAX), &[as_it_is], NOTHING),
        (
            closed.clone(),
            &[close],
            ["delete", "cancel unlabel delete", "delete", "delete", "delete", "delete"],
        ),
        (closed, &[as_it_is], NOTHING),
        (pull_closed.clone(), &[pull, decline], ["", "", "", "", "Reproduced", ""]),
        (pull_closed.clone(), &[pull, merge], NOTHING),
        (pull_closed, &[pull], NOTHING),
        (Event::PullReopened { issue: 7, pull: PULL }, &[pull, decline], NOTHING),
        (elsewhere, &[foreign], ["NotMyPull"; 6]),
        (Event::Daily, &[trigger], ["sweep"; 6]),
    ];
    for (event, arrangements, row) in &table {
        check(*row, Some(event), |thread| arrangements.iter().fold(thread, Thread::with));
    }
    let kinds: HashSet<_> = table.iter().map(|(event, ..)| discriminant(event)).collect();
    assert_eq!(kinds.len() + 2, <Event as strum::EnumCount>::COUNT, "the other two are comments");
}

/// Any two commands, in any state and either place, with the first one's event lost, early or late.
#[test]
fn no_maintainers_command_goes_unanswered() {
    let commands = [
        "help",
        "status",
        "stop",
        "investigate",
        "confirm",
        "reject",
        "update",
        "implement B",
        "question",
        "takeover",
        "close it",
        "gibberish",
    ];
    let pairs = commands.iter().flat_map(|first| commands.map(|second| [*first, second]));
    for (state, pair) in
        every_state().flat_map(|state| pairs.clone().map(move |pair| (state, pair)))
    {
        for (is_open, place) in [(true, Place::Issue), (false, Place::Issue), (true, Place::Pull)] {
            let mut thread =
                Thread::at(state).with(|it| (it.issue.is_open, it.base) = (is_open, Base::Moved));
            let mut events = Vec::new();
            for words in pair.map(|words| format!("@reprobot {words}")) {
                thread = match place {
                    Place::Issue => thread.says("mia", &words),
                    Place::Pull => with_pull(PullState::Open)(thread).says_on_pull("mia", &words),
                };
                events.extend(thread.latest.clone());
            }
            // A lost event is made up for by the next one that finds no run under way.
            let lost = if thread.issue.is_running() { &[0, 1][..] } else { &[1, 1] };
            for order in [&[0, 1][..], &[1, 0], lost] {
                let mut thread = thread.clone();
                order.iter().for_each(|index| drop(thread.on(&events[*index])));
                for post in thread.issue.posts.iter().filter(|post| post.author == "mia") {
                    let answers = thread
                        .issue
                        .marked()
                        .filter(|(_, it)| it.answers().contains(&post.source()));
                    assert_eq!(
                        answers.count(),
                        1,
                        "{:?} of {pair:?} {order:?} in {state:?}",
                        post.body
                    );
                }
            }
        }
    }
}
