//! JavaScript and TypeScript, with npm, pnpm or yarn.

mod format;
mod manager;
mod npm;
mod package;
mod plan;
mod results;
mod runner;
mod server;
mod snippet;

use serde_json::Value;

use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;
use crate::try_fix::{Candidate, Manifests};

pub static NODE: Ecosystem = Ecosystem {
    name: "Node",
    files: Files {
        roots: &["package.json"],
        extensions: "js jsx cjs mjs ts tsx cts mts astro svelte vue",
        comments: LIKE_C,
        tests: "__tests__ __snapshots__ __mocks__ __fixtures__ *.test.* *.spec.* *.test-d.ts \
                *.snap test.{js,cjs,mjs,ts}",
        manifests: "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml \
                    pnpm-workspace.yaml yarn.lock bun.lock bun.lockb",
        runner_settings: "{vite,vitest,jest,ava,playwright,cypress,babel}.config.* karma.conf.* \
                          vitest.{workspace,setup}.* jest.setup.* setupTests.* .mocharc* mocha.opts \
                          .taprc .babelrc* .npmrc tsconfig*.json bunfig.toml turbo.json nx.json \
                          eslint.config.* .eslintrc* .eslintignore",
        tooling: "*.config.* *.conf.js",
        litter: "node_modules/",
        dependencies: "*/node_modules",
        read_to_try_fix: &["package.json"],
    },
    plan: plan::plan,
    reported_tests: results::jest_report,
    tally: results::tally,
    pasted: snippet::PASTED,
    scripts: snippet::scripts,
    try_fix,
    ..Ecosystem::DEFAULT
};

fn try_fix(fix: &Candidate, file: Manifests) -> Option<String> {
    let package: Value = serde_json::from_str(&file("package.json")?).ok()?;
    (package["name"].is_string() && package["private"] != true)
        .then(|| format!("npm install --allow-git=all \"git+{}#{}\"", fix.remote, fix.commit))
}
