//! Finds what maintainers have asked for and the bot has not answered.

use jiff::{SignedDuration, Timestamp};
use reprobot_record::render::text::one_line;

use super::Case;
use crate::issue::command::{Command, Verb};
use crate::issue::{LineComment, Marker, Need, Place, Review, Source};

/// A command whose own event was lost is picked up by a later one, but not once it is this old.
const LAPSES_AFTER: SignedDuration = SignedDuration::from_hours(72);

pub struct Request {
    pub source: Source,
    pub verb: Verb,
    pub words: String,
    pub at: Timestamp,
}

impl Case<'_> {
    /// Oldest first. `own` is what the event is about.
    pub(super) fn requests(&self, place: Place, own: Source) -> Result<Vec<Request>, Need> {
        let mut requests = self.commands(place)?;
        if place == Place::Pull {
            requests.extend(self.reviews_that_ask()?);
        }
        let now = self.now();
        requests.retain(|it| it.source == own || now.duration_since(it.at) < LAPSES_AFTER);
        requests.sort_by_key(|request| request.at);
        Ok(requests)
    }

    /// Maintainers' reviews that no run has been given, whether or not they address the bot.
    pub(super) fn unheeded_reviews(&self) -> Result<Vec<(Source, String)>, Need> {
        let mut unheeded = Vec::new();
        for review in self.reviews() {
            let (source, words) = (source_of(review), words_of(review));
            let mut runs = self.issue.marked().filter(|(_, marker)| marker.is_of_a_run());
            if !words.is_empty()
                && !runs.any(|(_, marker)| marker.answers().contains(&source))
                && self.may_direct(&review.author)?
            {
                unheeded.push((source, words));
            }
        }
        Ok(unheeded)
    }

    /// The time of the newest thing that anyone wrote, so that deciding needs no clock.
    pub(super) fn now(&self) -> Timestamp {
        let posts = self.issue.posts.iter().map(|post| post.created_at);
        posts.chain(self.reviews().map(|review| review.submitted_at)).max().unwrap_or_default()
    }

    fn commands(&self, place: Place) -> Result<Vec<Request>, Need> {
        // A report that does not say what it answers has overtaken all that came before it.
        let is_silent = |marker: &Marker| matches!(marker, Marker::Report { work: None, .. });
        let overtaken = self.issue.marked().rfind(|(_, marker)| is_silent(marker));
        let after = overtaken.map_or(0, |(post, _)| post.id);

        let mut requests = Vec::new();
        for post in self.issue.posts.iter().filter(|post| post.place == place && post.id > after) {
            if post.is_a_persons()
                && self.issue.answer_to(post.source()).is_none()
                && let Some(command) = self.command_in(&post.body)?
                && self.may_direct(&post.author)?
            {
                let (source, verb) = (post.source(), command.verb());
                requests.push(Request { source, verb, words: command.words, at: post.created_at });
            }
        }
        Ok(requests)
    }

    fn reviews_that_ask(&self) -> Result<Vec<Request>, Need> {
        let mut requests = Vec::new();
        for review in self.reviews().filter(|it| self.issue.answer_to(source_of(it)).is_none()) {
            let mut command = self.command_in(&review.body)?;
            for line in &review.lines {
                command = command.or(self.command_in(&line.body)?);
            }
            // With no label, someone has taken the pull request over, and the review is for them.
            let is_for_the_bot = self.issue.state().is_some() && self.issue.open_pull().is_some();
            let verb = match command.map(|command| command.verb()) {
                None | Some(Verb::Wish) if review.asks_for_changes && is_for_the_bot => {
                    Verb::Revise
                }
                Some(Verb::Update) if review.asks_for_changes && !review.lines.is_empty() => {
                    Verb::Revise
                }
                Some(verb) => verb,
                None => continue,
            };
            if self.may_direct(&review.author)? {
                let (source, words) = (source_of(review), words_of(review));
                requests.push(Request { source, verb, words, at: review.submitted_at });
            }
        }
        Ok(requests)
    }

    fn reviews(&self) -> impl Iterator<Item = &Review> {
        self.issue.pull.iter().flat_map(|pull| &pull.reviews)
    }

    pub(super) fn command_in(&self, body: &str) -> Result<Option<Command>, Need> {
        if Command::may_be_in(body) { Ok(Command::find(body, self.mention()?)) } else { Ok(None) }
    }

    fn may_direct(&self, login: &str) -> Result<bool, Need> {
        Ok(!login.ends_with("[bot]") && self.is_maintainer(login)?)
    }
}

fn source_of(review: &Review) -> Source {
    Source::Review { review: review.id }
}

fn words_of(review: &Review) -> String {
    let lines = review.lines.iter().map(|LineComment { path, line, code, body }| {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let code = Some(one_line(code)).filter(|code| !code.is_empty());
        let code = code.map(|code| format!(" (`{code}`)")).unwrap_or_default();
        format!("On `{}{line}`{code}: {}", one_line(path), body.trim())
    });
    let parts: Vec<String> = [review.body.trim().to_owned()].into_iter().chain(lines).collect();
    parts.join("\n\n").trim().to_owned()
}
