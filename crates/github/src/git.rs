//! Git as the bot: under its own name, and with no stored credentials.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use reprobot_git::Git;
use reprobot_record::redact::hold_secret;

pub const BOT_NAME: &str = "reprobot";
pub const BOT_EMAIL: &str = "reprobot@reprobot.invalid";

/// Sends `token` to `remote` alone. It goes by the environment, which other users cannot read.
pub fn signed_in(folder: &Path, remote: &str, token: &str) -> Git {
    let secret = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
    hold_secret(&secret);
    Git::at(folder)
        .setting("credential.helper=")
        .setting("push.gpgSign=false")
        .with("GIT_AUTHOR_NAME", BOT_NAME)
        .with("GIT_AUTHOR_EMAIL", BOT_EMAIL)
        .with("GIT_COMMITTER_NAME", BOT_NAME)
        .with("GIT_COMMITTER_EMAIL", BOT_EMAIL)
        .with("GIT_CONFIG_COUNT", "1")
        .with("GIT_CONFIG_KEY_0", format!("http.{remote}.extraHeader"))
        .with("GIT_CONFIG_VALUE_0", format!("Authorization: Basic {secret}"))
}
