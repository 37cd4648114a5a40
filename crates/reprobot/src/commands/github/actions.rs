//! What the Actions runner tells a job, and how a job answers.

use std::fs::{self, OpenOptions};
use std::io::Write;

use anyhow::{Context, Result};
use reprobot_github::{Bot, Credentials, Event, GitHubUrls, variable};
use reprobot_record::render::text::one_line;
use reprobot_record::report::decode;

/// `None` if the event can call for nothing.
pub fn event() -> Result<Option<Event>> {
    let (name, path) = (required("GITHUB_EVENT_NAME")?, required("GITHUB_EVENT_PATH")?);
    let read = || anyhow::Ok(serde_json::from_str(&decode(&fs::read(&path)?)?)?);
    Ok(Event::parse(&name, &read().with_context(|| format!("the event in {path}"))?))
}

pub fn bot() -> Result<Bot> {
    let bot = Bot::new(
        &GitHubUrls::from_env(),
        &required("GITHUB_REPOSITORY")?,
        Credentials::from_env()?,
    )?;
    let bot = bot.with_checkout(".".into());
    match variable("GITHUB_RUN_ID").and_then(|id| id.parse().ok()) {
        Some(run) => bot.in_workflow_run(run, variable("GITHUB_TOKEN").as_deref()),
        None => Ok(bot),
    }
}

/// The runner obeys lines that begin with `::`, so no text gets a line of its own.
pub fn log(text: &str) {
    eprintln!("reprobot: {}", one_line(text));
}

pub fn output(name: &str, value: bool) -> Result<()> {
    append("GITHUB_OUTPUT", &format!("{name}={value}"))
}

pub fn summary(markdown: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

fn append(name: &str, text: &str) -> Result<()> {
    let Some(path) = variable(name) else { return Ok(()) };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{text}")).with_context(|| format!("{name} ({path})"))
}

fn required(name: &str) -> Result<String> {
    variable(name).with_context(|| {
        format!(
            "{name} is not set; `reprobot github` runs in the workflow that `reprobot init` writes"
        )
    })
}
