//! A change, taken apart into the trees that a proof runs.

use reprobot_ecosystems::layout::is_prose;
use reprobot_ecosystems::project::Project;
use reprobot_git::Changes;
use reprobot_workspace::Checkout;

use super::names::NewNames;
use super::rewrites::without_additions;
use crate::edit::{Edit, bytes, tests_for};

pub struct Parts {
    pub edit: Edit,
    /// All but its tests.
    pub product: Changes,
    /// Whether there is more to `product` than documentation.
    pub has_code: bool,
    /// Whether there is more to it than settings and tooling, too.
    pub has_source: bool,
    /// What puts its tests, and the documentation that they may read, into the base commit.
    pub tests: Changes,
    /// The files in which it adds a line to a test.
    pub tested_in: Vec<String>,
    pub new_names: NewNames,
}

impl Parts {
    /// The new files that `command` needs count as tests.
    pub async fn of(
        base: &Checkout,
        changes: Changes,
        command: Option<&str>,
    ) -> anyhow::Result<Self> {
        let edit = Edit::of(base, changes).await?;
        let edited = edit.product(base, |path| edit.old[path].is_none());
        let product = edit.product(base, |path| {
            command.is_some_and(|it| serves(it, path, &edited, base.project()))
        });
        let is_code = |path: &String| product.contains_key(path) && !is_docs(base.project(), path);

        let mut tests = edit.new.clone();
        tests.retain(|path, file| {
            !is_code(path) || (edit.old[path].is_some() && product[path] != *file)
        });
        let inline = tests.extract_if(.., |path, _| is_code(path)).collect();
        tests.extend(tests_for(base, &inline).await?);

        let tested_in = edit.new.keys().filter(|path| product.get(*path) != edit.new.get(*path));
        let mut old = edit.old.clone();
        old.retain(|path, _| product.contains_key(path));
        Ok(Self {
            has_code: product.keys().any(is_code),
            has_source: product.keys().any(|path| base.project().is_source(path)),
            tested_in: tested_in.filter(|path| edit.adds_lines_to(path)).cloned().collect(),
            new_names: NewNames::between(&old, &product),
            edit,
            product,
            tests,
        })
    }

    /// The product code, and the old tests as the change rewrites them, with nothing added.
    pub async fn rewritten(&self, base: &Checkout) -> anyhow::Result<Changes> {
        let tests = self.edit.rewritten_tests(base).filter_map(|path| {
            let (old, new) = (bytes(&self.edit.old[path]), self.tests.get(path)?.as_ref());
            Some((path.clone(), new.map(|new| without_additions(old, new))))
        });
        let mut changes = self.product.clone();
        changes.extend(tests_for(&base.with(&self.product), &tests.collect()).await?);
        Ok(changes)
    }
}

pub fn is_docs(project: &Project, path: &str) -> bool {
    is_prose(path) && !project.is_source(path) && !project.is_test(path)
}

/// Whether the new file `path` is there for `command`: it is named in it, or the product's `edited`
/// files have no use for it.
fn serves(command: &str, path: &str, edited: &Changes, project: &Project) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or(name);
    let mut code = edited.iter().filter(|(path, _)| !is_docs(project, path)).peekable();
    command.contains(path)
        || (code.peek().is_some()
            && code.all(|(_, file)| !String::from_utf8_lossy(bytes(file)).contains(stem)))
}
