//! The control experiment: with the product taken away, the symptom must vanish.

use std::collections::BTreeMap;
use std::time::Duration;

use reprobot_ecosystems::inline_tests;
use reprobot_ecosystems::layout::is_manifest;
use reprobot_git::Changes;
use reprobot_sandbox::{Command, End, Output};
use reprobot_workspace::{Shell, null_joined};

use crate::experiment::{Experiment, Sign};
use crate::reproduction::Sightings;
use crate::rules::{runner_workaround, stand_in, symptom_survives};
use crate::{Disproof, bytes};
use crate::{Prover, Result};

/// A server without its source usually exits at once, but one that watches files may wait for ever.
const SERVER_PATIENCE: Duration = Duration::from_secs(15);

const ADVICE: &str = "So the failure does not come from this checkout's code. Either the command uses an installed copy, \
or it prints the symptom by itself, or the symptom is too general, such as the text of your own assertion. \
Choose text that only the wrong behaviour produces: the wrong value, or the project's own error.";

impl Prover {
    /// Returns what the command printed without the source.
    pub(crate) async fn ensure_needs_source(
        &self,
        experiment: &Experiment,
        files: &Changes,
        seen: &Sightings,
    ) -> Result<Output> {
        self.checkout.codebase.events.step("Running it without the project's source");
        let mut shell = self.checkout.shell(files).await??;
        self.remove_source(&mut shell, experiment, files, [].into_iter()).await?;

        let mut runs_left = if seen.failures < seen.runs { seen.runs } else { 1 };
        loop {
            let output = experiment.run(&mut shell).await?;
            let survives = match &experiment.sign {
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
                    .because(format!("{ADVICE}\n{}", experiment.evidence(&output)))
                    .into());
            }
            // A runner that never started has not given a test the chance to fail by itself.
            if let Some((name, value)) = runner_workaround(&output.text())
                && shell.sandbox.env.insert(name.into(), value.into()).as_deref() != Some(value)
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
    pub(crate) async fn remove_source<'a>(
        &'a self,
        shell: &mut Shell,
        experiment: &Experiment,
        files: &Changes,
        added: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        let mut source: Vec<_> = self.checkout.files.keys().collect();
        source.extend(added.filter(|path| !files.contains_key(*path)));
        source.retain(|path| self.project().is_source(path));
        let mut built = shell.build_output().await?;
        built.retain(|path| {
            !is_manifest(path) && !self.project().is_test(path) && !files.contains_key(path)
        });
        shell
            .run_internal(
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
            shell.run_internal(write.arg(text).input(null_joined(paths))).await?;
        }

        // Test modules lived in the files just removed. In their crate's root they can still run.
        for (path, file) in files.iter().filter(|(path, _)| self.is_product(path)) {
            if let Some((root, parts)) =
                crate_root(path, &source).zip(inline_tests::split(path, bytes(file)))
            {
                shell
                    .run_internal(Command::new(r#"cat >>"$1""#).arg(root).input(parts.tests))
                    .await?;
            }
        }
        shell.serve(&experiment.area, SERVER_PATIENCE).await?;
        Ok(())
    }
}

fn crate_root(path: &str, source: &[&String]) -> Option<String> {
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]);
    let mut roots =
        folders.flat_map(|folder| ["lib.rs", "main.rs"].map(|name| format!("{folder}{name}")));
    roots.find(|root| source.contains(&root))
}
