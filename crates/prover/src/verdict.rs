//! Proof that a citation is real.

use reprobot_record::claims::{Citation, Judgment, Verdict};
use reprobot_record::paths::relative_path;
use reprobot_sandbox::REPO;

use crate::rules::is_quoted_in;
use crate::{Disproof, bytes};
use crate::{Prover, Result};

impl Prover {
    /// Keeps the citations whose quotes are in the commit. `intended-behavior` needs one.
    pub async fn prove_verdict(&self, claim: &Verdict) -> Result<Verdict> {
        let path_of = |citation: &Citation| relative_path(&citation.path, REPO).unwrap_or_default();
        let files = self
            .checkout
            .originals(claim.citations.iter().map(path_of).collect::<Vec<_>>())
            .await?;
        let (mut found, mut faults) = (Vec::new(), Vec::new());
        for citation in &claim.citations {
            let path = path_of(citation);
            match &files[&path] {
                None => {
                    faults.push(format!("`{}` is not a file of the base commit.", citation.path))
                }
                file if is_quoted_in(&citation.quote, &String::from_utf8_lossy(bytes(file))) => {
                    found.push(Citation { path: path.try_into()?, quote: citation.quote.clone() });
                }
                _ => faults.push(format!(
                    "`{path}` does not contain {:?}, or that is too short to mean anything.",
                    &*citation.quote
                )),
            }
        }
        if claim.verdict == Judgment::IntendedBehavior && found.is_empty() {
            faults.push("Copy a quote exactly, comment marks and all. If nothing states the intent, the verdict is not intended-behavior.".into());
            let disproof = Disproof::new(
                "The verdict intended-behavior has no citation that is in the repository.",
            );
            return Err(disproof.because(faults.join("\n")).into());
        }
        Ok(Verdict { citations: found, ..claim.clone() })
    }
}
