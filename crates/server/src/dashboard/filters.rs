//! How templates show figures, times and states. What is unknown shows as a dash, never as 0.

use jiff::Timestamp;
use minijinja::Environment;
use reprobot_record::render::text::url_path;
use reprobot_record::report::IssueRef;

use super::markdown;

const UNKNOWN: &str = "–";

pub fn add_to(environment: &mut Environment) {
    environment.add_filter("ago", |at: &str| {
        at.parse().map_or(UNKNOWN.into(), |at| ago(at, Timestamp::now()))
    });
    environment.add_filter("duration", duration);
    environment.add_filter("capitalized", capitalized);
    // A record's address came with the report, and may be a script.
    environment
        .add_test("issue_address", |url: Option<&str>| url.and_then(IssueRef::parse).is_some());
    environment.add_filter("markdown", markdown::html);
    environment.add_filter("number", |count: Option<u64>| count.map_or(UNKNOWN.into(), number));
    environment.add_filter("tone", tone);
    environment.add_filter("url_path", url_path);
    environment.add_filter("usd", |amount: Option<f64>| amount.map_or(UNKNOWN.into(), usd));
    environment.add_filter("words", |name: &str| capitalized(&name.replace(['-', '_'], " ")));
}

fn capitalized(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

fn ago(at: Timestamp, now: Timestamp) -> String {
    match now.duration_since(at).as_mins() {
        ..1 => "just now".into(),
        minutes @ 1..60 => format!("{minutes} min ago"),
        minutes @ 60..1440 => format!("{} h ago", minutes / 60),
        _ => at.strftime("%F").to_string(),
    }
}

fn duration(ms: u64) -> String {
    match ms {
        ..1_000 => format!("{ms} ms"),
        1_000..60_000 => format!("{:.1} s", ms as f64 / 1000.0),
        _ => format!("{} min {} s", ms / 60_000, ms / 1000 % 60),
    }
}

fn number(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

fn usd(amount: f64) -> String {
    let digits = if amount > 0.0 && amount < 0.1 { 4 } else { 2 };
    format!("${amount:.digits$}")
}

fn tone(state: &str) -> &'static str {
    match state {
        "succeeded" | "fixed" | "already-fixed" | "verified" | "proven" | "good" => "good",
        "failed" | "timed_out" | "escalate" | "refuted" | "bad" => "bad",
        "accepted" | "running" | "awaiting-reporter" | "needs-info" | "reproduce" => "busy",
        "budget_stopped" | "reproduced" | "wary" => "warn",
        _ => "neutral",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_well_at_every_size() {
        assert_eq!([0, 999, 1_000, 12_003_040].map(number), ["0", "999", "1,000", "12,003,040"]);
        assert_eq!([0.0, 0.0004, 12.5].map(usd), ["$0.00", "$0.0004", "$12.50"]);
        assert_eq!([7, 1_300, 61_000].map(duration), ["7 ms", "1.3 s", "1 min 1 s"]);
        let later = |seconds| ago(Timestamp::UNIX_EPOCH, Timestamp::from_second(seconds).unwrap());
        assert_eq!(
            [-5, 90, 7_200, 90_000].map(later),
            ["just now", "1 min ago", "2 h ago", "1970-01-01"]
        );
        assert_eq!(["", "é b"].map(capitalized), ["", "É b"]);
    }
}
