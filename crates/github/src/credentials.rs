//! What the bot signs in with.

use std::sync::Arc;

use anyhow::{Context, bail};
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reprobot_record::redact::hold_secret;
use serde_json::json;

use crate::variable;

#[derive(Clone)]
pub struct Credentials(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Anonymous,
    /// `login` names the account of a token that cannot ask for its own.
    Token {
        token: String,
        login: Option<String>,
    },
    App(Arc<App>),
}

pub(crate) struct App {
    id: String,
    key: EncodingKey,
}

impl Credentials {
    pub fn token(token: &str, login: Option<String>) -> Self {
        let token = token.trim().to_owned();
        hold_secret(&token);
        Self(Kind::Token { token, login })
    }

    pub fn app(id: &str, private_key: &str) -> anyhow::Result<Self> {
        // Environment files keep the key on one line.
        let pem = private_key.trim().replace("\\n", "\n");
        hold_secret(&pem);
        let key = EncodingKey::from_rsa_pem(pem.as_bytes()).context(
            "APP_PRIVATE_KEY is not an RSA key; set it to the whole of the App's .pem file",
        )?;
        Ok(Self(Kind::App(Arc::new(App { id: id.trim().to_owned(), key }))))
    }

    /// For the bot's writes: `REPROBOT_WRITE_TOKEN`, else `APP_ID` and `APP_PRIVATE_KEY`.
    pub fn from_env() -> anyhow::Result<Self> {
        match ["REPROBOT_WRITE_TOKEN", "APP_ID", "APP_PRIVATE_KEY"].map(variable) {
            [Some(token), ..] => Ok(Self::token(&token, variable("REPROBOT_BOT_LOGIN"))),
            [_, Some(id), Some(key)] => Self::app(&id, &key),
            _ => bail!(
                "there is no write token; set REPROBOT_WRITE_TOKEN, or both APP_ID and APP_PRIVATE_KEY"
            ),
        }
    }

    /// For the program's own reads, which a public repository allows to anyone.
    pub(crate) fn reader() -> Self {
        let token = ["GITHUB_TOKEN", "GH_TOKEN", "AGENT_GH_TOKEN"].into_iter().find_map(variable);
        token.map_or(Self(Kind::Anonymous), |token| Self::token(&token, None))
    }
}

impl App {
    /// GitHub takes ten minutes at most, and advises backdating by one for the drift of clocks.
    pub fn jwt(&self) -> jsonwebtoken::errors::Result<String> {
        let now = Timestamp::now().as_second();
        let claims = json!({"iss": self.id, "iat": now - 60, "exp": now + 480});
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key)
    }
}
