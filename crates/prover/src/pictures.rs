//! Screenshots from before and after the fix.

use anyhow::Result;
use reprobot_record::claims::Screenshot;
use reprobot_record::redact::Redacted;
use reprobot_workspace::Shell;
use reprobot_workspace::browser::{self, Image};

const MAX_PICTURES: usize = 6;

#[derive(Clone)]
pub struct Shot {
    pub description: Redacted,
    pub image: Image,
}

/// Those of a claim's `screenshots` that this shell's tree has.
pub async fn declared(shell: &mut Shell, screenshots: &[Screenshot]) -> Result<Vec<Shot>> {
    let mut shots = Vec::new();
    for screenshot in screenshots.iter().take(MAX_PICTURES) {
        let image = Image::read(shell, &browser::screenshot_path(&screenshot.filename)).await?;
        shots
            .extend(image.map(|image| Shot { description: screenshot.description.clone(), image }));
    }
    Ok(shots)
}

/// The pictures of a run: those that the command took, or else the page that it left open.
pub(crate) async fn take(
    shell: &mut Shell,
    screenshots: &[Screenshot],
    uses_browser: bool,
) -> Result<Vec<Shot>> {
    let mut shots = declared(shell, screenshots).await?;
    if shots.is_empty() && uses_browser {
        let description = Redacted::new("The page at the end of the reproduction");
        shots.extend(browser::photograph(shell).await?.map(|image| Shot { description, image }));
    }
    Ok(shots)
}
