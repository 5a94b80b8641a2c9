//! The oracles that decide whether a completed task passed, and its score.

use serde::Serialize;
use serde_json::Value;
use wildmatch::WildMatch;

use super::task::{TaskContext, build_assertion_error};
use crate::commands::{self, Scope};
use crate::config::{AgentOptions, FindOptions, Oracle, OracleType, ScoringWeights};
use crate::driver::Wait;
use crate::error::{ErrorKind, Result};
use crate::phrase::compile_regex;

#[derive(Debug, Clone, Serialize)]
pub struct OracleResult {
    #[serde(rename = "type")]
    oracle_type: &'static str,
    passed: bool,
    advisory: bool,
    #[serde(rename = "reason")]
    failure_reason: Option<String>,
}

/// Whether the judge's verdict on the goal decides the task. It does unless a gating oracle or
/// criterion checks the outcome: `step-count` and `no-console-errors` alone would accept the
/// controller's own report of success.
pub fn is_goal_gating(options: &AgentOptions) -> bool {
    use OracleType::*;
    let has_gating_oracle = |types: &[OracleType]| {
        let gating_oracles = options.oracles.0.iter().filter(|oracle| !oracle.advisory);
        gating_oracles.filter_map(|oracle| oracle.r#type).any(|found| types.contains(&found))
    };
    let has_gating_criteria = options.gate_inline_verdicts && !options.criteria.is_empty();
    options.oracles.0.is_empty()
        || has_gating_oracle(&[GoalCompletion])
        || !(has_gating_criteria || has_gating_oracle(&[UrlMatch, DomAssert, Function]))
}

/// Evaluates the oracles in order, and returns an error for the first gating one that fails.
/// `goal_failure` is the judge's reason for rejecting the goal, if it did.
pub fn evaluate_oracles(
    context: &mut TaskContext,
    goal_failure: Option<String>,
) -> Result<Vec<OracleResult>> {
    let defaults = [Oracle { r#type: Some(OracleType::GoalCompletion), ..Oracle::default() }];
    let configured = &context.options().oracles.0[..];
    let mut results = Vec::new();
    for oracle in if configured.is_empty() { &defaults } else { configured } {
        let Some(oracle_type) = oracle.r#type else { continue };
        let failure_reason = match oracle_type {
            OracleType::GoalCompletion => goal_failure.clone(),
            _ => find_oracle_failure(context, oracle)?,
        };
        let (oracle_type, advisory) = (oracle_type.as_str(), oracle.advisory);
        if let Some(reason) = &failure_reason {
            if !advisory {
                let message = format!("The oracle `{oracle_type}` failed. {reason}");
                return Err(build_assertion_error(message));
            }
            context.emit_notice(format!("The advisory oracle `{oracle_type}` failed. {reason}"));
        }
        let passed = failure_reason.is_none();
        results.push(OracleResult { oracle_type, passed, advisory, failure_reason });
    }
    Ok(results)
}

/// Whether `pattern` has syntax that only a regular expression needs. `/orders/*` has none, and must
/// not be read as one, because it would then match `/orders`.
fn has_regex_syntax(pattern: &str) -> bool {
    pattern.contains(['^', '$', '\\', '(', '[', '|'])
        || pattern.contains(".*")
        || pattern.contains(".+")
}

/// Returns the failure reason, unless `url` contains `pattern` as a wildcard pattern or, with
/// `is_regex`, as a regular expression.
fn find_url_mismatch(url: &str, pattern: &str, is_regex: bool) -> Option<String> {
    if WildMatch::new(&format!("*{pattern}*")).matches(url) {
        return None;
    }
    let reason = format!("The URL {url} does not match \"{pattern}\".");
    match is_regex.then(|| compile_regex(pattern, "")) {
        Some(Ok(regex)) if regex.is_match(url) => None,
        Some(Err(error)) => Some(format!("{reason} {}", error.message())),
        _ => Some(reason),
    }
}

fn find_oracle_failure(context: &mut TaskContext, oracle: &Oracle) -> Result<Option<String>> {
    let expand = |text: &Option<String>| text.as_ref().map(|text| context.vars().expand(text));
    let [pattern, locator, selector] =
        [&oracle.pattern, &oracle.description, &oracle.selector].map(expand);
    if let Some(pattern) = pattern {
        let url = context.take_snapshot(Wait::Settled)?.tree.url.clone();
        // Neither a variable's filter, as in `{name|lower}`, nor its value makes a regular expression.
        let is_regex =
            oracle.pattern.as_deref().is_some_and(has_regex_syntax) && has_regex_syntax(&pattern);
        return Ok(find_url_mismatch(&url, &pattern, is_regex));
    }
    if let Some(selector) = selector
        && context
            .run_command(|session, context| {
                commands::find_all_by_css(session, context, &selector, &Scope::default())
            })?
            .is_empty()
    {
        return Ok(Some(format!("No visible element matches the selector \"{selector}\".")));
    }
    if let Some(locator) = locator {
        let result = context.run_command(|session, context| {
            commands::find_all(
                session,
                context,
                &locator,
                &Scope::default(),
                &FindOptions::default(),
            )
        });
        let elements = match result {
            Err(error) if error.is_fatal() => return Err(error),
            result => result.unwrap_or_default(),
        };
        return Ok(elements.is_empty().then(|| format!("\"{locator}\" was not found.")));
    }
    if let Some(function) = &oracle.run {
        return match context.call_function(function, &Value::Null) {
            Ok(Value::Bool(true)) => Ok(None),
            Ok(actual) => Ok(Some(format!("Expected `run` to return true, but got {actual}."))),
            Err(error) if error.is_fatal() || matches!(error.kind(), ErrorKind::Script) => {
                Err(error)
            }
            Err(error) => Ok(Some(error.message().into())),
        };
    }
    if oracle.r#type == Some(OracleType::NoConsoleErrors) {
        context.take_snapshot(Wait::Settled)?;
        let error = context.find_new_console_error()?;
        return Ok(error.map(|error| format!("The page logged a console error: {error}")));
    }
    let actual = context.action_count();
    let expected = match (oracle.min, oracle.max) {
        (Some(min), _) if actual < min => format!("at least {min}"),
        (_, Some(max)) if actual > max => format!("at most {max}"),
        _ => return Ok(None),
    };
    Ok(Some(format!("Expected an action count of {expected}, but got {actual}.")))
}

/// Returns the weighted fraction of `results` that passed, from 0 to 1.
pub fn compute_score(results: &[OracleResult], ScoringWeights(weights): &ScoringWeights) -> f64 {
    let get_configured_weight = |result: &OracleResult| {
        let entry =
            weights.iter().find(|(oracle_type, _)| oracle_type.as_str() == result.oracle_type);
        entry.map_or(0.0, |(_, weight)| *weight)
    };
    let is_weighted = results.iter().any(|result| get_configured_weight(result) > 0.0);
    let get_weight =
        |result: &OracleResult| if is_weighted { get_configured_weight(result) } else { 1.0 };
    let passed_results = results.iter().filter(|result| result.passed);
    let passed_weight = passed_results.fold(0.0, |sum, result| sum + get_weight(result));
    passed_weight / results.iter().map(get_weight).sum::<f64>()
}
