//! The end of an investigation: the verdict, the evidence and the diff.

use std::path::Path;

use anstyle::Style;
use reprobot_bundle::Bundle;
use reprobot_record::findings::{
    CheckStatus, Execution, FIX_PATCH, Findings, FixProof, History, Outcome, Proof,
};
use reprobot_record::render::headline;

use super::{BAD, BOLD, DIM, GOOD, WARY, indented, inert};

const OUTPUT_LINES: usize = 8;

/// `folder` is where the bundle was written.
pub fn summary(bundle: &Bundle, folder: Option<&Path>) -> String {
    let record = &bundle.record;
    let findings = record.findings().cloned().unwrap_or_default();
    let colour = match findings.outcome {
        Some(Outcome::Fixed | Outcome::Reproduced | Outcome::ByDesign) => GOOD,
        Some(Outcome::Failed) => BAD,
        _ => WARY,
    };
    let style = colour.bold();
    let mut page = Page(format!("\n{style}{}{style:#}\n", inert(&headline(record))));
    if let Some(error) = &record.error {
        page.section("Error", "", &error.message);
    }
    if let Some(remedy) = &findings.remedy {
        page.section("Next", "", remedy);
    }
    page.reproduction(&findings);
    page.history(&findings.history);
    page.analysis(&findings);
    match (findings.proof.as_ref().and_then(|proof| proof.fix.as_ref()), &findings.fix) {
        (Some(proof), _) => {
            page.fix(proof, bundle.attachments.get(FIX_PATCH).map_or(&[], Vec::as_slice))
        }
        (None, Some(claim)) => page.section("Fix", "none proven; the model's notes", &claim.notes),
        (None, None) => {}
    }
    if !findings.blocked_hosts.is_empty() {
        page.section("Blocked hosts", "", &Vec::from_iter(findings.blocked_hosts).join(", "));
    }

    let accounting = record.accounting;
    let time = format!("{:.1} s", accounting.runtime_ms as f64 / 1000.0);
    let facts: Vec<_> =
        [time].into_iter().chain(spend(accounting.total_tokens, accounting.cost_usd)).collect();
    let place = match folder {
        Some(folder) => format!("Bundle: {}", folder.display()),
        None => format!("For the bundle: reprobot runs show {} --out DIR", record.run_id),
    };
    format!("{}\n{DIM}{}\n{place}{DIM:#}\n", page.0, facts.join(" · "))
}

pub fn spend(tokens: Option<u64>, cost_usd: Option<f64>) -> impl Iterator<Item = String> {
    let tokens = tokens.map(|tokens| format!("{:.1}k tokens", tokens as f64 / 1000.0));
    tokens.into_iter().chain(cost_usd.map(|usd| format!("${usd:.2}")))
}

struct Page(String);

impl Page {
    fn section(&mut self, title: &str, aside: &str, body: &str) {
        let heading = format!("{BOLD}{title}{BOLD:#}  {DIM}{}{DIM:#}", inert(aside));
        let heading = if aside.is_empty() { format!("{BOLD}{title}{BOLD:#}") } else { heading };
        self.0 += &format!("\n{heading}\n{}", indented(body, 2));
    }

    fn reproduction(&mut self, findings: &Findings) {
        match (&findings.reproduction, &findings.proof) {
            (Some(claim), Some(Proof { failures, runs, before, commit, .. })) => {
                let verb = if claim.hangs { "hangs" } else { "fails" };
                let aside = format!(
                    "{verb} in {failures} of {runs} runs at {}, and not without the source",
                    &commit[..7]
                );
                self.section(
                    "Reproduction",
                    &aside,
                    &format!("$ {}", claim.command.as_deref().unwrap_or_default()),
                );
                self.output(before, claim.symptom.as_deref().unwrap_or_default());
            }
            (Some(claim), None) => {
                self.section("Reproduction", "none proven; the model's notes", &claim.notes)
            }
            (None, _) => {}
        }
        if let Some(refusal) = findings.refusals.last().filter(|_| findings.proof.is_none()) {
            self.section("Refused", "", &refusal.why);
        }
    }

    /// The lines that lead up to the symptom.
    fn output(&mut self, execution: &Execution, symptom: &str) {
        let lines: Vec<_> =
            execution.output.lines().filter(|line| !line.trim().is_empty()).collect();
        let shows = |line: &&str| !symptom.is_empty() && line.contains(symptom);
        let end = lines.iter().position(shows).map_or(lines.len(), |index| index + 1);
        for line in &lines[end.saturating_sub(OUTPUT_LINES)..end] {
            self.styled(if shows(line) { BAD } else { DIM }, line);
        }
    }

    fn history(&mut self, history: &History) {
        let subject = history.subject.as_deref().unwrap_or_default();
        for (title, commit) in [("Broken by", &history.broken_by), ("Fixed by", &history.fixed_by)]
        {
            if let Some(commit) = commit {
                self.section(title, "found by bisection", &format!("{} {subject}", &commit[..7]));
            }
        }
        if let Some(note) = &history.note {
            let range = history
                .range
                .as_ref()
                .map(|range| format!("within {}..{}", &range.after[..7], &range.until[..7]));
            self.section("History", &range.unwrap_or_default(), note);
        }
    }

    fn analysis(&mut self, findings: &Findings) {
        let locations =
            findings.diagnosis.as_ref().map_or(&findings.frames, |diagnosis| &diagnosis.locations);
        let places: String =
            locations.iter().map(|place| format!("{}:{}\n", place.path, place.line)).collect();
        match &findings.diagnosis {
            Some(diagnosis) => {
                let title = if findings.proof.is_some() { "Cause" } else { "A lead" };
                self.section(
                    title,
                    &format!("{} confidence", diagnosis.confidence),
                    &format!("{}\n{places}", diagnosis.root_cause),
                );
            }
            None if !places.is_empty() => {
                self.section("Where", "the project's frames, innermost first", &places)
            }
            None => {}
        }
        if let Some(verdict) = &findings.verdict {
            let quotes: String = verdict
                .citations
                .iter()
                .map(|it| format!("\n{}: \"{}\"", it.path, it.quote))
                .collect();
            self.section(
                "Verdict",
                &verdict.verdict.to_string(),
                &format!("{}{quotes}", verdict.reasoning),
            );
        }
    }

    fn fix(&mut self, proof: &FixProof, patch: &[u8]) {
        let (idle, ran): (Vec<_>, Vec<_>) =
            proof.checks.iter().partition(|check| check.status == CheckStatus::NotRun);
        let mut facts: Vec<_> =
            ran.iter().map(|check| format!("check {}: {}", check.name, check.status)).collect();
        if !idle.is_empty() {
            facts.push(format!("checks of other paths, not run: {}", idle.len()));
        }
        if facts.is_empty() {
            facts.push("the project has no checks".into());
        }
        facts.extend(
            proof.changed_tests.iter().map(|path| format!("changes the existing test file {path}")),
        );
        facts.extend(
            proof.changed_dependencies.iter().map(|path| format!("changes dependencies in {path}")),
        );
        self.section(
            "Fix",
            &format!("the reproduction passes {0} of {0} runs", proof.passes),
            &facts.join("\n"),
        );
        self.0.push('\n');
        let is_noise = |line: &&str| line.starts_with("diff --git ") || line.starts_with("index ");
        for line in String::from_utf8_lossy(patch).lines().filter(|line| !is_noise(line)) {
            let style = match line.as_bytes() {
                [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => BOLD,
                [b'+', ..] => GOOD,
                [b'-', ..] => BAD,
                [b'@', ..] => DIM,
                _ => Style::new(),
            };
            self.styled(style, line);
        }
    }

    fn styled(&mut self, style: Style, line: &str) {
        self.0 += &format!("  {style}{}{style:#}\n", inert(line));
    }
}
