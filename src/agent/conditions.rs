//! Checks the recorded URLs and postconditions against a snapshot.

use std::sync::Arc;
use std::time::Duration;

use super::pattern;
use super::recording::Postcondition;
use super::task::TaskContext;
use super::text_snapshot::{TextItem, TextSnapshot};
use super::vars::find_placeholder_names;
use crate::commands::Poll;
use crate::driver::Wait;
use crate::error::Result;
use crate::tree::Tree;

pub const PENDING_WORK_MESSAGE: &str = "A request or other work of the task is still pending.";

/// A step's recorded effect was not observed.
pub struct ConditionFailure {
    pub mismatch: String,
    /// Whether the step changed the page in some other way.
    pub has_changed: bool,
}

/// Whether `url` matches the `expected` pattern, comparing only the part that `select_part` returns.
/// An empty pattern matches every URL.
pub fn matches_url(
    context: &mut TaskContext,
    expected: &str,
    url: &str,
    select_part: fn(&str) -> &str,
) -> bool {
    let actual = context.normalize_url(url);
    let matches_template = |template: &str| {
        pattern::matches(select_part(&context.vars().expand(template)), select_part(&actual))
    };
    expected.is_empty()
        || matches_template(expected)
        || (find_placeholder_names(expected).next().is_some()
            && matches_template(&context.coincidental_vars().expand(expected)))
}

pub fn find_url_mismatch(context: &mut TaskContext, expected: &str, url: &str) -> Option<String> {
    (!matches_url(context, expected, url, |full_url| full_url)).then(|| {
        let (expected, actual) = (context.vars().expand(expected), context.normalize_url(url));
        format!("Expected the URL {expected}, but it is {actual}.")
    })
}

/// Describes the first part of `condition` that `tree` does not satisfy.
pub fn find_mismatch(
    context: &mut TaskContext,
    condition: &Postcondition,
    tree: &Tree,
) -> Option<String> {
    if let Some(mismatch) = find_url_mismatch(context, &condition.url, &tree.url) {
        return Some(mismatch);
    }
    let view = context.get_recorded_view(tree);
    let (condition, snapshot) = (context.vars().expand_all(condition), TextSnapshot::new(&view));
    if let Some(item) = condition.present.iter().find(|item| !snapshot.contains(item)) {
        return Some(format!("Expected {item} to be visible."));
    }
    if !snapshot.contains_in_order(&condition.order) {
        let expected: Vec<_> = condition.order.iter().map(TextItem::to_string).collect();
        return Some(format!("Expected the order {}.", expected.join(", then ")));
    }
    let item = condition.absent.iter().find(|item| snapshot.contains(item))?;
    Some(format!("Expected {item} not to be visible."))
}

/// Describes the first item of `condition` that occurs in `tree` more or less often than recorded.
pub fn find_count_mismatch(
    context: &TaskContext,
    condition: &Postcondition,
    tree: &Tree,
) -> Option<String> {
    let (start, current) = (TextSnapshot::new(context.start_tree()), TextSnapshot::new(tree));
    let counts = context.vars().expand_all(&condition.counts);
    counts.iter().find_map(|count| count.find_mismatch(&start, &current))
}

/// Returns the first `alert` dialog of the last action that matches none of `patterns`.
pub fn find_unexpected_alert(context: &mut TaskContext, patterns: &[String]) -> Option<String> {
    let patterns: Vec<_> = patterns.iter().map(|text| context.vars().expand(text)).collect();
    let is_expected = |alert: &str| patterns.iter().any(|text| pattern::matches(text, alert));
    context.session().drivers.alerts().iter().find(|alert| !is_expected(alert)).cloned()
}

/// Waits up to `assert_timeout` for a recording's final `condition`, with the rules of `assert`: an
/// item that was absent in `before_last_step` need only appear, but counts and everything else must
/// be right on the settled page. The failure completes "Its final check ...".
pub fn wait_for_postcondition(
    context: &mut TaskContext,
    condition: &Postcondition,
    before_last_step: Option<&Arc<Tree>>,
) -> Result<Result<(), String>> {
    let timeout = context.session().options().run.assert_timeout;
    let present = Postcondition { present: condition.present.clone(), ..Default::default() };
    let is_transient_allowed = condition.absent.is_empty()
        && before_last_step.is_some_and(|tree| find_mismatch(context, &present, tree).is_some());
    let build_timeout_failure =
        |reason: &str| Err(format!("timed out after {} ms. {reason}", timeout.as_millis()));
    let mut has_appeared = false;
    context.retry_until(Wait::Nothing, timeout, |context, attempt| {
        let snapshot = &attempt.snapshot;
        if !has_appeared && let Some(mismatch) = find_mismatch(context, condition, &snapshot.tree) {
            return attempt.retry_or_else(|| Ok(build_timeout_failure(&mismatch)));
        }
        has_appeared = is_transient_allowed;
        if has_appeared {
            context.session().drivers.confirm_action();
        }
        let needs_idle_page = !has_appeared || !condition.counts.is_empty();
        if let Some(wait) = attempt.get_idle_wait().filter(|_| needs_idle_page) {
            return Ok(Poll::Retry(wait));
        }
        if needs_idle_page && snapshot.has_pending_work() {
            return Ok(Poll::Ready(build_timeout_failure(PENDING_WORK_MESSAGE)));
        }
        let mismatch = find_count_mismatch(context, condition, &snapshot.tree);
        Ok(Poll::Ready(mismatch.map_or(Ok(()), |mismatch| Err(format!("failed. {mismatch}")))))
    })
}

/// Waits up to `timeout` for the URL of `effect`, and for any one of its items to appear or
/// disappear relative to `before`.
pub fn wait_for_effect(
    context: &mut TaskContext,
    effect: &Postcondition,
    before: &Arc<Tree>,
    timeout: Duration,
) -> Result<Option<ConditionFailure>> {
    if effect.is_empty() {
        return Ok(None);
    }
    let Postcondition { present, absent, .. } = context.vars().expand_all(effect);
    let redirect_count = context.get_auth_redirect_count();
    let previous_view = context.get_recorded_view(before);
    let previous = TextSnapshot::new(&previous_view);
    context.retry_until(Wait::Nothing, timeout, |context, attempt| {
        let tree = &attempt.snapshot.tree;
        let view = context.get_recorded_view(tree);
        let current = TextSnapshot::new(&view);
        let (added, removed) = (current.difference(&previous), previous.difference(&current));
        let has_changed = tree.url != before.url || !added.is_empty() || !removed.is_empty();
        let is_observed = (present.is_empty() && absent.is_empty())
            || matches_any_line(&present, &current, &added)
            || matches_any_line(&absent, &previous, &removed)
            || (has_changed && present.iter().any(|item| current.contains(item)));
        let url_mismatch = find_url_mismatch(context, &effect.url, &tree.url);
        let mismatch = url_mismatch.or_else(|| match present.first() {
            _ if is_observed => None,
            Some(item) => Some(format!("{item} did not appear.")),
            None => Some(format!("{} did not disappear.", absent[0])),
        });
        let failure = mismatch.map(|mismatch| ConditionFailure { mismatch, has_changed });
        if failure.is_none() || context.get_auth_redirect_count() != redirect_count {
            return Ok(Poll::Ready(failure));
        }
        attempt.retry_or_else(|| Ok(failure))
    })
}

fn matches_any_line(items: &[TextItem], snapshot: &TextSnapshot, lines: &[usize]) -> bool {
    items
        .iter()
        .any(|item| lines.iter().any(|&line| item.matches_ignoring_digits(snapshot.get_item(line))))
}
