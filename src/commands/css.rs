//! `css` and `css_all`. Like `find`, they match only rendered elements.

use std::collections::HashSet;

use super::command::Command;
use super::context::CallContext;
use super::element::{Element, LocateFailure, NotFoundReport, ResolvedElement, Scope};
use super::idle::wait_for_idle_page;
use super::session::Session;
use super::waiting::{Poll, Snapshot, SnapshotSource, retry_until};
use crate::config::CssOptions;
use crate::deadline::get_instant_after;
use crate::driver::Wait;
use crate::error::Result;

/// The pseudo-classes and combinators that select by order, so that later content can change the match.
const ORDER_SYNTAX: [&str; 6] = [":nth-", ":first-", ":last-", ":only-", "+", "~"];

struct SelectorMatches {
    rendered_nodes: Vec<usize>,
    /// Includes elements that are hidden or out of scope.
    total_count: usize,
}

/// Waits for exactly one rendered element to match `selector`.
pub fn find_by_css(
    session: &mut Session,
    context: &CallContext,
    selector: &str,
    scope: &Scope,
    options: &CssOptions,
) -> Result<Element> {
    session.run_step(context, Command::Css, selector, |session| {
        let timeout = options.timeout.unwrap_or(context.find_timeout());
        let deadline = get_instant_after(timeout);
        let needs_idle_page = depends_on_order(selector);
        let first_wait = if timeout.is_zero() { Wait::Settled } else { Wait::Ready };
        let snapshot = session.poll_snapshot(context, first_wait)?;
        let result = retry_until(session, context, snapshot, deadline, |session, attempt| {
            let snapshot = &attempt.snapshot;
            let matches = query_selector(session, context, selector, scope, snapshot)?;
            Ok(match &matches.rendered_nodes[..] {
                [_] if needs_idle_page && let Some(wait) = attempt.get_idle_wait() => {
                    Poll::Retry(wait)
                }
                [_] if needs_idle_page
                    && let Some(failure) = LocateFailure::from_pending_work(selector, snapshot) =>
                {
                    Poll::Ready(Err(failure))
                }
                [node] => {
                    session.drivers.mark_document_verified(&snapshot.tree);
                    Poll::Ready(Ok(ResolvedElement::from_node(&snapshot.tree, *node)))
                }
                [] if attempt.is_timed_out => attempt.get_idle_wait().map_or_else(
                    || Poll::Ready(Err(matches.build_failure(selector, snapshot))),
                    Poll::Retry,
                ),
                nodes @ [_, ..] if attempt.is_settled_or_timed_out() => Poll::Ready(Err(
                    NotFoundReport::new(selector).into_ambiguous(&snapshot.tree, nodes, ""),
                )),
                _ => Poll::Retry(Wait::Change),
            })
        })?;
        session.steps.report_elements(context, result.as_ref().map_or(&[], std::slice::from_ref));
        let element = session.deferred_failures.track_element(context, selector, result);
        element.set_selector_scope(scope);
        Ok(element)
    })
}

/// Returns every rendered element that matches `selector` on the idle page.
pub fn find_all_by_css(
    session: &mut Session,
    context: &CallContext,
    selector: &str,
    scope: &Scope,
) -> Result<Vec<Element>> {
    session.run_step(context, Command::CssAll, selector, |session| {
        let snapshot = wait_for_idle_page(session, context)?;
        if let Some(failure) = LocateFailure::from_pending_work(selector, &snapshot) {
            return Err(failure.to_error());
        }
        let matches = query_selector(session, context, selector, scope, &snapshot)?;
        if !matches.rendered_nodes.is_empty() {
            session.drivers.mark_document_verified(&snapshot.tree);
        }
        let nodes = matches.rendered_nodes.iter();
        let elements: Vec<_> =
            nodes.map(|&node| ResolvedElement::from_node(&snapshot.tree, node)).collect();
        session.steps.report_elements(context, &elements);
        Ok(elements.into_iter().map(|resolved| Element::new(selector, resolved)).collect())
    })
}

/// Ignores attribute selectors, in which `~` and `+` are not combinators.
fn depends_on_order(selector: &str) -> bool {
    let mut parts = selector.split('[').map(|part| part.rsplit(']').next().unwrap_or(part));
    parts.any(|part| ORDER_SYNTAX.iter().any(|syntax| part.contains(syntax)))
}

fn query_selector(
    session: &mut Session,
    context: &CallContext,
    selector: &str,
    scope: &Scope,
    Snapshot { tree, .. }: &Snapshot,
) -> Result<SelectorMatches> {
    let root = scope.find_root(tree)?;
    let page = session.drivers.get_page(context)?;
    let ids: HashSet<_> = page.select_css(selector, context.limits())?.into_iter().collect();
    let is_match = |&index: &usize| Some(index) != root && ids.contains(&tree[index].id);
    let rendered_nodes = tree.get_node_range(root).filter(is_match).collect();
    Ok(SelectorMatches { rendered_nodes, total_count: ids.len() })
}

impl SelectorMatches {
    fn build_failure(&self, selector: &str, snapshot: &Snapshot) -> LocateFailure {
        let details = match self.total_count {
            0 => "No element matches the selector.".into(),
            count => format!("The selector matches {count}, but none is visible."),
        };
        NotFoundReport::new(selector).into_absent(&details).account_for_pending_work(snapshot)
    }
}
