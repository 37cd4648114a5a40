//! The comment that ends a run. What is asked of the reader comes first, and the evidence after it.

use reprobot_record::claims::Fix;
use reprobot_record::findings::{Attachments, Findings, FixProof, Outcome, Reason};
use reprobot_record::redact::Redacted;
use reprobot_record::render::text::{block, code, folded, quote};
use reprobot_record::render::{self, Links, Page, footer};
use reprobot_record::run::RunRecord;

use super::{Audience, run_again};
use crate::issue::{Base, MAX_RERUNS, MAX_RETRIES, Marker, Purpose, State, TRIGGER, Work};

/// GitHub takes 65,536 characters. The proof must also fit into a pull request.
const MAX_PROOF_BYTES: usize = 28_000;
const MAX_PATCH_BYTES: usize = 13_000;

/// Ends the thread that a retry investigates.
pub const REJECTION_NOTE: &str = "The last fix that was offered above was rejected in the comments \
    since. The next reproduction and fix have to cover what those comments describe.";

/// What became of a proven fix.
pub enum Delivery {
    Pushed(Pushed),
    /// Its branch already holds it.
    Unchanged,
    /// Its branch holds a person's commits, or has an open pull request.
    BranchInUse,
    /// Someone changed the branch while the run went on from it.
    BranchMoved,
    Refused(Redacted),
}

pub struct Pushed {
    pub commit: String,
    pub title: String,
    /// `None` for a first fix.
    pub change: Option<Change>,
    /// `None` for a fix that is in review.
    pub trial: Option<Trial>,
    /// The default branch, if it has gained commits during the run.
    pub moved_on: Option<String>,
}

/// How a fix differs from the one before it.
pub enum Change {
    Diff(String),
    /// It is the same change, on a newer base.
    NewBase,
    /// The one before it conflicted with the base.
    Mended,
}

/// How the reporter tries a fix.
pub struct Trial {
    pub command: String,
    /// False if the address in `try_fix_ready` never answered.
    pub is_ready: bool,
}

pub struct RunReport<'a> {
    /// Names the run in its marker.
    pub key: &'a str,
    pub work: &'a Work,
    /// Where the run leaves the issue.
    pub state: State,
    pub watch: Option<&'a str>,
    pub record: &'a RunRecord,
    pub attachments: &'a Attachments,
    pub links: Links,
    pub delivery: Option<Delivery>,
}

impl Audience<'_> {
    /// The one comment of a run.
    pub fn run(&self, run: &RunReport) -> String {
        let mut blocks = self.opening(run);
        if run.record.findings().is_some() {
            let page = Page { record: run.record, attachments: run.attachments, links: &run.links };
            let (proof, patches) =
                (fitted(page.body(), MAX_PROOF_BYTES), fitted(page.patches(), MAX_PATCH_BYTES));
            match &run.delivery {
                // The reviewers have read the proof once, and the pull request shows the patch.
                Some(Delivery::Pushed(_) | Delivery::Unchanged) if run.work.is_in_review => {
                    blocks.push(folded("The proof", &proof.join("\n\n")));
                }
                _ => {
                    let [open, close] = proof_marks(run.key);
                    blocks.extend([open].into_iter().chain(proof).chain([close]).chain(patches));
                }
            }
        }
        blocks.push(footer(run.record, &run.links, run.watch));
        blocks.join("\n\n")
    }

    /// For a run that handed over nothing, or something that is refused for this reason.
    pub fn failure(&self, work: &Work, refusal: Option<&str>, watch: Option<&str>) -> String {
        let why = match refusal {
            Some(_) => "the result failed a safety check, so none of it was published",
            None => "the investigation ended without a result",
        };
        let log = watch.map(|url| format!("See [the log]({url}). ")).unwrap_or_default();
        let next = if work.keeps_the_fix() { self.as_it_was(work) } else { run_again() };
        let blocks = [
            Some(format!("**Could not finish:** {why}.")),
            refusal.map(|detail| block("text", &Redacted::new(detail))),
            Some(format!("{log}{next}")),
        ];
        blocks.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    /// The verdict, and what it means for the reader.
    fn opening(&self, run: &RunReport) -> Vec<String> {
        let RunReport { work, record, .. } = run;
        let mut blocks = match &run.delivery {
            Some(Delivery::Pushed(pushed)) if work.is_in_review => {
                return self.revised(run, pushed);
            }
            Some(Delivery::Unchanged) if work.keeps_the_fix() => return vec![self.unchanged(work)],
            _ => vec![render::banner(record)],
        };
        blocks.extend(render::failure(record));
        match (&run.delivery, record.findings()) {
            (Some(Delivery::Pushed(pushed)), _) => blocks.extend(self.offer(run, pushed)),
            (Some(delivery), _) => blocks.push(self.withheld(work, delivery)),
            (None, Some(findings)) => blocks.push(self.next_step(run, findings)),
            (None, None) => {}
        }
        blocks
    }

    fn offer(&self, run: &RunReport, pushed: &Pushed) -> Vec<String> {
        let work = run.work;
        let (reporter, commit, branch) =
            (self.reporter(), self.commit(&pushed.commit), self.branch());
        let (heading, greeting) = match (work.retries, work.purpose) {
            (retries @ 1.., _) => (
                format!("Try the fix (retry {retries} of {MAX_RETRIES})"),
                format!(
                    "Thank you, {reporter}. The last fix fell short, so I have reworked it for what the reply describes. Does"
                ),
            ),
            (_, Purpose::Revise | Purpose::Update) => (
                "Try the fix (revised)".into(),
                format!(
                    "{reporter}, a maintainer asked for a change, so this replaces the last one. Does"
                ),
            ),
            (_, Purpose::Rerun) => {
                ("Try the fix".into(), format!("Thank you for the details, {reporter}. Does"))
            }
            _ => ("Try the fix".into(), format!("{reporter}, does")),
        };
        let mut blocks =
            vec![format!("### {heading}\n\n{greeting} {commit} on {branch} solve it for you?")];
        let words = new_claim(run, pushed).and_then(|fix| fix.for_reporter.as_deref());
        blocks.extend(words.filter(|words| !words.trim().is_empty()).map(quote));
        let mut notes = Vec::new();
        if let Some(Trial { command, is_ready }) = &pushed.trial {
            blocks.push(block("sh", command));
            notes.extend((!is_ready).then(|| {
                "That build was not ready yet, so it may need a few more minutes.".into()
            }));
        }
        if let Some(trunk) = &pushed.moved_on {
            notes.push(format!("{} has moved on since the commit that was tested.", code(trunk)));
        }
        notes.push(format!(
            "Reply here either way: a yes opens the pull request, and for a no, please say what you \
             still see. A maintainer can answer for you, with {} or {}.",
            self.command("confirm"),
            self.command("reject")
        ));
        blocks.push(notes.join(" "));
        if let Some(Change::Diff(diff)) = &pushed.change {
            blocks.push(folded("What changed since the last fix", &block("diff", diff)));
        }
        blocks
    }

    fn revised(&self, run: &RunReport, pushed: &Pushed) -> Vec<String> {
        let findings = run.record.findings();
        let verdict = if run.work.purpose == Purpose::Revise { "Revised" } else { "Updated" };
        let (how, diff) = match &pushed.change {
            Some(Change::Diff(diff)) => ("", Some(block("diff", diff))),
            Some(Change::Mended) => (
                ", which merges the base and mends the conflict with it. A model did the mending, so \
                 please read the change again",
                None,
            ),
            Some(Change::NewBase) | None => (", which merges the base with no conflict", None),
        };
        let guard = match findings.and_then(Findings::fix_proof).is_some_and(FixProof::is_guarded) {
            true => "",
            false => " **No other test guards it.**",
        };
        let first = format!(
            "**{verdict}** in {}{how}. The reproduction fails at the base, and passes with the fix.{guard}",
            self.commit(&pushed.commit)
        );
        let notes =
            new_claim(run, pushed).map(|fix| &*fix.notes).filter(|it| !it.trim().is_empty());
        [first].into_iter().chain(notes.map(quote)).chain(diff).collect()
    }

    fn unchanged(&self, work: &Work) -> String {
        match work.purpose {
            Purpose::Revise => format!(
                "**Nothing was changed:** the run ended with the fix that {} already holds. The \
                 model's notes are below.",
                self.branch()
            ),
            _ => "**Proven again on the latest base:** the fix merges with no conflict, and the \
                  reproduction still fails without it and passes with it."
                .into(),
        }
    }

    fn withheld(&self, work: &Work, delivery: &Delivery) -> String {
        let branch = self.branch();
        let again = match work.keeps_the_fix() {
            true => "A maintainer can ask again.".into(),
            false => run_again(),
        };
        let why = match delivery {
            Delivery::Refused(why) => {
                format!("Pushing {branch} failed:\n\n{}\n\n{again}", block("text", why))
            }
            Delivery::BranchMoved => {
                format!("{branch} changed while I was working, so it was left alone. {again}")
            }
            Delivery::Unchanged => format!(
                "It is the one that was rejected: I found nothing better, so this needs a maintainer. {}",
                self.how_to_direct()
            ),
            Delivery::BranchInUse | Delivery::Pushed(_) => format!(
                "{branch} holds someone's commits or has an open pull request, so it was left alone. \
                 Take `fix.patch` from the run's bundle, or rename the branch and add {}.",
                code(TRIGGER)
            ),
        };
        format!("### The fix was not pushed\n\n{why}")
    }

    fn next_step(&self, run: &RunReport, findings: &Findings) -> String {
        let reporter = self.reporter();
        let step = match (findings.outcome, findings.reason) {
            _ if run.work.keeps_the_fix() => return self.as_it_was(run.work),
            _ if run.state == State::NeedsInfo => {
                let then = match run.work.reruns {
                    ..MAX_RERUNS => "Reply here or edit the issue, and I will try again.",
                    _ => "A maintainer will take it from there.",
                };
                return format!("{reporter}, could you answer the questions below? {then}");
            }
            (_, Some(Reason::AlreadyFixed)) => match &findings.history.first_release {
                Some(release) => format!("{reporter}, could you try {} or later?", code(release)),
                None => format!("{reporter}, could you try the latest code?"),
            },
            (_, Some(Reason::NeedsModel)) => {
                format!("Name a model in the operator's config. {}", run_again())
            }
            (Some(Outcome::NotReproduced), _) => format!(
                "This does not show that there is no bug. {reporter}, exact steps and versions would help. {}",
                run_again()
            ),
            (Some(Outcome::Failed), _)
            | (_, Some(Reason::NeedsBrowser | Reason::NeedsEnvironment)) => run_again(),
            _ => self.how_to_direct(),
        };
        format!("**Next:** {step}")
    }

    /// For a run that went on from a fix, and proved no other.
    fn as_it_was(&self, work: &Work) -> String {
        let stands = match work.base() {
            Base::Conflicts => "It **still conflicts with its base**.",
            Base::Moved => "It **has not been proven on the latest base**.",
            Base::Current if work.is_in_review => "The pull request stands.",
            Base::Current => "The fix on it is still on offer.",
        };
        format!("Nothing was pushed, so {} is as it was. {stands}", self.branch())
    }
}

/// What the model said of the fix, unless it said that of an earlier one that has only moved to a new base.
fn new_claim<'a>(run: &RunReport<'a>, pushed: &Pushed) -> Option<&'a Fix> {
    run.record.findings()?.fix.as_ref().filter(|_| !matches!(pushed.change, Some(Change::NewBase)))
}

/// The part of a run's comment that its pull request repeats.
pub fn proof_in(comment: &str) -> Option<&str> {
    let Marker::Report { run, .. } = Marker::of(comment)? else { return None };
    let [open, close] = proof_marks(&run);
    Some(comment.split_once(&open)?.1.split_once(&close)?.0.trim())
}

/// One of the bot's comments, as a later run reads it. An offer goes without its proof and patch:
/// they would bury the reporter's words, and sway the stages that are meant to judge afresh.
pub fn for_a_later_run(comment: &str) -> &str {
    let text = Marker::text_under(comment);
    let Some(Marker::Report { run, offer: Some(_), .. }) = Marker::of(comment) else { return text };
    let [open, _] = proof_marks(&run);
    text.split_once(&open).map_or(text, |(opening, _)| opening.trim_end())
}

/// No model knows the key, so no output can hold these.
fn proof_marks(key: &str) -> [String; 2] {
    [format!("<!-- proof {key} -->"), format!("<!-- /proof {key} -->")]
}

/// Leaves out the largest blocks until the rest fit.
fn fitted(mut blocks: Vec<String>, limit: usize) -> Vec<String> {
    while blocks.iter().map(String::len).sum::<usize>() > limit
        && let Some(largest) = blocks.iter_mut().max_by_key(|block| block.len())
    {
        *largest = "*This part is too long for a comment. It is in the run's bundle.*".into();
    }
    blocks
}
