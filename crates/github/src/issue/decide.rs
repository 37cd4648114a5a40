//! From an issue and an event to effects.

mod maintainers;
mod reporter;
mod requests;

use reprobot_record::redact::Redacted;

pub use self::reporter::{MAX_RERUNS, MAX_RETRIES};
use super::{
    Branch, Decision, Effect, Event, Facts, Issue, Marker, Need, Notice, Place, PullState, Source,
    State, TRIGGER, Work,
};

/// A decision, or else the fact that it needs first.
type Decided = Result<Decision, Need>;

pub fn decide(issue: &Issue, event: &Event, facts: &Facts) -> Decided {
    let case = Case { issue, event, facts };
    match *event {
        Event::Daily => act([Effect::Sweep]),
        Event::Commented { comment, .. } | Event::PullCommented { comment, .. } => {
            case.conversation(Place::Issue, Source::Comment(comment))
        }
        Event::OnPull { pull, .. }
        | Event::PullClosed { pull, .. }
        | Event::PullReopened { pull, .. }
            if issue.pull.as_ref().is_none_or(|own| own.number != pull) =>
        {
            rest("that is not the issue's pull request")
        }
        Event::OnPull { source, .. } => case.conversation(Place::Pull, source),
        Event::Closed { .. } => case.closed(),
        Event::Labelled { ref by, .. } => case.labelled(by),
        _ if !issue.is_open => rest("the issue is closed"),
        Event::PullClosed { .. } => case.pull_closed(),
        Event::PullReopened { .. } => case.pull_reopened(),
        _ if issue.is_locked => rest("the issue is locked, so no result could be posted"),
        Event::Dispatched { ref by, .. } if !case.is_maintainer(by)? => {
            rest("only a maintainer can ask for an investigation")
        }
        Event::Dispatched { ref directive, .. } | Event::Requested { ref directive, .. } => {
            case.requested(directive.clone())
        }
        Event::Opened { .. } => case.opened(),
        Event::Edited { ref by, at, .. } => case.edited(by, at),
    }
}

struct Case<'a> {
    issue: &'a Issue,
    event: &'a Event,
    facts: &'a Facts,
}

impl Case<'_> {
    fn labelled(&self, by: &str) -> Decided {
        let (issue, event) = (self.issue, self.event.run_key(None));
        if !issue.has_label(TRIGGER) {
            return rest("the trigger label is gone");
        }
        if issue.is_running() && issue.live_run().is_some_and(|(work, _)| work.event == event) {
            return act([Effect::RemoveTrigger]);
        }
        // An issue form can add the label, in the reporter's name.
        let may_ask = self.is_maintainer(by)? || (by == issue.reporter && self.is_admitted()?);
        let notice = match self.obstacle() {
            _ if issue.is_locked => return act([Effect::RemoveTrigger]),
            _ if !may_ask => Notice::NotAMaintainer,
            Some(obstacle) => obstacle,
            None => return self.start(self.work()),
        };
        let refused =
            issue.marked().rev().map(|(_, marker)| marker).take_while(|it| it.is_refusal());
        let by_others = refused.filter(|it| **it != Marker::Refusal { event: event.clone() });
        // Another bot may put the label back each time that it is taken off.
        match by_others.count() {
            0..3 => act([Effect::RefuseTrigger { event, notice }, Effect::RemoveTrigger]),
            _ => rest("the trigger label has been refused three times in a row"),
        }
    }

    fn requested(&self, directive: Option<Redacted>) -> Decided {
        match self.obstacle() {
            Some(Notice::Busy) => rest("an investigation is under way"),
            Some(_) => rest("the bot's pull request for this issue is open; close it first"),
            None => self.start(Work { directive, ..self.work() }),
        }
    }

    fn opened(&self) -> Decided {
        match self.is_admitted()? {
            true => self.start(self.work()),
            false if !self.facts.takes_new_issues => {
                rest("the operator's config has no [new_issues]")
            }
            false => rest("the issue has had a run, or is past the day's limits"),
        }
    }

    fn is_admitted(&self) -> Result<bool, Need> {
        let is_new = self.issue.state().is_none() && self.issue.marked().next().is_none();
        Ok(self.facts.takes_new_issues
            && is_new
            && self.facts.is_within_limits.ok_or(Need::IsWithinLimits)?)
    }

    fn closed(&self) -> Decided {
        match self.issue {
            issue if issue.is_open => rest("the issue has been reopened"),
            issue if issue.is_running() => {
                act([Effect::Cancel, Effect::Label(None), Effect::DeleteBranches])
            }
            _ => act([Effect::DeleteBranches]),
        }
    }

    fn pull_closed(&self) -> Decided {
        let issue = self.issue;
        let is_revising =
            issue.is_running() && issue.live_run().is_some_and(|(work, _)| work.is_in_review);
        let state = match issue.pull.as_ref().map(|pull| pull.state) {
            Some(PullState::Closed) => State::Reproduced,
            Some(PullState::Merged) if is_revising => State::Verified,
            _ => return rest("the pull request is open or merged"),
        };
        match issue.state() {
            _ if is_revising => act([Effect::Cancel, Effect::Label(Some(state))]),
            Some(State::Verified) => act([Effect::Label(Some(state))]),
            _ => rest("the label does not rest on that pull request"),
        }
    }

    fn pull_reopened(&self) -> Decided {
        match (self.issue.state(), self.issue.open_pull()) {
            (Some(State::Reproduced), Some(_)) => act([Effect::Label(Some(State::Verified))]),
            _ => rest("the label does not rest on that pull request"),
        }
    }

    /// Acts on whatever is unanswered in `place`, since an earlier event may have been lost.
    fn conversation(&self, place: Place, source: Source) -> Decided {
        if let Some(state) = self.unfinished_answer(source) {
            return act([Effect::Label(state)]);
        }
        if !self.issue.takes_comments(place) {
            return rest("the conversation is locked, so no answer could be posted");
        }
        match self.requests(place, source)? {
            requests if !requests.is_empty() => self.obey(place, source, requests),
            _ if place == Place::Issue && self.issue.is_open => self.hear_reporter(),
            _ => rest("no maintainer has asked for anything"),
        }
    }

    /// Where the last answer leads, if the process that posted it died before it moved the label.
    fn unfinished_answer(&self, source: Source) -> Option<Option<State>> {
        let (post, &Marker::Answer { ref to, from, state, .. }) =
            self.issue.marked().next_back()?
        else {
            return None;
        };
        let is_earlier =
            to.contains(&source) || matches!(source, Source::Comment(id) if id < post.id);
        let has_stayed = self.issue.has_label(from?.label());
        (is_earlier && state != from && has_stayed).then_some(state)
    }

    /// What keeps a new investigation from starting.
    fn obstacle(&self) -> Option<Notice> {
        match self.issue {
            issue if !issue.is_open => Some(Notice::IssueIsClosed),
            issue if issue.is_running() => Some(Notice::Busy),
            issue => issue.open_pull().map(|_| Notice::PullIsOpen),
        }
    }

    /// A plain investigation, started by this event.
    fn work(&self) -> Work {
        Work { event: self.event.run_key(None), from: self.issue.state(), ..Work::default() }
    }

    fn start(&self, work: Work) -> Decided {
        act(self.starting(work))
    }

    /// The trigger goes last, so that a crash cannot lose the request.
    fn starting(&self, work: Work) -> impl Iterator<Item = Effect> {
        let trigger = self.issue.has_label(TRIGGER) && !work.is_in_review;
        let run = [Effect::Label(Some(State::Reproducing)), Effect::Investigate(work)];
        run.into_iter().chain(trigger.then_some(Effect::RemoveTrigger))
    }

    fn answer(&self, place: Place, to: Vec<Source>, notice: Notice) -> Effect {
        Effect::Answer { to, place, from: self.issue.state(), notice }
    }

    fn branch(&self) -> Result<Option<Branch>, Need> {
        self.facts.branch.clone().ok_or(Need::Branch)
    }

    fn mention(&self) -> Result<&str, Need> {
        self.facts.mention.as_deref().ok_or(Need::Mention)
    }

    fn is_maintainer(&self, login: &str) -> Result<bool, Need> {
        self.facts.is_maintainer.get(login).copied().ok_or_else(|| Need::IsMaintainer(login.into()))
    }
}

fn act(effects: impl IntoIterator<Item = Effect>) -> Decided {
    Ok(Decision::Act(effects.into_iter().collect()))
}

fn rest(why: &'static str) -> Decided {
    Ok(Decision::Rest(why))
}
