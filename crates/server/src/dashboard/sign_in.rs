//! The token, exchanged for a cookie.
//!
//! The cookie is an id and an expiry time, signed with the token. So it opens the dashboard on every
//! machine that shares the token, never the API, and ends when the token changes. The store
//! remembers the ids that have signed out.

use axum::Form;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use jiff::{SignedDuration, Timestamp};
use minijinja::context;
use serde::Deserialize;

use super::{Page, render};
use crate::Shared;
use crate::token::{Token, constant_time_eq};

const COOKIE: &str = "reprobot_session";
const LIFETIME_SECONDS: i64 = 7 * 24 * 3600;

struct Session {
    id: String,
    expires: Timestamp,
}

impl Session {
    fn until(expires: Timestamp) -> Self {
        Self { id: hex::encode(rand::random::<[u8; 16]>()), expires }
    }

    /// The session in the request's cookie, if `token` signed it and it has time left.
    fn sent_in(headers: &HeaderMap, token: &Token) -> Option<Self> {
        let read = |value: &str| {
            let mut parts = value.split('.');
            let (id, expires) = (parts.next()?.into(), parts.next()?.parse().ok()?);
            let session = Self { id, expires: Timestamp::from_second(expires).ok()? };
            let is_genuine = constant_time_eq(&session.signed(token), value);
            (is_genuine && session.expires > Timestamp::now()).then_some(session)
        };
        let lines = headers.get_all(header::COOKIE).iter();
        lines
            .flat_map(|line| {
                Cookie::split_parse(String::from_utf8_lossy(line.as_bytes())).flatten()
            })
            .filter(|cookie| cookie.name() == COOKIE)
            .find_map(|cookie| read(cookie.value()))
    }

    fn signed(&self, token: &Token) -> String {
        let text = format!("{}.{}", self.id, self.expires.as_second());
        format!("{text}.{}", token.sign(&format!("session {text}")))
    }
}

pub async fn require(State(app): Shared, request: Request, next: Next) -> Page {
    let is_signed_in = match Session::sent_in(request.headers(), &app.token) {
        Some(session) => !app.runner.store.is_signed_out(&session.id).await?,
        None => false,
    };
    if is_signed_in || app.token.is_sent_in(request.headers()) {
        return Ok(next.run(request).await);
    }
    let wanted = request.uri().path_and_query().filter(|_| request.method() == Method::GET);
    Ok(form(wanted.map_or("/", |wanted| wanted.as_str()), false))
}

#[derive(Deserialize)]
pub struct SignIn {
    token: String,
    #[serde(default)]
    next: String,
}

pub async fn submit(State(app): Shared, headers: HeaderMap, Form(sent): Form<SignIn>) -> Response {
    if !app.token.is(&sent.token) {
        return form(&sent.next, true);
    }
    let session = Session::until(Timestamp::now() + SignedDuration::from_secs(LIFETIME_SECONDS));
    let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let cookie = Cookie::build((COOKIE, session.signed(&app.token)))
        .max_age(Duration::seconds(LIFETIME_SECONDS))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_secure);
    let next = if is_local(&sent.next) { &sent.next } else { "/" };
    ([(header::SET_COOKIE, cookie.to_string())], Redirect::to(next)).into_response()
}

pub async fn sign_out(State(app): Shared, headers: HeaderMap) -> Page {
    if let Some(session) = Session::sent_in(&headers, &app.token) {
        app.runner.store.sign_out(&session.id, session.expires).await?;
    }
    let expired = Cookie::build(COOKIE).max_age(Duration::ZERO);
    Ok(([(header::SET_COOKIE, expired.to_string())], Redirect::to("/")).into_response())
}

/// What a form about `run_id` must send back. Another site cannot read it, so cannot forge the form.
pub fn csrf_token(token: &Token, run_id: &str) -> String {
    token.sign(&format!("form {run_id}"))
}

fn form(next: &str, wrong: bool) -> Response {
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
    (StatusCode::UNAUTHORIZED, challenge, render("sign-in.html", context!(next, wrong)))
        .into_response()
}

/// Browsers take `//host` and `/\host` for another site.
fn is_local(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_needs_this_token_and_time_left() {
        let (token, other) =
            (Token::new("the-token").unwrap(), Token::new("another-token").unwrap());
        let opens = |value: String| {
            let cookie = format!("theme=dark; {COOKIE}={value}").parse().unwrap();
            Session::sent_in(&HeaderMap::from_iter([(header::COOKIE, cookie)]), &token).is_some()
        };
        let live = Session::until(Timestamp::now() + SignedDuration::from_mins(10));
        let expired = Session::until(Timestamp::UNIX_EPOCH).signed(&token);
        assert!(opens(live.signed(&token)));
        assert!(!opens(live.signed(&other)));
        assert!(!opens(live.signed(&token).replace(&live.id, "another")));
        assert!(!opens(expired.replace(".0.", &format!(".{}.", live.expires.as_second()))));
        assert!(!opens(expired));
    }

    #[test]
    fn signing_in_never_leads_to_another_site() {
        assert!(is_local("/runs?state=failed"));
        for path in
            ["", "//example.test", "/\\example.test", "/\t/example.test", "https://example.test"]
        {
            assert!(!is_local(path), "{path}");
        }
    }
}
