//! The HTTP routes of the live page. Each is under a random token, and each URL in the page is
//! relative, so that it works behind an editor's proxy.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{self, Sse};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};

use super::messages::{UpdateCursor, build_detail, find_artifact};
use super::state::{PreviewState, RerunRequest};
use super::test_table::{TestEntry, TestState};
use crate::error::{Result, map_to_infrastructure_error};
use crate::report::render_live_page;
use crate::runtime::Runtime;

/// The minimum time between two updates to a page.
pub const UPDATE_INTERVAL: Duration = Duration::from_millis(50);

type SharedState = State<Arc<PreviewState>>;

/// Serves until `runtime` is dropped. Returns the URL of the page.
pub fn start_server(state: Arc<PreviewState>, runtime: &Runtime) -> Result<String> {
    let mut token = [0; 16];
    getrandom::fill(&mut token).map_err(map_to_infrastructure_error("start the preview"))?;
    let token = hex::encode(token);
    let routes = [
        ("", get(Html(render_live_page()))),
        ("updates", get(stream_updates)),
        ("run/all", post(request_all_tests)),
        ("run/failed", post(request_failed_tests)),
        ("tests/{id}", get(get_test)),
        ("tests/{id}/run", post(request_test)),
        ("tests/{id}/screen", get(get_latest_frame)),
        ("tests/{id}/steps/{index}", get(get_step_screenshot)),
        ("tests/{id}/files/{name}", get(get_artifact)),
    ];
    let router = routes.into_iter().fold(Router::new(), |router, (path, handler)| {
        router.route(&format!("/{token}/{path}"), handler)
    });
    let address = (runtime.serve(router.with_state(state)))
        .map_err(map_to_infrastructure_error("start the preview"))?;
    Ok(format!("http://{address}/{token}/"))
}

async fn stream_updates(State(state): SharedState) -> impl IntoResponse {
    let viewer = (state.viewer_token.clone(), state, UpdateCursor::default());
    let updates = futures_util::stream::unfold(viewer, |(token, state, mut cursor)| async move {
        loop {
            tokio::time::sleep(UPDATE_INTERVAL).await;
            if let Some(update) = cursor.take_update(&state) {
                return Some((sse::Event::default().json_data(update), (token, state, cursor)));
            }
        }
    });
    // A proxy that compresses the stream, such as code-server's, would also buffer it.
    ([(header::CACHE_CONTROL, "no-cache, no-transform")], Sse::new(updates))
}

/// Runs `respond` off the I/O thread, which `http` and `web_server` share. `None` becomes a 404.
async fn respond_with_entry(
    state: &PreviewState,
    id: u64,
    respond: impl FnOnce(TestEntry) -> Option<Response> + Send + 'static,
) -> Response {
    let entry = state.tests.lock().find_entry(id).cloned();
    let response = tokio::task::spawn_blocking(move || respond(entry?)).await.ok().flatten();
    response.unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
}

async fn get_test(State(state): SharedState, Path(id): Path<u64>) -> Response {
    respond_with_entry(&state, id, |entry| Some(Json(build_detail(&entry)?).into_response())).await
}

async fn get_latest_frame(State(state): SharedState, Path(id): Path<u64>) -> Response {
    let respond = |entry: TestEntry| {
        let TestState::Running(running) = entry.state else { return None };
        Some(build_file_response(running.feed.encode_latest_frame(running.log.secrets())?.to_vec()))
    };
    respond_with_entry(&state, id, respond).await
}

async fn get_step_screenshot(
    State(state): SharedState,
    Path((id, index)): Path<(u64, usize)>,
) -> Response {
    let respond = move |entry: TestEntry| {
        let TestState::Running(running) = entry.state else { return None };
        let png = running.feed.encode_step_screenshot(index, running.log.secrets())?;
        Some(build_file_response(png.to_vec()))
    };
    respond_with_entry(&state, id, respond).await
}

async fn get_artifact(
    State(state): SharedState,
    Path((id, name)): Path<(u64, String)>,
) -> Response {
    let respond = move |entry: TestEntry| {
        Some(build_file_response(std::fs::read(find_artifact(&entry, &name)?).ok()?))
    };
    respond_with_entry(&state, id, respond).await
}

/// Anything but a PNG or JPEG image is a download: an HTML file that a test attached must not run
/// at a URL that has the token.
fn build_file_response(bytes: Vec<u8>) -> Response {
    let content_type = match image::guess_format(&bytes) {
        Ok(format @ (image::ImageFormat::Png | image::ImageFormat::Jpeg)) => format.to_mime_type(),
        _ => "application/octet-stream",
    };
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, bytes).into_response()
}

async fn request_all_tests(State(state): SharedState, headers: HeaderMap) -> StatusCode {
    send_rerun_request(&state, &headers, || Some(RerunRequest::All))
}

async fn request_failed_tests(State(state): SharedState, headers: HeaderMap) -> StatusCode {
    send_rerun_request(&state, &headers, || Some(RerunRequest::Failed))
}

async fn request_test(
    State(state): SharedState,
    Path(id): Path<u64>,
    headers: HeaderMap,
) -> StatusCode {
    let build_request = || state.tests.lock().mark_requested(id).map(RerunRequest::Test);
    send_rerun_request(&state, &headers, build_request)
}

fn send_rerun_request(
    state: &PreviewState,
    headers: &HeaderMap,
    build_request: impl FnOnce() -> Option<RerunRequest>,
) -> StatusCode {
    // Another origin can send a custom header only after a CORS preflight, which no route answers.
    let is_same_origin = headers.contains_key("x-requested-with")
        && headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin");
    match state.rerun_handler.get() {
        _ if !is_same_origin => StatusCode::FORBIDDEN,
        None => StatusCode::CONFLICT,
        Some(handler) => {
            build_request().map(handler).map_or(StatusCode::NOT_FOUND, |()| StatusCode::ACCEPTED)
        }
    }
}
