//! What the reporter's words lead to. The reporter is a stranger, so all that they can start is counted.

use jiff::Timestamp;

use super::{Case, Decided, act, rest};
use crate::issue::command::{Command, Verb};
use crate::issue::{
    Base, Effect, Marker, Need, Notice, Offer, Place, Post, Purpose, Reply, Sentiment, Source,
    State, Work,
};

/// How often a rejected fix is tried again.
pub const MAX_RETRIES: u32 = 3;
/// How many runs the answers to questions may start.
pub const MAX_RERUNS: u32 = 3;
/// How often a model reads the reporter's comments on one offer.
const MAX_READINGS: usize = 8;

impl Case<'_> {
    pub(super) fn hear_reporter(&self) -> Decided {
        let replies = self.replies();
        let to: Vec<Source> = replies.iter().map(|post| post.source()).collect();
        match self.issue.state() {
            _ if replies.is_empty() => rest("there is no command, and no reply from the reporter"),
            Some(State::NeedsInfo) => self.rerun(to),
            Some(State::AwaitingReporter | State::Verified) => self.reply_to_fix(&replies, to),
            _ => rest("the reporter has not been asked anything"),
        }
    }

    pub(super) fn edited(&self, by: &str, at: Timestamp) -> Decided {
        let event = self.event.run_key(None);
        let is_news = self.issue.last_report().is_some_and(|report| report.created_at <= at)
            && self.issue.marked().all(|(_, it)| it.work().is_none_or(|work| work.event != event));
        match self.issue.state() {
            Some(State::NeedsInfo) if by == self.issue.reporter && is_news => {
                self.rerun(self.replies().iter().map(|post| post.source()).collect())
            }
            _ => rest("the edit answers no question"),
        }
    }

    fn rerun(&self, to: Vec<Source>) -> Decided {
        let Work { directive, retries, reruns, branch, .. } = self.last_work();
        if reruns >= MAX_RERUNS {
            return act([self.answer(Place::Issue, to, Notice::NoMoreReruns)]);
        }
        // The questions of a retry are about the fix that was rejected.
        let branch = if branch.is_some() { self.branch()? } else { None };
        let (purpose, reruns) = (Purpose::Rerun, reruns + 1);
        self.start(Work { purpose, to, directive, branch, retries, reruns, ..self.work() })
    }

    fn reply_to_fix(&self, replies: &[&Post], to: Vec<Source>) -> Decided {
        let say = |notice| act([self.answer(Place::Issue, to.clone(), notice)]);
        let pass_over = || act([Effect::PassOver(replies.iter().map(|post| post.id).collect())]);
        let (offer, pull) = (self.offer_before(&to), self.issue.open_pull());
        if offer.is_none() && pull.is_none() {
            return rest("no fix is on offer");
        }
        let command = self.command_in(replies.last().map_or("", |post| &post.body))?;
        let (sentiment, answer) = match command.map(|command| command.verb()) {
            Some(Verb::Confirm) => (Sentiment::Positive, None),
            Some(Verb::Reject) => (Sentiment::Negative, None),
            _ if self.readings() > MAX_READINGS => return rest("no more replies are read"),
            _ if self.readings() == MAX_READINGS => return say(Notice::NoMoreReading),
            _ => {
                let texts = || Need::Reply(replies.iter().map(|post| post.body.clone()).collect());
                let Reply { classification, answer, .. } =
                    self.facts.reply.as_ref().ok_or_else(texts)?;
                (*classification, Some(answer.clone()).filter(|text| !text.trim().is_empty()))
            }
        };
        match (sentiment, offer, answer) {
            (Sentiment::Positive, Some(offer), _) => act(self.confirm(offer, to.clone())?),
            (Sentiment::Negative, Some(offer), _) => act(self.retry(offer, to.clone())?),
            (Sentiment::Negative, None, _) => say(Notice::TakenBack),
            (Sentiment::Question, _, Some(answer)) => say(Notice::Reply(answer)),
            (_, Some(_), answer) if self.readings() == 0 => {
                say(answer.map_or(Notice::AskAgain, Notice::Reply))
            }
            _ if self.readings() > MAX_READINGS => rest("no more replies are read"),
            // There is no answer in which to note the reading.
            _ if self.issue.recent_answers().next().is_none() => say(Notice::Status),
            _ => pass_over(),
        }
    }

    /// The fix that awaits a yes or a no, if it was offered before all of `answers` were written.
    pub(super) fn offer_before(&self, answers: &[Source]) -> Option<&Offer> {
        let (offer, post) = self.issue.offer()?;
        let is_later = |source: &Source| matches!(*source, Source::Comment(id) if id > post.id);
        let is_open = self.issue.state() == Some(State::AwaitingReporter);
        (is_open && answers.iter().all(is_later)).then_some(offer)
    }

    pub(super) fn confirm(&self, offer: &Offer, to: Vec<Source>) -> Result<Vec<Effect>, Need> {
        let ids = to.iter().filter_map(|source| match *source {
            Source::Comment(id) => Some(id),
            Source::Review { .. } => None,
        });
        let mut effects = vec![Effect::OpenPullRequest { confirmations: ids.collect() }];
        let behind = self.branch()?.filter(|it| it.tip == offer.commit && it.base != Base::Current);
        if behind.is_some() {
            effects.extend(self.starting(Work {
                purpose: Purpose::Recheck,
                place: Place::Pull,
                from: Some(State::Verified),
                branch: behind,
                is_in_review: true,
                ..self.work()
            }));
        }
        Ok(effects)
    }

    pub(super) fn retry(&self, offer: &Offer, to: Vec<Source>) -> Result<Vec<Effect>, Need> {
        if offer.retries >= MAX_RETRIES {
            return Ok(vec![self.answer(Place::Issue, to, Notice::GaveUp)]);
        }
        let work = Work {
            purpose: Purpose::Retry,
            directive: offer.directive.clone(),
            to,
            branch: self.branch()?,
            retries: offer.retries + 1,
            reruns: self.last_work().reruns,
            ..self.work()
        };
        Ok(self.starting(work).collect())
    }

    /// The reporter's comments that no report or answer has dealt with.
    fn replies(&self) -> Vec<&Post> {
        let issue = self.issue;
        let on_issue = || issue.posts.iter().filter(|post| post.place == Place::Issue);
        // The answer to a maintainer's query says nothing of the replies before it.
        let settles = |post: &Post| match issue.answer_to(post.source()) {
            Some(Marker::Answer { from, state, .. }) if from == state => {
                !Command::may_be_in(&post.body)
            }
            answer => answer.is_some() || matches!(post.marker, Some(Marker::Report { .. })),
        };
        let passed_over = issue.recent_answers().flat_map(|(_, marker)| marker.passed_over());
        let settled =
            on_issue().filter(|post| settles(post)).map(|post| &post.id).chain(passed_over);
        let after = settled.max().copied().unwrap_or(0);
        on_issue()
            .filter(|post| post.id > after && post.author == issue.reporter && post.is_a_persons())
            .filter(|post| issue.answer_to(post.source()).is_none())
            .collect()
    }

    /// Counted in the bot's own comments, since the reporter can delete theirs.
    fn readings(&self) -> usize {
        let is_someone_elses = |source: &Source| {
            let mut posts = self.issue.posts.iter();
            posts.any(|post| post.source() == *source && post.author != self.issue.reporter)
        };
        let each = self.issue.recent_answers().map(|(_, marker)| {
            usize::from(!marker.answers().iter().any(is_someone_elses)) + marker.passed_over().len()
        });
        each.sum()
    }

    fn last_work(&self) -> Work {
        let report = self.issue.last_report().and_then(|post| post.marker.as_ref()?.work());
        report.cloned().unwrap_or_default()
    }
}
