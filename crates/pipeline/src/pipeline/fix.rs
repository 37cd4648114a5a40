//! The fix stage, and its exchange with the challenge.

use anyhow::Result;
use reprobot_agent::ToolSpec;
use reprobot_git::{Changes, File};
use reprobot_models::Session;
use reprobot_prover::counterexample::Breaking;
use reprobot_prover::fix::Mending;
use reprobot_prover::reproduction::Failing;
use reprobot_prover::witness::Probe;
use reprobot_prover::{Proven, Prover, Unproven, ruling};
use reprobot_record::claims::Fix;
use reprobot_record::findings::{
    Conclusion, Counterexample, FIX_PATCH, FixProof, Moment, Outcome, Reason, Witness,
};
use reprobot_record::paths::SCRATCH;
use reprobot_record::redact::Redacted;
use reprobot_record::stage::Stage;
use reprobot_workspace::Shell;
use serde_json::json;

use super::briefing::{Briefing, await_quick_checks, code_at_fault};
use super::challenge::challenge;
use super::{Run, if_possible};
use crate::hints::nearest_tests;
use crate::prompts;

/// Each costs a conversation, and gives the fixer one more try.
const MOST_COUNTEREXAMPLES: usize = 2;

/// What the fixer finds in its workspace, beside the reproduction.
pub(super) enum Start<'a> {
    /// The probe, as a file and not applied.
    Afresh { probe: Option<Proven<Probe>> },
    /// An earlier fix. `files` are all that differs from the base, and hold the fix if it `applies`.
    /// `trouble` is why it does not hold as it is.
    Revising { patch: &'a [u8], files: Changes, applies: bool, trouble: Option<String> },
}

pub(super) async fn fix(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    failing: &Proven<Failing>,
    start: Start<'_>,
) -> Result<Conclusion> {
    run.begin(Stage::Fix);
    let (mut briefing, instructions) = brief(run, prover, session, failing, start).await?;
    let mut stage = briefing.conversation.begin::<Fix>(instructions);
    let mut examples = Counterexamples::default();
    while let Some(claim) = stage.next_submission().await? {
        run.results.findings.fix = Some(claim.clone());
        if !claim.fixed {
            stage.fail_if_cut_short()?;
            return Ok((Outcome::Reproduced, Reason::FixAbandoned));
        }
        let shell = &mut stage.toolbox().shell;
        let attempt = async {
            examples.withdraw_if_disputed(&claim, shell).await?;
            reprobot_prover::fix::prove(
                prover,
                &claim,
                failing,
                &examples.held,
                shell.changes().await??,
            )
            .await
        };
        let mending = match ruling(attempt.await)? {
            Ok(mending) => mending,
            Err(disproof) => {
                stage.reject(run.refuse(Stage::Fix, disproof));
                continue;
            }
        };
        let outcome = match examples.invites_another() {
            true => {
                if_possible(session, Box::pin(challenge(run, prover, session, failing, &mending)))
                    .await
            }
            false => None,
        };
        let challenged = outcome.is_some();
        let Some(breaking) = outcome.flatten() else {
            keep(
                run,
                &mending,
                FixProof {
                    challenged,
                    counterexamples: examples.records(),
                    ..mending.proof.clone()
                },
            );
            return Ok((Outcome::Fixed, Reason::ProvenFix));
        };
        run.begin(Stage::Fix);
        let objection =
            json!({"example": breaking.record, "files": Vec::from_iter(breaking.files.keys())});
        examples.hold(breaking, &mending, &mut stage.toolbox().shell).await?;
        stage.reopen(prompts::render("counterexample", &objection)?);
    }
    Ok((Outcome::Reproduced, Reason::Unproven))
}

pub(super) fn keep(run: &mut Run, mending: &Proven<Mending>, proof: FixProof) {
    run.results.attachments.insert(FIX_PATCH.into(), mending.patch.clone());
    run.keep_pictures(Moment::After, &mending.shots);
    run.keep_witness(Some(&Witness::Fix));
    run.results.findings.proof.as_mut().expect("a fix follows a proof").fix = Some(proof);
}

async fn brief(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    failing: &Proven<Failing>,
    start: Start<'_>,
) -> Result<(Briefing, String)> {
    let mut files = match &start {
        Start::Afresh { .. } => failing.files.clone(),
        Start::Revising { files, .. } => files.clone(),
    };
    let mut hand_over = |name: &str, patch: &[u8]| {
        drop(files.insert(format!("{SCRATCH}{name}"), Some(File::plain(patch))))
    };
    let (probe, earlier) = match start {
        Start::Afresh { probe } => {
            probe.iter().for_each(|probe| hand_over("probe.patch", &probe.patch));
            (probe.map(|probe| String::from_utf8_lossy(&probe.patch).into_owned()), None)
        }
        Start::Revising { patch, applies, trouble, .. } => {
            hand_over("earlier.patch", patch);
            let earlier = json!({"patch": String::from_utf8_lossy(patch), "applies": applies, "trouble": trouble});
            (None, Some(earlier))
        }
    };
    let locations = run.findings().diagnosis.iter().flat_map(|diagnosis| &diagnosis.locations);
    let at_fault: Vec<_> = locations.map(|place| &*place.path).collect();
    await_quick_checks(prover, &at_fault).await;
    let tests = nearest_tests(&prover.checkout, &at_fault.join(" "));
    let more = json!({"code": code_at_fault(run, &prover.checkout).await?, "tests": tests, "probe": probe, "earlier": earlier});

    let tree = prover.checkout.with(&files);
    let briefing =
        Briefing::open(run, prover, &tree, session, Stage::Fix, vec![ToolSpec::submit::<Fix>()])
            .await?;
    let instructions = briefing.instructions(run, "fix", "fix", Some(failing), more)?;
    Ok((briefing, instructions))
}

/// What the challenge has found so far.
#[derive(Default)]
struct Counterexamples {
    /// Those that a fix must pass.
    held: Vec<Proven<Breaking>>,
    disputed: Vec<Counterexample>,
    /// The files that the newest one put into the fixer's workspace, and what was there before.
    placed: Option<(Changes, Changes)>,
}

impl Counterexamples {
    fn invites_another(&self) -> bool {
        self.disputed.is_empty() && self.held.len() < MOST_COUNTEREXAMPLES
    }

    async fn hold(
        &mut self,
        breaking: Proven<Breaking>,
        broken: &Mending,
        shell: &mut Shell,
    ) -> Result<()> {
        let files = breaking.files_for(&broken.tree).await?;
        let before = shell.collect(files.keys().cloned().collect()).await??;
        shell.apply(&files).await??;
        self.placed = Some((files, before));
        self.held.push(breaking);
        Ok(())
    }

    /// A disputed counterexample leaves the proof, and its files the commit.
    async fn withdraw_if_disputed(
        &mut self,
        claim: &Fix,
        shell: &mut Shell,
    ) -> Result<(), Unproven> {
        let dispute: Option<Redacted> = claim.dispute.clone().filter(|why| !why.trim().is_empty());
        let Some((placed, mut before)) = self.placed.take_if(|_| dispute.is_some()) else {
            return Ok(());
        };
        self.disputed.extend(
            self.held.pop().map(|breaking| Counterexample { dispute, ..breaking.record.clone() }),
        );
        let now = shell.collect(placed.keys().cloned().collect()).await??;
        before.retain(|path, _| now[path] == placed[path]);
        Ok(shell.apply(&before).await??)
    }

    fn records(&self) -> Vec<Counterexample> {
        self.held.iter().map(|breaking| &breaking.record).chain(&self.disputed).cloned().collect()
    }
}
