//! What reprobot says of a run, in `report.md` and in its comments.
//!
//! What the program saw is stated. What a model said is quoted, and passes through [`text`].

mod analysis;
mod evidence;
#[cfg(test)]
mod tests;
pub mod text;
mod verdict;

use self::text::{code, is_commit_id, line, url_path};
pub use self::verdict::{banner, failure, headline, is_supported};
use crate::findings::{Attachments, Findings};
use crate::run::RunRecord;

/// The `report.md` of a bundle.
pub fn report(record: &RunRecord, attachments: &Attachments) -> String {
    let title = match record.input.context.title.trim() {
        "" => "Investigation".to_owned(),
        title => line(title),
    };
    let mut blocks = vec![format!("# {title}"), banner(record)];
    blocks.extend(failure(record));
    if let Some(findings) = record.findings() {
        let page = Page { findings, attachments, links: &Links::default() };
        blocks.extend(page.body());
        blocks.extend(page.patches());
        blocks.extend(page.how_to_use_the_bundle());
    }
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

/// One investigation, as blocks of Markdown that each stand alone.
pub struct Page<'a> {
    pub findings: &'a Findings,
    pub attachments: &'a Attachments,
    pub links: &'a Links,
}

impl Page<'_> {
    pub fn body(&self) -> Vec<String> {
        let sections = [
            self.directive(),
            self.attempt(),
            self.reproduction(),
            self.cause(),
            self.history(),
            self.intent(),
            self.fix(),
            self.screenshots(),
            self.obstacles(),
            self.details(),
        ];
        sections.concat()
    }
}

/// Who wrote the page and what it cost.
pub fn footer(record: &RunRecord, links: &Links, log: Option<&str>) -> String {
    let accounting = record.accounting;
    let seconds = accounting.runtime_ms.div_ceil(1_000);
    let base = record.findings().map(|findings| &findings.base_commit);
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
