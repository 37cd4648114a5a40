//! The loop: from a stage's instructions to a submission.

use std::marker::PhantomData;

use reprobot_models::{Reply, ToolCall};
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::Submission;
use serde_json::Value;

use crate::conversation::Conversation;
use crate::repetition::{Pace, Repetition};
use crate::schema;
use crate::tools::{Toolbox, parse_args};

const TRIES: u32 = 3;
/// After one reply without a call comes a nudge, after this many a repair turn, and then the end.
const SILENCES_BEFORE_REPAIR: u32 = 2;
/// How many opening braces of a prose reply are tried as the start of a submission.
const BRACES_TRIED: usize = 16;

/// A stage that is waiting for its submission, a `T`.
pub struct OpenStage<'a, T, B> {
    conversation: &'a mut Conversation<B>,
    tries: u32,
    /// Replies in a row that called no tool.
    silences: u32,
    repetition: Repetition,
    /// Set once the model has been told that this limit leaves it one turn.
    limit: Option<RunError>,
    last_rejection: String,
    /// The submit tool of an earlier stage that may be called again, and its last arguments.
    amendable: Option<&'static str>,
    amendment: Option<Value>,
    submission: PhantomData<fn() -> T>,
}

/// What a turn submitted, if anything: a claim, or what is wrong with its shape.
type Submitted<T> = Option<Result<T, String>>;

impl<'a, T: Submission, B: Toolbox> OpenStage<'a, T, B> {
    pub(crate) fn new(conversation: &'a mut Conversation<B>) -> Self {
        Self {
            conversation,
            tries: 0,
            silences: 0,
            repetition: Repetition::default(),
            limit: None,
            last_rejection: String::new(),
            amendable: None,
            amendment: None,
            submission: PhantomData,
        }
    }

    /// Lets the model work until it submits. None once its three tries are used.
    ///
    /// A model that keeps repeating itself ends in `ModelStuck`, and one that will not call a tool
    /// in `InvalidOutput`.
    pub async fn next_submission(&mut self) -> Result<Option<T>, RunError> {
        loop {
            self.fail_if_cut_short()?;
            if self.tries == TRIES {
                return Ok(None);
            }
            self.announce_last_turn();
            let repair = (self.silences == SILENCES_BEFORE_REPAIR).then(|| schema::of::<T>().1);
            let reply = self.conversation.next_reply(T::STAGE, repair.as_ref()).await?;
            let submitted = if reply.calls.is_empty() || reply.broken {
                self.read_prose(&reply)?
            } else {
                self.run_calls(&reply.calls).await?
            };
            let Some(submitted) = submitted else { continue };
            self.tries += 1;
            match submitted {
                Ok(claim) => return Ok(Some(claim)),
                Err(fault) => self.reject(fault),
            }
        }
    }

    /// The next submission, for a stage that fails the run without one.
    pub async fn valid_submission(&mut self) -> Result<T, RunError> {
        let claim = self.next_submission().await?;
        claim.ok_or_else(|| {
            invalid_output::<T>(&format!("in {TRIES} tries. {}", self.last_rejection))
        })
    }

    /// Sends the last submission back, with the evidence against it.
    pub fn reject(&mut self, evidence: impl Into<String>) {
        self.last_rejection = evidence.into();
        let message =
            format!("Not accepted. {}\nTries left: {}.", self.last_rejection, TRIES - self.tries);
        let outbox = &mut self.conversation.outbox;
        match outbox.submission {
            Some(index) => outbox.results[index] = message,
            None => outbox.notes.push(message),
        }
    }

    /// Sends back a submission that was sound, for a reason that came up later. It costs no try.
    pub fn reopen(&mut self, reason: impl Into<String>) {
        self.tries -= 1;
        self.reject(reason);
    }

    /// Lets the model submit an earlier stage's `U` again, to be judged with its next `T`.
    pub fn allow_amending<U: Submission>(&mut self) {
        self.amendable = Some(U::STAGE.submit_tool());
    }

    pub fn take_amendment(&mut self) -> Option<Value> {
        self.amendment.take()
    }

    /// Fails with the budget stop or timeout, if that forced the last submission. Call it before
    /// believing a negative claim: a model that was cut short has not shown that nothing is there.
    pub fn fail_if_cut_short(&self) -> Result<(), RunError> {
        self.limit.clone().map_or(Ok(()), Err)
    }

    pub fn toolbox(&mut self) -> &mut B {
        self.conversation.toolbox()
    }

    fn announce_last_turn(&mut self) {
        self.conversation.deliver();
        self.limit = self.conversation.shortage(T::STAGE);
        if self.limit.is_some() {
            let submit = T::STAGE.submit_tool();
            self.note(format!(
                "The run is about to reach a limit, so this is your last turn. \
                 Call {submit} now with what you have. No other tool will run."
            ));
        }
    }

    async fn run_calls(&mut self, calls: &[ToolCall]) -> Result<Submitted<T>, RunError> {
        self.silences = 0;
        let mut submitted = None;
        for (index, call) in calls.iter().enumerate() {
            let is_submission = call.name == T::STAGE.submit_tool();
            let result = if is_submission && submitted.is_none() {
                submitted = Some(parse_args(call.args.clone()));
                self.conversation.outbox.submission = Some(index);
                "Accepted.".into()
            } else if is_submission {
                "Ignored: only the first submission of a reply counts.".into()
            } else if self.amendable == Some(&call.name) {
                self.amendment = Some(call.args.clone());
                format!("Noted. It is checked when you call {}.", T::STAGE.submit_tool())
            } else if self.limit.is_some() {
                "Not run: the run has reached a limit.".into()
            } else {
                self.conversation.run_tool(T::STAGE, call).await?
            };
            self.conversation.outbox.results.push(result);
        }
        if submitted.is_some() {
            return Ok(submitted);
        }
        if !self.conversation.has_tools() {
            return Ok(Some(Err(format!("The only tool is {}.", T::STAGE.submit_tool()))));
        }
        self.fail_if_cut_short()?;
        self.watch_for_repetition(calls)?;
        Ok(None)
    }

    fn watch_for_repetition(&mut self, calls: &[ToolCall]) -> Result<(), RunError> {
        match self.repetition.observe(calls, &self.conversation.outbox.results) {
            Pace::Moving => {}
            Pace::Repeating => self.note(format!(
                "You are repeating yourself. Try something different, or call {} with what you \
                 know. More of the same will end the run.",
                T::STAGE.submit_tool()
            )),
            Pace::Stuck => {
                let message = format!(
                    "the model kept repeating itself in the {} stage, though warned",
                    T::STAGE
                );
                return Err(RunError::new(ErrorCode::ModelStuck, message));
            }
        }
        Ok(())
    }

    /// Takes a submission that was written as JSON, or else asks for one.
    fn read_prose(&mut self, reply: &Reply) -> Result<Submitted<T>, RunError> {
        let cut_off =
            "Your reply was cut off or malformed, so nothing in it was run. Write less at a time.";
        self.conversation.outbox.results = vec![cut_off.into(); reply.calls.len()];
        let fault = match submission_in(&reply.text) {
            _ if reply.broken => cut_off.into(),
            Some(Ok(claim)) => {
                self.silences = 0;
                return Ok(Some(Ok(claim)));
            }
            Some(Err(fault)) => fault,
            None => "Your reply called no tool.".into(),
        };
        self.fail_if_cut_short()?;
        self.silences += 1;
        let submit = T::STAGE.submit_tool();
        let remedy = match self.silences {
            ..SILENCES_BEFORE_REPAIR if self.conversation.has_tools() => {
                format!("Nobody reads prose here. Go on with your tools, or finish with {submit}.")
            }
            ..SILENCES_BEFORE_REPAIR => format!("Answer by calling {submit}."),
            SILENCES_BEFORE_REPAIR => format!(
                "Reply with the arguments for {submit} as one JSON object, and nothing else."
            ),
            _ => {
                return Err(invalid_output::<T>(&format!(
                    "after a nudge and a repair turn. It was told: {fault}"
                )));
            }
        };
        self.note(format!("{fault} {remedy}"));
        // Without tools, every reply is a try.
        if !self.conversation.has_tools() {
            self.tries += 1;
            self.last_rejection = fault;
        }
        Ok(None)
    }

    fn note(&mut self, text: String) {
        self.conversation.outbox.notes.push(text);
    }
}

fn invalid_output<T: Submission>(detail: &str) -> RunError {
    let message = format!("the model gave no valid {} {detail}", T::STAGE.submit_tool());
    RunError::new(ErrorCode::InvalidOutput, message)
}

/// The first JSON object in `prose` that is a valid `T`, or else the fault of the first of all.
fn submission_in<T: Submission>(prose: &str) -> Submitted<T> {
    let object_at = |(start, _)| {
        serde_json::Deserializer::from_str(&prose[start..]).into_iter::<Value>().next()?.ok()
    };
    let parsed = prose.match_indices('{').take(BRACES_TRIED).filter_map(object_at).map(parse_args);
    parsed.min_by_key(Result::is_err)
}
