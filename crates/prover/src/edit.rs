//! Tells a change's product code from its tests, even where one file holds both.

use std::collections::HashSet;

use reprobot_ecosystems::inline_tests;
use reprobot_git::{Changes, File};
use reprobot_record::paths::is_scratch;
use reprobot_record::redact::holds_secret;
use reprobot_workspace::Checkout;

use crate::Result;
use crate::ruling::refuse;

/// Files that differ from a tree, beside what they replace.
pub(crate) struct Edit {
    pub new: Changes,
    pub old: Changes,
}

impl Edit {
    pub async fn of(tree: &Checkout, mut new: Changes) -> anyhow::Result<Self> {
        let old = contents(tree, &new).await?;
        new.retain(|path, file| old[path] != *file);
        Ok(Self { new, old })
    }

    /// Refuses what may enter no patch.
    pub fn admit(&self, tree: &Checkout) -> Result<()> {
        for (path, file) in &self.new {
            if tree.project().is_protected(path) {
                return refuse(format!("It touches `{path}`, which is protected."), "");
            }
            if holds_secret(bytes(file)) || holds_secret(path.as_bytes()) {
                return refuse(format!("`{path}` holds one of reprobot's own secrets."), "");
            }
        }
        Ok(())
    }

    /// The change without its tests. A new file that `is_held` belongs to a reproduction, whatever its name.
    pub fn product(&self, tree: &Checkout, is_held: impl Fn(&str) -> bool) -> Changes {
        let is_test = |path: &str| {
            tree.project().is_test(path)
                || is_scratch(path)
                || (is_held(path) && !is_product(tree, path))
        };
        let product = self
            .new
            .iter()
            .filter(|(path, _)| !is_test(path) && !self.changes_only_inline_tests(path));
        let with_old_tests = |(path, file): (&String, &Option<File>)| {
            (path.clone(), with_tests_of(path, file, &self.old[path]).or_else(|| file.clone()))
        };
        product.map(with_old_tests).collect()
    }

    /// The files whose existing tests are edited, added to or deleted.
    pub fn old_tests<'a>(&'a self, tree: &'a Checkout) -> impl Iterator<Item = &'a String> {
        self.new.keys().filter(move |path| {
            let inline = |files: &Changes| {
                inline_tests::split(path, bytes(&files[*path])).map(|parts| parts.tests)
            };
            let has_other_inline = inline(&self.old)
                .is_some_and(|old| !old.is_empty() && Some(old) != inline(&self.new));
            self.old[*path].is_some() && (tree.project().is_test(path) || has_other_inline)
        })
    }

    /// Whether `path` is a source file whose test modules alone have changed.
    pub fn changes_only_inline_tests(&self, path: &str) -> bool {
        let parts = |files: &Changes| {
            inline_tests::split(path, bytes(files[path].as_ref().map(|_| &files[path])?))
        };
        parts(&self.new).zip(parts(&self.old)).is_some_and(|(new, old)| new.has_product_of(&old))
    }

    pub fn adds_lines_to(&self, path: &str) -> bool {
        !is_subsequence(bytes(&self.new[path]), bytes(&self.old[path]))
    }

    /// The old tests that lose a line. Adding a test to their file does not rewrite them.
    pub fn rewritten_tests<'a>(&'a self, base: &'a Checkout) -> impl Iterator<Item = &'a String> {
        self.old_tests(base).filter(|path| self.removes_test_lines_from(path))
    }

    fn removes_test_lines_from(&self, path: &str) -> bool {
        let tests = |files: &Changes| {
            let (whole, inline) =
                (bytes(&files[path]), inline_tests::split(path, bytes(&self.old[path])));
            match inline.filter(|old| !old.tests.is_empty()).and(inline_tests::split(path, whole)) {
                Some(parts) => parts.tests.into_bytes(),
                None => whole.to_vec(),
            }
        };
        !is_subsequence(&tests(&self.old), &tests(&self.new))
    }

    /// Whether `files` still have, in order, every line that this edit adds.
    pub fn survives_in(&self, files: &Changes) -> bool {
        self.new.iter().all(|(path, new)| {
            let Some(later) = files.get(path) else { return true };
            let old: HashSet<_> = lines(bytes(&self.old[path])).collect();
            let mut later = lines(bytes(later));
            lines(bytes(new))
                .filter(|line| !old.contains(line))
                .all(|added| later.any(|line| line == added))
        })
    }
}

/// Whether `path` is in the commit and is not a test.
pub(crate) fn is_product(tree: &Checkout, path: &str) -> bool {
    tree.files.contains_key(path) && !tree.project().is_test(path)
}

/// What `tree` has at the paths of `files`.
pub(crate) async fn contents(tree: &Checkout, files: &Changes) -> anyhow::Result<Changes> {
    let mut contents = tree.originals(files.keys().cloned().collect::<Vec<_>>()).await?;
    contents.extend(tree.changes.clone().into_iter().filter(|(path, _)| files.contains_key(path)));
    Ok(contents)
}

/// The files that put `tests` into `tree`, and leave its product code as it is.
pub(crate) async fn tests_for(tree: &Checkout, tests: &Changes) -> anyhow::Result<Changes> {
    let own = contents(tree, tests).await?;
    let placed = tests.iter().map(|(path, file)| {
        let grafted = with_tests_of(path, &own[path], file).filter(|_| is_product(tree, path));
        (path.clone(), grafted.or_else(|| file.clone()))
    });
    Ok(placed.collect())
}

/// The file `product`, with the test modules of `tests` in place of its own. `None` in a language
/// that keeps no tests in its source files.
pub(crate) fn with_tests_of(
    path: &str,
    product: &Option<File>,
    tests: &Option<File>,
) -> Option<File> {
    let own = inline_tests::split(path, product.as_ref()?.bytes())?;
    let wanted = inline_tests::split(path, bytes(tests))?;
    match own.tests == wanted.tests {
        true => product.clone(),
        false if own.has_product_of(&wanted) => tests.clone(),
        false => Some(File::plain(own.with_tests_of(&wanted))),
    }
}

/// The project's formatter's version of those `changes` that are `eligible`.
pub(crate) async fn formatted(
    tree: &Checkout,
    mut changes: Changes,
    eligible: impl Fn(&str) -> bool,
) -> Result<Changes> {
    let paths: Vec<_> = changes.keys().filter(|path| eligible(path)).cloned().collect();
    if tree.project().format.is_some() && !paths.is_empty() {
        let mut shell = tree.shell(&changes).await??;
        // A formatter that fails leaves the files as they were, and a check will say so if it matters.
        let present = paths.iter().filter(|path| changes[*path].is_some());
        shell.format(&Vec::from_iter(present.map(String::as_str))).await?;
        changes.extend(shell.collect(paths).await??);
    }
    Ok(changes)
}

/// These files, with text that no compiler or interpreter takes. A command that still passes does not run them.
pub(crate) fn garbled<'a>(paths: impl IntoIterator<Item = &'a String>) -> Changes {
    paths
        .into_iter()
        .map(|path| (path.clone(), Some(File::plain(")( garbled by reprobot )(\n"))))
        .collect()
}

pub(crate) fn bytes(file: &Option<File>) -> &[u8] {
    file.as_ref().map_or(&[], File::bytes)
}

/// Whether `whole` has every line of `part`, in order.
fn is_subsequence(part: &[u8], whole: &[u8]) -> bool {
    let mut whole = lines(whole);
    lines(part).all(|wanted| whole.any(|line| line == wanted))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}
