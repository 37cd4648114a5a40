//! The sheet as a Markdown page.

use reprobot_record::render::text::{code, line};
use reprobot_record::report::IssueRef;

use super::{Move, Row, Sheet};

impl Sheet {
    /// It links to each fix's bundle, in the folder [`Row::bundle`] beside the page.
    pub fn markdown(&self) -> String {
        let name = self.repository.as_deref().map(|name| format!(" of {}", line(name)));
        let mut page = format!(
            "# Backlog{}\n\n{} issues at `{}`, on {}.\n\n| Next move | Issues |\n|---|---|\n",
            name.unwrap_or_default(),
            self.issues.len(),
            self.commit.short(),
            self.made_at.strftime("%F"),
        );
        let groups: Vec<_> = self.groups().collect();
        page.extend(
            groups.iter().map(|(next, rows)| format!("| {} | {} |\n", next.heading(), rows.len())),
        );
        page.extend(groups.iter().map(|(next, rows)| self.section(*next, rows)));
        page
    }

    fn section(&self, next: Move, rows: &[&Row]) -> String {
        let mut section = format!("\n## {}\n\n", next.heading());
        section.extend(rows.iter().map(|row| item(row)));
        let commands: Vec<_> = rows.iter().flat_map(|row| self.commands(row)).collect();
        if !commands.is_empty() {
            // Every line starts with `gh`, so none can close the fence.
            section += &format!("\n```sh\n{}\n```\n", commands.join("\n"));
        }
        section
    }
}

impl Row {
    /// The name of the folder for its fix's bundle.
    pub fn bundle(&self) -> String {
        format!("issue-{}", self.issue_number)
    }

    /// As `#1, #2`.
    pub fn possibly_same_as(&self) -> Option<String> {
        let numbers: Vec<_> =
            self.possibly_same.iter().map(|number| format!("#{number}")).collect();
        (!numbers.is_empty()).then(|| numbers.join(", "))
    }
}

fn item(row: &Row) -> String {
    let number = match row.url.as_deref().and_then(IssueRef::parse) {
        Some(IssueRef { server, repository, number }) => {
            format!("[#{number}]({server}/{repository}/issues/{number})")
        }
        None => format!("#{}", row.issue_number),
    };
    let mut notes = vec![line(&row.why)];
    if row.fix_run_id.is_some() {
        let folder = row.bundle();
        notes.push(format!("[Report]({folder}/report.md), [patch]({folder}/fix.patch)."));
    }
    notes.extend(row.possibly_same_as().map(|others| format!("Possibly the same as {others}.")));
    notes.extend(row.run_id.iter().map(|id| format!("Run {}.", code(id))));
    format!("- {number} {}\\\n  {}\n", line(&row.title), notes.join(" "))
}
