//! An issue and its pull request, as they stand.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Marker, Offer, State, Work};

#[derive(Clone, Debug, Default)]
pub struct Issue {
    pub number: u64,
    pub is_open: bool,
    pub is_locked: bool,
    /// Someone else's pull request, on which the bot only says that it does nothing.
    pub is_pull_request: bool,
    pub reporter: String,
    pub labels: Vec<String>,
    /// The comments on the issue and on `pull`. In the order of their ids, since their times tie.
    pub posts: Vec<Post>,
    /// The newest pull request from the issue's fix branch.
    pub pull: Option<Pull>,
}

#[derive(Clone, Debug, Default)]
pub struct Post {
    pub id: u64,
    pub place: Place,
    pub author: String,
    pub body: String,
    pub created_at: Timestamp,
    /// Present only if the bot wrote the comment.
    pub marker: Option<Marker>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    #[default]
    Issue,
    Pull,
}

#[derive(Clone, Debug, Default)]
pub struct Pull {
    pub number: u64,
    pub state: PullState,
    pub is_locked: bool,
    /// Those that have been submitted and not dismissed.
    pub reviews: Vec<Review>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PullState {
    #[default]
    Open,
    Closed,
    Merged,
}

/// GitHub puts every line comment in a review, even one that is posted alone.
#[derive(Clone, Debug, Default)]
pub struct Review {
    pub id: u64,
    pub author: String,
    pub asks_for_changes: bool,
    pub body: String,
    pub lines: Vec<LineComment>,
    pub submitted_at: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub struct LineComment {
    pub path: String,
    pub line: Option<u64>,
    /// The line that the comment is on, which tells where it is once the numbers have shifted.
    pub code: String,
    pub body: String,
}

/// Something that a person wrote. Comments and reviews are numbered apart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Source {
    Comment(u64),
    Review { review: u64 },
}

impl Source {
    /// Reads a list, or the lone id that release 0.1.0 stored.
    pub(super) fn one_or_more<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Self>, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            One(u64),
            More(Vec<Source>),
        }
        Ok(match Stored::deserialize(from)? {
            Stored::One(id) => vec![Self::Comment(id)],
            Stored::More(sources) => sources,
        })
    }
}

impl Post {
    pub fn source(&self) -> Source {
        Source::Comment(self.id)
    }

    /// False for this bot's comments, and for those of any other reprobot.
    pub fn is_a_persons(&self) -> bool {
        self.marker.is_none() && Marker::of(&self.body).is_none()
    }
}

impl Issue {
    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.eq_ignore_ascii_case(name))
    }

    pub fn states(&self) -> impl Iterator<Item = State> {
        State::ALL.iter().copied().filter(|state| self.has_label(state.label()))
    }

    /// An issue has two labels while one replaces the other. The first in [`State::ALL`] counts.
    pub fn state(&self) -> Option<State> {
        self.states().next()
    }

    pub fn is_running(&self) -> bool {
        self.state() == Some(State::Reproducing)
    }

    pub fn open_pull(&self) -> Option<&Pull> {
        self.pull.as_ref().filter(|pull| pull.state == PullState::Open)
    }

    pub fn number_of(&self, place: Place) -> u64 {
        match (place, &self.pull) {
            (Place::Pull, Some(pull)) => pull.number,
            _ => self.number,
        }
    }

    /// GitHub refuses a bot's comment in a locked conversation.
    pub fn takes_comments(&self, place: Place) -> bool {
        match place {
            Place::Issue => !self.is_locked,
            Place::Pull => self.pull.as_ref().is_some_and(|pull| !pull.is_locked),
        }
    }

    pub fn marked(&self) -> impl DoubleEndedIterator<Item = (&Post, &Marker)> {
        self.posts.iter().filter_map(|post| Some((post, post.marker.as_ref()?)))
    }

    /// The comments that ended runs.
    pub fn reports(&self) -> impl DoubleEndedIterator<Item = &Post> {
        self.posts.iter().filter(|post| matches!(post.marker, Some(Marker::Report { .. })))
    }

    pub fn last_report(&self) -> Option<&Post> {
        self.reports().next_back()
    }

    /// The comment that ended the run with this key, and the state that it led to.
    pub fn report_of(&self, key: &str) -> Option<(&Post, State)> {
        self.marked().rev().find_map(|(post, marker)| match marker {
            Marker::Report { run, state, .. } if run == key => Some((post, *state)),
            _ => None,
        })
    }

    /// The run that has been announced and not reported, and the comment that announced it.
    pub fn live_run(&self) -> Option<(&Work, &Post)> {
        match self.marked().rfind(|(_, marker)| marker.is_of_a_run())? {
            (post, Marker::Started { work, .. }) => Some((work, post)),
            _ => None,
        }
    }

    /// The newest fix that was offered, and the comment that offered it.
    pub fn offer(&self) -> Option<(&Offer, &Post)> {
        self.marked().rev().find_map(|(post, marker)| match marker {
            Marker::Report { offer: Some(offer), .. } => Some((offer, post)),
            _ => None,
        })
    }

    pub fn answer_to(&self, source: Source) -> Option<&Marker> {
        self.marked().map(|(_, marker)| marker).find(|marker| marker.answers().contains(&source))
    }

    /// The bot's answers on the issue itself, since its last report there.
    pub fn recent_answers(&self) -> impl Iterator<Item = (&Post, &Marker)> {
        let report = self.reports().rfind(|post| post.place == Place::Issue);
        let after = report.map_or(0, |post| post.id);
        self.marked().filter(move |(post, marker)| {
            post.id > after && post.place == Place::Issue && matches!(marker, Marker::Answer { .. })
        })
    }
}
