//! The sections of an account, and a run's patches, as blocks of Markdown that each stand alone.

use super::Links;
use super::text::{block, code, folded, line, quote};
use crate::account::{Account, Block, Line, Section, Span};
use crate::findings::{Attachments, FIX_PATCH, Moment, REPRO_PATCH};
use crate::paths::is_scratch;
use crate::run::RunRecord;

/// Output of over twice as many lines is folded, and only these stand in the open.
const OPEN_LINES: usize = 12;
const OPEN_LINE_BYTES: usize = 300;

pub struct Page<'a> {
    pub record: &'a RunRecord,
    pub attachments: &'a Attachments,
    pub links: &'a Links,
}

impl Page<'_> {
    pub fn body(&self) -> Vec<String> {
        let Account { caveats, sections, .. } = Account::of(self.record);
        let caveats = caveats.iter().map(|caveat| self.line(caveat));
        let kept =
            self.links.artifacts.iter().map(|commit| {
                format!("The run's evidence is kept in {}.", self.links.commit(commit))
            });
        caveats
            .chain(sections.iter().flat_map(|section| self.section(section)))
            .chain(kept)
            .collect()
    }

    pub fn patches(&self) -> Vec<String> {
        let Some(findings) = self.record.findings() else { return Vec::new() };
        let patch = |summary, name| {
            let patch = String::from_utf8_lossy(self.attachments.get(name)?);
            (!patch.trim().is_empty()).then(|| folded(summary, &block("diff", &patch)))
        };
        let fix = findings.fix_proof().and_then(|_| patch("The fix, as a patch", FIX_PATCH));
        // A fix holds its own tests, but no scratch file.
        let has_scratch = findings
            .reproduction
            .iter()
            .flat_map(|claim| &claim.files)
            .any(|path| is_scratch(path));
        let is_shown =
            (findings.proof.is_some() || findings.lead.is_some()) && (fix.is_none() || has_scratch);
        let reproduction = patch("The reproduction, as a patch", REPRO_PATCH).filter(|_| is_shown);
        reproduction.into_iter().chain(fix).collect()
    }

    pub(super) fn how_to_use_the_bundle(&self) -> Option<String> {
        let proof = self.record.findings()?.proof.as_ref()?;
        let replay = "To run the reproduction again, with no model: `reprobot replay FOLDER`, where FOLDER holds this file.";
        let apply = if proof.fix.is_some() {
            " To take the fix: `git apply FOLDER/fix.patch`."
        } else {
            ""
        };
        Some(format!("{replay}{apply}"))
    }

    fn section(&self, section: &Section) -> Vec<String> {
        let blocks: Vec<_> = section.blocks.iter().flat_map(|block| self.block(block)).collect();
        match section.folded {
            _ if blocks.is_empty() => blocks,
            true => vec![folded(&section.title, &blocks.join("\n\n"))],
            false => [vec![format!("### {}", section.title)], blocks].concat(),
        }
    }

    fn block(&self, part: &Block) -> Vec<String> {
        match part {
            Block::Line(spans) => vec![self.line(spans)],
            Block::List(items) => {
                let items: Vec<_> =
                    items.iter().map(|item| format!("- {}", self.line(item))).collect();
                vec![items.join("\n")]
            }
            Block::Quote(text) => vec![quote(text)],
            Block::Command(command) => vec![block("sh", command)],
            Block::Output { text, focus } => {
                let open = focused(text, focus.as_deref()).join("\n");
                let rest = (open != text.trim_end())
                    .then(|| folded("More of the output", &block("text", text)));
                [block("text", &open)].into_iter().chain(rest).collect()
            }
            Block::Picture(picture) => {
                let url = self
                    .links
                    .picture(&picture.file)
                    .filter(|_| self.attachments.contains_key(&picture.file));
                let moment = match picture.moment {
                    Moment::Before => "Before",
                    Moment::After => "After",
                };
                let shown = |url| {
                    format!("**{moment}:** {}\n\n![{moment}]({url})", line(&picture.description))
                };
                url.map(shown).into_iter().collect()
            }
        }
    }

    fn line(&self, spans: &Line) -> String {
        let span = |span: &Span| match span {
            Span::Words(words) => words.clone(),
            Span::Strong(words) => format!("**{words}**"),
            Span::Said(text) => line(text),
            Span::Code(text) => code(text),
            Span::Commit(commit) => self.links.commit(commit),
            Span::Place { commit, path, line } => self.links.file(commit, path, *line),
        };
        spans.iter().map(span).collect()
    }
}

/// The lines of `output` round the one that holds `focus`, or else the last ones.
pub fn focused<'a>(output: &'a str, focus: Option<&str>) -> Vec<&'a str> {
    let lines: Vec<&str> = output.trim_end().lines().collect();
    let shown = if lines.len() <= 2 * OPEN_LINES { lines.len() } else { OPEN_LINES };
    let at = focus.and_then(|focus| lines.iter().position(|line| line.contains(focus)));
    let end = at.map_or(lines.len(), |at| (at + OPEN_LINES / 3).clamp(shown, lines.len()));
    lines[end - shown..end]
        .iter()
        .map(|line| &line[..line.floor_char_boundary(OPEN_LINE_BYTES)])
        .collect()
}
