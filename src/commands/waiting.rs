//! The retry loop, and the rules that decide when a snapshot is settled or complete.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::context::CallContext;
use crate::deadline::get_instant_after;
use crate::driver::{Observation, PageStatus, PendingWork, Wait};
use crate::error::{Error, Result};
use crate::tree::Tree;

/// An element tree, with the state of the work that the previous action started.
#[derive(Clone)]
pub struct Snapshot {
    pub tree: Arc<Tree>,
    /// The wait that preceded the snapshot.
    wait: Wait,
    is_idle: bool,
    status: PageStatus,
    is_stale: bool,
}

/// Whether a snapshot can prove that something is absent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Completeness {
    Complete,
    /// The page has changed since the snapshot was taken.
    Stale,
    /// The previous action may still change the page.
    Unsettled,
    /// The page is settled, but not idle: an earlier action's work is unfinished.
    WorkPending,
}

impl Snapshot {
    pub(super) fn new(observation: Observation, mut status: PageStatus, wait: Wait) -> Self {
        let Observation { tree, settled, request_pending, .. } = observation;
        if request_pending {
            let description = "a request".into();
            let work = PendingWork { description, url_pattern: None, is_overdue: true };
            status.pending_work.get_or_insert(work);
        }
        Self { tree, wait, is_idle: settled, status, is_stale: false }
    }

    /// A snapshot that was complete when it was taken, and is evaluated later.
    pub(super) fn from_stale_tree(tree: Arc<Tree>) -> Self {
        Self {
            tree,
            wait: Wait::Nothing,
            is_idle: true,
            status: PageStatus::default(),
            is_stale: true,
        }
    }

    pub(super) fn with_tree(self, tree: Arc<Tree>) -> Self {
        Self { tree, ..self }
    }

    /// Whether the driver reports that no work of the previous action is running.
    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    /// Whether the page is idle, or the wait for that reached `max_wait`.
    pub fn is_settled(&self) -> bool {
        self.is_idle || self.wait == Wait::Settled
    }

    /// Whether a request or other work of an earlier action is unfinished.
    pub fn has_pending_work(&self) -> bool {
        self.status.pending_work.is_some()
    }

    /// `alerts` lists those that opened since the previous action began.
    pub(super) fn status(&self) -> &PageStatus {
        &self.status
    }

    pub(super) fn get_completeness(&self) -> Completeness {
        if self.is_stale {
            Completeness::Stale
        } else if !self.is_settled() {
            Completeness::Unsettled
        } else if self.status.pending_work.is_some() {
            Completeness::WorkPending
        } else {
            Completeness::Complete
        }
    }
}

/// Adds the help for an `error` that `work` caused.
pub(super) fn add_pending_work_help(error: Error, work: &PendingWork) -> Error {
    let longer_wait =
        "If it needs longer, raise the call's `timeout` or `app_profile.settle.max_wait`.";
    error.with_help(match &work.url_pattern {
        Some(pattern) => format!(
            "{longer_wait} If it is background traffic, add this line to tdscript.toml:\n\
             app_profile.background_requests = [{pattern:?}]"
        ),
        None => longer_wait.into(),
    })
}

/// Supplies the snapshots of [`retry_until`].
pub trait SnapshotSource {
    fn poll_snapshot(&mut self, context: &CallContext, wait: Wait) -> Result<Snapshot>;
}

/// The result of one attempt.
pub enum Poll<T> {
    Ready(T),
    /// Try again on a snapshot taken after this wait.
    Retry(Wait),
}

/// The input of one attempt.
pub struct Attempt {
    pub snapshot: Snapshot,
    /// Whether the deadline had passed when the attempt began. It is never set for a stale
    /// snapshot, so that the current page is always evaluated last.
    pub is_timed_out: bool,
    deadline: Instant,
    /// Pending work is waited for until then, even if `deadline` is earlier.
    max_wait_expiry: Instant,
}

impl Attempt {
    /// Whether waiting for the page to settle can no longer change the result.
    pub fn is_settled_or_timed_out(&self) -> bool {
        self.snapshot.is_settled() || self.is_timed_out
    }

    /// Returns the next wait for a result that needs an idle page. Returns `None` if the page is
    /// idle, or if the wait has timed out with work pending.
    pub fn get_idle_wait(&self) -> Option<Wait> {
        match self.snapshot.get_completeness() {
            Completeness::Complete => None,
            Completeness::Stale => Some(Wait::Change),
            Completeness::Unsettled => Some(Wait::Settled),
            Completeness::WorkPending => {
                let work = self.snapshot.status.pending_work.as_ref()?;
                let is_expired = work.is_overdue || Instant::now() >= self.max_wait_expiry;
                (!self.is_timed_out || !is_expired).then_some(Wait::Change)
            }
        }
    }

    /// Excludes `duration` from the timeout.
    pub fn extend_deadline(&mut self, duration: Duration) {
        self.deadline += duration;
        self.max_wait_expiry += duration;
    }

    /// Retries after the next page change, or returns `on_timeout()` if the deadline has passed.
    pub fn retry_or_else<T>(&self, on_timeout: impl FnOnce() -> Result<T>) -> Result<Poll<T>> {
        if self.is_timed_out {
            on_timeout().map(Poll::Ready)
        } else {
            Ok(Poll::Retry(Wait::Change))
        }
    }
}

/// Calls `evaluate` on `first_snapshot` and then on new snapshots, until it is ready or fails.
///
/// `evaluate` decides what `deadline` means for its result, because some results need one more
/// settled snapshot after it. Cancellation and `test_timeout` end the loop with an error.
pub fn retry_until<S: SnapshotSource, T>(
    source: &mut S,
    context: &CallContext,
    first_snapshot: Snapshot,
    deadline: Instant,
    mut evaluate: impl FnMut(&mut S, &mut Attempt) -> Result<Poll<T>>,
) -> Result<T> {
    let max_wait_expiry = get_instant_after(context.options().wait.app_profile.settle.max_wait);
    let mut attempt =
        Attempt { snapshot: first_snapshot, is_timed_out: false, deadline, max_wait_expiry };
    loop {
        attempt.is_timed_out = !attempt.snapshot.is_stale && Instant::now() >= attempt.deadline;
        match evaluate(source, &mut attempt)? {
            Poll::Ready(value) => return Ok(value),
            Poll::Retry(wait) => {
                let completeness = attempt.snapshot.get_completeness();
                context.log(format_args!("retrying after {wait:?}; snapshot is {completeness:?}"));
                context.deadline().check()?;
                attempt.snapshot = source.poll_snapshot(context, wait)?;
            }
        }
    }
}
