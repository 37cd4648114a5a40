//! What the bot says on an issue.

use reprobot_record::findings::{Attachments, Outcome, Reason};
use reprobot_record::redact::Redacted;
use reprobot_record::render::text::{block, code, line};
use reprobot_record::render::{self, Links, Page, footer};
use reprobot_record::run::RunRecord;

use crate::issue::{MAX_RETRIES, Marker, Notice, State, TRIGGER, fix_branch};

/// GitHub takes 65,536 characters. The proof must also fit into a pull request.
const MAX_PROOF_BYTES: usize = 40_000;
const MAX_PATCH_BYTES: usize = 16_000;

/// The issue that a comment goes to.
pub struct Audience<'a> {
    pub issue: u64,
    pub reporter: &'a str,
    /// The word that addresses the bot.
    pub mention: &'a str,
    /// The page of the workflow run.
    pub log: Option<&'a str>,
}

/// What became of a proven fix.
pub enum Delivery {
    Pushed(Pushed),
    /// Its branch holds a person's commits, or has an open pull request.
    BranchInUse,
    Refused(Redacted),
}

pub struct Pushed {
    pub commit: String,
    pub title: String,
    pub try_fix: String,
    /// False if the address in `try_fix_ready` never answered.
    pub is_ready: bool,
    pub retries: u32,
    /// The default branch, if it has gained commits during the run.
    pub moved_on: Option<String>,
}

pub struct RunReport<'a> {
    /// Names the run in its marker.
    pub key: &'a str,
    pub record: &'a RunRecord,
    pub attachments: &'a Attachments,
    pub links: Links,
    pub delivery: Option<Delivery>,
}

impl Audience<'_> {
    /// The one comment of a run.
    pub fn run(&self, run: &RunReport) -> String {
        let mut blocks = vec![render::banner(run.record)];
        blocks.extend(render::failure(run.record));
        if let Some(findings) = run.record.findings() {
            let page = Page { record: run.record, attachments: run.attachments, links: &run.links };
            let [open, close] = proof_marks(run.key);
            blocks.push(open);
            blocks.extend(fitted(page.body(), MAX_PROOF_BYTES));
            blocks.push(close);
            blocks.extend(fitted(page.patches(), MAX_PATCH_BYTES));
            blocks.push(match &run.delivery {
                Some(delivery) => self.delivery(delivery, &run.links),
                None => self.next_step(findings.outcome, findings.reason),
            });
        }
        blocks.push(footer(run.record, &run.links, self.log));
        blocks.join("\n\n")
    }

    /// For a run that handed over nothing.
    pub fn no_result(&self) -> String {
        self.failure("the investigation ended without a result", None)
    }

    pub fn bad_result(&self, why: &str) -> String {
        self.failure("the result failed a safety check, so none of it was published", Some(why))
    }

    pub fn notice(&self, notice: Notice) -> String {
        let branch = code(&fix_branch(self.issue));
        match notice {
            Notice::AskAgain => format!(
                "{}, I could not tell from that whether the fix works for you. Does it? If not, what \
                 do you still see?",
                self.reporter()
            ),
            Notice::GaveUp => format!(
                "**Giving up:** the fix still does not work after {MAX_RETRIES} retries, so this needs \
                 a maintainer. The last try is on {branch}.\n\n{}",
                self.how_to_direct()
            ),
            Notice::Opened { pull_request } => {
                format!("Thank you for confirming. The fix is up for review in #{pull_request}.")
            }
            Notice::BranchMoved => format!(
                "**No pull request was opened:** {branch} no longer ends at the commit that was \
                 offered, and a confirmation holds for that commit only. A maintainer can open one \
                 from the branch by hand."
            ),
            Notice::BranchGone => format!(
                "**No pull request was opened:** {branch} has been deleted. {}",
                run_again()
            ),
            Notice::ByDesign => "Marked as by design. Closing the issue is up to you.".into(),
            Notice::TakenOver => {
                format!("It is yours. Add {} if you want me back on it.", code(TRIGGER))
            }
            Notice::WhichAction => format!(
                "I could not tell what you would like. Start a line with {}, and say which fix to \
                 make, that this is by design, or that you are taking over.",
                code(self.mention)
            ),
        }
    }

    fn failure(&self, why: &str, detail: Option<&str>) -> String {
        let blocks = [
            Some(format!("**Could not finish:** {why}.")),
            detail.map(|detail| block("text", &Redacted::new(detail))),
            Some(match self.log {
                Some(url) => format!("See [the log]({url}). {}", run_again()),
                None => run_again(),
            }),
        ];
        blocks.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    fn delivery(&self, delivery: &Delivery, links: &Links) -> String {
        let branch = code(&fix_branch(self.issue));
        let withheld = "### The fix was not pushed";
        match delivery {
            Delivery::Pushed(pushed) => self.ask(pushed, links),
            Delivery::BranchInUse => format!(
                "{withheld}\n\n{branch} holds someone's commits or has an open pull request, so it \
                 was left alone. Take `fix.patch` from the run's bundle, or rename the branch and add {}.",
                code(TRIGGER)
            ),
            Delivery::Refused(why) => {
                format!(
                    "{withheld}\n\nPushing {branch} failed:\n\n{}\n\n{}",
                    block("text", why),
                    run_again()
                )
            }
        }
    }

    fn ask(&self, pushed: &Pushed, links: &Links) -> String {
        let (commit, branch) = (links.commit(&pushed.commit), code(&fix_branch(self.issue)));
        let retry = match pushed.retries {
            0 => String::new(),
            retries => format!(" (retry {retries} of {MAX_RETRIES})"),
        };
        let mut asked = format!(
            "### Try the fix{retry}\n\n{}, does {commit} on {branch} solve it for you?\n\n{}\n\n",
            self.reporter(),
            block("sh", &pushed.try_fix)
        );
        if !pushed.is_ready {
            asked += "That build was not ready yet, so it may need a few more minutes. ";
        }
        if let Some(branch) = &pushed.moved_on {
            asked += &format!("{} has moved on since the commit that was tested. ", code(branch));
        }
        let [confirm, reject] =
            ["confirm", "reject"].map(|word| code(&format!("{} {word}", self.mention)));
        asked
            + &format!(
                "Reply here either way: a yes opens the pull request, and for a no, please say what \
                 you still see. A maintainer can answer for you, with {confirm} or {reject}."
            )
    }

    fn next_step(&self, outcome: Option<Outcome>, reason: Option<Reason>) -> String {
        let step = match (outcome, reason) {
            (_, Some(Reason::NeedsInfo)) => {
                format!("{}, could you add what is missing? {}", self.reporter(), run_again())
            }
            (_, Some(Reason::AlreadyFixed)) => {
                format!("{}, could you try the latest code?", self.reporter())
            }
            (_, Some(Reason::NeedsModel)) => {
                format!("Name a model in the operator's config. {}", run_again())
            }
            (Some(Outcome::NotReproduced), _) => format!(
                "This does not show that there is no bug. {}, exact steps and versions would help. {}",
                self.reporter(),
                run_again()
            ),
            (Some(Outcome::Failed), _)
            | (_, Some(Reason::NeedsBrowser | Reason::NeedsEnvironment)) => run_again(),
            _ => self.how_to_direct(),
        };
        format!("**Next:** {step}")
    }

    fn how_to_direct(&self) -> String {
        format!(
            "A maintainer can start a line with {} to say which fix to make, that this is by design, \
             or that they are taking over.",
            code(self.mention)
        )
    }

    /// The one person whom the bot ever mentions.
    fn reporter(&self) -> String {
        match self.reporter {
            login if login.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) => {
                format!("@{login}")
            }
            login => line(login),
        }
    }
}

/// Ends the thread that a retry investigates.
pub fn rejection_note(commit: &str) -> String {
    format!(
        "The fix offered above (commit {commit}) was rejected in the comments since. It is not in \
         this checkout. The next reproduction and fix have to cover what those comments describe."
    )
}

fn run_again() -> String {
    format!("A maintainer can add {} to run again.", code(TRIGGER))
}

/// The part of a run's comment that its pull request repeats.
pub fn proof_in(comment: &str) -> Option<&str> {
    let Marker::Report { run, .. } = Marker::of(comment)? else { return None };
    let [open, close] = proof_marks(&run);
    Some(comment.split_once(&open)?.1.split_once(&close)?.0.trim())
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

/// The name, colour and description of every label.
pub fn labels() -> impl Iterator<Item = [&'static str; 3]> {
    let states = State::ALL.iter().map(|state| {
        let (colour, description) = match state {
            State::Reproducing => ("fbca04", "reprobot is investigating"),
            State::AwaitingReporter => {
                ("1d76db", "A fix is pushed; the reporter is asked to try it")
            }
            State::Verified => ("0e8a16", "The fix is confirmed, and its pull request is open"),
            State::Reproduced => ("d93f0b", "Reproduced, with no fix on offer; needs a maintainer"),
            State::NotReproduced => ("d4c5f9", "reprobot could not show the reported behaviour"),
            State::Skipped => ("cfd3d7", "Not a bug report, or out of the sandbox's reach"),
            State::Failed => ("b60205", "reprobot could not finish, or gave up"),
            State::ByDesign => ("bfdadc", "It happens as reported, and looks intended"),
        };
        [state.label(), colour, description]
    });
    [[TRIGGER, "5319e7", "Ask reprobot to investigate"]].into_iter().chain(states)
}
