//! Builds the HTTP response of a mock.
//!
//! A browser fulfills a request with its whole body at once. For server-sent events, the response
//! therefore carries their schedule, and `injected/main/mocked_streams.js` releases them to the page.

use std::sync::Arc;

use serde_json::{Value, json};

use super::backend::{Headers, InterceptedRequest, RequestResolution};
use crate::config::ServerEvent;
use crate::driver::MockBody;

/// Without a status text, the browser rejects a status code that it does not know.
pub const STATUS_TEXT: &str = "Mocked";
const SCHEDULE_PREFIX: &str = "event: tdscript-schedule\n";

/// The method of the request that `request` asks permission for, if it is a CORS preflight.
pub fn get_preflight_method(request: &InterceptedRequest) -> Option<&str> {
    request.headers.get("access-control-request-method").map(String::as_str)
}

pub fn build_preflight_response(request: &InterceptedRequest) -> RequestResolution {
    build_response(request, 204, Headers::new(), MockBody::Bytes(Arc::default()))
}

pub fn build_response(
    request: &InterceptedRequest,
    status: u16,
    mut headers: Headers,
    body: MockBody,
) -> RequestResolution {
    let get_header = |name: &str| request.headers.get(name).map(String::as_str);
    let (origin, header_names) = (get_header("origin"), Vec::from_iter(headers.keys().cloned()));
    let exposed_names = header_names.join(", ");
    // A mock replaces a server whose CORS policy would allow its own app's requests.
    let default_headers = [
        ("access-control-allow-origin", origin),
        ("access-control-allow-credentials", origin.and(Some("true"))),
        ("access-control-allow-methods", get_preflight_method(request)),
        ("access-control-allow-headers", get_header("access-control-request-headers")),
        ("access-control-expose-headers", origin.and(Some(exposed_names.as_str()))),
        ("content-type", request.is_document.then_some("text/html; charset=utf-8")),
    ];
    for (name, value) in default_headers {
        if let Some(value) = value {
            headers.entry(name.into()).or_insert(value.into());
        }
    }
    let (status_text, body) = match body {
        MockBody::Bytes(bytes) => (STATUS_TEXT.into(), bytes),
        MockBody::Events(events) => {
            // `fetch` reads the schedule from the status text, which `EventSource` cannot see.
            let delays: Vec<_> = events.iter().map(get_delay_ms).collect();
            let is_event_source = get_header("accept") == Some("text/event-stream");
            let blocks = is_event_source.then(|| format_schedule(&events)).into_iter();
            let text: String = blocks.chain(events.iter().map(format_event)).collect();
            (format!("{STATUS_TEXT} stream {}", json!(delays)), text.into_bytes().into())
        }
    };
    RequestResolution::Fulfill { status, status_text, headers, body }
}

/// Returns a response `body` as the page sees it.
pub fn remove_schedule(mut body: Vec<u8>) -> Vec<u8> {
    if body.starts_with(SCHEDULE_PREFIX.as_bytes()) {
        body.drain(..body.windows(2).position(|pair| pair == b"\n\n").map_or(0, |index| index + 2));
    }
    body
}

fn get_delay_ms(event: &ServerEvent) -> u32 {
    // A longer timer would overflow in the page, and fire at once.
    event.delay.unwrap_or_default().as_millis().min(i32::MAX as u128) as u32
}

fn normalize_data(event: &ServerEvent) -> String {
    event.data.replace("\r\n", "\n").replace('\r', "\n")
}

fn format_event(event: &ServerEvent) -> String {
    let data = normalize_data(event);
    let fields = [("event", event.name.as_deref()), ("id", event.id.as_deref())].into_iter();
    let fields = fields.chain(data.split('\n').map(|line| ("data", Some(line))));
    let lines = fields.filter_map(|(name, value)| Some(format!("{name}: {}\n", value?)));
    lines.collect::<String>() + "\n"
}

/// The `retry` field keeps the browser from reconnecting at the end of the body.
fn format_schedule(events: &[ServerEvent]) -> String {
    let to_json = |event: &ServerEvent| {
        let (event_type, data) =
            (event.name.as_deref().unwrap_or("message"), normalize_data(event));
        json!({ "type": event_type, "id": event.id, "data": data, "delay": get_delay_ms(event) })
    };
    let schedule: Value = events.iter().map(to_json).collect();
    format!("{SCHEDULE_PREFIX}retry: 86400000\ndata: {schedule}\n\n")
}
