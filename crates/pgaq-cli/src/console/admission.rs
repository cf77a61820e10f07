//! Holds each request to the guard, refuses those from other sites, and signs browsers in.

use askama::Template;
use axum::Form;
use axum::extract::Request;
use axum::http::header::{ACCEPT, HOST, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::app::State;
use super::guard::text;
use super::link::Link;
use super::problem::Params;
use super::render::render;

/// Sent with every answer. Should text ever get into a page as markup, it still could not run or fetch.
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Whether a browser sent this on behalf of another site. Following a link, as from an alert, is
/// let through: it changes nothing, and the other site cannot read the page.
fn is_cross_site(method: &Method, headers: &HeaderMap, host: &str) -> bool {
    let foreign_origin = text(headers, ORIGIN.as_str()).is_some_and(|origin| {
        origin
            .split_once("://")
            .is_none_or(|(_, origin)| !origin.eq_ignore_ascii_case(host))
    });
    let foreign_site =
        text(headers, "sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
    let follows_link = method == Method::GET && text(headers, "sec-fetch-dest") == Some("document");
    foreign_origin || (foreign_site && !follows_link)
}

/// Refuses foreign Host headers and cross-site requests.
pub async fn require_own_site(app: State, request: Request, next: Next) -> Response {
    let host = text(request.headers(), HOST.as_str()).unwrap_or_default();
    let mut response = if !app.guard.is_own_host(host) {
        (
            StatusCode::FORBIDDEN,
            "This host name is not the console's. To use it, start pgaq with --allow-host.\n",
        )
            .into_response()
    } else if is_cross_site(request.method(), request.headers(), host) {
        (
            StatusCode::FORBIDDEN,
            "Requests from other sites are refused.\n",
        )
            .into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The page on which to sign in.
#[derive(Default, Deserialize, Template)]
#[serde(default)]
#[template(path = "login.html")]
pub struct LoginPage {
    next: String,
    wrong: bool,
    /// An action was refused, since its session had ended.
    lapsed: bool,
}

/// Whether a person will see the answer. A browser cannot go Back to the answer to a POST, so it
/// must be sent on from there.
pub fn is_browser(headers: &HeaderMap) -> bool {
    text(headers, ACCEPT.as_str()).is_some_and(|accept| accept.contains("text/html"))
}

/// Asks a browser to sign in, and a program for the token.
pub async fn require_token(app: State, request: Request, next: Next) -> Response {
    if app.guard.admits(request.headers()) {
        return next.run(request).await;
    }
    let challenge = (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]);
    if !is_browser(request.headers()) {
        let advice = "Send the token as `Authorization: Bearer TOKEN`.\n";
        return (challenge.0, challenge.1, advice).into_response();
    }
    if request.method() != Method::GET {
        return Redirect::to("/login?lapsed=true").into_response();
    }
    let page = LoginPage {
        next: request.uri().to_string(),
        ..LoginPage::default()
    };
    (challenge.0, challenge.1, render(&page)).into_response()
}

#[derive(Deserialize)]
pub struct Login {
    token: String,
    #[serde(default)]
    next: String,
}

/// The form, after a wrong token or a sign-out. Whoever is signed in has no use for it.
pub async fn show_login(
    app: State,
    headers: HeaderMap,
    Params(page): Params<LoginPage>,
) -> Response {
    match app.guard.admits(&headers) {
        true => Redirect::to(own_page(&page.next)).into_response(),
        false => render(&page),
    }
}

/// Trades the token for a cookie, which lasts until a sign-out, or a restart of the browser or the daemon.
pub async fn log_in(app: State, headers: HeaderMap, Form(login): Form<Login>) -> Response {
    let next = own_page(&login.next);
    if !app.guard.is_token(&login.token) {
        tracing::warn!("a sign-in to the console gave a wrong token");
        if !is_browser(&headers) {
            return (StatusCode::UNAUTHORIZED, "That is not the token.\n").into_response();
        }
        let again = Link::to("/login").with("wrong", true).with("next", next);
        return Redirect::to(&again.to_string()).into_response();
    }
    let secure = text(&headers, ORIGIN.as_str()).is_some_and(|origin| origin.starts_with("https:"));
    let cookie = app.guard.sign_in() + if secure { "; Secure" } else { "" };
    ([(SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}

pub async fn log_out(app: State, headers: HeaderMap) -> Response {
    let cookie = app.guard.sign_out(&headers);
    ([(SET_COOKIE, cookie)], Redirect::to("/login")).into_response()
}

/// This address if it is one of the console's, and otherwise the front page.
fn own_page(address: &str) -> &str {
    let is_own = address.starts_with('/')
        && !address[1..].starts_with(['/', '\\'])
        && address.bytes().all(|byte| byte.is_ascii_graphic());
    if is_own { address } else { "/" }
}
