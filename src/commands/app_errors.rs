//! App errors: the exceptions, failed requests and server exits that fail a test at its end.

use std::time::{Duration, Instant};

use serde_json::Value;
use url::Url;

use super::command::Command;
use super::context::CallContext;
use super::session::{ActionRecord, Session};
use crate::driver::{PageError, PageErrorKind};
use crate::error::{Error, Result};
use crate::event::{Location, StepEvent};
use crate::url_pattern::{matches_url, matches_wildcard};

/// Applies separately to the failures and to the warnings of one test.
const MAX_REPORTED_COUNT: usize = 5;
const MAX_STACK_FRAMES: usize = 5;
/// A crashing server's connections close shortly before its process has exited.
const SERVER_EXIT_TIMEOUT: Duration = Duration::from_millis(500);

/// Waits until the last action's requests have their responses. Reaching `max_wait` is a warning.
pub fn wait_for_action_requests(session: &mut Session) -> Result<()> {
    let context = session.create_context(Location::default());
    let action = session.steps.find_action(Instant::now());
    let (Some(action), Some(page)) = (action, session.drivers.find_started_page()) else {
        return Ok(());
    };
    match page.wait_for_action_requests(action.start_time, context.limits()) {
        Ok(Some(blocker)) => {
            let max_wait = context.options().wait.app_profile.settle.max_wait.as_millis();
            context.emitter().emit_notice(format!(
                "Stopped waiting for {blocker} after {max_wait} ms (`max_wait`), at the end of the test."
            ));
            Ok(())
        }
        Err(error) if error.is_fatal() => Err(error),
        // A failed navigation is among the page's errors, and a closed tab has no requests.
        Ok(None) | Err(_) => Ok(()),
    }
}

/// Takes the app errors, each with the location of its action, and reports the page's other errors
/// as warnings.
pub fn take_app_errors(session: &mut Session) -> Vec<(Error, Location)> {
    let context = session.create_context(Location::default());
    let page_errors: Vec<_> = session.iter_pages().flat_map(|page| page.take_errors()).collect();
    let (mut failures, mut warnings) = (Vec::<(&PageError, &ActionRecord)>::new(), Vec::new());
    for error in &page_errors {
        let action = error.action_time.and_then(|time| session.steps.find_action(time));
        let action_patterns = action.into_iter().flat_map(|action| &action.ignored_patterns);
        let mut patterns = action_patterns.chain(&context.options().run.ignore_app_errors);
        if patterns.any(|pattern| matches_error(pattern, error)) {
            continue;
        }
        // What a page does while `open` or `reload` loads it is its own work.
        let is_caused_by = |action: &&ActionRecord| {
            error.kind == PageErrorKind::Document
                || !matches!(action.command, Command::Open | Command::NewTab | Command::Reload)
        };
        let background_patterns = &context.options().wait.app_profile.background_requests;
        let is_background = error
            .url
            .as_ref()
            .is_some_and(|url| background_patterns.iter().any(|pattern| matches_url(pattern, url)));
        let description = describe_error(error);
        match action.filter(is_caused_by).filter(|_| !is_background) {
            Some(_) if failures.iter().any(|(other, _)| other.message == error.message) => {}
            Some(action) => failures.push((error, action)),
            None if warnings.contains(&description) => {}
            None => warnings.push(description),
        }
    }
    emit_warnings(&context, &warnings);
    let has_failed_request = failures.iter().any(|(error, _)| !is_exception(error));
    let exit_timeout = if has_failed_request { SERVER_EXIT_TIMEOUT } else { Duration::ZERO };
    let server_exit =
        session.drivers.environment().find_web_server_exit(exit_timeout).map(|error| {
            let action = failures
                .first()
                .map(|(_, action)| *action)
                .or(session.steps.find_action(Instant::now()));
            (error, action.map(|action| action.location.clone()).unwrap_or_default())
        });
    let failures = failures.into_iter().take(MAX_REPORTED_COUNT).map(|(error, action)| {
        let (error, index) = (build_app_error(&context, error, action), action.step_index);
        context.emitter().emit(StepEvent::StepFailed { index, error: error.message().into() });
        (error, action.location.clone())
    });
    server_exit.into_iter().chain(failures).collect()
}

pub fn warn_about_unmatched_mocks(session: &mut Session) {
    let networks = session.iter_pages().filter_map(|page| page.network());
    let patterns: Vec<_> =
        networks.flat_map(|mut network| network.list_unmatched_mocks()).collect();
    for pattern in patterns {
        let notice = format!("The mock for \"{pattern}\" never matched a request.");
        session.config().emitter.emit_notice(notice);
    }
}

fn is_exception(error: &PageError) -> bool {
    matches!(error.kind, PageErrorKind::Exception | PageErrorKind::Rejection)
}

/// A pattern may match a part of an exception's message. A request's message contains its URL, so
/// it must match whole: `/pay` does not ignore `/payments`.
fn matches_error(pattern: &str, error: &PageError) -> bool {
    let is_partial = is_exception(error) && !pattern.is_empty();
    let message_pattern = if is_partial { format!("*{pattern}*") } else { pattern.into() };
    matches_wildcard(&message_pattern, &error.message)
        || error.url.as_ref().is_some_and(|url| matches_url(pattern, url))
}

fn describe_error(error: &PageError) -> String {
    let prefix = match error.kind {
        PageErrorKind::Exception => "Uncaught exception: ",
        PageErrorKind::Rejection => "Unhandled rejection: ",
        PageErrorKind::Document | PageErrorKind::Request | PageErrorKind::RevertedInput => "",
    };
    format!("{prefix}{}", error.message)
}

fn emit_warnings(context: &CallContext, warnings: &[String]) {
    for warning in warnings.iter().take(MAX_REPORTED_COUNT) {
        context.emitter().emit_notice(format!("Page error (warning): {warning}"));
    }
    if let Some(omitted_count @ 1..) = warnings.len().checked_sub(MAX_REPORTED_COUNT) {
        context.emitter().emit_notice(format!("Page errors not shown: {omitted_count}."));
    }
}

fn build_app_error(context: &CallContext, error: &PageError, action: &ActionRecord) -> Error {
    let stack = error.stack.iter().take(MAX_STACK_FRAMES);
    let message =
        stack.fold(describe_error(error), |message, frame| message + "\n" + frame.as_str());
    let url =
        error.url.as_deref().filter(|_| !is_exception(error)).and_then(|url| Url::parse(url).ok());
    let first_line = || error.message.lines().next().unwrap_or_default().trim_end_matches('…');
    let pattern = url.as_ref().map_or_else(first_line, Url::path);
    // The option replaces the previous list.
    let patterns =
        context.options().run.ignore_app_errors.iter().map(String::as_str).chain([pattern]);
    let literals: Vec<_> = patterns.map(|pattern| Value::from(pattern).to_string()).collect();
    Error::app(message).with_help(format!(
        "This `{}` caused it. If the test expects it, add: options(#{{ ignore_app_errors: [{}] }});",
        action.command.as_str(),
        literals.join(", ")
    ))
}
