//! `wait_for_request` and `get_requests`: the requests that the page has sent.

use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use url::{Position, Url, form_urlencoded};

use super::messages::{format_message, format_response};
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::commands::waiting::{Poll, SnapshotSource, add_pending_work_help, retry_until};
use crate::config::{HttpMethod, RequestOptions, WaitForRequestOptions};
use crate::deadline::get_instant_after;
use crate::driver::{LoggedRequest, Network, NetworkEntry, Wait};
use crate::error::{Error, ErrorKind, Result};
use crate::tree::truncate_text;
use crate::url_pattern::matches_url;

const MAX_LISTED_REQUESTS: usize = 5;
const MAX_LISTED_URL_CHARS: usize = 200;
/// How long `get_requests` waits for the bodies that the idle page has not read.
const BODY_TIMEOUT: Duration = Duration::from_secs(1);
/// The page may get a response only after the browser has reported it.
const DRAIN_INTERVAL: Duration = Duration::from_millis(50);

struct RequestQuery<'a> {
    pattern: &'a str,
    method: Option<&'a HttpMethod>,
    /// Earlier requests do not match.
    min_start_time: Option<Instant>,
}

/// Returns the first finished request that matches `pattern`, of those since the last action began.
pub fn wait_for_request(
    session: &mut Session,
    context: &CallContext,
    pattern: &str,
    options: &WaitForRequestOptions,
) -> Result<Value> {
    let action = session.steps.find_action(Instant::now());
    let min_start_time = action.map(|action| action.ready_time.unwrap_or(action.start_time));
    let query = RequestQuery { pattern, method: options.request.method.as_ref(), min_start_time };
    session.run_step(context, Command::WaitForRequest, &query.describe(), |session| {
        let timeout = options.timeout.unwrap_or(context.options().run.assert_timeout);
        let (expiry, limits) = (get_instant_after(timeout), context.limits());
        let has_response = |request: &LoggedRequest| {
            (request.is_finished || request.entry.status.is_some()) && query.matches(request)
        };
        let network = &mut *session.drivers.get_network(context)?;
        if network.wait_for_request(&has_response, expiry, limits)?
            && let Some(request) = network.get_requests(&has_response, limits)?.first()
            && let Some(request) = wait_for_body(network, context, request, expiry)?
        {
            return Ok(format_request(&request.entry));
        }
        let nearest = query.format_nearest_requests(&network.get_requests(&|_| true, limits)?);
        let (description, timeout) = (query.describe(), timeout.as_millis());
        let message =
            format!("No request matching \"{description}\" finished within {timeout} ms.{nearest}");
        Err(Error::new(ErrorKind::Timeout, message))
    })
}

/// Returns the test's requests that match `pattern`, once the page is idle.
pub fn get_requests(
    session: &mut Session,
    context: &CallContext,
    pattern: &str,
    options: &RequestOptions,
) -> Result<Vec<Value>> {
    let query = RequestQuery { pattern, method: options.method.as_ref(), min_start_time: None };
    session.run_step(context, Command::GetRequests, &query.describe(), |session| {
        if !session.drivers.get_network(context)?.was_page_idle(context.limits()) {
            wait_for_idle_page(session, context)?;
        }
        let network = &mut *session.drivers.get_network(context)?;
        let requests = network.get_requests(&|request| query.matches(request), context.limits())?;
        let expiry = get_instant_after(BODY_TIMEOUT);
        let complete_request = |request: LoggedRequest| {
            let finished = wait_for_body(network, context, &request, expiry)?;
            Ok(format_request(&finished.unwrap_or(request).entry))
        };
        requests.into_iter().map(complete_request).collect()
    })
}

/// Fails if an action's work is still pending at `max_wait`.
fn wait_for_idle_page(session: &mut Session, context: &CallContext) -> Result<()> {
    let snapshot = session.poll_snapshot(context, Wait::Settled)?;
    let snapshot = retry_until(session, context, snapshot, Instant::now(), |_, attempt| {
        let idle_wait = attempt.get_idle_wait();
        Ok(idle_wait.map_or_else(|| Poll::Ready(attempt.snapshot.clone()), Poll::Retry))
    })?;
    if let Some(work) = &snapshot.status().pending_work {
        let message =
            format!("The page may send more requests: it is waiting for {}.", work.description);
        return Err(add_pending_work_help(Error::new(ErrorKind::Timeout, message), work));
    }
    Ok(())
}

/// Returns `request` with its whole response, or `None` if it has no response or is not finished by
/// `expiry`. An event stream may never finish, so it is returned as it is.
fn wait_for_body(
    network: &mut dyn Network,
    context: &CallContext,
    request: &LoggedRequest,
    expiry: Instant,
) -> Result<Option<LoggedRequest>> {
    let NetworkEntry { url, status, response, .. } = &request.entry;
    if request.is_finished || response.media_type == "text/event-stream" {
        return Ok(Some(request.clone()));
    }
    let has_finished = |other: &LoggedRequest| {
        other.is_finished && (other.start_time, &other.entry.url) == (request.start_time, url)
    };
    while status.is_some() && Instant::now() < expiry {
        network.drain_responses(url);
        let retry_time = expiry.min(get_instant_after(DRAIN_INTERVAL));
        if network.wait_for_request(&has_finished, retry_time, context.limits())? {
            break;
        }
    }
    Ok(network.get_requests(&has_finished, context.limits())?.pop())
}

/// Returns `{ method, url, path, query, headers, body, json, form, response, error }`.
pub fn format_request(entry: &NetworkEntry) -> Value {
    let NetworkEntry { request, response, .. } = entry;
    let url = Url::parse(&entry.url).ok();
    let mut value = format_message(&request.headers, &request.body);
    let content_type = value["headers"]["content-type"].as_str().unwrap_or_default();
    let is_form = content_type.starts_with("application/x-www-form-urlencoded");
    value["method"] = entry.method.as_str().into();
    value["url"] = entry.url.as_str().into();
    value["path"] = url.as_ref().map(Url::path).into();
    value["query"] = parse_fields(url.as_ref().and_then(Url::query).unwrap_or_default().as_bytes());
    value["form"] = is_form.then(|| parse_fields(&request.body)).into();
    value["response"] = entry
        .status
        .map(|status| format_response(status, &response.headers, &response.body))
        .into();
    // The browser reports a response without a body, such as a 204, as canceled.
    value["error"] = entry.failure.clone().filter(|_| entry.status.is_none()).into();
    value
}

/// Decodes URL-encoded fields. A repeated name has an array of values.
fn parse_fields(encoded: &[u8]) -> Value {
    let mut fields = Map::new();
    for (name, value) in form_urlencoded::parse(encoded) {
        let (field, value) = (fields.entry(name).or_insert(Value::Null), Value::from(value));
        match field {
            Value::Null => *field = value,
            Value::Array(values) => values.push(value),
            first => *first = vec![first.take(), value].into(),
        }
    }
    fields.into()
}

impl RequestQuery<'_> {
    fn describe(&self) -> String {
        match self.method {
            Some(HttpMethod(method)) => format!("{method} {}", self.pattern),
            None => self.pattern.into(),
        }
    }

    fn matches(&self, request: &LoggedRequest) -> bool {
        self.is_recent(request)
            && self.method.is_none_or(|HttpMethod(method)| *method == request.entry.method)
            && matches_url(self.pattern, &request.entry.url)
    }

    fn is_recent(&self, request: &LoggedRequest) -> bool {
        Some(request.start_time) >= self.min_start_time
    }

    /// From 0 to 1, and 2 if `url` matches.
    fn compute_similarity(&self, url: &str) -> f64 {
        let literal = self.pattern.replace('*', "");
        let start =
            if literal.contains("://") { Position::BeforeScheme } else { Position::BeforePath };
        match Url::parse(url) {
            _ if matches_url(self.pattern, url) => 2.0,
            Ok(url) => strsim::sorensen_dice(&literal, &url[start..Position::AfterPath]),
            Err(_) => 0.0,
        }
    }

    fn format_nearest_requests(&self, requests: &[LoggedRequest]) -> String {
        let mut ranked: Vec<_> = (requests.iter().rev())
            .map(|request| (self.compute_similarity(&request.entry.url), request))
            .collect();
        ranked.sort_by(|(left, _), (right, _)| right.total_cmp(left));
        let mut lines = Vec::new();
        for (_, request) in ranked {
            let note = match (self.is_recent(request), request.is_finished) {
                (false, _) => " (before the last action)",
                (true, false) => " (not finished)",
                (true, true) => "",
            };
            let url = truncate_text(&request.entry.url, MAX_LISTED_URL_CHARS);
            let line = format!("\n  {} {url}{note}", request.entry.method);
            if lines.len() < MAX_LISTED_REQUESTS && !lines.contains(&line) {
                lines.push(line);
            }
        }
        match lines.concat() {
            list if list.is_empty() => " The page has sent no request.".into(),
            list => format!(" The nearest requests are:{list}"),
        }
    }
}
