//! The commit of a fix, and its pull request.

use minijinja::{Environment, UndefinedBehavior, context};
use reprobot_record::redact::Redacted;
use reprobot_record::render::text::{closing_nothing, line, one_line, plain, quote};

const MAX_BODY_BYTES: usize = 65_000;
const MAX_CONFIRMATION_BYTES: usize = 1_500;
const MAX_TITLE_BYTES: usize = 200;
const DISCLOSURE: &str = "A model wrote this change, and reprobot tested it as shown. The tests show \
    that the reproduction now passes, not that the change is right in every case, so please review \
    it like any other.";

/// The title of a fix, and its whole commit message.
pub fn commit_message(by_model: &str, issue: u64) -> (String, String) {
    let text = plain(by_model);
    let (subject, body) = text.split_once('\n').unwrap_or((&text, ""));
    let title = match one_line(subject) {
        subject if subject.is_empty() => format!("Fix the bug reported in issue {issue}"),
        subject => subject[..subject.floor_char_boundary(MAX_TITLE_BYTES)].to_owned(),
    };
    let credit = format!("Written by a model and tested by reprobot, for #{issue}.");
    let paragraphs = [&title, body.trim(), &credit];
    let message = paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>();
    let message = message.join("\n\n") + "\n";
    (title, message)
}

pub struct PullRequest<'a> {
    pub issue: u64,
    pub commit: &'a str,
    pub confirmed_by: &'a str,
    pub confirmation: &'a str,
    pub confirmation_url: &'a str,
    /// Markdown, from the comment that offered the fix.
    pub proof: &'a str,
}

#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    #[error(transparent)]
    Invalid(#[from] minijinja::Error),
    #[error("it makes a body longer than GitHub takes")]
    TooLong,
}

impl PullRequest<'_> {
    pub fn body(&self) -> String {
        let proof = closing_nothing(self.proof);
        [self.closes(), DISCLOSURE.into(), self.confirmation(), proof].join("\n\n")
    }

    /// The project's own template. It cannot drop the issue, or who wrote the change.
    pub fn body_from(&self, template: &str) -> Result<String, TemplateError> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let values = context! {
            issue => self.issue,
            commit => self.commit,
            closes => self.closes(),
            disclosure => DISCLOSURE,
            confirmation => self.confirmation(),
            proof => closing_nothing(self.proof),
        };
        let mut body = environment.render_str(template, values)?;
        for required in [&self.closes(), DISCLOSURE] {
            if !body.contains(required) {
                body = format!("{}\n\n{required}", body.trim_end());
            }
        }
        if body.len() > MAX_BODY_BYTES { Err(TemplateError::TooLong) } else { Ok(body) }
    }

    fn closes(&self) -> String {
        format!("Closes #{}", self.issue)
    }

    fn confirmation(&self) -> String {
        let words = Redacted::new(self.confirmation).shortened(MAX_CONFIRMATION_BYTES);
        format!(
            "{} [confirmed]({}) commit {}:\n\n{}",
            line(self.confirmed_by),
            self.confirmation_url,
            self.commit,
            closing_nothing(&quote(&words))
        )
    }
}
