//! Screenshots from before and after the fix.

use anyhow::Result;
use reprobot_record::claims::Reproduction;
use reprobot_record::redact::Redacted;

use crate::browser::{self, Image};
use crate::desk::Desk;
use crate::recipe::Recipe;

const MAX_PICTURES: usize = 6;

#[derive(Clone)]
pub(crate) struct Shot {
    pub description: Redacted,
    pub image: Image,
}

/// The claim's screenshots, as far as this workspace has them.
pub(crate) async fn declared(desk: &mut Desk, claim: &Reproduction) -> Result<Vec<Shot>> {
    let mut shots = Vec::new();
    for screenshot in claim.screenshots.iter().take(MAX_PICTURES) {
        let image = Image::read(desk, &browser::screenshot_path(&screenshot.filename)).await?;
        shots
            .extend(image.map(|image| Shot { description: screenshot.description.clone(), image }));
    }
    Ok(shots)
}

/// The pictures of a proof: those that the command took, or else the page that it left open.
pub(crate) async fn take(
    desk: &mut Desk,
    claim: &Reproduction,
    recipe: &Recipe,
) -> Result<Vec<Shot>> {
    let mut shots = declared(desk, claim).await?;
    if shots.is_empty() && recipe.uses_browser {
        let description = Redacted::new("The page at the end of the reproduction");
        shots.extend(browser::photograph(desk).await?.map(|image| Shot { description, image }));
    }
    Ok(shots)
}
