//! Cuts output to what is worth a model's attention, and says where the rest is.

use reprobot_record::cut::{head, tail, without_warnings};
use reprobot_record::redact::mask_held_secrets;
use reprobot_sandbox::Output;

/// Far more than is shown, so that a secret is masked whole before the cut.
pub const CAPTURED_BYTES: u64 = 64 << 10;
/// Each result is sent again with every later turn, so this sets the cost of a conversation.
const HEAD_BYTES: usize = 3_500;
const TAIL_BYTES: usize = 2_500;
/// A cut that saves less than this is not worth a second call.
const SLACK_BYTES: usize = 2_500;

pub fn head_and_tail(output: &Output) -> String {
    cut(mask_held_secrets(output.text()).trim_end(), output.omitted, &output.log)
}

fn cut(text: &str, already_omitted: u64, log: &str) -> String {
    if text.len() <= HEAD_BYTES + TAIL_BYTES + SLACK_BYTES && already_omitted == 0 {
        return text.to_owned();
    }
    let (quieter, warnings) = without_warnings(text);
    if warnings > 0 {
        return format!(
            "[{warnings} lines of warnings left out; {log} has all]\n{}",
            cut(&quieter, already_omitted, log)
        );
    }
    let head = head(text, HEAD_BYTES);
    let tail = tail(&text[head.len()..], TAIL_BYTES);
    let kilobytes =
        ((text.len() - head.len() - tail.len()) as u64 + already_omitted).div_ceil(1000);
    let lines = head.split('\n').count();
    format!("{head}\n[{kilobytes} kB cut. It is in {log}, after line {lines}]\n{tail}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cut_falls_between_lines_and_says_where() {
        let text: Vec<_> = (1..=5000).map(|number| format!("{number:09}")).collect();
        let shown = cut(&text.join("\n"), 0, "1.log");
        assert!(shown.starts_with("000000001\n") && shown.ends_with("\n000005000"));
        assert!(
            shown.contains("\n000000350\n[45 kB cut. It is in 1.log, after line 350]\n000004751\n"),
            "{shown}"
        );
    }

    #[test]
    fn warnings_go_before_anything_else() {
        let warnings =
            "warning: unused\n --> a.rs:1:1\n  |\n1 | let x;\n  = note: on by default\n\n"
                .repeat(200);
        let shown = cut(&format!("{warnings}fn wanted() {{}}\n{warnings}done"), 0, "1.log");
        assert_eq!(shown, "[2400 lines of warnings left out; 1.log has all]\nfn wanted() {}\ndone");
    }

    #[test]
    fn one_long_line_is_cut_between_characters() {
        assert!(cut(&"€".repeat(9000), 0, "1.log").len() < HEAD_BYTES + TAIL_BYTES + 100);
    }
}
