mod conversations;
mod every_pair;
mod reading;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::State::*;
use super::*;

const COMMIT: &str = "c0ffee";
const PULL: u64 = 8;

/// Rita reported it, Mia maintains the project, and Sam passes by.
#[derive(Clone)]
struct Thread {
    issue: Issue,
    base: Base,
    takes_new_issues: bool,
    now: Timestamp,
    /// What was written last.
    latest: Option<Event>,
}

impl Thread {
    /// An issue as a run, and in `Verified` a confirmation, have left it.
    fn at(state: Option<State>) -> Self {
        let issue = Issue { number: 7, is_open: true, reporter: "rita".into(), ..Issue::default() };
        let (base, now) = (Base::Current, Timestamp::UNIX_EPOCH);
        let thread = Self { issue, base, takes_new_issues: false, now, latest: None };
        let mut thread = match state {
            None => thread,
            Some(Reproducing) => thread.started(Work::default()),
            Some(Verified) => {
                let mut thread =
                    thread.report(AwaitingReporter, Work::default()).says("rita", "positive");
                thread.issue.pull = Some(Pull { number: PULL, ..Pull::default() });
                thread.marked(Marker::answer(
                    vec![Source::Comment(2)],
                    Some(AwaitingReporter),
                    state,
                ))
            }
            Some(state) => thread.report(state, Work::default()),
        };
        thread.label(state);
        thread
    }

    fn label(&mut self, state: Option<State>) {
        self.issue.labels.retain(|label| label == TRIGGER);
        self.issue.labels.extend(state.map(|state| state.label().into()));
    }

    fn started(self, work: Work) -> Self {
        self.marked(Marker::Started { work, watch: None, workflow_run: None })
    }

    fn report(mut self, state: State, work: Work) -> Self {
        let (commit, title) = (COMMIT.into(), "Fix it".into());
        let offer =
            Offer { commit, title, retries: work.retries, directive: work.directive.clone() };
        let offer = (state == AwaitingReporter).then_some(offer);
        self.label(Some(state));
        self.marked(Marker::Report { run: "1".into(), state, offer, work: Some(work) })
    }

    /// The live run ends in `state`.
    fn ends_in(self, state: State) -> Self {
        let work = self.issue.live_run().expect("no run is under way").0.clone();
        self.report(state, work)
    }

    fn marked(mut self, marker: Marker) -> Self {
        self.post(Place::Issue, "bot", "", Some(marker));
        self
    }

    fn says(mut self, author: &str, body: &str) -> Self {
        let comment = self.post(Place::Issue, author, body, None);
        Self { latest: Some(Event::Commented { issue: 7, by: author.into(), comment }), ..self }
    }

    fn says_on_pull(mut self, author: &str, body: &str) -> Self {
        let source = Source::Comment(self.post(Place::Pull, author, body, None));
        Self { latest: Some(Event::OnPull { issue: 7, pull: PULL, source }), ..self }
    }

    fn reviews(mut self, author: &str, asks_for_changes: bool, body: &str, line: &str) -> Self {
        self.now += SignedDuration::from_secs(1);
        let reviews =
            &mut self.issue.pull.get_or_insert(Pull { number: PULL, ..Pull::default() }).reviews;
        let comment =
            LineComment { path: "a.py".into(), line: Some(3), body: line.into(), code: "".into() };
        let (id, lines) =
            (reviews.len() as u64 + 1, Vec::from_iter((!line.is_empty()).then_some(comment)));
        let (author, body, submitted_at) = (author.into(), body.into(), self.now);
        reviews.push(Review { id, author, asks_for_changes, body, lines, submitted_at });
        let source = Source::Review { review: id };
        Self { latest: Some(Event::OnPull { issue: 7, pull: PULL, source }), ..self }
    }

    fn post(&mut self, place: Place, author: &str, body: &str, marker: Option<Marker>) -> u64 {
        self.now += SignedDuration::from_secs(1);
        let id = self.issue.posts.len() as u64 + 1;
        let (author, body, created_at) = (author.into(), body.into(), self.now);
        self.issue.posts.push(Post { id, place, author, body, created_at, marker });
        id
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Checks what the last comment or review leads to, and goes on from there.
    #[track_caller]
    fn leads_to(mut self, story: &str) -> Self {
        assert_eq!(self.hears(), story);
        self
    }

    fn hears(&mut self) -> String {
        self.on(&self.latest.clone().expect("nothing has been said"))
    }

    /// Decides and applies, and tells it in a few words.
    fn on(&mut self, event: &Event) -> String {
        let (mut facts, mut story) = (Facts::default(), Vec::new());
        facts.takes_new_issues = self.takes_new_issues;
        let effects = loop {
            match decide(&self.issue, event, &facts) {
                Ok(Decision::Act(effects)) => break effects,
                Ok(Decision::Rest(_)) => break Vec::new(),
                Err(need) => {
                    story.extend(
                        matches!(need, Need::Reply(_) | Need::Directive(_)).then(|| "model".into()),
                    );
                    self.learn(need, &mut facts);
                }
            }
        };
        story.extend(effects.into_iter().filter_map(|effect| self.apply(effect)));
        story.join(" ")
    }

    /// A text's first word is how the model reads it.
    fn learn(&self, need: Need, facts: &mut Facts) {
        let reading = |field: &str, text: &str| {
            let word = text.split_whitespace().next().unwrap_or_default();
            let answer = if word == "question" { "So." } else { "" };
            json!({field: word, "explanation": "", "answer": answer})
        };
        match need {
            Need::IsWithinLimits => facts.is_within_limits = Some(true),
            Need::IsMaintainer(who) => {
                _ = facts.is_maintainer.insert(who.clone(), who.starts_with("mia"))
            }
            Need::Mention => facts.mention = Some("@reprobot".into()),
            Need::Branch => {
                facts.branch = Some(Some(Branch { tip: COMMIT.into(), base: self.base }))
            }
            Need::Reply(texts) => {
                facts.reply =
                    serde_json::from_value(reading("classification", texts.last().unwrap()))
                        .unwrap();
            }
            Need::Directive(words) => {
                let read = serde_json::from_value(reading("intent", &words));
                facts.directive = Some(read.map_err(|why| why.to_string().into()));
            }
        }
    }

    fn apply(&mut self, effect: Effect) -> Option<String> {
        let name =
            |notice: &Notice| format!("{notice:?}").split([' ', '(']).next().map(String::from);
        match effect {
            Effect::Label(state) => {
                self.label(state);
                (state != Some(Reproducing))
                    .then(|| state.map_or("unlabel".into(), |it| format!("{it:?}")))
            }
            Effect::Answer { to, place, from, notice } => {
                self.post(place, "bot", "", Some(Marker::answer(to, from, notice.leads(from))));
                self.label(notice.leads(from));
                name(&notice)
            }
            Effect::RefuseTrigger { event, notice } => {
                self.post(Place::Issue, "bot", "", Some(Marker::Refusal { event }));
                name(&notice)
            }
            Effect::PassOver(ids) => {
                let answer = self.issue.recent_answers().last().expect("nowhere to note it").0.id;
                if let Some(Marker::Answer { passed_over, .. }) =
                    &mut self.issue.posts[answer as usize - 1].marker
                {
                    passed_over.extend(ids.last());
                }
                Some("pass".into())
            }
            Effect::OpenPullRequest { confirmations } => {
                self.issue.pull = Some(Pull { number: PULL, ..Pull::default() });
                let to = confirmations.into_iter().map(Source::Comment).collect();
                self.post(
                    Place::Issue,
                    "bot",
                    "",
                    Some(Marker::answer(to, Some(AwaitingReporter), Some(Verified))),
                );
                self.label(Some(Verified));
                Some("PR".into())
            }
            Effect::Investigate(work) => {
                let words = work
                    .directive
                    .as_ref()
                    .map(|words| format!("({})", words.replace("\n\n", " | ")));
                let story = format!("{:?}{}", work.purpose, words.unwrap_or_default());
                self.post(
                    work.place,
                    "bot",
                    "",
                    Some(Marker::Started { work, watch: None, workflow_run: None }),
                );
                Some(story)
            }
            Effect::RemoveTrigger => {
                self.issue.labels.retain(|label| label != TRIGGER);
                Some("untrigger".into())
            }
            Effect::Cancel => Some("cancel".into()),
            Effect::DeleteBranches => Some("delete".into()),
            Effect::Sweep => Some("sweep".into()),
        }
    }
}

fn every_state() -> impl Iterator<Item = Option<State>> {
    State::ALL.iter().copied().map(Some).chain([None])
}
