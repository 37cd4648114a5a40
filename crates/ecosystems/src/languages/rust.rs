//! Rust, with Cargo.

pub mod inline_tests;
mod results;
mod snippet;

use crate::detect::{Plan, Tree};
use crate::ecosystem::{Ecosystem, Files};
use crate::try_fix::{Candidate, Manifests};

pub static RUST: Ecosystem = Ecosystem {
    name: "Cargo",
    files: Files {
        roots: &["Cargo.toml"],
        extensions: "rs",
        comments: r###"(//.*|/\*(?s:.*?)\*/)|(?s:r#+".*?"#+|"(?:\\.|[^"\\])*")|'(?:\\.|[^'\\])'"###,
        tests: "tests.rs *.snap",
        manifests: "Cargo.toml Cargo.lock",
        runner_settings: ".cargo/config .cargo/config.toml .config/nextest.toml clippy.toml",
        tooling: "build.rs",
        litter: "*.snap.new *.pending-snap",
        dependencies: "*/target/*/deps */target/*/build */target/*/incremental \
                       */target/*/.fingerprint",
        read_to_try_fix: &["Cargo.toml", "src/main.rs"],
    },
    plan,
    printed_tests: results::tests,
    tally: results::tally,
    pasted: snippet::PASTED,
    scripts: snippet::scripts,
    try_fix,
    ..Ecosystem::DEFAULT
};

fn plan(plan: &mut Plan, tree: &Tree) {
    plan.tool("rust");
    plan.setup.push("cargo fetch".into());
    plan.build.push("cargo build --workspace".into());
    // This only warms the cache. Old tests that no longer compile leave the crate usable.
    plan.build.push("cargo test --workspace --no-run || true".into());
    plan.path.push("$PWD/target/debug".into());
    plan.check("cargo-test", "cargo test --workspace --no-fail-fast".into());

    // Each new compiler brings warnings that the crate's authors could not have seen.
    if tree.mentions(&["src/lib.rs", "src/main.rs"], "#![deny(warnings") {
        plan.env("RUSTFLAGS", "--cap-lints=warn");
    }
    if tree.has_any(&["rustfmt.toml", ".rustfmt.toml"]) {
        plan.format.push("cargo fmt --all".into());
    }
}

fn try_fix(fix: &Candidate, file: Manifests) -> Option<String> {
    let manifest: toml::Table = file("Cargo.toml")?.parse().ok()?;
    let name = manifest.get("package")?.get("name")?.as_str()?;
    let verb = if file("src/main.rs").is_some() { "install" } else { "add" };
    Some(format!("cargo {verb} {name} --git {} --rev {}", fix.remote, fix.commit))
}
