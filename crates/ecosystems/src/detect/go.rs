//! Go modules.

use super::{Recipe, Tree};

pub(super) fn add_to(recipe: &mut Recipe, tree: &Tree) {
    if !tree.has("vendor/modules.txt") {
        recipe.setup.push("go mod download".into());
    }
    // Programs are built inside the checkout, so that they go when its source does.
    recipe.env("GOBIN", "$PWD/.gobin");
    recipe.path.push("$PWD/.gobin".into());
    recipe.build.push("go install ./...".into());
    recipe.format.push("go fmt ./...".into());
    if tree.paths().any(|path| path.ends_with("_test.go")) {
        recipe.check("go-test", "go test -v ./...".into());
    }
}
