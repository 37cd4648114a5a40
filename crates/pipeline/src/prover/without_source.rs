//! The control experiment: with the product taken away, the symptom must vanish.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use reprobot_ecosystems::inline_tests;
use reprobot_ecosystems::layout::is_manifest;
use reprobot_sandbox::{Command, End, Output};

use super::reproduction::Sightings;
use super::{Disproof, bytes};
use crate::bench::Bench;
use crate::desk::{Desk, null_joined};
use crate::proof::{runner_workaround, stand_in, symptom_survives};
use crate::recipe::{Recipe, Sign};
use crate::repository::Changes;

/// A server without its source usually exits at once, but one that watches files may wait for ever.
const SERVER_PATIENCE: Duration = Duration::from_secs(15);

const ADVICE: &str = "So the failure does not come from this checkout's code. Either the command uses an installed copy, \
or it prints the symptom by itself, or the symptom is too general, such as the text of your own assertion. \
Choose text that only the wrong behaviour produces: the wrong value, or the project's own error.";

impl Bench {
    /// Returns what the command printed without the source.
    pub(super) async fn ensure_needs_source(
        &self,
        recipe: &Recipe,
        files: &Changes,
        seen: &Sightings,
    ) -> Result<Output> {
        self.site.events.step("Running it without the project's source");
        let mut desk = self.desk(files).await?;
        self.remove_source(&mut desk, recipe, files, [].into_iter()).await?;

        let mut runs_left = if seen.failures < seen.runs { seen.runs } else { 1 };
        loop {
            let output = recipe.run(&mut desk).await?;
            let survives = match &recipe.sign {
                Sign::Symptom(symptom) => {
                    symptom_survives(symptom, &seen.first.text(), &output.text())
                }
                Sign::Hang => output.end == End::TimedOut,
            };
            if survives {
                let disproof = Disproof::new(
                    "The symptom is still there when the project's source is removed.",
                );
                return Err(disproof
                    .because(format!("{ADVICE}\n{}", recipe.evidence(&output)))
                    .into());
            }
            // A runner that never started has not given a test the chance to fail by itself.
            if let Some((name, value)) = runner_workaround(&output.text())
                && desk.sandbox.env.insert(name.into(), value.into()).as_deref() != Some(value)
            {
                continue;
            }
            runs_left -= 1;
            if runs_left == 0 {
                return Ok(output);
            }
        }
    }

    /// Keeps the reproduction's `files`. `added` are the paths that the workspace has beyond the commit's.
    pub(super) async fn remove_source<'a>(
        &'a self,
        desk: &mut Desk,
        recipe: &Recipe,
        files: &Changes,
        added: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        let mut source: Vec<_> = self.files.keys().collect();
        source.extend(added.filter(|path| !files.contains_key(*path)));
        source.retain(|path| self.project().is_source(path));
        let mut built = desk.build_output().await?;
        built.retain(|path| {
            !is_manifest(path) && !self.project().is_test(path) && !files.contains_key(path)
        });
        desk.plumb(
            Command::new("xargs -0 -r rm -f -- || true")
                .input(null_joined(source.iter().copied().chain(&built))),
        )
        .await?;

        let mut stand_ins = BTreeMap::<_, Vec<_>>::new();
        for (text, path) in source.iter().filter_map(|path| Some((stand_in(path)?, *path))) {
            stand_ins.entry(text).or_default().push(path);
        }
        for (text, paths) in stand_ins {
            let write = Command::new(
                r#"while IFS= read -r -d '' path; do printf %s "$1" >"$path"; done; true"#,
            );
            desk.plumb(write.arg(text).input(null_joined(paths))).await?;
        }

        // Test modules lived in the files just removed. In their crate's root they can still run.
        for (path, file) in files.iter().filter(|(path, _)| self.is_product(path)) {
            if let Some((root, parts)) =
                crate_root(path, &source).zip(inline_tests::split(path, bytes(file)))
            {
                desk.plumb(Command::new(r#"cat >>"$1""#).arg(root).input(parts.tests)).await?;
            }
        }
        desk.serve(&recipe.area, SERVER_PATIENCE).await.map(drop)
    }
}

fn crate_root(path: &str, source: &[&String]) -> Option<String> {
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]);
    let mut roots =
        folders.flat_map(|folder| ["lib.rs", "main.rs"].map(|name| format!("{folder}{name}")));
    roots.find(|root| source.contains(&root))
}
