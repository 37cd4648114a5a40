//! Git over HTTP, as on a real server: git's own backend, behind a check of the token.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};

use super::fake::serve;
use super::scene::{FIXED_CART, Scene};
use crate::support::Ran;

/// `x-access-token:token-of-cart-bot[bot]`
const SIGNED_IN: &str = "Basic eC1hY2Nlc3MtdG9rZW46dG9rZW4tb2YtY2FydC1ib3RbYm90XQ==";

async fn backend(
    State(root): State<PathBuf>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Result<([(&'static str, String); 1], Vec<u8>), StatusCode> {
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    if header("authorization") != SIGNED_IN {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let mut git = Command::new("git")
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", root)
        .envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REMOTE_USER", "bot"),
            ("REQUEST_METHOD", method.as_str()),
        ])
        .envs([("PATH_INFO", uri.path()), ("QUERY_STRING", uri.query().unwrap_or_default())])
        .envs([("CONTENT_TYPE", header("content-type")), ("GIT_PROTOCOL", header("git-protocol"))])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    git.stdin.take().unwrap().write_all(&body).unwrap();
    let output = git.wait_with_output().unwrap().stdout;
    let (head, body) =
        output.split_at(output.windows(4).position(|end| end == b"\r\n\r\n").unwrap() + 4);
    let kind =
        str::from_utf8(head).unwrap().lines().find_map(|line| line.strip_prefix("Content-Type: "));
    Ok(([("content-type", kind.unwrap().to_owned())], body.to_vec()))
}

#[test]
fn branches_are_pushed_and_deleted_with_the_minted_token() {
    let (scene, _fake) = Scene::new();
    let server = serve(Router::new().fallback(backend).with_state(scene.machine.path("server")));
    let job =
        |job, event| Ran::of(scene.command(job, event).env("GITHUB_SERVER_URL", &server)).exits(0);

    let trigger = scene.trigger();
    job("plan", &trigger);
    scene.hand_over(&scene.fixed(FIXED_CART));
    job("publish", &trigger);
    scene.is_in("awaiting-reporter");
    assert_eq!(scene.host.bot_branches(), ["bot/artifacts-1", "bot/fix-1"]);
    scene.host.origin.git(&["fsck", "--strict"]);

    let closed = scene.host.close(1);
    job("plan", &closed);
    assert_eq!(scene.host.bot_branches(), [""; 0]);
}
