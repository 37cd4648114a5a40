//! An [`Account`] as Markdown, for `report.md` and for comments.

mod page;
#[cfg(test)]
mod tests;
pub mod text;

pub use self::page::{Page, focused};
use self::text::{block, code, folded, is_commit_id, line, url_path};
use crate::account::Account;
use crate::findings::Attachments;
use crate::run::RunRecord;

/// The verdict, as one line of plain text.
pub fn headline(record: &RunRecord) -> String {
    Account::of(record).headline()
}

pub fn banner(record: &RunRecord) -> String {
    let Account { verdict, why, .. } = Account::of(record);
    format!("**{verdict}:** {}.", line(&why))
}

/// What stopped a run, in the error's own words.
pub fn failure(record: &RunRecord) -> Option<String> {
    let message = &record.error.as_ref()?.message;
    Some(match message.split_once('\n') {
        Some((first, rest)) if rest.lines().count() > 8 => {
            format!(
                "{}\n\n{}",
                block("text", first),
                folded("The rest of the error", &block("text", rest))
            )
        }
        _ => block("text", message),
    })
}

/// The `report.md` of a bundle.
pub fn report(record: &RunRecord, attachments: &Attachments) -> String {
    let title = match record.input.context.title.trim() {
        "" => "Investigation".to_owned(),
        title => line(title),
    };
    let mut blocks = vec![format!("# {title}"), banner(record)];
    blocks.extend(failure(record));
    let page = Page { record, attachments, links: &Links::default() };
    blocks.extend([page.body(), page.patches()].concat());
    blocks.extend(page.how_to_use_the_bundle());
    blocks.push(footer(record, &Links::default(), None));
    blocks.join("\n\n") + "\n"
}

/// Where a page's links lead. Without them, a page refers to the bundle that it lies in.
#[derive(Clone, Debug, Default)]
pub struct Links {
    /// Such as `https://github.com/owner/name`.
    pub repository: Option<String>,
    /// The commit that holds the screenshots.
    pub artifacts: Option<String>,
}

impl Links {
    pub fn commit(&self, id: &str) -> String {
        let short = code(&id[..id.floor_char_boundary(7)]);
        match &self.repository {
            Some(repository) if is_commit_id(id) => format!("[{short}]({repository}/commit/{id})"),
            _ => short,
        }
    }

    /// A place in a file, pinned to `commit`.
    fn file(&self, commit: &str, path: &str, line: Option<u32>) -> String {
        let (label, anchor) = match line {
            Some(line) => (code(&format!("{path}:{line}")), format!("#L{line}")),
            None => (code(path), String::new()),
        };
        match &self.repository {
            Some(repository) if is_commit_id(commit) && !path.contains("..") => {
                format!("[{label}]({repository}/blob/{commit}/{}{anchor})", url_path(path))
            }
            _ => label,
        }
    }

    fn picture(&self, file: &str) -> Option<String> {
        let file = url_path(file);
        match (&self.repository, &self.artifacts) {
            (None, _) => Some(file),
            (Some(repository), Some(commit)) => Some(format!("{repository}/raw/{commit}/{file}")),
            (Some(_), None) => None,
        }
    }
}

/// Who wrote the page and what it cost.
pub fn footer(record: &RunRecord, links: &Links, log: Option<&str>) -> String {
    let accounting = record.accounting;
    let seconds = accounting.runtime_ms.div_ceil(1_000);
    let base = record.findings().map(|findings| &findings.base_commit);
    let base = base.or(record.change().map(|proof| &proof.base_commit));
    let parts = [
        Some(match &record.routing.resolved {
            Some(target) => {
                format!("reprobot, with analysis by a model ({})", code(&target.to_string()))
            }
            None => "reprobot, with no model".to_owned(),
        }),
        base.filter(|id| !id.is_empty()).map(|id| format!("at {}", links.commit(id))),
        (seconds > 0).then(|| match seconds {
            ..60 => format!("{seconds} s"),
            _ => format!("{} min {} s", seconds / 60, seconds % 60),
        }),
        accounting.total_tokens.map(|tokens| format!("{}k tokens", tokens.div_ceil(1_000))),
        accounting.cost_usd.map(|usd| format!("\\${usd:.2}")),
        Some(match log {
            Some(url) => format!("[log and bundle]({url})"),
            None => format!("run {}", code(&record.run_id)),
        }),
    ];
    format!("<sub>{}</sub>", parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
}
