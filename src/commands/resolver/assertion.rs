//! Decides when the result of `assert` or `holds` is final.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use super::fallback::Fallback;
use super::matcher::{Evaluation, FallbackOutcome, LocalResult, Matcher};
use super::properties::read_properties;
use super::query::Query;
use super::subject::{MissingSubject, locate_subject};
use crate::commands::context::CallContext;
use crate::commands::element::{Element, format_suggestions};
use crate::commands::session::Session;
use crate::commands::waiting::{Attempt, Poll, Snapshot};
use crate::driver::{PendingWork, Wait};
use crate::error::{Error, ErrorKind, Result};
use crate::phrase::{AssertionResult, AssertionScope, Claim, PropertyValues, UnresolvedReason};
use crate::tree::{Node, Role, State, Tree, truncate_text};

pub struct AssertionMatcher<'a> {
    query: &'a Query<'a>,
    assertion: Claim,
    /// The element of `element.assert`, which is also the query's `within`.
    subject: Option<&'a Element>,
    /// What was read from the page for the current snapshot.
    page_data: RefCell<(Option<MissingSubject>, PropertyValues)>,
    timeout: Duration,
    /// Whether a false result is a value, as in `holds`, and so must be as certain as a true one.
    returns_false: bool,
}

pub enum AssertionOutcome {
    True,
    False {
        actual: String,
    },
    /// The result needs an idle page, and the wait for this work timed out.
    WorkPending(PendingWork),
    /// True by absence on a document that may have failed to render. `page` describes it.
    Vacuous {
        page: String,
    },
    /// False for the text that OCR recognized. That fails `assert`. OCR may have missed text, so
    /// `holds` fails with `inconclusive_error`.
    FalseByOcr {
        actual: String,
        inconclusive_error: Error,
    },
}

impl<'a> AssertionMatcher<'a> {
    /// Fails if the claim is malformed.
    pub fn new(query: &'a Query<'a>, timeout: Duration, returns_false: bool) -> Result<Self> {
        let (assertion, page_data) = (Claim::parse(query.text)?, RefCell::default());
        Ok(Self { query, assertion, subject: None, page_data, timeout, returns_false })
    }

    /// Makes `element` the subject. Fails if it was not found, unless the claim is that it is not
    /// visible and it is known to be absent.
    pub fn with_subject(self, element: &'a Element) -> Result<Self> {
        if !element.is_found()? && !self.assertion.is_absence_of_subject() {
            element.require_resolved()?;
        }
        Ok(Self { subject: Some(element), ..self })
    }

    fn evaluate(
        &self,
        tree: &Tree,
        within: Option<usize>,
        ignored_nodes: &[usize],
    ) -> AssertionResult {
        let scope = AssertionScope { within, ignored_nodes, ..AssertionScope::default() };
        self.assertion.evaluate(tree, scope, &self.page_data.borrow().1)
    }

    /// A negative assertion is true on an empty page, and one with a positive part is false.
    fn evaluate_on_empty_page(&self) -> AssertionResult {
        self.evaluate(&Tree::default(), None, &[])
    }

    /// Decides an assertion that is true because something is absent.
    fn decide_absence(
        &self,
        session: &mut Session,
        attempt: &Attempt,
    ) -> Result<Poll<AssertionOutcome>> {
        let (snapshot, tree) = (&attempt.snapshot, &attempt.snapshot.tree);
        if snapshot.is_settled() && is_initial_page(tree) {
            let message = format!("No page is open, so \"{}\" is vacuously true.", self.query.text);
            return Err(Error::script(message).with_help("Call `open` first."));
        }
        let poll = require_idle_page(attempt, AssertionOutcome::True);
        if !matches!(poll, Poll::Ready(AssertionOutcome::True))
            || session.drivers.is_document_verified(tree)
        {
            return Ok(poll);
        }
        if matches!(self.evaluate_on_empty_page(), AssertionResult::False { .. }) {
            session.drivers.mark_document_verified(tree);
        } else if let Some(page) = describe_failed_document(snapshot) {
            return attempt.retry_or_else(|| Ok(AssertionOutcome::Vacuous { page }));
        }
        Ok(poll)
    }

    /// Decides an assertion that is true because of what the page displays.
    fn decide_presence(
        &self,
        session: &mut Session,
        attempt: &Attempt,
        root: Option<usize>,
        is_local: bool,
    ) -> Poll<AssertionOutcome> {
        let (snapshot, tree) = (&attempt.snapshot, &attempt.snapshot.tree);
        let is_idle = snapshot.is_settled() && !snapshot.has_pending_work();
        let poll = if is_idle {
            Poll::Ready(AssertionOutcome::True)
        } else if is_local && self.was_made_true_by_action(session, tree, root) {
            session.drivers.confirm_action();
            Poll::Ready(AssertionOutcome::True)
        } else if self.assertion.depends_on_order() {
            require_idle_page(attempt, AssertionOutcome::True)
        } else if snapshot.is_settled() {
            Poll::Ready(AssertionOutcome::True)
        } else {
            Poll::Retry(Wait::Settled)
        };
        if matches!(poll, Poll::Ready(AssertionOutcome::True)) {
            session.drivers.mark_document_verified(tree);
        }
        poll
    }

    fn decide_false(&self, attempt: &Attempt, actual: String) -> Poll<AssertionOutcome> {
        let is_negative = || matches!(self.evaluate_on_empty_page(), AssertionResult::True { .. });
        if !attempt.is_timed_out {
            Poll::Retry(Wait::Change)
        } else if self.returns_false && !is_negative() {
            require_idle_page(attempt, AssertionOutcome::False { actual })
        } else {
            Poll::Ready(AssertionOutcome::False { actual })
        }
    }

    /// A step that has used all its model calls fails with the last response.
    fn get_outdated_verdict(&self, fallback: &Fallback) -> Option<AssertionResult> {
        let result = fallback.get_last_result().filter(|_| fallback.has_model())?;
        let actual = match result.to_verdict(self.query.text) {
            AssertionResult::False { actual } => actual,
            _ => "It was true only while work from an earlier action was pending.".into(),
        };
        Some(AssertionResult::False {
            actual: format!(
                "{actual} The page has changed since, and the step has no model calls left."
            ),
        })
    }

    /// Whether the assertion, true on `tree`, was not true before the previous action. Otherwise it
    /// shows nothing about that action until the page settles.
    fn was_made_true_by_action(
        &self,
        session: &Session,
        tree: &Arc<Tree>,
        root: Option<usize>,
    ) -> bool {
        // The earlier tree has no styles or attributes.
        let previous = session.drivers.tree_before_action();
        let Some(previous) = previous
            .filter(|_| !self.assertion.needs_styles() && !self.assertion.needs_page_reads())
        else {
            return false;
        };
        let find_previous = |index: usize| previous.find_index(tree[index].id);
        let ignored = self.query.scope.find_ignored(tree).into_iter().filter_map(find_previous);
        match root.map(find_previous) {
            // The `within` element was replaced.
            Some(None) => false,
            root => !matches!(
                self.evaluate(previous, root.flatten(), &ignored.collect::<Vec<_>>()),
                AssertionResult::True { .. }
            ),
        }
    }

    /// Returns the failure text if the assertion is false when the OCR text is assumed to be
    /// correct and complete.
    fn find_ocr_mismatch(&self, tree: &Arc<Tree>, root: Option<usize>) -> Option<String> {
        let is_opaque = |index: usize| tree[index].state.contains(State::OPAQUE);
        let ocr_roots = tree
            .get_node_range(None)
            .filter(|&index| is_opaque(index) && !tree.ancestors(index).any(is_opaque));
        let ocr_text = ocr_roots.map(|index| tree.get_text(index)).collect::<Vec<_>>().join(" ");
        if ocr_text.trim().is_empty() {
            return None;
        }
        let mut nodes = tree.nodes().to_vec();
        for node in &mut nodes {
            Arc::make_mut(&mut node.facts).state -= State::OPAQUE | State::UNCERTAIN;
        }
        let ignored = self.query.scope.find_ignored(tree);
        match self.evaluate(&tree.with_nodes(nodes).ok()?, root, &ignored) {
            AssertionResult::False { actual } => {
                Some(format!("{actual}\nOCR read: {}", truncate_text(ocr_text.trim(), 600)))
            }
            _ => None,
        }
    }
}

impl LocalResult for AssertionResult {
    fn from_unsupported(reason: UnresolvedReason) -> Self {
        Self::Unparsable(reason)
    }

    fn needs_ocr(&self) -> bool {
        matches!(self, Self::Undetermined(_))
    }

    fn needs_fallback(&self) -> bool {
        matches!(self, Self::Undetermined(_) | Self::Unparsable(_))
    }
}

impl Matcher for AssertionMatcher<'_> {
    type Local = AssertionResult;
    type Output = AssertionOutcome;

    fn is_unsupported(&self) -> bool {
        self.allows_fallback() && self.assertion.get_parse_error().is_some()
    }

    fn needs_styles(&self, _: Option<&Tree>) -> bool {
        self.assertion.needs_styles()
    }

    /// The first snapshot does not wait, so that a spinner or a toast can be asserted.
    fn get_first_wait(&self, _: bool) -> Wait {
        if self.timeout.is_zero() { Wait::Settled } else { Wait::Nothing }
    }

    /// Until the page settles, the assertion may still become true locally.
    fn get_fallback_wait(&self, attempt: &Attempt) -> Wait {
        if attempt.is_settled_or_timed_out() { Wait::Settled } else { Wait::Change }
    }

    fn prepare_evaluation(
        &self,
        session: &mut Session,
        context: &CallContext,
        tree: &Arc<Tree>,
    ) -> Result<bool> {
        let locate = |element| locate_subject(session, context, element, tree);
        let missing_subject = self.subject.map(locate).transpose()?.flatten();
        let mut values = PropertyValues::new();
        if self.assertion.needs_page_reads()
            && let Ok(within) = self.query.scope.find_root(tree)
        {
            values =
                read_properties(session, context, self.assertion.list_page_reads(tree, within))?;
        }
        let is_subject_missing = missing_subject.is_some();
        self.page_data.replace((missing_subject, values));
        Ok(is_subject_missing)
    }

    /// A model sees neither attributes nor exact text.
    fn allows_fallback(&self) -> bool {
        !self.assertion.has_property_clause()
    }

    fn evaluate_locally(&self, snapshot: &Snapshot, root: Option<usize>) -> AssertionResult {
        let (missing_subject, values) = &*self.page_data.borrow();
        if let Some(subject) = missing_subject {
            return subject.clone().evaluate(self.assertion.is_absence_of_subject());
        }
        let (tree, alerts) = (&snapshot.tree, &snapshot.status().alerts);
        let ignored_nodes = &self.query.scope.find_ignored(tree);
        let scope =
            AssertionScope { within: root, ignored_nodes, dialog_texts: alerts, subject: None };
        let is_true_without_alerts =
            || matches!(self.evaluate(tree, root, ignored_nodes), AssertionResult::True { .. });
        match self.assertion.evaluate(tree, scope, values) {
            // Only the alert can make it false, so no model is needed.
            AssertionResult::Undetermined(_) if !alerts.is_empty() && is_true_without_alerts() => {
                let actual =
                    format!("The last action opened an alert: \"{}\".", alerts.join("\", \""));
                AssertionResult::False { actual }
            }
            result => result,
        }
    }

    fn decide(
        &self,
        session: &mut Session,
        evaluation: Evaluation<AssertionResult>,
    ) -> Result<Poll<AssertionOutcome>> {
        let Evaluation { attempt, root, local_result, fallback_outcome, fallback } = evaluation;
        let tree = &attempt.snapshot.tree;
        let is_local = matches!(fallback_outcome, FallbackOutcome::Unused);
        let verdict = match fallback_outcome {
            FallbackOutcome::Unused => local_result,
            FallbackOutcome::Resolved(result) => result.to_verdict(self.query.text),
            FallbackOutcome::NoResult if attempt.is_timed_out => {
                self.get_outdated_verdict(fallback).unwrap_or(local_result)
            }
            FallbackOutcome::NoResult => return Ok(Poll::Retry(Wait::Change)),
        };
        match verdict {
            AssertionResult::True { depends_on_absence: true } => {
                self.decide_absence(session, attempt)
            }
            AssertionResult::True { .. } => {
                Ok(self.decide_presence(session, attempt, root, is_local))
            }
            AssertionResult::False { actual } => Ok(self.decide_false(attempt, actual)),
            AssertionResult::Undetermined(_) if !attempt.is_timed_out => {
                Ok(Poll::Retry(Wait::Change))
            }
            AssertionResult::Undetermined(reason) | AssertionResult::Unparsable(reason)
                if !self.allows_fallback() =>
            {
                let (claim, UnresolvedReason { words, explanation }) = (self.query.text, reason);
                let message = format!("Cannot evaluate \"{words}\" in \"{claim}\". {explanation}");
                Err(Error::new(ErrorKind::Assertion { claim: Some(claim.into()) }, message))
            }
            AssertionResult::Undetermined(reason) | AssertionResult::Unparsable(reason) => {
                let ignored_nodes = &self.query.scope.find_ignored(tree);
                let scope =
                    AssertionScope { within: root, ignored_nodes, ..AssertionScope::default() };
                let suggestions =
                    format_suggestions(&self.assertion.suggest_assertions(tree, scope));
                let inconclusive_error = fallback.build_model_required_error(&reason, &suggestions);
                match self.find_ocr_mismatch(tree, root) {
                    Some(actual) => {
                        Ok(Poll::Ready(AssertionOutcome::FalseByOcr { actual, inconclusive_error }))
                    }
                    None => Err(inconclusive_error),
                }
            }
        }
    }
}

/// Returns `outcome` once the page is idle.
fn require_idle_page(attempt: &Attempt, outcome: AssertionOutcome) -> Poll<AssertionOutcome> {
    match (attempt.get_idle_wait(), &attempt.snapshot.status().pending_work) {
        (Some(wait), _) => Poll::Retry(wait),
        (None, Some(work)) => Poll::Ready(AssertionOutcome::WorkPending(work.clone())),
        (None, None) => Poll::Ready(outcome),
    }
}

/// Describes a web page that has an error status or renders nothing.
pub fn describe_failed_document(snapshot: &Snapshot) -> Option<String> {
    if let Some(status @ 400..) = snapshot.status().http_status {
        return Some(format!("a document with status {status}"));
    }
    let is_content = |node: &Node| {
        !node.text.trim().is_empty()
            || node.role.is_control()
            || matches!(node.role, Role::Image | Role::Canvas)
            || node.state.intersects(State::GRAPHIC | State::OPAQUE)
    };
    let tree = &snapshot.tree;
    (!tree.url.is_empty() && !tree.nodes().iter().any(is_content))
        .then(|| "a page that renders no text, control or image".into())
}

fn is_initial_page(tree: &Tree) -> bool {
    tree.url == "about:blank" && tree.nodes().iter().all(|node| node.text.is_empty())
}
