//! Decides when the result of `find`, `find_all` or `extract` is final.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::fallback_result::FallbackResult;
use super::matcher::{Evaluation, FallbackOutcome, LocalResult, Matcher};
use super::query::Query;
use crate::cache::QueryKind;
use crate::commands::element::{
    LocateFailure, NotFoundReport, ResolvedElement, format_nearest_candidates, format_suggestions,
};
use crate::commands::session::Session;
use crate::commands::waiting::{Attempt, Poll, Snapshot};
use crate::driver::Wait;
use crate::error::Result;
use crate::model::ValueSchema;
use crate::phrase::{LocateResult, Locator, UnresolvedReason};
use crate::tree::Tree;

const MAX_LISTED_CANDIDATES: usize = 5;

const OUTDATED_RESULT: &str =
    "The page changed after the last response, and the step has no model calls left.";

pub struct LocatorMatcher<'a> {
    query: &'a Query<'a>,
    locator: Locator,
    /// Whether a match is accepted only on a settled snapshot.
    needs_settled_page: bool,
}

pub enum LocatorMatch {
    Local { tree: Arc<Tree>, nodes: Vec<usize> },
    Fallback(Box<FallbackResult>),
}

impl LocatorMatch {
    pub fn to_elements(&self) -> Vec<ResolvedElement> {
        match self {
            Self::Local { tree, nodes } => {
                nodes.iter().map(|&node| ResolvedElement::from_node(tree, node)).collect()
            }
            Self::Fallback(result) => result.to_elements(),
        }
    }
}

impl<'a> LocatorMatcher<'a> {
    pub fn new(query: &'a Query<'a>, timeout: Duration) -> Self {
        let needs_settled_page = query.kind != QueryKind::Find || timeout.is_zero();
        Self { query, locator: Locator::parse(query.text), needs_settled_page }
    }

    /// Parses the text of `node`. Returns `None` if it is not a value of `schema`.
    pub fn parse_value(&self, tree: &Tree, node: usize, schema: &ValueSchema) -> Option<Value> {
        schema.parse_text(self.locator.strip_label(&tree.get_displayed_text(node)))
    }

    fn is_usable(&self, result: &FallbackResult) -> bool {
        match self.query.kind {
            QueryKind::Extract => !result.response.value.is_null(),
            QueryKind::FindAll => !result.to_elements().is_empty(),
            QueryKind::Find | QueryKind::Assert => result.to_elements().len() == 1,
        }
    }

    /// Returns the result for a match that needs an idle page and does not have one, if so.
    fn check_idle_page<T>(
        &self,
        Evaluation { attempt, root, .. }: &Evaluation<LocateResult>,
    ) -> Option<Poll<Result<T, LocateFailure>>> {
        let snapshot = &attempt.snapshot;
        let poll = attempt.get_idle_wait().map(Poll::Retry).or_else(|| {
            let failure = LocateFailure::from_pending_work(self.query.text, snapshot)?;
            Some(Poll::Ready(Err(failure)))
        })?;
        let needs_idle_page = self.query.kind == QueryKind::FindAll
            || self.locator.depends_on_order(&snapshot.tree, *root);
        needs_idle_page.then_some(poll)
    }

    fn build_failure(&self, evaluation: Evaluation<LocateResult>) -> LocateFailure {
        let Evaluation { attempt, root, local_result, fallback_outcome, fallback } = evaluation;
        let (text, tree) = (self.query.text, &attempt.snapshot.tree);
        let nearest = self.locator.find_near_nodes(tree, root, MAX_LISTED_CANDIDATES);
        let suggestions = format_suggestions(&self.locator.suggest_locators(tree, root));
        let candidates = format_nearest_candidates(tree, &nearest) + suggestions.as_str();
        let report = NotFoundReport::new(text);
        let failure = match (local_result, fallback_outcome, fallback.get_last_result()) {
            (LocateResult::Matches(matches), ..) => {
                report.into_ambiguous(tree, &matches, &suggestions)
            }
            (LocateResult::Absent, ..) => report.into_absent(&candidates),
            (_, FallbackOutcome::Resolved(result), _) => {
                result.to_locate_failure(text, &candidates, None)
            }
            (.., Some(previous)) => {
                previous.to_locate_failure(text, &candidates, Some(OUTDATED_RESULT))
            }
            (LocateResult::Unmatched(reason), ..) if !fallback.is_active() => {
                let cache_status = format!("MISS ({})", fallback.cache_miss_reason());
                NotFoundReport { cache_status, ..report }
                    .into_absent(&format!(
                        "Unresolved words: \"{}\". {}\n{candidates}",
                        reason.words, reason.explanation
                    ))
                    .with_inconclusive_error(
                        fallback.build_model_required_error(&reason, &suggestions),
                    )
            }
            (LocateResult::Unmatched(reason) | LocateResult::Unparsable(reason), ..) => {
                LocateFailure::from_inconclusive(
                    fallback.build_model_required_error(&reason, &suggestions),
                )
            }
        };
        failure.account_for_pending_work(&attempt.snapshot)
    }
}

impl LocalResult for LocateResult {
    fn from_unsupported(reason: UnresolvedReason) -> Self {
        Self::Unparsable(reason)
    }

    fn needs_ocr(&self) -> bool {
        matches!(self, Self::Unmatched(_) | Self::Absent)
    }

    fn needs_fallback(&self) -> bool {
        matches!(self, Self::Unmatched(_) | Self::Unparsable(_))
    }
}

impl Matcher for LocatorMatcher<'_> {
    type Local = LocateResult;
    type Output = Result<LocatorMatch, LocateFailure>;

    fn is_unsupported(&self) -> bool {
        self.locator.get_parse_error().is_some()
    }

    fn needs_styles(&self, tree: Option<&Tree>) -> bool {
        tree.is_some_and(|tree| self.locator.needs_styles(tree))
    }

    fn get_first_wait(&self, is_fallback_active: bool) -> Wait {
        if self.needs_settled_page || is_fallback_active { Wait::Settled } else { Wait::Ready }
    }

    fn get_fallback_wait(&self, _: &Attempt) -> Wait {
        Wait::Settled
    }

    fn evaluate_locally(&self, snapshot: &Snapshot, root: Option<usize>) -> LocateResult {
        let tree = &snapshot.tree;
        let located = match self.query.kind {
            QueryKind::FindAll => self.locator.locate_all(tree, root),
            QueryKind::Extract => self.locator.locate_value(tree, root),
            QueryKind::Find | QueryKind::Assert => self.locator.locate(tree, root),
        };
        let Some(schema) = &self.query.schema else { return located };
        let reason = "The element's text cannot be parsed as a value of `schema`.".into();
        let unresolved = UnresolvedReason { words: self.query.text.into(), explanation: reason };
        match &located {
            _ if !schema.is_scalar() => LocateResult::Unparsable(unresolved),
            // The text may be a loading placeholder.
            LocateResult::Matches(nodes)
                if nodes.len() == 1 && self.parse_value(tree, nodes[0], schema).is_none() =>
            {
                LocateResult::Unmatched(unresolved)
            }
            _ => located,
        }
    }

    fn decide(
        &self,
        session: &mut Session,
        evaluation: Evaluation<LocateResult>,
    ) -> Result<Poll<Self::Output>> {
        let (attempt, kind) = (evaluation.attempt, self.query.kind);
        let snapshot = &attempt.snapshot;
        let next_wait = match (&evaluation.fallback_outcome, &evaluation.local_result) {
            (FallbackOutcome::Resolved(result), _) if self.is_usable(result) => {
                if let Some(poll) = self.check_idle_page(&evaluation) {
                    return Ok(poll);
                }
                session.drivers.mark_document_verified(&snapshot.tree);
                // The result may refer to OCR nodes.
                session.canvases.persist_if_enabled();
                return Ok(Poll::Ready(Ok(LocatorMatch::Fallback(result.clone()))));
            }
            (FallbackOutcome::Resolved(result), _)
                if kind == QueryKind::Find && result.to_elements().len() > 1 =>
            {
                None
            }
            (FallbackOutcome::Resolved(_) | FallbackOutcome::NoResult, _) => {
                (!attempt.is_timed_out).then_some(Wait::Change).or_else(|| attempt.get_idle_wait())
            }
            (_, LocateResult::Matches(nodes))
                if !attempt.is_timed_out
                    && nodes.iter().any(|&node| snapshot.tree[node].is_fading_out) =>
            {
                Some(Wait::Change)
            }
            (_, LocateResult::Matches(nodes)) if nodes.len() == 1 || kind == QueryKind::FindAll => {
                if let Some(poll) = self.check_idle_page(&evaluation) {
                    return Ok(poll);
                }
                if snapshot.is_settled() || !self.needs_settled_page {
                    session.drivers.mark_document_verified(&snapshot.tree);
                    session.canvases.persist_for_nodes(&snapshot.tree, nodes);
                    let (tree, nodes) = (snapshot.tree.clone(), nodes.clone());
                    return Ok(Poll::Ready(Ok(LocatorMatch::Local { tree, nodes })));
                }
                Some(Wait::Settled)
            }
            // Duplicates may be transient, as when one view cross-fades into the next.
            (_, LocateResult::Matches(_)) if !attempt.is_settled_or_timed_out() => {
                Some(Wait::Change)
            }
            (_, LocateResult::Absent | LocateResult::Unmatched(_)) if !attempt.is_timed_out => {
                Some(Wait::Change)
            }
            (_, LocateResult::Absent) => attempt.get_idle_wait(),
            (_, LocateResult::Unmatched(_)) if kind == QueryKind::FindAll => {
                attempt.get_idle_wait()
            }
            _ => None,
        };
        Ok(next_wait.map_or_else(|| Poll::Ready(Err(self.build_failure(evaluation))), Poll::Retry))
    }
}
