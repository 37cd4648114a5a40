//! What maintainers' requests lead to. Each one gets an answer.

use jiff::SignedDuration;
use reprobot_record::redact::Redacted;

use super::requests::Request;
use super::{Case, Decided, act, rest};
use crate::issue::command::Verb;
use crate::issue::{
    Base, Decision, Effect, Intent, Need, Notice, Place, Purpose, Source, State, Work,
};

/// Far more than people need. A program with a maintainer's account may reply to every comment.
const MAX_COMMENTS_A_DAY: usize = 30;
const MAX_DIRECTIVE_BYTES: usize = 16_000;

/// The requests that are acted on together: one command, or a run of wishes.
struct Order {
    place: Place,
    to: Vec<Source>,
    words: String,
}

impl Case<'_> {
    /// `requests` is not empty, and `own` is what the event is about.
    pub(super) fn obey(&self, place: Place, own: Source, mut requests: Vec<Request>) -> Decided {
        match requests.iter().position(|request| request.verb == Verb::Stop) {
            // What follows it is decided at its own event, once the run has stopped.
            Some(stop) => requests.truncate(stop + 1),
            None if self.comments_today() > MAX_COMMENTS_A_DAY => {
                return rest("the bot has said enough here for one day");
            }
            None if self.comments_today() == MAX_COMMENTS_A_DAY => {
                return act([self.answer(place, sources(&requests), Notice::Enough)]);
            }
            // Their events may be waiting for the run to end, and will then be acted on.
            None if self.issue.is_running() => {
                requests.retain(|request| request.source == own || request.verb.is_a_query());
            }
            None => {}
        }
        let (queries, orders): (Vec<_>, Vec<_>) =
            requests.into_iter().partition(|request| request.verb.is_a_query());
        let mut effects = Vec::new();
        for Request { source, verb, .. } in queries {
            let notice = match verb {
                _ if self.issue.is_pull_request => Notice::NotMyPull,
                Verb::Status => Notice::Status,
                _ => Notice::Help,
            };
            effects.push(self.answer(place, vec![source], notice));
        }
        if let Some(last) = orders.last() {
            let (source, verb) = (last.source, last.verb);
            let (joined, overtaken): (Vec<_>, Vec<_>) = orders
                .into_iter()
                .partition(|it| it.source == source || (it.verb.is_a_wish() && verb.is_a_wish()));
            if !overtaken.is_empty() {
                effects.push(self.answer(place, sources(&overtaken), Notice::Overtaken));
            }
            let words: Vec<&str> = joined.iter().map(|request| &*request.words).collect();
            let order = Order { place, to: sources(&joined), words: words.join("\n\n") };
            let verb =
                if joined.iter().any(|it| it.verb == Verb::Revise) { Verb::Revise } else { verb };
            effects.extend(self.carry_out(verb, order)?);
        }
        match effects.is_empty() {
            true => rest("an investigation is under way"),
            false => Ok(Decision::Act(effects)),
        }
    }

    fn carry_out(&self, verb: Verb, order: Order) -> Result<Vec<Effect>, Need> {
        let issue = self.issue;
        let say = |notice| Ok(vec![self.answer(order.place, order.to.clone(), notice)]);
        match verb {
            _ if issue.is_pull_request => say(Notice::NotMyPull),
            Verb::Stop => Ok(self.stop(order)),
            _ if !issue.is_open => say(Notice::IssueIsClosed),
            _ if order.place == Place::Pull && issue.open_pull().is_none() => {
                say(Notice::PullIsClosed)
            }
            _ if issue.is_running() => say(Notice::Busy),
            Verb::Status => say(Notice::Status),
            Verb::Help => say(Notice::Help),
            Verb::Investigate => match self.obstacle() {
                Some(obstacle) => say(obstacle),
                None => Ok(self.starting(self.work_for(order)).collect()),
            },
            Verb::Confirm | Verb::Reject => match (issue.open_pull(), self.offer_before(&order.to))
            {
                (Some(pull), _) if verb == Verb::Confirm => {
                    say(Notice::Opened { pull_request: pull.number })
                }
                (Some(_), _) => say(Notice::TakenBack),
                (None, Some(offer)) if verb == Verb::Confirm => self.confirm(offer, order.to),
                (None, Some(offer)) => self.retry(offer, order.to),
                (None, None) => say(Notice::NothingOnOffer),
            },
            Verb::Update if !self.has_a_fix() => say(Notice::NothingOnOffer),
            Verb::Update => match self.branch()? {
                Some(branch) if branch.base == Base::Current => say(Notice::UpToDate),
                _ => self.go_on(Purpose::Update, None, order),
            },
            Verb::Revise if order.words.is_empty() => say(Notice::WhichAction),
            Verb::Revise => self.implement(order.words.clone(), order),
            Verb::Wish => self.interpret(order),
        }
    }

    fn interpret(&self, order: Order) -> Result<Vec<Effect>, Need> {
        let say = |notice| Ok(vec![self.answer(order.place, order.to.clone(), notice)]);
        let reading = self.facts.directive.as_ref();
        let reading = match reading.ok_or_else(|| Need::Directive(order.words.clone()))? {
            Ok(reading) => reading,
            Err(why) => return say(Notice::Unreadable(why.clone())),
        };
        match reading.intent {
            Intent::Implement => {
                let words = match reading.directive.trim() {
                    meant if meant.is_empty() || meant == order.words => order.words.clone(),
                    meant => format!("{}\n\nUnderstood as: {meant}", order.words),
                };
                self.implement(words, order)
            }
            Intent::Investigate => self.carry_out(Verb::Investigate, order),
            Intent::Update => self.carry_out(Verb::Update, order),
            Intent::Close => say(Notice::ByDesign),
            Intent::Takeover => say(Notice::TakenOver),
            Intent::Question if !reading.answer.trim().is_empty() => {
                say(Notice::Reply(reading.answer.clone()))
            }
            Intent::Question | Intent::Unclear => say(Notice::WhichAction),
        }
    }

    fn implement(&self, mut words: String, mut order: Order) -> Result<Vec<Effect>, Need> {
        // "Please address the comments" points at reviews that did not address the bot.
        if self.issue.open_pull().is_some() {
            for (review, said) in self.unheeded_reviews()? {
                if !order.to.contains(&review) {
                    order.to.push(review);
                    words = format!("{words}\n\nFrom an earlier review:\n\n{said}");
                }
            }
        }
        let directive = Some(Redacted::new(words).shortened(MAX_DIRECTIVE_BYTES));
        if self.has_a_fix() {
            return self.go_on(Purpose::Revise, directive, order);
        }
        Ok(self.starting(Work { directive, ..self.work_for(order) }).collect())
    }

    /// Starts a run from the fix that is on offer or in review.
    fn go_on(
        &self,
        purpose: Purpose,
        directive: Option<Redacted>,
        order: Order,
    ) -> Result<Vec<Effect>, Need> {
        let Some(branch) = self.branch()? else {
            return Ok(vec![self.answer(order.place, order.to, Notice::BranchGone)]);
        };
        let (branch, is_in_review) = (Some(branch), self.issue.open_pull().is_some());
        let work = Work { purpose, directive, branch, is_in_review, ..self.work_for(order) };
        Ok(self.starting(work).collect())
    }

    fn stop(&self, order: Order) -> Vec<Effect> {
        let is_running = self.issue.is_running();
        let revision = self.issue.live_run().filter(|(work, _)| is_running && work.is_in_review);
        let notice = Notice::Stopped { back_to: revision.and_then(|(work, _)| work.from) };
        let cancel = is_running.then_some(Effect::Cancel);
        cancel.into_iter().chain([self.answer(order.place, order.to, notice)]).collect()
    }

    fn has_a_fix(&self) -> bool {
        self.issue.open_pull().is_some() || self.issue.state() == Some(State::AwaitingReporter)
    }

    fn work_for(&self, Order { place, to, .. }: Order) -> Work {
        Work { to, place, ..self.work() }
    }

    fn comments_today(&self) -> usize {
        let since = self.now() - SignedDuration::from_hours(24);
        self.issue.marked().filter(|(post, _)| post.created_at > since).count()
    }
}

fn sources(requests: &[Request]) -> Vec<Source> {
    requests.iter().map(|request| request.source).collect()
}
