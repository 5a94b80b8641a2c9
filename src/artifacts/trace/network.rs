//! Converts a request and its response to a HAR entry of a trace.

use serde_json::{Value, json};

use super::resources::{PAGE_ID, Resources};
use crate::artifacts::frame::get_offset_ms;
use crate::artifacts::redact::redact_body;
use crate::driver::{HttpMessage, NetworkEntry};
use crate::event::Attempt;
use crate::secret::{REDACTED, Secrets};

/// Headers that are always redacted, because their values authenticate the user.
const CREDENTIAL_HEADERS: [&str; 4] =
    ["authorization", "proxy-authorization", "cookie", "set-cookie"];

pub fn build_event(
    entry: NetworkEntry,
    attempt: &Attempt,
    secrets: &Secrets,
    resources: &mut Resources,
) -> Value {
    let url = secrets.redact(&entry.url);
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let query: Vec<_> = url::form_urlencoded::parse(query.as_bytes())
        .map(|(name, value)| json!({ "name": name, "value": value }))
        .collect();
    let mut request = build_message(entry.request, "postData", secrets, resources);
    request["method"] = secrets.redact(&entry.method).into();
    (request["url"], request["queryString"]) = (url.into(), query.into());
    if request["postData"]["size"] == 0 {
        request["postData"] = Value::Null;
    }
    let mut response = build_message(entry.response, "content", secrets, resources);
    response["status"] = entry.status.map_or(-1, i32::from).into();
    response["statusText"] = secrets.redact(&entry.status_text).into();
    response["_failureText"] = entry.failure.into();
    json!({ "type": "resource-snapshot", "snapshot": {
        "pageref": PAGE_ID, "startedDateTime": entry.started, "time": entry.duration_ms,
        "request": request, "response": response, "cache": {},
        "timings": { "send": -1, "wait": -1, "receive": -1 },
        "_monotonicTime": get_offset_ms(attempt, entry.started), "_resourceType": entry.resource_type,
    }})
}

fn build_message(
    message: HttpMessage,
    body_key: &str,
    secrets: &Secrets,
    resources: &mut Resources,
) -> Value {
    let headers = message.headers.iter().map(|(name, value)| {
        let value =
            if CREDENTIAL_HEADERS.contains(&&*name.to_lowercase()) { REDACTED } else { value };
        json!({ "name": secrets.redact(name), "value": secrets.redact(value) })
    });
    let headers: Vec<_> = headers.collect();
    let (size, body) = (message.body.len(), redact_body(message.body, secrets));
    let mut content = json!({ "size": size, "mimeType": secrets.redact(&message.media_type) });
    if !body.is_empty() {
        content["_sha1"] = resources.add(body).into();
    }
    json!({
        "httpVersion": "HTTP/1.1", "cookies": [], "headers": headers,
        "headersSize": -1, "bodySize": size, body_key: content,
    })
}
