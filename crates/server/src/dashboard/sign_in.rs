//! The token, exchanged for a cookie.
//!
//! The cookie is an expiry time signed with the token. So it opens the dashboard on every machine
//! that shares the token, never the API, and ends when the token changes.

use axum::Form;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use jiff::Timestamp;
use minijinja::context;
use serde::Deserialize;

use super::render;
use crate::Shared;
use crate::token::{Token, constant_time_eq};

const COOKIE: &str = "reprobot_session";
const LIFETIME_SECONDS: i64 = 7 * 24 * 3600;

pub async fn require(State(app): Shared, request: Request, next: Next) -> Response {
    let headers = request.headers();
    if app.token.is_sent_in(headers) || has_session(&app.token, headers) {
        return next.run(request).await;
    }
    let wanted = request.uri().path_and_query().filter(|_| request.method() == Method::GET);
    form(wanted.map_or("/", |wanted| wanted.as_str()), false)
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
    let session = session(&app.token, Timestamp::now().as_second() + LIFETIME_SECONDS);
    let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let cookie = Cookie::build((COOKIE, session))
        .max_age(Duration::seconds(LIFETIME_SECONDS))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_secure);
    let next = if is_local(&sent.next) { &sent.next } else { "/" };
    ([(header::SET_COOKIE, cookie.to_string())], Redirect::to(next)).into_response()
}

pub async fn sign_out() -> Response {
    let expired = Cookie::build(COOKIE).max_age(Duration::ZERO);
    ([(header::SET_COOKIE, expired.to_string())], Redirect::to("/")).into_response()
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

fn session(token: &Token, expires: i64) -> String {
    format!("{expires}.{}", token.sign(&format!("session {expires}")))
}

fn has_session(token: &Token, headers: &HeaderMap) -> bool {
    let is_valid = |value: &str| {
        let expires = value.split_once('.')?.0.parse().ok()?;
        Some(
            expires > Timestamp::now().as_second()
                && constant_time_eq(&session(token, expires), value),
        )
    };
    let lines = headers.get_all(header::COOKIE).iter();
    lines
        .flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes())).flatten())
        .any(|cookie| cookie.name() == COOKIE && is_valid(cookie.value()) == Some(true))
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
            has_session(&token, &HeaderMap::from_iter([(header::COOKIE, cookie)]))
        };
        let soon = Timestamp::now().as_second() + 600;
        assert!(opens(session(&token, soon)));
        assert!(!opens(session(&other, soon)));
        assert!(!opens(session(&token, 1)));
        assert!(!opens(session(&token, 1).replacen('1', &soon.to_string(), 1)));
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
