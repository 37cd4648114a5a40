//! The jobs of a repository's GitHub workflows that run its tests.

use std::sync::LazyLock;

use regex::Regex;
use yaml_serde::Value;

use crate::detect::{Plan, Tree};
use crate::pattern::pattern;

const FOLDER: &str = ".github/workflows/";
const MAX_WORKFLOWS: usize = 40;
const USUAL_NAME: &str = r"(?i)^(?:tests?|ci|main|build)\.";

static EXPRESSION: LazyLock<&Regex> = LazyLock::new(|| pattern(r"\$\{\{\s*(.*?)\s*\}\}"));
static RUNS_TESTS: LazyLock<&Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:^|[^a]|[^l]a)test|\b(?:tox|nox|rspec|rake|phpunit|mocha|jest|coverage|mvnw?|gradlew?)\b|make check",
    )
});

pub struct Job {
    /// The workflow's path.
    pub file: String,
    workflow_env: Value,
    job: Value,
}

/// The jobs that run tests on Linux, the likeliest first. A workflow that cannot be read becomes advice.
pub fn test_jobs(plan: &mut Plan, tree: &Tree) -> Vec<Job> {
    let names = tree.under(FOLDER).filter(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
    let mut names: Vec<_> = names.filter(|name| !name.starts_with("reprobot")).collect();
    // Another may try the project under someone else's tests.
    names.sort_by_key(|name| !pattern(USUAL_NAME).is_match(name));
    let mut jobs = Vec::new();
    for name in names.into_iter().take(MAX_WORKFLOWS) {
        let file = format!("{FOLDER}{name}");
        let workflow = read_yaml(plan, tree, &file);
        jobs.extend(entries(&workflow["jobs"]).map(|(_, job)| Job {
            file: file.clone(),
            workflow_env: workflow["env"].clone(),
            job: job.clone(),
        }));
    }
    jobs.retain(|job| job.test_steps().next().is_some() && job.is_on_linux());
    jobs
}

/// Null, with advice, if the file is not YAML.
pub fn read_yaml(plan: &mut Plan, tree: &Tree, file: &str) -> Value {
    let read = yaml_serde::from_str(&tree.text(file))
        .and_then(|mut value: Value| value.apply_merge().map(|()| value));
    read.unwrap_or_else(|error| {
        let why =
            format!("{file} cannot be read ({error}), so no version or service is taken from it");
        plan.advise(
            &why,
            "NAME = \"VERSION\" under [tools], or use = \"postgresql\" under [services.db]",
        );
        Value::Null
    })
}

impl Job {
    /// Every value that a step is given for the input of that `name`, across the matrix.
    pub fn inputs(&self, name: &str) -> Vec<String> {
        let given = self.steps().filter_map(|step| scalar(&step["with"][name]));
        let each = given.flat_map(|text| match EXPRESSION.captures(&text) {
            Some(found) => self.values(&found[1]),
            None => vec![text],
        });
        each.flat_map(|text| text.lines().map(String::from).collect::<Vec<_>>()).collect()
    }

    /// The last step that is one plain command and runs tests.
    pub fn test_command(&self) -> Option<&str> {
        let is_plain = |run: &&str| {
            !pattern(r"\n|\$|install|sudo|docker|\b(?:tox|nox|coveralls|codecov)\b").is_match(run)
        };
        self.commands()
            .map(str::trim)
            .filter(|run| RUNS_TESTS.is_match(run))
            .filter(is_plain)
            .last()
    }

    pub fn services(&self) -> &Value {
        &self.job["services"]
    }

    /// The tables of variables that its tests see, the outermost first.
    pub fn env(&self) -> impl Iterator<Item = &Value> {
        let of_steps = self.test_steps().map(|step| &step["env"]);
        [&self.workflow_env, &self.job["env"]].into_iter().chain(of_steps)
    }

    /// The scripts of the steps that always run.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.steps().filter(|step| step["if"].is_null()).filter_map(|step| step["run"].as_str())
    }

    /// `text` with its expressions filled in, as in the matrix's first job. `port_of` knows the services.
    pub fn expand(&self, text: &str, port_of: impl Fn(&str) -> Option<u16>) -> Option<String> {
        EXPRESSION.captures_iter(text).try_fold(text.to_owned(), |text, found| {
            let value = match found[1].strip_prefix("job.services.") {
                Some(rest) => port_of(rest.split_once(".ports")?.0)?.to_string(),
                None => self.values(&found[1]).into_iter().next()?,
            };
            Some(text.replace(&found[0], &value)).filter(|_| !value.contains("${{"))
        })
    }

    pub fn steps(&self) -> impl Iterator<Item = &Value> {
        items(&self.job["steps"])
    }

    fn test_steps(&self) -> impl Iterator<Item = &Value> {
        let runs_tests = |text: &Value| text.as_str().is_some_and(|text| RUNS_TESTS.is_match(text));
        self.steps().filter(move |step| runs_tests(&step["run"]) || runs_tests(&step["uses"]))
    }

    fn is_on_linux(&self) -> bool {
        let runner = self.job["runs-on"].as_str().unwrap_or_default();
        !(runner.starts_with("windows") || runner.starts_with("macos"))
    }

    /// What a simple expression may stand for. Nothing, if it is a secret or must be computed.
    fn values(&self, expression: &str) -> Vec<String> {
        let path: Vec<_> = expression.split('.').collect();
        let matrix = &self.job["strategy"]["matrix"];
        match path[..] {
            // What is included beside a computed list is only the odd case.
            ["matrix", name, ..] if matrix[name].is_string() => Vec::new(),
            ["matrix", name, ref inner @ ..] => {
                let included = items(&matrix["include"]).map(|entry| &entry[name]);
                let all = items(&matrix[name]).chain(included);
                all.filter_map(|value| scalar(inner.iter().fold(value, |value, key| &value[*key])))
                    .collect()
            }
            ["env", name] => scalar(&self.job["env"][name])
                .or_else(|| scalar(&self.workflow_env[name]))
                .into_iter()
                .collect(),
            _ => Vec::new(),
        }
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_sequence().into_iter().flatten()
}

pub fn entries(mapping: &Value) -> impl Iterator<Item = (&str, &Value)> {
    mapping
        .as_mapping()
        .into_iter()
        .flatten()
        .filter_map(|(key, value)| Some((key.as_str()?, value)))
}

pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(truth) => Some(truth.to_string()),
        _ => None,
    }
}
