//! The resolution loop that `find`, `find_all`, `extract`, `assert` and `holds` share.

use std::time::Duration;

use super::fallback::Fallback;
use super::matcher::{Evaluation, FallbackOutcome, LocalResult, Matcher};
use super::query::Query;
use crate::commands::context::CallContext;
use crate::commands::element::Element;
use crate::commands::session::Session;
use crate::commands::waiting::{Attempt, Poll, Snapshot, SnapshotSource, retry_until};
use crate::deadline::get_instant_after;
use crate::driver::{Detail, Wait};
use crate::error::Result;
use crate::phrase::UnresolvedReason;

/// Resolves one query.
pub struct Resolver<'a, M> {
    session: &'a mut Session,
    query: &'a Query<'a>,
    matcher: &'a M,
    fallback: Fallback<'a>,
    /// `Some` if `local` is false.
    local_skip_reason: Option<UnresolvedReason>,
    matcher_needs_styles: bool,
    /// Whether the fallback was active, and so styles were read, when the snapshot was taken.
    is_snapshot_for_fallback: bool,
}

impl<'a, M: Matcher> Resolver<'a, M> {
    /// Evaluates `query` on successive snapshots until `matcher` accepts a result. `timeout`
    /// excludes model calls and the first snapshot, which may include the browser launch.
    pub fn resolve(
        session: &'a mut Session,
        context: &CallContext,
        query: &'a Query<'a>,
        matcher: &'a M,
        timeout: Duration,
    ) -> Result<M::Output> {
        let mut fallback = Fallback::new(query);
        let local_skip_reason =
            query.get_local_skip_reason(context).filter(|_| matcher.allows_fallback());
        let is_fallback_active = (local_skip_reason.is_some() || matcher.is_unsupported())
            && fallback.enable(session, context);
        let mut resolver = Self {
            session,
            query,
            matcher,
            fallback,
            local_skip_reason,
            matcher_needs_styles: matcher.needs_styles(None),
            is_snapshot_for_fallback: false,
        };
        let snapshot =
            resolver.poll_snapshot(context, matcher.get_first_wait(is_fallback_active))?;
        retry_until(
            &mut resolver,
            context,
            snapshot,
            get_instant_after(timeout),
            |resolver, attempt| resolver.evaluate_attempt(context, attempt),
        )
    }

    fn evaluate_attempt(
        &mut self,
        context: &CallContext,
        attempt: &mut Attempt,
    ) -> Result<Poll<M::Output>> {
        let (tree, scope) = (attempt.snapshot.tree.clone(), self.query.scope);
        let allows_missing_root = self.matcher.prepare_evaluation(self.session, context, &tree)?;
        let root = match scope.find_root(&tree) {
            Ok(root) => root,
            Err(_) if allows_missing_root => None,
            Err(error) if scope.within.as_ref().is_some_and(Element::is_failure) => {
                return Err(error);
            }
            Err(error) => {
                self.fallback.discard_pending_snapshot();
                return attempt.retry_or_else(|| Err(error));
            }
        };
        let local_result = match self.local_skip_reason.clone().filter(|_| !allows_missing_root) {
            Some(reason) => M::Local::from_unsupported(reason),
            None => self.matcher.evaluate_locally(&attempt.snapshot, root),
        };
        if local_result.needs_ocr()
            && attempt.is_settled_or_timed_out()
            && self.session.canvases.enable_ocr(&mut self.session.drivers, context, &tree)?
        {
            return Ok(Poll::Retry(Wait::Settled));
        }
        let fallback_outcome = if !local_result.needs_fallback() || !self.matcher.allows_fallback()
        {
            self.fallback.discard_pending_snapshot();
            FallbackOutcome::Unused
        } else if !self.fallback.enable(self.session, context) {
            FallbackOutcome::Unused
        } else if self.is_snapshot_for_fallback && attempt.snapshot.is_settled() {
            match self.fallback.resolve(self.session, context, attempt)? {
                Some(result) => FallbackOutcome::Resolved(result.into()),
                None => FallbackOutcome::NoResult,
            }
        } else {
            return Ok(Poll::Retry(self.matcher.get_fallback_wait(attempt)));
        };
        let fallback = &self.fallback;
        let evaluation = Evaluation { attempt, root, local_result, fallback_outcome, fallback };
        self.matcher.decide(self.session, evaluation)
    }
}

impl<M: Matcher> SnapshotSource for Resolver<'_, M> {
    fn poll_snapshot(&mut self, context: &CallContext, wait: Wait) -> Result<Snapshot> {
        self.is_snapshot_for_fallback = self.fallback.is_active();
        if let Some(snapshot) = self.fallback.get_pending_snapshot() {
            return Ok(snapshot);
        }
        if !self.is_snapshot_for_fallback && !self.matcher_needs_styles {
            let snapshot = self.session.poll_snapshot(context, wait)?;
            self.matcher_needs_styles = self.matcher.needs_styles(Some(&snapshot.tree));
            if !self.matcher_needs_styles {
                return Ok(snapshot);
            }
        }
        self.session.take_snapshot(context, wait, Detail::Look)
    }
}
