//! Adding and removing mocks.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::idle::wait_unless_idle;
use super::messages::{convert_headers, reject_conflicts};
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::config::{MockOptions, MockResponse, ServerEvent};
use crate::driver::{Mock, MockBody, MockOutcome, MockReply, MockSource, Wait};
use crate::error::{Error, Result};

/// The browser accepts a message of at most 100 MB, in which the body is Base64.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Responds to the requests whose URL matches `pattern`. A later mock takes precedence.
pub fn add_mock(
    session: &mut Session,
    context: &CallContext,
    pattern: &str,
    options: &MockOptions,
) -> Result<()> {
    session.run_step(context, Command::Mock, pattern, |session| {
        let mock = Mock {
            pattern: pattern.into(),
            method: options.method.clone().map(|method| method.0),
            times: options.times,
            source: MockSource::Fixed(build_mock_reply(&options.response)?),
        };
        session.drivers.get_network(context)?.add_mock(mock, context.limits())
    })
}

/// Queues the requests whose URL matches `pattern` for the script's closure at `closure_index`.
pub fn add_handler_mock(
    session: &mut Session,
    context: &CallContext,
    pattern: &str,
    closure_index: usize,
) -> Result<()> {
    session.run_step(context, Command::Mock, pattern, |session| {
        let base_url = session.drivers.get_base_url(context)?;
        let source = session.handler_calls.create_source(context, closure_index, base_url);
        let mock = Mock { pattern: pattern.into(), method: None, times: None, source };
        session.drivers.get_network(context)?.add_mock(mock, context.limits())
    })
}

/// Removes every mock that was added with exactly `pattern`.
pub fn remove_mock(session: &mut Session, context: &CallContext, pattern: &str) -> Result<()> {
    session.run_step(context, Command::RemoveMock, pattern, |session| {
        // A request that the previous action is about to send still gets its mock.
        wait_unless_idle(session, context, Wait::Ready)?;
        if session.drivers.get_network(context)?.remove_mocks(pattern, context.limits())? {
            return Ok(());
        }
        Err(Error::script(format!("The test has no mock for \"{pattern}\"."))
            .with_help("Pass the same pattern as to `mock`."))
    })
}

/// Validates `response`, and reads its file.
pub fn build_mock_reply(response: &MockResponse) -> Result<MockReply> {
    let MockResponse { body, json, file, events, abort, passthrough, .. } = response;
    let has_status = response.status != 200;
    let (has_events, abort) = (("events", events.is_some()), ("abort", *abort));
    let bodies = [("body", body.is_some()), ("json", json.is_some()), ("file", file.is_some())];
    reject_conflicts(&[&bodies[..], &[has_events, abort]].concat())?;
    reject_conflicts(&[("status", has_status), abort, ("passthrough", *passthrough)])?;
    reject_conflicts(&[("headers", !response.headers.is_empty()), abort])?;
    reject_conflicts(&[has_events, ("passthrough", *passthrough)])?;
    let outcome = match build_response(response)? {
        _ if response.abort => MockOutcome::Abort,
        MockOutcome::Respond { headers, body: MockBody::Bytes(bytes), .. } if *passthrough => {
            let has_body = bodies.iter().any(|(_, is_set)| *is_set);
            MockOutcome::Passthrough { headers, body: has_body.then_some(bytes) }
        }
        outcome => outcome,
    };
    Ok(MockReply { delay: response.delay, outcome })
}

fn build_response(response: &MockResponse) -> Result<MockOutcome> {
    let status = u16::try_from(response.status).ok().filter(|status| (100..600).contains(status));
    let status = status.ok_or_else(|| {
        let actual = response.status;
        Error::script(format!("A mock's `status` must be from 100 to 599, not {actual}."))
    })?;
    let to_body = |text: &str| MockBody::Bytes(text.as_bytes().into());
    let (content_type, body) = if let Some(json) = &response.json {
        (Some("application/json"), to_body(&json.to_string()))
    } else if let Some(path) = &response.file {
        (mime_guess::from_path(path).first_raw(), MockBody::Bytes(read_file(path)?))
    } else if let Some(events) = &response.events {
        let schedule_event = |(index, event): (usize, &ServerEvent)| {
            let delay = event.delay.or((index > 0).then_some(response.interval));
            ServerEvent { delay, ..event.clone() }
        };
        let events = events.iter().enumerate().map(schedule_event).collect();
        (Some("text/event-stream"), MockBody::Events(events))
    } else {
        (None, to_body(response.body.as_deref().unwrap_or_default()))
    };
    let mut headers = convert_headers(&response.headers)?;
    if let Some(content_type) = content_type {
        headers.entry("content-type".into()).or_insert(content_type.into());
    }
    Ok(MockOutcome::Respond { status, headers, body })
}

fn read_file(path: &Path) -> Result<Arc<[u8]>> {
    let mut bytes = Vec::new();
    let result = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    let cause = match result {
        Ok(byte_count) if byte_count as u64 <= MAX_FILE_BYTES => return Ok(bytes.into()),
        Ok(_) => "it exceeds the limit of 64 MiB".into(),
        Err(cause) => cause.to_string(),
    };
    Err(Error::script(format!("Cannot read the mock's `file` {}: {cause}.", path.display())))
}
