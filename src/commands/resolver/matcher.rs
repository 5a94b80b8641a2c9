//! The part of resolution that differs between locators and assertions.

use std::sync::Arc;

use super::fallback::Fallback;
use super::fallback_result::FallbackResult;
use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::commands::waiting::{Attempt, Poll, Snapshot};
use crate::driver::Wait;
use crate::error::Result;
use crate::phrase::UnresolvedReason;
use crate::tree::Tree;

/// What the fallback contributed to one attempt.
pub enum FallbackOutcome {
    /// The local result is conclusive, or there is no model and no cache entry.
    Unused,
    /// The cache missed, and no model call was due.
    NoResult,
    Resolved(Box<FallbackResult>),
}

/// Everything that is known about one snapshot.
pub struct Evaluation<'a, L> {
    pub attempt: &'a Attempt,
    /// The index of the `within` element.
    pub root: Option<usize>,
    pub local_result: L,
    pub fallback_outcome: FallbackOutcome,
    pub fallback: &'a Fallback<'a>,
}

/// The local resolver's result for one snapshot.
pub trait LocalResult {
    /// The result of a phrase that the local resolver must not or cannot evaluate.
    fn from_unsupported(reason: UnresolvedReason) -> Self;

    /// Whether nothing matched, so that canvas text may change the result.
    fn needs_ocr(&self) -> bool;

    /// Whether the result is inconclusive without the cache or a model.
    fn needs_fallback(&self) -> bool;
}

pub trait Matcher {
    type Local: LocalResult;
    type Output;

    /// Whether the phrase is outside the local grammar, whatever the page shows.
    fn is_unsupported(&self) -> bool;

    /// Whether evaluation needs computed styles. `tree` is `None` before the first snapshot.
    fn needs_styles(&self, tree: Option<&Tree>) -> bool;

    /// Returns the wait before the first snapshot.
    fn get_first_wait(&self, is_fallback_active: bool) -> Wait;

    /// Returns the wait before the snapshot that the fallback gets.
    fn get_fallback_wait(&self, attempt: &Attempt) -> Wait;

    /// Reads what the evaluation of `tree` needs from the page. Returns whether the query can be
    /// evaluated even if its `within` element is missing.
    fn prepare_evaluation(&self, _: &mut Session, _: &CallContext, _: &Arc<Tree>) -> Result<bool> {
        Ok(false)
    }

    /// Whether the cache or a model may decide an inconclusive result.
    fn allows_fallback(&self) -> bool {
        true
    }

    fn evaluate_locally(&self, snapshot: &Snapshot, root: Option<usize>) -> Self::Local;

    /// Decides whether `evaluation` is final.
    fn decide(
        &self,
        session: &mut Session,
        evaluation: Evaluation<Self::Local>,
    ) -> Result<Poll<Self::Output>>;
}
