//! What takes more than one event.

use super::*;

fn offered() -> Thread {
    Thread::at(Some(AwaitingReporter))
}

fn in_review() -> Thread {
    Thread::at(Some(Verified))
}

#[test]
fn a_yes_counts_only_for_the_offer_before_it() {
    let later_offer = |thread: Thread| thread.report(AwaitingReporter, Work::default());
    later_offer(offered().says("rita", "positive")).leads_to("");
    later_offer(offered().says("mia", "@reprobot confirm")).leads_to("NothingOnOffer");
}

#[test]
fn a_reporter_starts_six_more_runs_at_most_however_they_end() {
    let mut thread = Thread::at(Some(NeedsInfo));
    for _ in 0..3 {
        thread = thread.says("rita", "More.").leads_to("Rerun").ends_in(AwaitingReporter);
        thread = thread.says("rita", "negative").leads_to("model Retry").ends_in(NeedsInfo);
    }
    let offered = thread.clone().with(|it| it.label(Some(AwaitingReporter)));
    let last = Work { retries: 3, ..Work::default() };
    offered.report(AwaitingReporter, last).says("rita", "negative").leads_to("model GaveUp");

    let thread =
        thread.says("rita", "More.").leads_to("NoMoreReruns").says("rita", "More.").leads_to("");
    let thread =
        thread.says("mia", "@reprobot investigate").leads_to("Investigate").ends_in(NeedsInfo);
    thread.says("rita", "More.").leads_to("Rerun");
}

#[test]
fn an_edit_starts_one_run_however_often_it_is_delivered() {
    let edit = Event::Edited { issue: 7, by: "rita".into(), at: Timestamp::MAX };
    let mut thread = Thread::at(Some(NeedsInfo));
    assert_eq!(thread.on(&edit), "Rerun");
    assert_eq!(thread.ends_in(NeedsInfo).on(&edit), "");
}

#[test]
fn a_reporter_who_deletes_their_comments_gets_no_more_readings() {
    let mut thread = offered();
    let mut stories = Vec::new();
    for _ in 0..11 {
        thread = thread.says("rita", "unclear");
        stories.push(thread.hears());
        thread
            .issue
            .posts
            .iter_mut()
            .filter(|post| post.author == "rita")
            .for_each(|post| post.id = 0);
    }
    let expected =
        [&["model AskAgain"][..], &["model pass"; 7], &["NoMoreReading", "", ""]].concat();
    assert_eq!(stories, expected);
    thread.says("rita", "@reprobot confirm").leads_to("PR");
}

#[test]
fn a_reply_whose_event_was_lost_is_picked_up_by_the_next() {
    offered().says("rita", "positive").says("sam", "+1").leads_to("model PR");
    offered()
        .says("rita", "positive")
        .says("mia", "@reprobot status")
        .leads_to("Status")
        .leads_to("model PR");
}

#[test]
fn a_command_that_was_never_heard_lapses() {
    let days_later = |it: &mut Thread| it.now += SignedDuration::from_hours(100);
    Thread::at(None)
        .says("mia", "@reprobot investigate")
        .with(days_later)
        .says("rita", "Well?")
        .leads_to("");
}

#[test]
fn an_answer_whose_label_never_moved_is_finished_without_a_word() {
    in_review().with(|it| it.label(Some(AwaitingReporter))).leads_to("Verified");
}

#[test]
fn a_wish_that_waited_behind_a_run_is_acted_on_after_it() {
    let thread = Thread::at(Some(Reproducing)).says("mia", "@reprobot implement B");
    let wish = thread.latest.clone().unwrap();
    let thread = thread.says("mia", "@reprobot status").leads_to("Status");
    assert_eq!(thread.ends_in(AwaitingReporter).on(&wish), "model Revise(implement B)");
}

#[test]
fn wishes_add_up_and_other_commands_replace_each_other() {
    let wishes = offered().says("mia", "@reprobot implement B").says("mia", "@reprobot and C");
    wishes.leads_to("model Revise(implement B | and C)");
    offered()
        .says("mia", "@reprobot confirm")
        .says("mia", "@reprobot reject")
        .leads_to("Overtaken Retry");
}

#[test]
fn a_wish_brings_along_the_maintainers_reviews_that_no_run_has_had() {
    let thread = in_review().reviews("mia", true, "", "A.").leads_to("Revise(On `a.py:3`: A.)");
    let thread = thread.reviews("mia", true, "B.", "").leads_to("Busy").ends_in(Verified);
    let thread = thread.reviews("sam", true, "Evil.", "Evil.").leads_to("");
    let thread = thread.says_on_pull("mia", "@reprobot implement those");
    thread.leads_to("model Revise(implement those | From an earlier review: | B.)");
}

#[test]
fn a_confirmed_fix_is_proven_again_if_the_base_has_moved() {
    for base in [Base::Moved, Base::Conflicts] {
        offered().with(|it| it.base = base).says("rita", "positive").leads_to("model PR Recheck");
    }
}

#[test]
fn the_label_follows_a_pull_request_that_closes_during_its_revision_and_reopens() {
    let mut thread = in_review().reviews("mia", true, "No.", "").leads_to("Revise(No.)");
    let stopped = thread.clone().says_on_pull("mia", "@reprobot stop").leads_to("cancel Stopped");
    assert_eq!(stopped.issue.state(), Some(Verified));

    thread.issue.pull.as_mut().unwrap().state = PullState::Closed;
    assert_eq!(thread.on(&Event::PullClosed { issue: 7, pull: PULL + 1 }), "");
    assert_eq!(thread.on(&Event::PullClosed { issue: 7, pull: PULL }), "cancel Reproduced");
    thread.issue.pull.as_mut().unwrap().state = PullState::Open;
    assert_eq!(thread.on(&Event::PullReopened { issue: 7, pull: PULL }), "Verified");
}

#[test]
fn another_program_cannot_keep_the_bot_talking() {
    let mut thread = Thread::at(None);
    let mut answers = Vec::new();
    while answers.last().is_none_or(|last: &String| !last.is_empty()) {
        thread = thread.says("mia", "@reprobot help");
        answers.push(thread.hears());
    }
    assert_eq!(answers, [&["Help"; 30][..], &["Enough", ""]].concat());

    let another = Marker::answer(Vec::new(), None, None).on("\n@reprobot help");
    Thread::at(None).says("mia", &another).leads_to("");

    let mut thread = Thread::at(None);
    let refusals = ["1", "2", "3", "4"].map(|at| {
        thread.issue.labels.push(TRIGGER.into());
        thread.on(&Event::Labelled { issue: 7, by: "labeller[bot]".into(), at: at.into() })
    });
    assert_eq!(refusals[2..], ["NotAMaintainer untrigger", ""]);
}
