//! Java and the other languages of its virtual machine, with Maven or Gradle.

mod plan;
mod snippet;

use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;
use crate::results::{Tally, summed};

pub static JAVA: Ecosystem = Ecosystem {
    name: "Java",
    files: Files {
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
        ..Files::NONE
    },
    plan: plan::plan,
    tally,
    pasted: snippet::PASTED,
    scripts: snippet::scripts,
    ..Ecosystem::DEFAULT
};

fn tally(output: &str) -> Option<Tally> {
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
