//! The commands that carry out a move. They are printed for a person to run, never run here.

use reprobot_record::render::text::line;
use reprobot_record::report::IssueRef;

use super::{Move, Row, Sheet};

impl Sheet {
    /// Each is one line, with every word of a stranger or a model quoted.
    pub fn commands(&self, row: &Row) -> Vec<String> {
        let number = row.issue_number.to_string();
        let address = row.url.as_deref().and_then(IssueRef::parse);
        let repository = match address {
            Some(IssueRef { server, repository, .. }) if server != "https://github.com" => {
                Some(format!("{server}/{repository}"))
            }
            _ => self.repository.clone().filter(|name| IssueRef::is_repository(name)),
        };
        let gh = |verb: &str, flags: &[&str]| {
            let place = repository.iter().flat_map(|name| ["--repo", name]);
            let words = ["gh", "issue", verb, &number].into_iter().chain(place);
            shlex::try_join(words.chain(flags.iter().copied())).ok()
        };
        let close =
            |reason, comment: String| gh("close", &["--reason", reason, "--comment", &comment]);
        let main = match (row.next, &row.fixed_by, row.duplicate_of) {
            (Move::CloseAsFixed, Some(commit), _) => {
                close("completed", format!("Fixed by {commit}."))
            }
            (Move::CloseAsFixed, None, _) => {
                close("completed", format!("This no longer happens at {}.", self.commit))
            }
            (Move::CloseAsDuplicate, _, Some(first)) => {
                close("not planned", format!("Duplicate of #{first}"))
            }
            (Move::Ask, ..) => gh("comment", &["--body", &self.question(row)]),
            _ => None,
        };
        // `gh` would split a name at its comma.
        let labels =
            row.labels.iter().filter(|label| !label.contains(|c: char| c == ',' || c.is_control()));
        let flags: Vec<&str> = labels.flat_map(|label| ["--add-label", label]).collect();
        let labelling = if flags.is_empty() { None } else { gh("edit", &flags) };
        labelling.into_iter().chain(main).collect()
    }

    fn question(&self, row: &Row) -> String {
        if row.questions.is_empty() {
            let commit = self.commit.short();
            return format!(
                "This could not be reproduced at {commit}. Do you still see it, and with which exact steps?"
            );
        }
        row.questions.iter().map(|question| line(question)).collect::<Vec<_>>().join(" ")
    }
}
