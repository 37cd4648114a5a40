//! What the program ran and saw.

use super::{Block, Line, Section, Span, code, listing, spans, strong};
use crate::findings::{Execution, Findings, Outcome, Proof, Reason, Witness};
use crate::redact::Redacted;

pub(super) fn reproduction(findings: &Findings) -> Option<Section> {
    let (claim, proof) =
        (findings.reproduction.as_ref()?, findings.proof.as_ref().or(findings.lead.as_ref())?);
    let title = match (findings.outcome, findings.reason) {
        (_, Some(Reason::ReportMismatch)) => "What fails instead",
        (_, Some(Reason::AlreadyFixed)) => "Reproduction",
        (Some(Outcome::NotReproduced), _) => "A failing command, as a lead",
        _ => "Reproduction",
    };
    let mut fails = spans!["At ", &proof.commit];
    fails.extend(proof.undone.iter().flat_map(|undone| spans![", with ", undone, " undone,"]));
    fails.extend(spans![
        " it ",
        strong(if proof.before.timed_out { "never ends" } else { "fails" }),
        if proof.is_intermittent() { ", only sometimes, in " } else { " in " },
        proof.failures,
        " of ",
        proof.runs,
        " runs",
        ending(&proof.before),
        ".",
    ]);
    let mut blocks = vec![
        Block::Command(claim.command.as_deref().unwrap_or_default().into()),
        Block::Line(fails),
        output(&proof.before, claim.symptom.as_deref()),
        Block::Line(witness(findings, proof)),
    ];
    if !findings.needs.is_empty() {
        let needs = findings.needs.iter().map(|need| &**need).collect::<Vec<_>>().join(" and ");
        let replay = code("reprobot replay");
        let line = spans![
            "It needs ",
            &Redacted::new(needs),
            " running. ",
            replay,
            " starts what it needs, and runs it."
        ];
        blocks.insert(1, Block::Line(line));
    }
    blocks.extend(proof.fix.as_ref().map(|fix| output(&fix.after, None)));
    Section::new(title, blocks)
}

/// What shows that the failure comes from the product.
fn witness(findings: &Findings, proof: &Proof) -> Line {
    let (base, passes) = (&findings.base_commit, strong("passes"));
    if let Some(fix) = &proof.fix {
        return spans![
            "With the fix it ",
            passes,
            " in ",
            fix.passes,
            " of ",
            fix.passes,
            " runs",
            ending(&fix.after),
            "."
        ];
    }
    match (&proof.witness, &proof.without_source) {
        _ if proof.is_of_the_past(base) => {
            spans!["At ", base, ", the commit that was investigated, it ", passes, "."]
        }
        (Some(Witness::Commit { commit }), _) => spans!["At ", commit, " it ", passes, "."],
        (Some(Witness::Probe { files }), _) => {
            let files = listing(" with an experimental change to".into(), files.iter().map(code));
            [spans!["It ", passes], files, spans!["."]].concat()
        }
        (_, Some(control)) => spans![
            "With the project's source removed it does not fail in that way",
            ending(control),
            ". No version of the code was seen to pass.",
        ],
        _ if findings.reason == Some(Reason::NeedsModel) => {
            spans![
                "Its trace runs through the project's own code. No version of the code was seen to pass."
            ]
        }
        _ if findings.outcome == Some(Outcome::ByDesign) => Line::new(),
        _ => spans!["No change to the product was shown to make it pass."],
    }
}

pub(super) fn history(findings: &Findings) -> Option<Section> {
    let history = &findings.history;
    let subject: Line =
        history.subject.iter().flat_map(|subject| spans![" (", subject, ")"]).collect();
    let named = |lead_in, commit| [spans![lead_in, commit], subject.clone(), spans!["."]].concat();
    let changed = if findings.reason == Some(Reason::AlreadyFixed) {
        "It was fixed after "
    } else {
        "It broke after "
    };
    let sentences = [
        history.broken_by.as_ref().map(|commit| named("It first fails at ", commit)),
        history.fixed_by.as_ref().map(|commit| named("It was fixed by ", commit)),
        history
            .first_release
            .as_ref()
            .map(|tag| spans!["The first release with that fix is ", code(tag), "."]),
        history
            .range
            .as_ref()
            .map(|range| spans![changed, &range.after, ", and no later than ", &range.until, "."]),
        history
            .note
            .as_ref()
            .filter(|_| findings.outcome != Some(Outcome::ByDesign))
            .map(|note| spans![note]),
    ];
    let sentences: Vec<Line> = sentences.into_iter().flatten().collect();
    Section::new("History", [Block::Line(sentences.join(&Span::from(" ")))])
}

pub(super) fn screenshots(findings: &Findings) -> Option<Section> {
    Section::new("Screenshots", findings.pictures.iter().cloned().map(Block::Picture))
}

pub(super) fn obstacles(findings: &Findings) -> Option<Section> {
    let mut blocked =
        listing("The sandbox was kept from".into(), findings.blocked_hosts.iter().map(code));
    if !blocked.is_empty() {
        blocked.extend(spans![
            ". If the project needs one, add it to ",
            code("network.allow"),
            " in ",
            code(".reprobot/project.toml"),
            ".",
        ]);
    }
    let remedy = findings.remedy.iter().map(|remedy| Block::Line(spans![remedy]));
    let title = if findings.remedy.is_some() { "What to do" } else { "Blocked hosts" };
    Section::new(title, remedy.chain([Block::Line(blocked)]))
}

pub(super) fn unread_attachments(findings: &Findings) -> Option<Section> {
    let unread = findings.unread_attachments.iter().map(|it| spans![code(&it.link), ": ", &it.why]);
    Section::new("Attachments that were not read", [Block::List(unread.collect())])
}

pub(super) fn method(findings: &Findings) -> Option<Section> {
    let (claim, proof) =
        (findings.reproduction.as_ref()?, findings.proof.as_ref().or(findings.lead.as_ref())?);
    let sign = match &claim.symptom {
        Some(symptom) if !proof.before.timed_out => spans!["printed ", code(symptom)],
        _ => spans!["ran past its time limit"],
    };
    let mut steps = vec![
        spans![
            "The command ran in a fresh checkout, with the reproduction's files and no other change."
        ],
        [spans!["A run counted as failing only if it "], sign, spans!["."]].concat(),
    ];
    if proof.fix.is_some() {
        steps.push(spans!["The fix was applied to another fresh checkout, and tested there."]);
    }
    Section::new("How this was checked", [Block::List(steps), Block::Quote(claim.notes.clone())])
        .map(Section::fold)
}

pub(super) fn refusals(findings: &Findings) -> Option<Section> {
    let refusals = findings.refusals.iter();
    let refusals =
        refusals.map(|refusal| spans![Span::Words(format!("{}: ", refusal.stage)), &refusal.why]);
    let section = Section::new("Claims that did not hold up", [Block::List(refusals.collect())])?;
    // With nothing proven, they are the explanation.
    let explains = matches!(findings.reason, Some(Reason::Unproven)) || findings.proof.is_none();
    Some(if explains { section } else { section.fold() })
}

pub(super) fn output(execution: &Execution, symptom: Option<&str>) -> Block {
    Block::Output { text: execution.output.to_string(), focus: symptom.map(String::from) }
}

fn ending(execution: &Execution) -> Span {
    Span::Words(match execution.exit_code {
        _ if execution.timed_out => format!(" (stopped after {} s)", execution.duration_ms / 1_000),
        Some(code) => format!(" (exit code {code})"),
        None => " (killed)".to_owned(),
    })
}
