//! Java and the other languages of its virtual machine, with Maven or Gradle.

mod plan;
mod snippet;

use crate::detect::{Plan, Tree};
use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;
use crate::results::{Tally, summed};
use crate::snippet::{Code, Pasted, Script};

pub struct Java;

impl Ecosystem for Java {
    fn name(&self) -> &'static str {
        "Java"
    }

    fn files(&self) -> Files {
        Files {
            roots: &[
                "pom.xml",
                "build.gradle",
                "build.gradle.kts",
                "settings.gradle",
                "settings.gradle.kts",
            ],
            extensions: "java kt scala groovy",
            comments: LIKE_C,
            tests: "src/it src/*Test src/testFixtures *Test.java *Tests.java",
            manifests: "pom.xml *.gradle *.gradle.kts libs.versions.toml gradle.lockfile",
            runner_settings: "gradlew mvnw .mvn gradle.properties junit-platform.properties testng.xml",
            litter: ".gradle/ hs_err_pid*",
            ..Files::default()
        }
    }

    fn plan(&self, plan: &mut Plan, tree: &Tree) {
        plan::plan(plan, tree);
    }

    fn tally(&self, output: &str) -> Option<Tally> {
        summed(
            output,
            &[
                // Maven's line for each class goes on with the time that it took.
                r"^(?:\[\w+\] )?(Tests run: \d+(?:, +[A-Z][a-z]+: \d+)+)$",
                r"^\[INFO\] (?:No tests to run|Tests are skipped)\.",
                r"^OK \((\d+ tests?)\)$",
                r"^(\d+ tests? completed, .*)",
            ],
        )
    }

    fn pasted(&self) -> Pasted {
        snippet::PASTED
    }

    fn scripts(&self, code: &Code) -> Vec<Script> {
        snippet::scripts(code)
    }
}
