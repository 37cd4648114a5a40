//! Who the bot is to GitHub, and the token that says so.

use jiff::{SignedDuration, Timestamp};
use reprobot_record::redact::hold_secret;
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Account, ApiError, Http, Result, none_on};
use crate::credentials::{App, Kind};

/// A token must outlast the push that it is fetched for.
const TOKEN_MARGIN: SignedDuration = SignedDuration::from_mins(10);

#[derive(Deserialize)]
pub(super) struct InstallationToken {
    token: String,
    expires_at: Timestamp,
}

impl Http {
    /// The account that comments appear under.
    pub async fn login(&self) -> Result<String> {
        match &self.credentials {
            Kind::App(app) => {
                let about: Value = self.as_app(app, Method::GET, "/app", None).await?;
                let login = about["slug"].as_str().map(|slug| format!("{slug}[bot]"));
                login.ok_or_else(|| ApiError::permanent("GitHub does not name the App".into()))
            }
            Kind::Token { login: Some(login), .. } => Ok(login.clone()),
            _ => {
                let token = self.token().await?;
                let user = self
                    .retrying(|_| self.send(token.as_deref(), Method::GET, "/user", None))
                    .await;
                match user {
                    Ok((Account { login }, _)) => Ok(login),
                    // A workflow's own token is no user.
                    Err(error) if error.is(StatusCode::FORBIDDEN) => {
                        Ok("github-actions[bot]".into())
                    }
                    Err(error) => Err(error),
                }
            }
        }
    }

    /// An App's token lasts an hour, less than a long run, so it is minted when it is needed.
    pub async fn token(&self) -> Result<Option<String>> {
        let app = match &self.credentials {
            Kind::Anonymous => return Ok(None),
            Kind::Token { token, .. } => return Ok(Some(token.clone())),
            Kind::App(app) => app,
        };
        let mut minted = self.minted.lock().await;
        if minted.as_ref().is_none_or(|minted| minted.expires_at < Timestamp::now() + TOKEN_MARGIN)
        {
            *minted = Some(self.mint(app).await?);
        }
        Ok(minted.as_ref().map(|minted| minted.token.clone()))
    }

    async fn installation(&self, app: &App) -> Result<Value> {
        let repository = &self.repository;
        let path = format!("/repos/{repository}/installation");
        none_on(StatusCode::NOT_FOUND, self.as_app(app, Method::GET, &path, None).await)?
            .ok_or_else(|| {
                ApiError::permanent(format!("the GitHub App is not installed on {repository}"))
            })
    }

    async fn mint(&self, app: &App) -> Result<InstallationToken> {
        let installation = self.installation(app).await?;
        let scope = json!({
            "repositories": [self.repository.rsplit('/').next()],
            "permissions": {"issues": "write", "contents": "write", "pull_requests": "write"},
        });
        let path = format!("/app/installations/{}/access_tokens", installation["id"]);
        let minted: InstallationToken = self.as_app(app, Method::POST, &path, Some(&scope)).await?;
        hold_secret(&minted.token);
        Ok(minted)
    }

    async fn as_app<T: DeserializeOwned>(
        &self,
        app: &App,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T> {
        let method = &method;
        self.retrying(|_| async move {
            let jwt = app.jwt().map_err(|why| {
                ApiError::permanent(format!("APP_PRIVATE_KEY cannot sign: {why}"))
            })?;
            Ok(self.send(Some(&jwt), method.clone(), path, body).await?.0)
        })
        .await
    }
}
