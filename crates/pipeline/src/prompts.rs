//! The prompts, as templates in which an undefined name is an error.

use std::sync::LazyLock;

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior, Value};
use reprobot_record::redact::mask_held_secrets;

/// The most of a patch or a commit that a prompt quotes. The model can read the rest itself.
const QUOTED_BYTES: usize = 16_000;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../prompts/", $name, ".md")))),*] };
}

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let syntax = minijinja::syntax::SyntaxConfig::builder()
        .trim_blocks(true)
        .keep_trailing_newline(true)
        .build();
    environment.set_syntax(syntax.expect("the delimiters are the usual ones"));
    environment.add_filter("block", block);
    let stages =
        templates!["classify", "system", "reproduce", "diagnose", "verify", "fix", "challenge"];
    for (name, source) in stages.into_iter().chain(templates![
        "opening",
        "reproduction",
        "diagnosis",
        "counterexample",
        "setup"
    ]) {
        environment.add_template(name, source).expect("the built-in templates are valid");
    }
    environment
});

pub(crate) fn render(name: &str, context: &serde_json::Value) -> Result<String> {
    let prompt =
        TEMPLATES.get_template(name)?.render(Value::from(minijinja::value::Serde(context)))?;
    Ok(mask_held_secrets(prompt.trim()).into_owned())
}

/// `text` in a fence that it cannot close.
fn block(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(QUOTED_BYTES)];
    let rest = if kept.len() < text.len() { "\n[the rest is left out]" } else { "" };
    let longest_run = kept.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}{rest}\n{fence}", kept.trim_end())
}
