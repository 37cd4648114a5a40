//! The bot's short comments: its answers, and that a run has started.

use reprobot_record::render::text::{block, code, quote};

use super::{Audience, run_again};
use crate::issue::{Base, MAX_RERUNS, MAX_RETRIES, Marker, Notice, Purpose, State, TRIGGER, Work};

/// Replaces the announcement of a run that was never reported.
pub const CUT_SHORT: &str = "I started on this, and the run was ended before it had a result.";

const COMMANDS: [(&str, &str); 7] = [
    ("investigate", "investigate the issue from the start"),
    ("status", "say where it stands"),
    ("stop", "cancel the run, or leave the issue alone"),
    ("confirm", "open the pull request for the fix on offer"),
    ("reject WHY", "try another fix"),
    ("update", "prove the fix again on the latest base, and mend conflicts"),
    ("ANYTHING ELSE", "make or change the fix as you say, answer a question, or hand over to you"),
];

impl Audience<'_> {
    pub fn started(&self, work: &Work, watch: Option<&str>) -> String {
        let doing = match (work.purpose, work.base()) {
            (Purpose::Investigate, _) => "I am looking into this.",
            (Purpose::Rerun, _) => "Thank you. I am trying again with that.",
            (Purpose::Retry, _) => "Thank you. I am working on another fix.",
            (Purpose::Revise, _) => "I am revising the fix.",
            (_, Base::Conflicts) => {
                "**This branch conflicts with its base.** I am mending that, and will prove the fix again."
            }
            _ => "The base has moved since this fix was proven, so I am proving it again there.",
        };
        format!("{doing} The result will follow in a new comment.{}", watching(watch))
    }

    pub fn refusal(&self, notice: &Notice) -> String {
        format!("I have taken {} off. {}", code(TRIGGER), self.notice(notice))
    }

    /// For the reviewers, who may not follow the issue.
    pub fn taken_back(&self) -> String {
        format!(
            "**The confirmation has been taken back:** by the latest word in #{}, this fix does not \
             work after all. Please read that before merging. To have it revised, start a line with \
             {} and say how.",
            self.issue.number,
            self.command("")
        )
    }

    pub fn notice(&self, notice: &Notice) -> String {
        let (branch, reporter, me) = (self.branch(), self.reporter(), self.command(""));
        let pull = self.pull();
        match notice {
            Notice::AskAgain => format!(
                "{reporter}, I could not tell from that whether the fix works for you. Does it? If \
                 not, what do you still see?"
            ),
            Notice::GaveUp => format!(
                "**Giving up:** the fix still does not work after {MAX_RETRIES} retries, so this needs \
                 a maintainer. The last try is on {branch}.\n\n{}",
                self.how_to_direct()
            ),
            Notice::NoMoreReruns => format!(
                "Thank you, {reporter}. I have tried {MAX_RERUNS} more times with your answers, so I \
                 am leaving this one to the maintainers. {}",
                run_again()
            ),
            Notice::NoMoreReading => format!(
                "{reporter}, I am leaving further comments to the maintainers. You can still write {} \
                 if the fix works, or {} and what you see if it does not.",
                self.command("confirm"),
                self.command("reject")
            ),
            Notice::Opened { pull_request } => {
                format!("Thank you for confirming. The fix is up for review in #{pull_request}.")
            }
            Notice::NotOpened(why) => format!(
                "Thank you for confirming. **The pull request could not be opened:**\n\n{}\n\nA \
                 workflow's own token needs \"Allow GitHub Actions to create and approve pull \
                 requests\" in the repository's settings. A maintainer can try again with {}.",
                block("text", why),
                self.command("confirm")
            ),
            Notice::BranchMoved => format!(
                "**No pull request was opened:** {branch} no longer ends at the commit that was \
                 offered, and a confirmation holds for that commit only. A maintainer can open one \
                 from the branch by hand."
            ),
            Notice::BranchGone => {
                format!("**I cannot go on with this fix:** {branch} has been deleted. {}", run_again())
            }
            Notice::TakenBack => format!(
                "Thank you for saying so. The fix in {pull} no longer counts as confirmed, and what \
                 happens to it is up to the maintainers."
            ),
            Notice::Reply(answer) => format!(
                "{}\n\n<sub>A model's answer, from what the last run found. Nothing was run for it.</sub>",
                quote(answer)
            ),
            Notice::ByDesign => "Marked as by design. Closing the issue is up to you.".into(),
            Notice::TakenOver => format!("It is yours. Start a line with {me} if you want me back on it."),
            Notice::Stopped { back_to: Some(_) } => format!("Stopped. {branch} stays as it is."),
            Notice::Stopped { back_to: None } => format!(
                "Stopped{}. I will do nothing more here until a maintainer asks.",
                if self.issue.is_running() { ", and the run's result will not be posted" } else { "" }
            ),
            Notice::Status => self.status(),
            Notice::Help => self.help(),
            Notice::UpToDate => format!("{branch} already holds all of its base, so there is nothing to update."),
            Notice::WhichAction => format!(
                "I could not tell what you would like. Start a line with {me}, and say which fix to \
                 make, that this is by design, or that you are taking over. {} lists the commands.",
                self.command("help")
            ),
            Notice::Unreadable(why) => format!(
                "I have done nothing, since no model could read that for me:\n\n{}\n\nThe commands \
                 that {} lists need no model.",
                block("text", why),
                self.command("help")
            ),
            Notice::Busy => format!(
                "A run is under way, so I have not acted on this. Ask again once it has reported, or \
                 end it with {}.",
                self.command("stop")
            ),
            Notice::Overtaken => "A later command has replaced an earlier one, which I have not acted on.".into(),
            Notice::NothingOnOffer => format!(
                "No fix was on offer when you wrote that, so I have done nothing. {}",
                self.status()
            ),
            Notice::PullIsOpen => format!(
                "The fix is in review in {pull}, so I have started no new investigation. Start a line \
                 with {me} to say what to change in it, or close it first."
            ),
            Notice::IssueIsClosed => format!("#{} is closed, so I have done nothing.", self.issue.number),
            Notice::PullIsClosed => format!(
                "This pull request is closed, so I have done nothing. Reopen it, or ask me in #{}.",
                self.issue.number
            ),
            Notice::NotMyPull => "I work only on issues, and on the newest pull request that I opened for each, so I have done nothing here.".into(),
            Notice::NotAMaintainer => "Only a maintainer can ask for an investigation.".into(),
            Notice::Enough => "I have commented here so often today that I may be talking to another program. I have not acted on this, and will be silent here for up to a day.".into(),
        }
    }

    fn status(&self) -> String {
        let issue = self.issue;
        let stands = match issue.state() {
            _ if !issue.is_open => "The issue is closed.".into(),
            Some(State::Reproducing) => return self.under_way(),
            Some(State::AwaitingReporter) => format!(
                "A fix is on offer on {}, and waits for the reporter's yes or no, or for {}.",
                self.branch(),
                self.command("confirm")
            ),
            Some(State::NeedsInfo) => "I am waiting for the reporter's answers.".into(),
            Some(State::Verified) => {
                format!("The fix is confirmed, and is in review in {}.", self.pull())
            }
            Some(state) => {
                format!("The issue stands at {}, and waits for a maintainer.", code(state.label()))
            }
            None => format!("I am not working on this. {} starts me.", self.command("investigate")),
        };
        match issue.last_report() {
            Some(post) => format!("{stands} See [the last result]({}).", self.address_of(post)),
            None => stands,
        }
    }

    fn under_way(&self) -> String {
        match self.issue.live_run().map(|(_, post)| (post.created_at, &post.marker)) {
            Some((since, Some(Marker::Started { watch, .. }))) => format!(
                "A run has been under way since {}.{}",
                since.strftime("%H:%M UTC on %F"),
                watching(watch.as_deref())
            ),
            _ => "A run is under way.".into(),
        }
    }

    fn help(&self) -> String {
        let rows = COMMANDS.map(|(words, does)| format!("| {} | {does} |", self.command(words)));
        format!(
            "A maintainer can start a line with one of these, on an issue or on my pull request.\n\n\
             | Write | And I will |\n|---|---|\n{}\n\n\
             A review that asks for changes needs no command: I read it with its line comments.",
            rows.join("\n")
        )
    }

    fn pull(&self) -> String {
        self.issue
            .pull
            .as_ref()
            .map_or("its pull request".into(), |pull| format!("#{}", pull.number))
    }
}

fn watching(watch: Option<&str>) -> String {
    watch.map(|url| format!(" [Watch the run]({url}).")).unwrap_or_default()
}
