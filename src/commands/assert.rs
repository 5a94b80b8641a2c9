//! `assert` and `holds`.

use std::time::Duration;

use super::command::Command;
use super::context::CallContext;
use super::element::{Element, Scope};
use super::failures::defer_soft_failure;
use super::resolver::{AssertionMatcher, AssertionOutcome, Query, Resolver};
use super::session::Session;
use super::waiting::add_pending_work_help;
use crate::cache::QueryKind;
use crate::config::{AssertOptions, HoldsOptions};
use crate::driver::PendingWork;
use crate::error::{Error, ErrorKind, Result};

/// Waits for the assertion `text` to be true. With `soft`, a failure is deferred to the end of the
/// test.
pub fn assert(
    session: &mut Session,
    context: &CallContext,
    text: &str,
    scope: &Scope,
    options: &AssertOptions,
) -> Result<()> {
    run_assertion(session, context, text, scope, None, options)
}

/// [`assert`] inside `scope.within`, which "it" refers to and which may have been removed.
pub fn assert_element(
    session: &mut Session,
    context: &CallContext,
    text: &str,
    scope: &Scope,
    options: &AssertOptions,
) -> Result<()> {
    run_assertion(session, context, text, scope, scope.within.as_ref(), options)
}

fn run_assertion(
    session: &mut Session,
    context: &CallContext,
    text: &str,
    scope: &Scope,
    subject: Option<&Element>,
    AssertOptions { assertion: options, soft }: &AssertOptions,
) -> Result<()> {
    let timeout = options.timeout.unwrap_or(context.options().run.assert_timeout);
    let description = subject.map(|element| format!("{}: {text}", element.description()));
    let description = description.as_deref().unwrap_or(text);
    let result = session.run_step(context, Command::Assert, description, |session| {
        let query = Query::new(QueryKind::Assert, text, &options.fallback, scope);
        let mut matcher = AssertionMatcher::new(&query, timeout, false)?;
        if let Some(element) = subject {
            matcher = matcher.with_subject(element)?;
        }
        match Resolver::resolve(session, context, &query, &matcher, timeout)? {
            AssertionOutcome::True => Ok(()),
            AssertionOutcome::False { actual } | AssertionOutcome::FalseByOcr { actual, .. } => {
                Err(build_assertion_error(text, &actual))
            }
            AssertionOutcome::WorkPending(work) => {
                Err(build_pending_work_error(text, timeout, &work))
            }
            AssertionOutcome::Vacuous { page } => Err(build_vacuous_error(text, &page)),
        }
    });
    defer_soft_failure(session, context, result, *soft)
}

/// Evaluates the assertion `text` once on the idle page, or until `options.timeout` if it is set.
pub fn evaluate_assertion(
    session: &mut Session,
    context: &CallContext,
    text: &str,
    scope: &Scope,
    options: &HoldsOptions,
) -> Result<bool> {
    let timeout = options.timeout.unwrap_or_default();
    session.run_step(context, Command::Holds, text, |session| {
        let query = Query::new(QueryKind::Assert, text, &options.fallback, scope);
        let matcher = AssertionMatcher::new(&query, timeout, true)?;
        match Resolver::resolve(session, context, &query, &matcher, timeout)? {
            AssertionOutcome::True => Ok(true),
            AssertionOutcome::False { .. } => Ok(false),
            AssertionOutcome::FalseByOcr { inconclusive_error, .. } => Err(inconclusive_error),
            AssertionOutcome::WorkPending(work) => {
                Err(build_pending_work_error(text, timeout, &work))
            }
            AssertionOutcome::Vacuous { page } => Err(build_vacuous_error(text, &page)),
        }
    })
}

fn build_assertion_error(assertion: &str, actual: &str) -> Error {
    let kind = ErrorKind::Assertion { claim: Some(assertion.into()) };
    Error::new(kind, format!("AI Assertion failed: {assertion}\n{actual}"))
}

fn build_pending_work_error(assertion: &str, timeout: Duration, work: &PendingWork) -> Error {
    let actual = format!(
        "Timed out after {} ms: {} from an earlier action is still pending.",
        timeout.as_millis(),
        work.description
    );
    add_pending_work_help(build_assertion_error(assertion, &actual), work)
}

fn build_vacuous_error(assertion: &str, page: &str) -> Error {
    let actual = format!("Absence proves nothing on {page}.");
    build_assertion_error(assertion, &actual).with_help(
        "If this page is expected, first assert something about it, as in \
         `assert(\"'Not Found' is visible\");` or `assert(\"the URL contains '/done'\");`.",
    )
}
