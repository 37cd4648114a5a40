//! The commit of a fix, and its pull request.

use comrak::nodes::NodeValue;
use comrak::{Arena, Options, parse_document};
use minijinja::{Environment, UndefinedBehavior, context};
use reprobot_record::redact::Redacted;
use reprobot_record::render::text::{closing_nothing, line, one_line, plain, quote};
use reprobot_record::report::unix_lines;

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

/// Whether `path` is where GitHub looks for a repository's template.
pub fn is_template(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    matches!(name.strip_prefix("pull_request_template"), Some("" | ".md" | ".txt"))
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

    /// The template that people fill in. The body goes under its heading for a description, or else
    /// before it. Its boxes stay unticked, since they are a person's to tick.
    pub fn body_within(&self, template: &str) -> Result<String, TemplateError> {
        // Its examples would close issues.
        let template = closing_nothing(&unix_lines(template));
        let lines: Vec<&str> = template.lines().collect();
        let (before, after) =
            lines.split_at(description_ends(&template).unwrap_or(0).min(lines.len()));
        let parts = [before.join("\n"), self.body(), after.join("\n")];
        fitting(parts.map(|part| part.trim().to_owned()).join("\n\n").trim().into())
    }

    /// The project's template for the bot. It cannot drop the issue, or who wrote the change.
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
        fitting(body)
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

fn fitting(body: String) -> Result<String, TemplateError> {
    if body.len() > MAX_BODY_BYTES { Err(TemplateError::TooLong) } else { Ok(body) }
}

/// The number of lines up to the end of the first heading that asks for a description.
fn description_ends(template: &str) -> Option<usize> {
    const WORDS: [&str; 6] = ["summary", "descri", "what", "why", "overview", "changes"];
    let (arena, lowercase) = (Arena::new(), template.to_ascii_lowercase());
    let lines: Vec<&str> = lowercase.lines().collect();
    let document = parse_document(&arena, template, &Options::default());
    let headings =
        document.children().filter(|node| matches!(node.data().value, NodeValue::Heading(_)));
    let mut places = headings.map(|heading| heading.data().sourcepos);
    let asks = |line: &&str| WORDS.iter().any(|word| line.contains(word));
    Some(places.find(|place| lines.get(place.start.line - 1).is_some_and(asks))?.end.line)
}
