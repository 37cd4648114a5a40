//! The scores of cases, and the rates that they add up to.

use reprobot_record::findings::{Outcome, Reason};
use reprobot_record::redact::Redacted;
use serde::Serialize;

use crate::case::Expected;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    Pass,
    Fail,
    /// The run gave nothing to test, which counts against it.
    Missing,
    /// The case cannot answer the question, so it is left out of the rate.
    NotComparable,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scored {
    pub name: String,
    pub expected: Expected,
    pub run_id: Option<String>,
    /// Null if the backtest ended before this case did. It then counts in no rate.
    pub outcome: Option<Outcome>,
    pub reason: Option<Reason>,
    /// Whether our reproduction passes on the real fix. Null where there is no real fix.
    pub reproduction: Option<Mark>,
    /// Whether the real fix's tests pass on our patch.
    pub fix: Option<Mark>,
    pub note: Option<Redacted>,
    #[serde(skip)]
    pub(crate) called_a_model: bool,
    pub cost_usd: Option<f64>,
    pub total_tokens: Option<u64>,
    pub runtime_ms: u64,
}

impl Scored {
    pub(crate) fn is_reproduced(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Reproduced | Outcome::Fixed))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub reproduced: Rate,
    pub reproduction_passes_on_real_fix: Rate,
    pub fixed: Rate,
    pub real_tests_pass_on_our_patch: Rate,
    pub negatives_recognised: Rate,
    pub false_reproduced: Rate,
    pub false_by_design: Rate,
    pub not_comparable: usize,
    pub not_run: usize,
    /// Null if a run called a model that has no price.
    pub cost_usd: Option<f64>,
    /// Null if a provider did not report its usage.
    pub total_tokens: Option<u64>,
    pub runtime_ms: u64,
}

#[derive(Debug, Serialize)]
pub struct Scorecard {
    pub summary: Summary,
    pub cases: Vec<Scored>,
}

impl Scorecard {
    pub(crate) fn of(cases: Vec<Scored>) -> Self {
        let run = || cases.iter().filter(|case| case.outcome.is_some());
        let bugs = || run().filter(|case| case.expected == Expected::Bug);
        let negatives = || run().filter(|case| case.expected != Expected::Bug);
        let marks = |mark: fn(&Scored) -> Option<Mark>| {
            let comparable =
                run().filter(|case| mark(case).is_some_and(|it| it != Mark::NotComparable));
            rate(comparable, |case| mark(case) == Some(Mark::Pass))
        };
        let unintended = run().filter(|case| case.expected != Expected::ByDesign);
        let spenders = || cases.iter().filter(|case| case.called_a_model);
        let summary = Summary {
            reproduced: rate(bugs(), Scored::is_reproduced),
            reproduction_passes_on_real_fix: marks(|case| case.reproduction),
            fixed: rate(bugs(), |case| case.outcome == Some(Outcome::Fixed)),
            real_tests_pass_on_our_patch: marks(|case| case.fix),
            negatives_recognised: rate(negatives(), is_recognised),
            false_reproduced: rate(negatives(), Scored::is_reproduced),
            false_by_design: rate(unintended, |case| case.outcome == Some(Outcome::ByDesign)),
            not_comparable: run().filter(|case| case.fix == Some(Mark::NotComparable)).count(),
            not_run: cases.len() - run().count(),
            cost_usd: spenders().map(|case| case.cost_usd).sum(),
            total_tokens: spenders().map(|case| case.total_tokens).sum(),
            runtime_ms: cases.iter().map(|case| case.runtime_ms).sum(),
        };
        Self { summary, cases }
    }
}

fn is_recognised(case: &Scored) -> bool {
    matches!(
        (case.expected, case.outcome),
        (Expected::ByDesign, Some(Outcome::ByDesign))
            | (Expected::NotReproduced, Some(Outcome::NotReproduced))
            | (Expected::Skipped, Some(Outcome::Skipped))
    )
}

fn rate<'a>(cases: impl Iterator<Item = &'a Scored>, counts: impl Fn(&Scored) -> bool) -> Rate {
    cases.fold(Rate { count: 0, of: 0 }, |rate, case| Rate {
        count: rate.count + usize::from(counts(case)),
        of: rate.of + 1,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bug(outcome: Outcome, reproduction: Mark, fix: Mark) -> Scored {
        let (reproduction, fix) = (Some(reproduction), Some(fix));
        Scored { outcome: Some(outcome), reproduction, fix, ..Scored::default() }
    }

    fn negative(expected: Expected, outcome: Outcome) -> Scored {
        Scored { expected, outcome: Some(outcome), ..Scored::default() }
    }

    #[test]
    fn each_rate_counts_only_the_cases_that_bear_on_it() {
        let Scorecard { summary, .. } = Scorecard::of(vec![
            bug(Outcome::Fixed, Mark::Pass, Mark::Pass),
            bug(Outcome::Fixed, Mark::Pass, Mark::NotComparable),
            bug(Outcome::Failed, Mark::Missing, Mark::Missing),
            bug(Outcome::ByDesign, Mark::Fail, Mark::Missing),
            negative(Expected::ByDesign, Outcome::ByDesign),
            negative(Expected::ByDesign, Outcome::Fixed),
            negative(Expected::Skipped, Outcome::NotReproduced),
            Scored::default(),
        ]);
        let rate = |count, of| Rate { count, of };
        assert_eq!(summary.reproduced, rate(2, 4));
        assert_eq!(summary.reproduction_passes_on_real_fix, rate(2, 4));
        assert_eq!(summary.real_tests_pass_on_our_patch, rate(1, 3));
        assert_eq!(summary.negatives_recognised, rate(1, 3));
        assert_eq!(summary.false_reproduced, rate(1, 3));
        assert_eq!(summary.false_by_design, rate(1, 5));
        assert_eq!((summary.not_comparable, summary.not_run), (1, 1));
    }

    #[test]
    fn one_unknown_cost_makes_the_total_unknown() {
        let spent = |cost_usd| Scored { cost_usd, called_a_model: true, ..Scored::default() };
        let total = |cases| Scorecard::of(cases).summary.cost_usd;
        assert_eq!(total(vec![spent(Some(1.0)), Scored::default()]), Some(1.0));
        assert_eq!(total(vec![spent(Some(1.0)), spent(None)]), None);
    }
}
