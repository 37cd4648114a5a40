//! What the program ran and saw.

use super::Page;
use super::text::{block, code, codes, folded, line, listed, prose, quote};
use crate::findings::{
    CheckStatus, Execution, FIX_PATCH, FixProof, Moment, Proof, REPRO_PATCH, Reason,
};
use crate::paths::is_scratch;

/// Output of over twice as many lines is folded, and only these stand in the open.
const OPEN_LINES: usize = 12;
const OPEN_LINE_BYTES: usize = 300;

impl Page<'_> {
    pub(super) fn reproduction(&self) -> Vec<String> {
        let (Some(proof), Some(claim)) = (&self.findings.proof, &self.findings.reproduction) else {
            return Vec::new();
        };
        let heading = match self.findings.reason {
            Some(Reason::ReportMismatch) => "### What fails instead",
            _ => "### Reproduction",
        };
        let failed = if proof.before.timed_out { "never ends" } else { "fails" };
        let sometimes = if proof.is_intermittent() { "only sometimes, " } else { "" };
        let mut blocks = vec![
            heading.to_owned(),
            block("sh", claim.command.as_deref().unwrap_or_default()),
            format!(
                "At {} it **{failed}**, {sometimes}in {} of {} runs ({}).",
                self.links.commit(&proof.commit),
                proof.failures,
                proof.runs,
                ending(&proof.before)
            ),
        ];
        blocks.extend(output(&proof.before, claim.symptom.as_deref()));
        let base = &self.findings.base_commit;
        if proof.commit != *base {
            blocks.push(format!(
                "At {}, the commit that was investigated, it **passes**.",
                self.links.commit(base)
            ));
        }
        if let Some(fix) = &proof.fix {
            let passes = fix.passes;
            blocks.push(format!(
                "With the fix it **passes**, in {passes} of {passes} runs ({}).",
                ending(&fix.after)
            ));
            blocks.extend(output(&fix.after, None));
        }
        blocks
    }

    pub(super) fn history(&self) -> Vec<String> {
        let history = &self.findings.history;
        let subject = history.subject.as_ref().map(|subject| format!(" ({})", line(subject)));
        let named = |id| self.links.commit(id) + subject.as_deref().unwrap_or_default();
        let fixed = self.findings.reason == Some(Reason::AlreadyFixed);
        let sentences = [
            history.broken_by.as_deref().map(|id| format!("It first fails at {}.", named(id))),
            history.fixed_by.as_deref().map(|id| format!("It was fixed by {}.", named(id))),
            history.range.as_ref().map(|range| {
                format!(
                    "It {} after {}, and no later than {}.",
                    if fixed { "was fixed" } else { "broke" },
                    self.links.commit(&range.after),
                    self.links.commit(&range.until)
                )
            }),
            history.note.as_deref().map(line),
        ];
        let sentences: Vec<String> = sentences.into_iter().flatten().collect();
        (!sentences.is_empty())
            .then(|| format!("**History:** {}", sentences.join(" ")))
            .into_iter()
            .collect()
    }

    pub(super) fn fix(&self) -> Vec<String> {
        let Some(claim) = &self.findings.fix else { return Vec::new() };
        let Some(proof) = self.fix_proof() else {
            let notes = format!("No fix is offered. The model's notes:\n\n{}", quote(&claim.notes));
            return vec!["### Attempted fix".into(), notes];
        };
        let lists = [
            ("Changes", &proof.changed_files),
            ("**Edits existing tests:**", &proof.changed_tests),
            ("**Removes or skips tests:**", &claim.removed_tests),
            ("**Changes dependencies:**", &proof.changed_dependencies),
        ];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        let facts = lists.map(|(what, items)| format!("{what} {}", codes(items)));
        let facts: Vec<_> = facts.chain(checks(proof)).map(|fact| format!("- {fact}")).collect();
        let notes = (!claim.notes.trim().is_empty()).then(|| quote(&claim.notes));
        ["### Fix".to_owned()].into_iter().chain(notes).chain([facts.join("\n")]).collect()
    }

    pub(super) fn screenshots(&self) -> Vec<String> {
        let pictures = self.findings.pictures.iter();
        let pictures = pictures.filter(|picture| self.attachments.contains_key(&picture.file));
        let shown = pictures.filter_map(|picture| {
            let url = self.links.picture(&picture.file)?;
            let moment = match picture.moment {
                Moment::Before => "Before",
                Moment::After => "After",
            };
            Some(format!("**{moment}:** {}\n\n![{moment}]({url})", line(&picture.description)))
        });
        match listed(shown, "\n\n") {
            shown if shown.is_empty() => Vec::new(),
            shown => vec![format!("### Screenshots\n\n{shown}")],
        }
    }

    pub(super) fn obstacles(&self) -> Vec<String> {
        let hosts = &self.findings.blocked_hosts;
        let blocked = (!hosts.is_empty()).then(|| {
            format!(
                "**Blocked hosts:** the sandbox was kept from {}. If the project needs one, add it \
                 to `network.allow` in `.reprobot/project.toml`.",
                codes(hosts)
            )
        });
        let remedy = self.findings.remedy.as_deref();
        let remedy = remedy.map(|remedy| format!("**What to do:**\n\n{}", prose(remedy)));
        blocked.into_iter().chain(remedy).collect()
    }

    pub(super) fn details(&self) -> Vec<String> {
        let proof = self.findings.proof.as_ref();
        let method = proof.map(|proof| folded("How this was checked", &self.method(proof)));
        let refusals = self.findings.refusals.iter();
        let refusals =
            refusals.map(|refusal| format!("- {}: {}", refusal.stage, line(&refusal.why)));
        let refusals = Some(listed(refusals, "\n")).filter(|list| !list.is_empty());
        method
            .into_iter()
            .chain(refusals.map(|list| folded("Claims that did not hold up", &list)))
            .collect()
    }

    pub fn patches(&self) -> Vec<String> {
        let patch = |summary, name| {
            let patch = String::from_utf8_lossy(self.attachments.get(name)?);
            (!patch.trim().is_empty()).then(|| folded(summary, &block("diff", &patch)))
        };
        let fix = self.fix_proof().and_then(|_| patch("The fix, as a patch", FIX_PATCH));
        // A fix holds its own tests, but no scratch file.
        let has_scratch = self
            .findings
            .reproduction
            .iter()
            .flat_map(|claim| &claim.files)
            .any(|path| is_scratch(path));
        let is_shown = self.findings.proof.is_some() && (fix.is_none() || has_scratch);
        let reproduction = patch("The reproduction, as a patch", REPRO_PATCH).filter(|_| is_shown);
        reproduction.into_iter().chain(fix).collect()
    }

    pub(super) fn how_to_use_the_bundle(&self) -> Option<String> {
        self.findings.proof.as_ref()?;
        let mut text = "To run the reproduction again, with no model: `reprobot replay FOLDER`, \
                        where FOLDER holds this file."
            .to_owned();
        if self.fix_proof().is_some() {
            text += " To take the fix: `git apply FOLDER/fix.patch`.";
        }
        Some(text)
    }

    fn fix_proof(&self) -> Option<&FixProof> {
        self.findings.proof.as_ref()?.fix.as_ref()
    }

    fn method(&self, proof: &Proof) -> String {
        let claim = self.findings.reproduction.as_ref();
        let sign = match claim.and_then(|claim| claim.symptom.as_deref()) {
            Some(symptom) if !proof.before.timed_out => format!("printed {}", code(symptom)),
            _ => "ran past its time limit".to_owned(),
        };
        let mut steps = vec![
            "The command ran in a fresh checkout, with the reproduction's files and no other change."
                .to_owned(),
            format!("A run counted as failing only if it {sign}."),
            format!(
                "With the project's source removed, that did not happen ({}), so the failure comes \
                 from this code.",
                ending(&proof.without_source)
            ),
        ];
        if proof.fix.is_some() {
            steps.push("The fix was applied to another fresh checkout, and tested there.".into());
        }
        if let Some(commit) = &self.links.artifacts {
            steps.push(format!(
                "Scratch files and screenshots are kept in {}.",
                self.links.commit(commit)
            ));
        }
        let steps = steps.iter().map(|step| format!("- {step}"));
        let notes = claim.filter(|claim| !claim.notes.trim().is_empty());
        let notes = notes.map(|claim| format!("\n{}", quote(&claim.notes)));
        steps.chain(notes).collect::<Vec<_>>().join("\n")
    }
}

fn checks(proof: &FixProof) -> Vec<String> {
    if proof.checks.is_empty() {
        return vec!["**No checks ran:** the project names none".into()];
    }
    let groups = [
        (CheckStatus::Passed, "Checks that pass:"),
        (CheckStatus::PassedOnRerun, "Checks that failed once and then passed:"),
        (CheckStatus::AlreadyFailing, "**Checks that fail, as they already did without the fix:**"),
        (CheckStatus::NotRun, "Checks not run, since the fix touches none of their paths:"),
    ];
    let group = |(status, what)| {
        let checks = proof.checks.iter().filter(|check| check.status == status);
        let names = codes(checks.map(|check| &check.name));
        (!names.is_empty()).then(|| format!("{what} {names}"))
    };
    groups.into_iter().filter_map(group).collect()
}

fn ending(execution: &Execution) -> String {
    match execution.exit_code {
        _ if execution.timed_out => format!("stopped after {} s", execution.duration_ms / 1_000),
        Some(code) => format!("exit code {code}"),
        None => "killed".to_owned(),
    }
}

/// The lines round the symptom, or else the last ones, with the rest folded.
fn output(execution: &Execution, symptom: Option<&str>) -> Vec<String> {
    let whole = execution.output.trim_end();
    if whole.is_empty() {
        return Vec::new();
    }
    let lines: Vec<&str> = whole.lines().collect();
    let shown = if lines.len() <= 2 * OPEN_LINES { lines.len() } else { OPEN_LINES };
    let at = symptom.and_then(|symptom| lines.iter().position(|line| line.contains(symptom)));
    let end = at.map_or(lines.len(), |at| (at + OPEN_LINES / 3).clamp(shown, lines.len()));
    let open = lines[end - shown..end].iter();
    let open = open.map(|line| &line[..line.floor_char_boundary(OPEN_LINE_BYTES)]);
    let open = open.collect::<Vec<_>>().join("\n");
    let rest = (open != whole).then(|| folded("More of the output", &block("text", whole)));
    [block("text", &open)].into_iter().chain(rest).collect()
}
