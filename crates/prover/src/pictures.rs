//! Screenshots from before and after the fix.

use reprobot_record::claims::Reproduction;
use reprobot_record::redact::Redacted;
use reprobot_workspace::Shell;
use reprobot_workspace::browser::{self, Image};

use crate::experiment::Experiment;

const MAX_PICTURES: usize = 6;

#[derive(Clone)]
pub struct Shot {
    pub description: Redacted,
    pub image: Image,
}

/// The claim's screenshots, as far as this workspace has them.
pub async fn declared(shell: &mut Shell, claim: &Reproduction) -> anyhow::Result<Vec<Shot>> {
    let mut shots = Vec::new();
    for screenshot in claim.screenshots.iter().take(MAX_PICTURES) {
        let image = Image::read(shell, &browser::screenshot_path(&screenshot.filename)).await?;
        shots
            .extend(image.map(|image| Shot { description: screenshot.description.clone(), image }));
    }
    Ok(shots)
}

/// The pictures of a proof: those that the command took, or else the page that it left open.
pub(crate) async fn take(
    shell: &mut Shell,
    claim: &Reproduction,
    experiment: &Experiment,
) -> anyhow::Result<Vec<Shot>> {
    let mut shots = declared(shell, claim).await?;
    if shots.is_empty() && experiment.uses_browser {
        let description = Redacted::new("The page at the end of the reproduction");
        shots.extend(browser::photograph(shell).await?.map(|image| Shot { description, image }));
    }
    Ok(shots)
}
