//! Rust, with Cargo.

use super::{Recipe, Tree};

pub(super) fn add_to(recipe: &mut Recipe, tree: &Tree) {
    recipe.setup.push("cargo fetch".into());
    recipe.build.push("cargo build --workspace".into());
    // This only warms the cache. Old tests that no longer compile leave the crate usable.
    recipe.build.push("cargo test --workspace --no-run || true".into());
    recipe.path.push("$PWD/target/debug".into());
    recipe.check("cargo-test", "cargo test --workspace --no-fail-fast".into());

    // Each new compiler brings warnings that the crate's authors could not have seen.
    if tree.mentions(&["src/lib.rs", "src/main.rs"], "#![deny(warnings") {
        recipe.env("RUSTFLAGS", "--cap-lints=warn");
    }
    if tree.has_any(&["rustfmt.toml", ".rustfmt.toml"]) {
        recipe.format.push("cargo fmt --all".into());
    }
}
