//! `assert(bool)` and `assert_eq`: assertions on script values.

use serde_json::Value;

use super::context::CallContext;
use super::failures::{add_failed_statement, defer_soft_failure};
use super::session::Session;
use crate::diff::list_hunks;
use crate::error::{Error, ErrorKind, Result};
use crate::phrase::compile_regex;

/// With `is_soft`, a failure is deferred to the end of the test.
pub fn assert_true(
    session: &mut Session,
    context: &CallContext,
    condition: bool,
    message: Option<&str>,
    is_soft: bool,
) -> Result<()> {
    if condition {
        return Ok(());
    }
    let text = match message {
        Some(message) => format!("Assertion failed: {message}"),
        None => "Assertion failed.".into(),
    };
    let error = Error::new(ErrorKind::Assertion { claim: message.map(Into::into) }, text);
    add_failed_statement(session, context, "assert", message.unwrap_or("false"), error.message());
    defer_soft_failure(session, context, Err(error), is_soft)
}

/// Fails with a line diff if the values differ. With `is_soft`, the failure is deferred.
pub fn assert_equal(
    session: &mut Session,
    context: &CallContext,
    left: &Value,
    right: &Value,
    is_soft: bool,
) -> Result<()> {
    if left == right {
        return Ok(());
    }
    let diff = match (left, right) {
        (Value::String(left), Value::String(right))
            if left.contains('\n') && right.contains('\n') =>
        {
            format_diff(left, right)
        }
        _ => format_diff(&format!("{left:#}"), &format!("{right:#}")),
    };
    let message = format!("Assertion failed: the values differ (- left, + right).{diff}");
    let error = Error::new(ErrorKind::Assertion { claim: None }, message);
    add_failed_statement(session, context, "assert_eq", "the values differ", error.message());
    defer_soft_failure(session, context, Err(error), is_soft)
}

pub fn matches_regex(text: &str, pattern: &str) -> Result<bool> {
    Ok(compile_regex(pattern, "")?.is_match(text))
}

fn format_diff(left: &str, right: &str) -> String {
    let lines = list_hunks(left, right).into_iter().flat_map(|hunk| hunk.lines);
    lines.map(|(sign, line)| format!("\n{sign} {line}")).collect()
}
