//! From an issue and an event to effects.

use reprobot_record::redact::Redacted;

use super::command::Command;
use super::{
    Decision, Effect, Event, Facts, Intent, Issue, Marker, Need, Notice, Post, Sentiment, State,
    TRIGGER, Work,
};

/// How often a rejected fix is tried again.
pub const MAX_RETRIES: u32 = 3;

/// Says what to do, or else which fact it needs first.
pub fn decide(issue: &Issue, event: &Event, facts: &Facts) -> Result<Decision, Need> {
    let case = Case { issue, facts };
    match event {
        Event::Daily => act([Effect::Sweep]),
        Event::Closed { .. } if issue.is_open => rest("the issue has been reopened"),
        Event::Closed { .. } if issue.state() == Some(State::Reproducing) => {
            act([Effect::Label(None), Effect::DeleteBranches])
        }
        Event::Closed { .. } => act([Effect::DeleteBranches]),
        _ if !issue.is_open => rest("the issue is closed"),
        _ if issue.state() == Some(State::Reproducing) => rest("an investigation is under way"),
        Event::Labelled { .. } if !issue.has_label(TRIGGER) => rest("the trigger label is gone"),
        Event::Labelled { by, .. } => case.request(by, None),
        Event::Dispatched { by, directive, .. } => case.request(by, directive.clone()),
        Event::Commented { comment, .. } => case.conversation(*comment),
    }
}

/// Whether a run in progress can be this event's. If not, its end is not this event's to report.
pub fn may_have_started_run(issue: &Issue, event: &Event, facts: &Facts) -> Result<bool, Need> {
    let case = Case { issue, facts };
    match event {
        Event::Labelled { by, .. } | Event::Dispatched { by, .. } => case.is_maintainer(by),
        Event::Commented { by, .. } => Ok((issue.offer().is_some()
            && (*by == issue.reporter || !case.replies().is_empty()))
            || case.command(|_| true)?.is_some()
            // The command may have been edited or deleted since.
            || case.is_maintainer(by)?),
        Event::Closed { .. } | Event::Daily => Ok(false),
    }
}

struct Case<'a> {
    issue: &'a Issue,
    facts: &'a Facts,
}

impl Case<'_> {
    fn request(&self, by: &str, directive: Option<Redacted>) -> Result<Decision, Need> {
        if !self.is_maintainer(by)? {
            return rest("only a maintainer can ask for an investigation");
        }
        if self.facts.has_open_pull_request.ok_or(Need::OpenPullRequest)? {
            return rest("the bot's pull request for this issue is open; close it first");
        }
        let trigger = self.issue.has_label(TRIGGER).then_some(Effect::RemoveTrigger);
        // The trigger goes last, so that a crash cannot lose the request.
        let [label, run] = investigate(Work { directive, rejected: None });
        act([label].into_iter().chain(trigger).chain([run]))
    }

    /// Acts on whatever is unanswered, since the event of an earlier comment may have been lost.
    fn conversation(&self, comment: u64) -> Result<Decision, Need> {
        if let Some(last) = self.issue.posts.iter().rfind(|post| post.marker.is_some())
            && let Some(Marker::Answer { from, state, .. }) = last.marker
            && comment < last.id
            && state != Some(from)
            && self.issue.has_label(from.label())
        {
            // The process that answered died before it had moved the label.
            return act([Effect::Label(state)]);
        }
        match self.issue.state() {
            None => rest("the issue is not in triage"),
            Some(State::Verified) => rest("the fix is confirmed; its pull request takes over"),
            Some(State::AwaitingReporter) => self.answer_to_offer(comment),
            Some(state) => self.directive(state),
        }
    }

    fn answer_to_offer(&self, comment: u64) -> Result<Decision, Need> {
        let Some((offer, _)) = self.issue.offer() else { return rest("no fix is on offer") };
        let asked_again = self.issue.answers().next().is_some();
        let replies = self.replies();
        let (posts, sentiment) = match self.command(|command| command.approval().is_some())? {
            Some((post, command)) if command.approval() == Some(true) => {
                (vec![post], Sentiment::Positive)
            }
            Some((post, _)) => (vec![post], Sentiment::Negative),
            // A second unclear reply gets no answer, so others' comments must not have it read anew.
            None if replies.iter().all(|post| asked_again && post.id != comment) => {
                return rest("there is no reply from the reporter, and no confirm or reject");
            }
            None => {
                let texts = || Need::Reply(replies.iter().map(|post| post.body.clone()).collect());
                let sentiment = self.facts.reply.ok_or_else(texts)?;
                (replies, sentiment)
            }
        };
        let ids: Vec<u64> = posts.iter().map(|post| post.id).collect();
        let to = ids.last().copied().unwrap_or(comment);
        let answer = |notice| act([Effect::Answer { to, from: State::AwaitingReporter, notice }]);
        match sentiment {
            Sentiment::Positive => act([Effect::OpenPullRequest { confirmations: ids }]),
            Sentiment::Negative if offer.retries >= MAX_RETRIES => answer(Notice::GaveUp),
            Sentiment::Negative => act(investigate(Work {
                directive: offer.directive.clone(),
                rejected: Some(offer.commit.clone()),
            })),
            Sentiment::Unclear if asked_again => rest("the reply is unclear, as the last one was"),
            Sentiment::Unclear => answer(Notice::AskAgain),
        }
    }

    fn directive(&self, from: State) -> Result<Decision, Need> {
        let Some((post, Command { words })) = self.command(|_| true)? else {
            return rest("no maintainer has given a command");
        };
        let answer = |notice| act([Effect::Answer { to: post.id, from, notice }]);
        if words.is_empty() {
            return answer(Notice::WhichAction);
        }
        let reading =
            self.facts.directive.as_ref().ok_or_else(|| Need::Directive(words.clone()))?;
        match reading.intent {
            Intent::Implement => {
                let directive = match reading.directive.trim() {
                    meant if meant.is_empty() || meant == words => words,
                    meant => format!("{words}\n\nUnderstood as: {meant}"),
                };
                act(investigate(Work { directive: Some(directive.into()), rejected: None }))
            }
            Intent::Close => answer(Notice::ByDesign),
            Intent::Takeover => answer(Notice::TakenOver),
            Intent::Unclear => answer(Notice::WhichAction),
        }
    }

    fn replies(&self) -> Vec<&Post> {
        self.issue.unanswered().filter(|post| post.author == self.issue.reporter).collect()
    }

    /// The newest unanswered command by a maintainer that is `wanted`.
    fn command(&self, wanted: fn(&Command) -> bool) -> Result<Option<(&Post, Command)>, Need> {
        for post in self.issue.unanswered().rev().filter(|post| Command::may_be_in(&post.body)) {
            let mention = self.facts.mention.as_deref().ok_or(Need::Mention)?;
            if self.is_maintainer(&post.author) != Ok(false)
                && let Some(command) = Command::find(&post.body, mention).filter(wanted)
                && self.is_maintainer(&post.author)?
            {
                return Ok(Some((post, command)));
            }
        }
        Ok(None)
    }

    fn is_maintainer(&self, login: &str) -> Result<bool, Need> {
        self.facts.is_maintainer.get(login).copied().ok_or_else(|| Need::IsMaintainer(login.into()))
    }
}

fn investigate(work: Work) -> [Effect; 2] {
    [Effect::Label(Some(State::Reproducing)), Effect::Investigate(work)]
}

fn act(effects: impl IntoIterator<Item = Effect>) -> Result<Decision, Need> {
    Ok(Decision::Act(effects.into_iter().collect()))
}

fn rest(why: &'static str) -> Result<Decision, Need> {
    Ok(Decision::Rest(why))
}
