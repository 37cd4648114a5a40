//! A scorecard for a person to read.

use std::fmt::{self, Display};

use reprobot_record::render::text::one_line;

use crate::score::{Mark, Rate, Scorecard, Scored};

const HEADINGS: [&str; 7] = ["CASE", "EXPECTED", "OUTCOME", "REPRODUCTION", "FIX", "COST", "TIME"];

impl Display for Scorecard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [HEADINGS.map(String::from)].into_iter().chain(self.cases.iter().map(row));
        columns(f, &rows.collect::<Vec<_>>())?;
        writeln!(f)?;

        let notes: Vec<_> =
            self.cases.iter().filter_map(|it| Some((&it.name, it.note.as_ref()?))).collect();
        for (name, note) in &notes {
            writeln!(f, "{}: {}", one_line(name), one_line(note))?;
        }
        if !notes.is_empty() {
            writeln!(f)?;
        }

        let summary = &self.summary;
        let totals = [
            ("Bugs reproduced", summary.reproduced.to_string()),
            (
                "Our reproduction passes on the real fix",
                summary.reproduction_passes_on_real_fix.to_string(),
            ),
            ("Bugs fixed, by our own proof", summary.fixed.to_string()),
            (
                "The real fix's tests pass on our patch",
                summary.real_tests_pass_on_our_patch.to_string(),
            ),
            ("Reports that are no bug, recognised", summary.negatives_recognised.to_string()),
            ("Wrongly \"reproduced\"", summary.false_reproduced.to_string()),
            ("Wrongly \"by design\"", summary.false_by_design.to_string()),
            ("Not comparable", summary.not_comparable.to_string()),
            ("Not run", summary.not_run.to_string()),
            ("Cost", dollars(summary.cost_usd)),
            ("Tokens", summary.total_tokens.map_or("unknown".into(), |tokens| tokens.to_string())),
            ("Time in runs", seconds(summary.runtime_ms)),
        ];
        columns(f, &totals.map(|(what, figure)| [what.into(), figure]))
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, of } = *self;
        match of {
            0 => f.write_str("-"),
            _ => write!(f, "{count} of {of} ({:.0}%)", 100.0 * count as f64 / of as f64),
        }
    }
}

fn row(case: &Scored) -> [String; 7] {
    let mark = |mark| match mark {
        Some(Mark::Pass) => "pass",
        Some(Mark::Fail) => "fail",
        Some(Mark::Missing) => "missing",
        Some(Mark::NotComparable) => "not comparable",
        None => "-",
    };
    [
        one_line(&case.name),
        case.expected.to_string(),
        case.outcome.map_or("not run".into(), |outcome| outcome.to_string()),
        mark(case.reproduction).into(),
        mark(case.fix).into(),
        if case.called_a_model { dollars(case.cost_usd) } else { "-".into() },
        seconds(case.runtime_ms),
    ]
}

fn columns<const N: usize>(f: &mut fmt::Formatter<'_>, rows: &[[String; N]]) -> fmt::Result {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(f, "{}", cells.collect::<String>().trim_end())
    })
}

fn dollars(cost: Option<f64>) -> String {
    // An empty sum of floats is negative zero.
    cost.map_or("unknown".into(), |usd| format!("${:.2}", usd.abs()))
}

fn seconds(milliseconds: u64) -> String {
    format!("{:.0} s", milliseconds as f64 / 1000.0)
}
