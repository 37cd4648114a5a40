//! The dashboard: pages rendered here, with one script of its own and nothing from another host.

mod actions;
mod backlog;
mod board;
mod filters;
mod lists;
mod markdown;
mod paging;
mod run;
mod sign_in;

use std::sync::{Arc, LazyLock};

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use minijinja::{Environment, UndefinedBehavior, Value, context};
use tower_http::set_header::SetResponseHeaderLayer;

use crate::App;
use crate::refusal::{Code, Refusal};

/// Should a stranger's text ever escape into a page, it still could not run or load anything.
const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; \
                      img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    // A run's result has one of two shapes, or none yet.
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    filters::add_to(&mut environment);
    let all = templates![
        "account.html",
        "activity.html",
        "backlog.html",
        "board.html",
        "column.html",
        "layout.html",
        "parts.html",
        "problem.html",
        "run.html",
        "runs.html",
        "sign-in.html",
        "spend.html"
    ];
    for (name, source) in all {
        environment.add_template(name, source).expect("built-in templates are valid");
    }
    environment
});

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let asset = |kind: &'static str, content: &'static str| {
        get(async move || {
            ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=600")], content)
        })
    };
    Router::new()
        .route("/", get(board::page))
        .route("/board/{column}", get(board::column))
        .route("/backlog", get(backlog::page))
        .route("/runs", get(lists::runs))
        .route("/runs/{runId}", get(run::page))
        .route("/runs/{runId}/cancel", post(actions::cancel))
        .route("/runs/{runId}/again", post(actions::again))
        .route("/runs/{runId}/files/{*name}", get(run::file))
        .route("/spend", get(lists::spend))
        .route_layer(middleware::from_fn_with_state(app.clone(), sign_in::require))
        // Every page shows the form to someone who is not signed in.
        .route("/sign-in", get(async || Redirect::to("/")).post(sign_in::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .route(
            "/assets/style.css",
            asset("text/css; charset=utf-8", include_str!("../assets/style.css")),
        )
        .route("/assets/live.js", asset("text/javascript", include_str!("../assets/live.js")))
        .route("/assets/logo.svg", asset("image/svg+xml", include_str!("../assets/logo.svg")))
        .fallback(not_found)
        .layer(SetResponseHeaderLayer::overriding(
            header::CONTENT_SECURITY_POLICY,
            HeaderValue::from_static(POLICY),
        ))
}

async fn not_found(headers: HeaderMap) -> Response {
    refuse(&headers, Refusal::new(Code::NotFound, "there is nothing at this address"))
}

/// A page for a browser, and JSON for anyone else.
pub fn refuse(headers: &HeaderMap, refusal: Refusal) -> Response {
    match headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok()) {
        Some(accept) if accept.contains("text/html") => ErrorPage(refusal).into_response(),
        _ => refusal.into_response(),
    }
}

/// Templates named `.html` escape every value.
fn render(template: &str, context: Value) -> Response {
    match TEMPLATES.get_template(template).and_then(|template| template.render(context)) {
        Ok(html) => Html(html).into_response(),
        Err(error) => {
            tracing::error!("could not render a page: {error}");
            Refusal::new(Code::Internal, "this page could not be drawn").into_response()
        }
    }
}

type Page = Result<Response, ErrorPage>;

/// A refusal, shown as a page.
struct ErrorPage(Refusal);

impl<E: Into<Refusal>> From<E> for ErrorPage {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for ErrorPage {
    fn into_response(self) -> Response {
        let status = self.0.status();
        let page = render("problem.html", context!(message => &*self.0.error.message));
        (status, page).into_response()
    }
}
