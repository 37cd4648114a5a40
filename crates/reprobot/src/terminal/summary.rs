//! The end of a run: its account, and the diff of its fix.

use std::path::Path;

use anstyle::Style;
use reprobot_bundle::Bundle;
use reprobot_record::account::{Account, Block, Line, Section, Span, Tone};
use reprobot_record::findings::FIX_PATCH;
use reprobot_record::render::focused;

use super::{BAD, BOLD, DIM, GOOD, WARY, indented, inert};

/// `folder` is where the bundle was written.
pub fn summary(bundle: &Bundle, folder: Option<&Path>) -> String {
    let record = &bundle.record;
    let account = Account::of(record);
    let style = match account.tone {
        Tone::Good => GOOD,
        Tone::Wary => WARY,
        Tone::Bad => BAD,
    }
    .bold();
    let mut page = format!("\n{style}{}{style:#}\n", inert(&account.headline()));
    page.extend(account.caveats.iter().map(|caveat| styled(WARY, &plain(caveat))));
    page.extend(record.error.iter().map(|error| heading("Error") + &indented(&error.message, 2)));
    page.extend(account.sections.iter().filter(|section| !section.folded).map(section));
    page.extend(bundle.attachments.get(FIX_PATCH).map(|patch| heading("Patch") + &diff(patch)));

    let accounting = record.accounting;
    let time = format!("{:.1} s", accounting.runtime_ms as f64 / 1000.0);
    let facts: Vec<_> =
        [time].into_iter().chain(spend(accounting.total_tokens, accounting.cost_usd)).collect();
    let place = match (folder, record.change()) {
        (Some(folder), _) => format!("Bundle: {}", folder.display()),
        (None, Some(proof)) => {
            format!("Base {} · run {}", proof.base_commit.short(), record.run_id)
        }
        (None, None) => format!("For the bundle: reprobot runs show {} --out DIR", record.run_id),
    };
    format!("{page}\n{DIM}{}\n{place}{DIM:#}\n", facts.join(" · "))
}

pub fn spend(tokens: Option<u64>, cost_usd: Option<f64>) -> impl Iterator<Item = String> {
    let tokens = tokens.map(|tokens| format!("{:.1}k tokens", tokens as f64 / 1000.0));
    tokens.into_iter().chain(cost_usd.map(|usd| format!("${usd:.2}")))
}

fn heading(title: &str) -> String {
    format!("\n{BOLD}{title}{BOLD:#}\n")
}

fn section(section: &Section) -> String {
    let block = |block: &Block| match block {
        Block::Line(line) => indented(&plain(line), 2),
        Block::List(items) => {
            items.iter().map(|item| indented(&format!("- {}", plain(item)), 2)).collect()
        }
        Block::Quote(text) => indented(text, 2),
        Block::Command(command) => indented(&format!("$ {command}"), 2),
        Block::Output { text, focus } => {
            let style = |line: &str| {
                if focus.as_ref().is_some_and(|it| line.contains(it)) { BAD } else { DIM }
            };
            let lines =
                focused(text, focus.as_deref()).into_iter().filter(|line| !line.trim().is_empty());
            lines.map(|line| format!("  {}", styled(style(line), line))).collect()
        }
        Block::Picture(picture) => {
            indented(&format!("{}: {}", picture.file, picture.description), 2)
        }
    };
    heading(&section.title) + &section.blocks.iter().map(block).collect::<String>()
}

fn plain(line: &Line) -> String {
    let span = |span: &Span| match span {
        Span::Words(text) | Span::Strong(text) | Span::Code(text) => text.clone(),
        Span::Said(text) => text.to_string(),
        Span::Commit(commit) => commit.short().into(),
        Span::Place { path, line: Some(line), .. } => format!("{path}:{line}"),
        Span::Place { path, .. } => path.clone(),
    };
    line.iter().map(span).collect()
}

fn diff(patch: &[u8]) -> String {
    let is_noise = |line: &&str| line.starts_with("diff --git ") || line.starts_with("index ");
    let style = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => BOLD,
        [b'+', ..] => GOOD,
        [b'-', ..] => BAD,
        [b'@', ..] => DIM,
        _ => Style::new(),
    };
    String::from_utf8_lossy(patch)
        .lines()
        .filter(|line| !is_noise(line))
        .map(|line| styled(style(line), line))
        .collect()
}

fn styled(style: Style, line: &str) -> String {
    format!("  {style}{}{style:#}\n", inert(line))
}
