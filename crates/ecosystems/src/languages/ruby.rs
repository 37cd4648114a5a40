//! Ruby, with Bundler.

use serde_json::Value;

use crate::detect::{Plan, Tree, first_of, going_without};
use crate::ecosystem::{Ecosystem, Files};
use crate::pattern::pattern;
use crate::results::{Listed, Status, Tally, TestId, summed};
use crate::snippet::{Code, Pasted, Prompts, Script};

const MINITEST: &str = r#"ruby -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].sort.each { |file| require file }' -- --verbose"#;

pub static RUBY: Ecosystem = Ecosystem {
    name: "Ruby",
    files: Files {
        roots: &["Gemfile", "*.gemspec", "Rakefile"],
        extensions: "rb",
        comments: r#"(#.*|^=begin(?s:.*?)^=end)|"(?:\\.|[^"\\\n])*"|'[^'\n]*'"#,
        tests: "*_spec.rb *_test.rb",
        manifests: "Gemfile Gemfile.lock *.gemspec",
        runner_settings: "Rakefile .rspec spec_helper.rb test_helper.rb .rubocop.yml",
        ..Files::NONE
    },
    plan,
    printed_tests,
    reported_tests,
    tally,
    pasted: Pasted {
        labels: &["ruby", "rb", "irb"],
        looks: &[r#"^require ['"]"#],
        prompts: Some(Prompts {
            first: r"(?:irb\(\w+\):[\d:]+[>*]|\[\d+\] pry\(\w+\)[>*]) ",
            continuation: r"irb\(\w+\):[\d:]+\* ",
            telltale: "",
        }),
        comment: "#",
        crashes: &[r"^\S+:\d+:in [`'][^'\n]*': (.+) \([\w:]+\)$"],
        reworded: &[(r"^undefined method `(.+?)' for .*", "undefined method '$1'")],
        frames: &[r"^\s*(?:from )?(\S+\.rb):(\d+):in "],
        ..Pasted::DEFAULT
    },
    scripts,
    ..Ecosystem::DEFAULT
};

fn plan(plan: &mut Plan, tree: &Tree) {
    plan.tool("ruby");
    plan.env("RUBYLIB", "$PWD/lib");
    plan.path.extend(["$PWD/exe".into(), "$PWD/bin".into()]);
    if tree.has("Gemfile") {
        plan.env("BUNDLE_PATH", "$HOME/gems");
        let install = "bundle check || bundle install".into();
        plan.setup.push(first_of([install, going_without("its gems")]));
    }
    let exec = bundled(tree);
    if tree.under("spec/").any(|path| path.ends_with("_spec.rb")) {
        plan.reporting_check("rspec", "json", |json| {
            format!("{exec}rspec --format progress --format json --out {json}")
        });
    } else if tree.under("test/").any(|path| path.ends_with(".rb")) {
        plan.check("minitest", format!("{exec}{MINITEST}"));
    }
    if tree.has("bin/rails") {
        plan.serve("ruby bin/rails db:prepare && ruby bin/rails server -b 127.0.0.1 -p 3000", 3000);
    }
}

fn printed_tests(output: &str) -> Listed {
    let lines = pattern(r"^([\w:]+[^#\n]*)#(.+) = [\d.]+ s = ([.SFE])$").captures_iter(output);
    let tests = lines.map(|groups| {
        let (_, [class, name, mark]) = groups.extract();
        (TestId::new(class, name), status(mark))
    });
    tests.collect()
}

fn reported_tests(report: &str) -> Option<Listed> {
    let report: Value = serde_json::from_str(report).ok()?;
    let examples = report["examples"].as_array()?.iter().map(|example| {
        let id = TestId::new(example["file_path"].as_str()?, example["full_description"].as_str()?);
        Some((id, status(example["status"].as_str()?)))
    });
    examples.collect()
}

fn tally(output: &str) -> Option<Tally> {
    summed(
        output,
        &[r"^(\d+ (?:runs|tests), \d+ assertions, .*)", r"^(\d+ examples?, \d+ failures?.*)"],
    )
}

fn scripts(code: &Code) -> Vec<Script> {
    let path = ".bot-artifacts/repro.rb";
    let own = code.tree.under("lib/").filter(|file| !file.contains('/'));
    let own = own.filter_map(|file| file.strip_suffix(".rb")).filter(|_| !code.has("^require "));
    let requires: String = own.map(|name| format!("require {name:?}\n")).collect();
    vec![Script::new(path, requires + code.text, format!("{}ruby {path}", bundled(code.tree)))]
}

/// What starts a command that needs the project's gems.
fn bundled(tree: &Tree) -> &'static str {
    if tree.has("Gemfile") { "bundle exec " } else { "" }
}

/// From Minitest's mark, or RSpec's word.
fn status(outcome: &str) -> Status {
    match outcome {
        "." | "passed" => Status::Passed,
        "S" | "pending" => Status::Skipped,
        _ => Status::Failed,
    }
}
