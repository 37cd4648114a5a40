//! Ranges of versions, read in the notations of npm, pip, Bundler and Composer, and written in conda's.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::pattern::pattern;

static NUMBER: LazyLock<&Regex> = LazyLock::new(|| pattern(r"[0-9]+(?:\.[0-9]+)*"));
static BOUND: LazyLock<&Regex> = LazyLock::new(|| {
    pattern(
        r"\A[\s,]*(>=|<=|==|!=|~=|~>|[<>=^~]|)\s*v?([0-9]+(?:\.[0-9]+)*)(?:\.[xX*])*(?:[\s,]+|\z)",
    )
});

/// Numbers with dots between them. Those that are left out count as zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version(Vec<u32>);

impl Version {
    /// The first version in `text`, such as what a program prints for `--version`.
    pub fn find(text: &str) -> Option<Self> {
        let parts = NUMBER.find(text)?.as_str().split('.');
        parts.map(|part| part.parse().ok()).collect::<Option<_>>().map(Self)
    }

    /// The first `length` numbers: 3.13 is the series of 3.13.2.
    pub(crate) fn series(&self, length: usize) -> Self {
        Self(self.0.iter().copied().take(length).collect())
    }

    /// The first version after the series of that `length`.
    fn after(&self, length: usize) -> Self {
        let mut next = self.series(length);
        next.0.last_mut().into_iter().for_each(|last| *last = last.saturating_add(1));
        next
    }

    fn padded(&self, length: usize) -> impl Iterator<Item = u32> {
        self.0.iter().copied().chain(std::iter::repeat(0)).take(length)
    }

    fn compare(&self, other: &Self) -> Ordering {
        let length = self.0.len().max(other.0.len());
        self.padded(length).cmp(other.padded(length))
    }

    fn is_in(&self, series: &Self) -> bool {
        self.padded(series.0.len()).eq(series.0.iter().copied())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Bound {
    In(Version),
    NotIn(Version),
    AtLeast(Version),
    Above(Version),
    Below(Version),
}

impl Bound {
    fn read(operator: &str, version: Version) -> Vec<Self> {
        let length = version.0.len();
        let until =
            |length| vec![Self::AtLeast(version.clone()), Self::Below(version.after(length))];
        match operator {
            ">=" => vec![Self::AtLeast(version)],
            ">" => vec![Self::Above(version)],
            "<" => vec![Self::Below(version)],
            "<=" => vec![Self::Below(version.after(length))],
            "!=" => vec![Self::NotIn(version)],
            "^" => until(1),
            "~" => until(2),
            "~=" | "~>" => until((length - 1).max(1)),
            _ => vec![Self::In(version)],
        }
    }

    fn allows(&self, version: &Version) -> bool {
        match self {
            Self::In(series) => version.is_in(series),
            Self::NotIn(series) => !version.is_in(series),
            Self::AtLeast(bound) => version.compare(bound).is_ge(),
            Self::Above(bound) => version.compare(bound).is_gt(),
            Self::Below(bound) => version.compare(bound).is_lt(),
        }
    }

    /// `wildcard` follows a series.
    fn written(&self, wildcard: &str) -> String {
        match self {
            Self::In(series) => format!("{series}{wildcard}"),
            Self::NotIn(series) => format!("!={series}{wildcard}"),
            Self::AtLeast(version) => format!(">={version}"),
            Self::Above(version) => format!(">{version}"),
            Self::Below(version) => format!("<{version}"),
        }
    }
}

/// Any of several ranges, each of which is all of its bounds. With no range, any version will do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Versions(Vec<Vec<Bound>>);

impl Versions {
    pub(crate) fn any_of(series: impl IntoIterator<Item = Version>) -> Self {
        Self(series.into_iter().map(|series| vec![Bound::In(series)]).collect())
    }

    pub(crate) fn at_least(version: Version) -> Self {
        Self(vec![vec![Bound::AtLeast(version)]])
    }

    /// Those of these versions that are at least `floor`. If there are none, any that is.
    pub(crate) fn starting_at(self, floor: Version) -> Self {
        let reaches = |bound: &Bound| match bound {
            Bound::In(series) => series.after(series.0.len()).compare(&floor).is_gt(),
            Bound::Below(end) => end.compare(&floor).is_gt(),
            _ => true,
        };
        let kept = self.0.into_iter().filter(|range| range.iter().all(reaches));
        let ranges: Vec<_> =
            kept.map(|range| [vec![Bound::AtLeast(floor.clone())], range].concat()).collect();
        if ranges.is_empty() { Self::at_least(floor) } else { Self(ranges) }
    }

    pub fn is_any(&self) -> bool {
        self.0.is_empty()
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.is_any() || self.0.iter().any(|range| range.iter().all(|bound| bound.allows(version)))
    }

    /// Whether the first or the last release of `series` will do.
    pub(crate) fn touches(&self, series: &Version) -> bool {
        self.allows(series) || self.allows(&Version([&series.0[..], &[u32::MAX]].concat()))
    }

    /// The series of the lowest version, if the range starts above `version`.
    pub(crate) fn first_series_above(&self, version: &Version, length: usize) -> Option<Self> {
        let [range] = &self.0[..] else { return None };
        let Some(Bound::AtLeast(floor)) = range.first() else { return None };
        let series = Bound::In(floor.series(length));
        floor.compare(version).is_gt().then(|| Self(vec![[&range[..], &[series]].concat()]))
    }

    /// As a conda match specification has it.
    pub fn for_conda(&self) -> String {
        self.written(".*")
    }

    fn written(&self, wildcard: &str) -> String {
        let range = |bounds: &Vec<Bound>| {
            bounds.iter().map(|bound| bound.written(wildcard)).collect::<Vec<_>>().join(",")
        };
        if self.is_any() {
            "*".into()
        } else {
            self.0.iter().map(range).collect::<Vec<_>>().join("|")
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("this is not a version, such as \"3.13\", \">=20\", \"20|22\" or \"*\"")]
pub struct NotAVersion;

impl FromStr for Versions {
    type Err = NotAVersion;

    fn from_str(text: &str) -> Result<Self, NotAVersion> {
        if text.trim() == "*" {
            return Ok(Self::default());
        }
        let text = text.replace("||", "|");
        text.split('|').map(read_range).collect::<Option<_>>().map(Self).ok_or(NotAVersion)
    }
}

fn read_range(text: &str) -> Option<Vec<Bound>> {
    let hyphenated = text.split_once(" - ").map(|(low, high)| format!(">={low},<={high}"));
    let mut rest = hyphenated.as_deref().unwrap_or(text);
    let mut bounds = Vec::new();
    while bounds.is_empty() || !rest.is_empty() {
        let (whole, [operator, number]) = BOUND.captures(rest)?.extract();
        bounds.extend(Bound::read(operator, Version::find(number)?));
        rest = &rest[whole.len()..];
    }
    Some(bounds)
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written(""))
    }
}

impl TryFrom<String> for Versions {
    type Error = NotAVersion;

    fn try_from(text: String) -> Result<Self, NotAVersion> {
        text.parse()
    }
}

impl From<Versions> for String {
    fn from(versions: Versions) -> Self {
        versions.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_notation_allows_what_its_own_tool_does() {
        // The range, how conda writes it, a version inside and one outside.
        let cases = [
            ("3.1", "3.1.*", "3.1.9", "3.13.0"),
            ("v20.x", "20.*", "20.11.1", "21.0.0"),
            (">= 3.8, !=3.9.*, <4", ">=3.8,!=3.9.*,<4", "3.10", "3.9.2"),
            ("^20.19 || >=22.12.0", ">=20.19,<21|>=22.12.0", "20.20.2", "22.11.0"),
            (">=18 <=20", ">=18,<21", "20.5.0", "21"),
            ("16 - 18", ">=16,<19", "18.1", "19.0"),
            ("~=3.10", ">=3.10,<4", "3.13", "3.9.20"),
            ("~> 3.2.1", ">=3.2.1,<3.3", "3.2.9", "3.3.0"),
            ("~18.4", ">=18.4,<18.5", "18.4.1", "18.5.0"),
            (">3.8", ">3.8", "3.8.1", "3.8.0"),
        ];
        for (text, conda, inside, outside) in cases {
            let versions: Versions = text.parse().unwrap();
            assert_eq!(versions.for_conda(), conda);
            assert_eq!(versions.to_string().parse::<Versions>().unwrap(), versions);
            assert!(versions.allows(&Version::find(inside).unwrap()), "{text}");
            assert!(!versions.allows(&Version::find(outside).unwrap()), "{text}");
        }
    }

    #[test]
    fn nothing_but_numbers_reaches_the_installer() {
        for text in ["", "latest", "3|", "3[channel=other]", "3 --file x", "3.13t", "99999999999"] {
            assert!(text.parse::<Versions>().is_err(), "{text}");
        }
    }
}
