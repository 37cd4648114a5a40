//! The judgments of the prover, apart from the running of commands.

pub mod search;

/// How often a reproduction runs when it behaves the same each time.
pub const RUNS: u32 = 3;
/// How often it runs when it does not.
pub const INTERMITTENT_RUNS: u32 = 10;
/// One sighting could be a leftover of the first run.
pub const LEAST_SIGHTINGS: u32 = 2;

const SHORTEST_QUOTE: usize = 8;

/// How many passes in a row show that a bug seen in `failures` of `runs` has gone.
///
/// The true rate is unknown, so this is Laplace's rule of succession: the chance that the unfixed
/// code would pass that often must be under 1%.
pub fn passes_needed(failures: u32, runs: u32) -> u32 {
    if failures == runs {
        return RUNS;
    }
    let (mut passes, mut luck) = (0, 1.0);
    while luck >= 0.01 {
        luck *= f64::from(runs - failures + passes + 1) / f64::from(runs + passes + 2);
        passes += 1;
    }
    passes.max(RUNS)
}

/// Whether the symptom is still there in `later`, having been seen in `first`.
///
/// A compiler that rejects a test quotes its lines, symptom and all. That is no sighting, unless
/// such a quotation was the only place where the symptom ever showed.
pub fn symptom_survives(symptom: &str, first: &str, later: &str) -> bool {
    let shows_unquoted = |output: &str| {
        output
            .lines()
            .filter(|line| !quotes_code(line))
            .collect::<Vec<_>>()
            .join("\n")
            .contains(symptom)
    };
    if shows_unquoted(first) { shows_unquoted(later) } else { later.contains(symptom) }
}

/// `12 | code`, as rustc, gcc, Jest and Vitest print it.
fn quotes_code(line: &str) -> bool {
    let number =
        line.split_once('|').map(|(margin, _)| margin.trim_start_matches([' ', '>']).trim());
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Whether a test runner says that it ran nothing, which most of them count as success.
pub fn ran_no_test(output: &str) -> bool {
    let mut summaries = output.lines().filter_map(summary_is_empty).peekable();
    summaries.peek().is_some() && summaries.all(|is_empty| is_empty)
}

/// `None` unless `line` sums up a run of Cargo, Go, pnpm, Jest, Vitest, unittest or pytest.
fn summary_is_empty(line: &str) -> Option<bool> {
    let line = line.trim_matches([' ', '=']);
    let is_pytests =
        line.starts_with(char::is_numeric) && line.contains(" in ") && line.ends_with('s');
    if line.starts_with("test result: ") {
        Some(line.contains(" 0 passed"))
    } else if line.starts_with("ok  \t") {
        Some(line.ends_with("[no tests to run]"))
    } else if line.starts_with("Ran ") && line.contains(" test") {
        Some(line.starts_with("Ran 0 "))
    } else if line.starts_with("No projects matched the filters") {
        Some(true)
    } else if line.starts_with("Tests: ") || line.starts_with("Tests  ") || is_pytests {
        Some(line.contains(" skipped") && !line.contains(" passed"))
    } else {
        None
    }
}

/// What stands in for a source file while the source is taken away. `None` deletes it.
pub fn stand_in(path: &str) -> Option<&'static str> {
    match path.rsplit('/').next() {
        // Were it merely gone, Python would fall back on an installed copy that an honest run never used.
        _ if path.ends_with(".py") => {
            Some("raise ModuleNotFoundError('the source was taken away')\n")
        }
        // Without its roots Cargo stops before any test can fail by itself.
        Some("lib.rs") => Some(""),
        Some("main.rs") => Some("fn main() {}\n"),
        _ => None,
    }
}

/// A variable that lets a test runner start, if `output` shows that it could not without the source.
pub fn runner_workaround(output: &str) -> Option<(&'static str, &'static str)> {
    output.contains("while loading conftest").then_some(("PYTEST_ADDOPTS", "--noconftest"))
}

/// Whether `file` holds `quote`, however either is wrapped or indented.
pub fn is_quoted_in(quote: &str, file: &str) -> bool {
    let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let quote = unwrapped(quote);
    quote.chars().count() >= SHORTEST_QUOTE && unwrapped(file).contains(&quote)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rarer_bug_needs_more_passes() {
        let needed = [10, 9, 5, 2].map(|failures| passes_needed(failures, 10));
        assert_eq!(needed, [3, 4, 10, 37]);
        for failures in 2..10 {
            let pass_rate = 1.0 - f64::from(failures) / 10.0;
            assert!(pass_rate.powi(passes_needed(failures, 10) as i32) < 0.01);
        }
    }

    #[test]
    fn a_compiler_quoting_the_test_is_no_sighting() {
        let (panic, quotation) =
            ("panicked: lost a seat", "4 |     assert!(count(), \"lost a seat\");");
        assert!(!symptom_survives("lost a seat", panic, quotation));
        assert!(symptom_survives("lost a seat", panic, panic));
        assert!(symptom_survives("lost a seat", quotation, quotation));
    }

    #[test]
    fn a_runner_that_ran_nothing_has_not_passed() {
        let empty_and_real = [
            (
                "test result: ok. 0 passed; 0 failed; 1 ignored",
                "test result: ok. 10 passed; 0 failed",
            ),
            ("ok  \tcalc\t0.002s [no tests to run]", "ok  \tcalc/x\t0.002s"),
            ("Ran 0 tests in 0.000s", "Ran 1 test in 0.001s"),
            ("===== 1 skipped in 0.01s =====", "1 passed, 1 skipped in 0.01s"),
            ("      Tests  5 skipped (5)", "      Tests  1 passed | 4 skipped (5)"),
        ];
        for (empty, real) in empty_and_real {
            assert!(ran_no_test(empty) && !ran_no_test(&format!("{empty}\n{real}")), "{empty}");
        }
        assert!(!ran_no_test(""));
    }

    #[test]
    fn a_quote_may_be_rewrapped_but_not_reworded_or_trivial() {
        let file = "Dates that do not\r\n   exist are skipped.";
        assert!(is_quoted_in("do not exist are skipped", file));
        assert!(!is_quoted_in("do not exist are ignored", file));
        assert!(!is_quoted_in("are", file));
    }
}
