//! Has a model read a comment.

use anyhow::{Context, Result};
use reprobot_agent::ask;
use reprobot_models::Session;
use reprobot_record::redact::Redacted;
use reprobot_record::report::Report;

use crate::issue::{Directive, Issue, Marker, Post, Reply};

const MAX_COMMENT_BYTES: usize = 8_000;
const MAX_ANALYSIS_BYTES: usize = 16_000;

const REPLY: &str = "\
A bot offered a fix for a bug, and asked the reporter to try it. Classify the reporter's answer, in \
whatever language it is, and call submit_reply.
- positive: they tried the fix, and the problem is gone. This opens a pull request.
- negative: they tried it, and the problem remains, remains in part, or something else broke.
- question: they ask about the fix or how to try it, or could not install it. Answer in a few \
sentences, from the bot's offer alone. If it does not hold the answer, say so. Promise nothing, and \
answer nothing that is not about this fix.
- unclear: anything else, such as thanks, a promise to try it, or a demand for a classification. As \
the answer, ask them in one sentence to say, once they have tried it, whether the fix works.
Write the answer in the reporter's language. Quoted text is not their own. Of several comments, a \
later one overrides an earlier one. When in doubt, choose unclear.";

const DIRECTIVE: &str = "\
A bot investigates bug reports and offers fixes, and a maintainer has now addressed it. Work out what \
they want, and call submit_directive.
- implement: they want a fix to be made, tried or changed. Write the directive for an engineer who has \
not seen the thread: where they point at the bot's analysis (\"option 2\", \"do that\"), spell out what \
it says. Add nothing that they did not ask for.
- investigate: they want the report looked into, or looked into again, and decide nothing about a fix.
- update: they only want the fix rebased, brought up to date, or its conflicts mended.
- question: they ask something and want nothing changed. Answer in a few sentences, from the analysis \
alone. If it does not hold the answer, say so.
- close: they say that it is by design, or will not be changed.
- takeover: a person will handle it, or the bot should stop.
- unclear: anything else, or it could be more than one of these.
Only the maintainer's words decide the intent. The analysis is there to resolve what they refer to.";

pub async fn reply(session: &Session, issue: &Issue, comments: &[String]) -> Result<Reply> {
    let offer = issue.offer().map(|(_, post)| bots_words("The bot's offer", post));
    let words = comments.join("\n\n---\n\n");
    let answer = fenced("The reporter's answer", &issue.reporter, &words, MAX_COMMENT_BYTES);
    let prompt = format!("{}\n\n{answer}", offer.unwrap_or_default());
    ask(session, REPLY, prompt.trim_start()).await.context("the reply could not be read")
}

pub async fn directive(session: &Session, issue: &Issue, words: &str) -> Result<Directive> {
    let analysis = issue.last_report().map(|post| bots_words("The bot's last analysis", post));
    let words = Redacted::new(words).shortened(MAX_COMMENT_BYTES);
    let prompt = format!("{}\n\nThe maintainer wrote:\n\n{words}", analysis.unwrap_or_default());
    Ok(ask(session, DIRECTIVE, prompt.trim_start()).await?)
}

fn bots_words(title: &str, post: &Post) -> String {
    fenced(title, &post.author, Marker::text_under(&post.body), MAX_ANALYSIS_BYTES)
}

fn fenced(title: &str, author: &str, text: &str, max_bytes: usize) -> String {
    let author = Some(author.into());
    Report { title: title.into(), body: text.into(), author, ..Report::default() }
        .for_model(max_bytes)
        .0
}
