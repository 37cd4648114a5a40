//! Where there is no witness: weaker evidence that a failure involves this checkout at all.

use reprobot_ecosystems::snippet::needs_a_frame;
use reprobot_git::Changes;
use reprobot_workspace::{Checkout, excerpt};

use crate::reproduction::Failing;
use crate::ruling::refuse;
use crate::{Proven, Result, Sighting};

/// A frame of the project's in the trace will do. Otherwise the symptom must vanish with the source.
pub async fn show(base: &Checkout, failing: &Proven<Failing>) -> Result<Proven<Failing>> {
    if !failing.frames.is_empty() || failing.proof.without_source.is_some() {
        return Ok(failing.clone());
    }
    ensure_is_placed(failing)?;
    base.codebase.events.step("Running it without the project's source");
    let source = base.files.keys().filter(|path| base.project().is_source(path));
    let source: Changes = source.map(|path| (path.clone(), None)).collect();
    let mut failing = failing.clone();
    let Failing { experiment, files, proof, .. } = &mut failing.0;
    for _ in 0..if proof.is_intermittent() { proof.runs } else { 1 } {
        let mut shell = base.shell(&source).await??;
        shell.remove_generated().await?;
        shell.apply(files).await??;
        let seen = experiment.run_in(&mut shell).await?;
        if seen.sighting == Sighting::Present {
            return refuse(
                "The symptom is still there when the project's source is removed.",
                experiment.evidence(&seen.output),
            );
        }
        proof.without_source = Some(excerpt::execution(&seen.output));
    }
    Ok(failing)
}

/// Refuses a symptom that could as well be the caller's, unless its trace passes through the project.
pub fn ensure_is_placed(failing: &Failing) -> Result<()> {
    let symptom = failing.claim.symptom.as_deref().unwrap_or_default();
    if failing.frames.is_empty() && failing.files.keys().any(|path| needs_a_frame(path, symptom)) {
        return refuse(
            "Its trace has no frame of the project's, so the fault may be the caller's.",
            &*failing.proof.before.output,
        );
    }
    Ok(())
}
