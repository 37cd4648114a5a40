//! A conversation, which may last for several stages.

use std::mem;

use reprobot_models::{Image, Reply, Session, ToolCall, Transcript};
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::{Stage, Submission};
use serde_json::Value;

use crate::stage::OpenStage;
use crate::tools::{NoTools, ToolSpec, Toolbox};

/// One stage with no tools but its submit tool.
pub async fn ask<T: Submission>(
    session: &Session,
    system: impl Into<String>,
    prompt: impl Into<String>,
) -> Result<T, RunError> {
    let mut conversation =
        Conversation::new(session.clone(), system, NoTools, [ToolSpec::submit::<T>()]);
    conversation.begin::<T>(prompt).valid_submission().await
}

pub struct Conversation<B> {
    session: Session,
    transcript: Transcript,
    toolbox: B,
    /// The toolbox's tools, without the submit tools.
    tool_names: Vec<&'static str>,
    pub(crate) outbox: Outbox,
}

/// What the model will be told next. It waits here because a submission is answered only once
/// it has been judged.
#[derive(Default)]
pub(crate) struct Outbox {
    /// One for each call of the last reply.
    pub results: Vec<String>,
    /// Which of the results answers a submission.
    pub submission: Option<usize>,
    images: Vec<Image>,
    pub notes: Vec<String>,
}

impl<B: Toolbox> Conversation<B> {
    /// The tool list never changes, or the provider's cache would be lost. So `submit_specs` holds
    /// the submit tool of every stage to come.
    pub fn new(
        session: Session,
        system_prompt: impl Into<String>,
        toolbox: B,
        submit_specs: impl IntoIterator<Item = ToolSpec>,
    ) -> Self {
        let specs = toolbox.specs();
        let tool_names = specs.iter().map(|spec| spec.0.name).collect();
        let tools = specs.into_iter().chain(submit_specs).map(|spec| spec.0).collect();
        let transcript = Transcript::new(system_prompt.into(), tools);
        Self { session, transcript, toolbox, tool_names, outbox: Outbox::default() }
    }

    pub fn toolbox(&mut self) -> &mut B {
        &mut self.toolbox
    }

    /// Shows these with the next message.
    pub fn show(&mut self, images: impl IntoIterator<Item = Image>) {
        self.outbox.images.extend(images);
    }

    /// Starts the stage that ends with a `T`. An earlier submission that was not rejected is accepted.
    pub fn begin<T: Submission>(&mut self, instructions: impl Into<String>) -> OpenStage<'_, T, B> {
        self.outbox.notes.push(instructions.into());
        OpenStage::new(self)
    }

    pub(crate) fn has_tools(&self) -> bool {
        !self.tool_names.is_empty()
    }

    /// Moves the outbox into the transcript. Results must directly follow their calls.
    pub(crate) fn deliver(&mut self) {
        let Outbox { results, images, notes, .. } = mem::take(&mut self.outbox);
        if !results.is_empty() {
            self.transcript.answer(results);
        }
        images.iter().for_each(|image| self.transcript.show(image));
        if !notes.is_empty() {
            self.transcript.say(notes.join("\n\n"));
        }
    }

    /// The limit that makes the coming turn the last. Without tools, every turn is for submitting.
    pub(crate) fn shortage(&self, stage: Stage) -> Option<RunError> {
        self.has_tools().then(|| self.session.shortage(stage, &self.transcript))?
    }

    pub(crate) async fn next_reply(
        &mut self,
        stage: Stage,
        mut schema: Option<&Value>,
    ) -> Result<Reply, RunError> {
        self.deliver();
        if self.session.is_full(stage, &self.transcript) && self.transcript.is_worth_pruning() {
            self.transcript.prune();
        }
        loop {
            match self.session.call(stage, &mut self.transcript, schema).await {
                Err(error)
                    if error.code == ErrorCode::ContextOverflow && self.transcript.prune() => {}
                // One may be too large, or the model may have no sight. No code says which.
                Err(error)
                    if error.message.to_lowercase().contains("image")
                        && self.transcript.drop_images() => {}
                // Not every server takes a response schema, and the request in words may be enough.
                Err(error) if error.code == ErrorCode::ProviderError && schema.take().is_some() => {
                }
                result => return result,
            }
        }
    }

    /// Runs a call that is not the stage's submission, and gives the text of its result.
    pub(crate) async fn run_tool(
        &mut self,
        stage: Stage,
        call: &ToolCall,
    ) -> Result<String, RunError> {
        if !self.tool_names.contains(&call.name.as_str()) {
            let names = [&self.tool_names[..], &[stage.submit_tool()]].concat().join(", ");
            return Ok(format!(
                "`{}` is not a tool of the {stage} stage. Use one of: {names}.",
                call.name
            ));
        }
        let output = self.session.in_time(self.toolbox.call(&call.name, call.args.clone())).await?;
        self.outbox.images.extend(output.image);
        Ok(if output.text.trim().is_empty() { "(no output)".into() } else { output.text })
    }
}
