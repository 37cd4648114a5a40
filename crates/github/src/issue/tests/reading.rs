//! Commands and markers, read out of comments.

use reprobot_record::redact::Redacted;

use super::*;
use crate::issue::command::Command;

#[test]
fn a_command_stands_at_the_start_of_a_line_outside_quotes_and_code() {
    let words = |body| Command::find(body, "@reprobot").map(|command| command.words);
    assert_eq!(words("Hm.\r\n@ReproBot: do `B`,\r\n\r\nplease").unwrap(), "do `B`,\n\nplease");
    assert_eq!(words("> Which one?\n\n@reprobot the second").unwrap(), "the second");
    let not_commands = [
        "try @reprobot confirm",
        "@reprobot-two confirm",
        "> @reprobot confirm",
        "> a quote that runs on\n@reprobot confirm",
        "```\n@reprobot confirm\n```",
        "    @reprobot confirm",
        "`code that runs on\n@reprobot confirm`",
        "<!--\n\n@reprobot confirm\n\n-->",
        "\\@reprobot confirm",
    ];
    for body in not_commands {
        assert_eq!(words(body), None, "{body}");
    }
}

#[test]
fn a_marker_counts_on_the_first_line_and_its_title_cannot_end_it() {
    let (title, directive) = ("a --> b\nc".into(), Some(Redacted::new("ask @sam --> #9")));
    let offer = Offer { commit: COMMIT.into(), title, retries: 1, directive };
    let marker =
        Marker::Report { run: "1".into(), state: AwaitingReporter, offer: Some(offer), work: None };
    let body = marker.on("Hello");
    assert_eq!(body.matches("-->").count(), 1);
    assert_eq!(Marker::of(&body.replace('\n', "\r\n")), Some(marker));
    assert_eq!(Marker::of(&format!("Hello\n{body}")), None);
}

#[test]
fn what_the_first_release_stored_still_reads() {
    let answer = r#"<!-- reprobot {"kind":"answer","to":5,"from":"reproduced","state":null} -->"#;
    assert_eq!(
        Marker::of(answer),
        Some(Marker::answer(vec![Source::Comment(5)], Some(Reproduced), None))
    );

    let effects = json!([
        {"answer": {"to": 5, "from": "awaiting-reporter", "notice": {"opened": {"pull_request": 8}}}},
        {"investigate": {"directive": "Option A", "rejected": "c0ffee"}},
    ]);
    let (to, notice) = (vec![Source::Comment(5)], Notice::Opened { pull_request: 8 });
    let expected = [
        Effect::Answer { to, place: Place::Issue, from: Some(AwaitingReporter), notice },
        Effect::Investigate(Work { directive: Some(Redacted::new("Option A")), ..Work::default() }),
    ];
    assert_eq!(serde_json::from_value::<Vec<Effect>>(effects).unwrap(), expected);
}
