//! What is said of a run, once for every medium: the terminal, the comment and the dashboard.
//!
//! What the program saw is stated, and what a model wrote is quoted. Each medium must show
//! everything but [`Span::Words`] and [`Span::Strong`] as inert text.

mod analysis;
mod change;
mod evidence;
mod fix;
mod headline;

use serde::Serialize;

pub use self::change::concerns;
use crate::change::ChangeProof;
use crate::commit::Commit;
use crate::findings::{Findings, Picture};
use crate::redact::Redacted;
use crate::run::RunRecord;

#[derive(Clone, Debug, Serialize)]
pub struct Account {
    /// A few words, such as "Reproduced and fixed".
    pub verdict: String,
    /// The rest of the first line, in plain text and without its full stop.
    pub why: String,
    pub tone: Tone,
    /// What a reader must know before trusting the verdict.
    pub caveats: Vec<Line>,
    /// What a maintainer can do now.
    pub next: Option<&'static str>,
    pub sections: Vec<Section>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Wary,
    Bad,
}

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub title: String,
    /// Detail that most readers pass over.
    pub folded: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", content = "value", rename_all = "lowercase")]
pub enum Block {
    Line(Line),
    List(Vec<Line>),
    /// A model's or a person's prose.
    Quote(Redacted),
    Command(String),
    /// A command's output, or a file's text. `focus` is in the line that matters most.
    Output {
        text: String,
        focus: Option<String>,
    },
    Picture(Picture),
}

pub type Line = Vec<Span>;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", content = "value", rename_all = "lowercase")]
pub enum Span {
    /// reprobot's own words.
    Words(String),
    Strong(String),
    /// Someone else's words.
    Said(Redacted),
    Code(String),
    Commit(Commit),
    Place {
        commit: Commit,
        path: String,
        line: Option<u32>,
    },
}

impl Account {
    pub fn of(record: &RunRecord) -> Self {
        let mut account = headline::of(record);
        if let Some(findings) = record.findings() {
            account.caveats = caveats(findings);
            account.sections = sections(findings);
        }
        account
    }

    pub fn of_change(proof: &ChangeProof) -> Self {
        change::of(proof)
    }

    /// The first line, as plain text.
    pub fn headline(&self) -> String {
        format!("{}: {}.", self.verdict, self.why)
    }
}

/// The questions first, and the cause and the change before the logs.
fn sections(findings: &Findings) -> Vec<Section> {
    let sections = [
        analysis::questions,
        analysis::directive,
        analysis::attempt,
        analysis::intent,
        analysis::cause,
        fix::fix,
        fix::behaviour_changes,
        evidence::history,
        evidence::reproduction,
        evidence::screenshots,
        analysis::other_bugs,
        evidence::obstacles,
        evidence::unread_attachments,
        evidence::method,
        evidence::refusals,
    ];
    sections.iter().filter_map(|section| section(findings)).collect()
}

fn caveats(findings: &Findings) -> Vec<Line> {
    let by_reviewer = findings.verdict.as_ref().and_then(|verdict| verdict.assumed.as_ref());
    let by_author = findings.reproduction.as_ref().and_then(|claim| claim.assumed.as_ref());
    let assumed =
        [by_reviewer, by_author].into_iter().flatten().find(|text| !text.trim().is_empty());
    let assumed = assumed.filter(|_| findings.proof.is_some());
    let caveats = [
        assumed.map(|text| spans![strong("The reproduction assumes:"), " ", text]),
        findings.setup_gap.as_ref().map(|gap| spans![strong("Set-up was incomplete:"), " ", gap]),
    ];
    caveats.into_iter().flatten().collect()
}

impl Section {
    /// `None` if there is nothing to say.
    pub fn new(title: impl Into<String>, blocks: impl IntoIterator<Item = Block>) -> Option<Self> {
        let is_empty = |block: &Block| match block {
            Block::Line(spans) => spans.is_empty(),
            Block::List(items) => items.is_empty(),
            Block::Quote(text) => text.trim().is_empty(),
            Block::Command(text) | Block::Output { text, .. } => text.trim().is_empty(),
            Block::Picture(_) => false,
        };
        let blocks: Vec<_> = blocks.into_iter().filter(|block| !is_empty(block)).collect();
        (!blocks.is_empty()).then(|| Self { title: title.into(), folded: false, blocks })
    }

    pub fn fold(self) -> Self {
        Self { folded: true, ..self }
    }
}

/// A [`Line`] of anything that converts to a [`Span`].
macro_rules! spans {
    ($($span:expr),* $(,)?) => { vec![$($crate::account::Span::from($span)),*] };
}
pub(crate) use spans;

const MOST_LISTED: usize = 12;

fn strong(words: &str) -> Span {
    Span::Strong(words.into())
}

/// `lead`, and as many of `items` as a reader can take in. Empty if there are none.
fn listing(lead: Span, items: impl IntoIterator<Item = Span>) -> Line {
    let mut items: Vec<_> = items.into_iter().collect();
    let more = items.split_off(items.len().min(MOST_LISTED)).len();
    items.extend((more > 0).then(|| Span::Words(format!("and {more} more"))));
    let mut line = Line::from_iter((!items.is_empty()).then_some(lead));
    for (index, item) in items.into_iter().enumerate() {
        line.extend([if index == 0 { " " } else { ", " }.into(), item]);
    }
    line
}

fn code(text: impl ToString) -> Span {
    Span::Code(text.to_string())
}

impl From<&'static str> for Span {
    fn from(words: &'static str) -> Self {
        Self::Words(words.into())
    }
}

impl From<u32> for Span {
    fn from(number: u32) -> Self {
        Self::Words(number.to_string())
    }
}

impl From<&Redacted> for Span {
    fn from(text: &Redacted) -> Self {
        Self::Said(text.clone())
    }
}

impl From<&Commit> for Span {
    fn from(commit: &Commit) -> Self {
        Self::Commit(commit.clone())
    }
}
