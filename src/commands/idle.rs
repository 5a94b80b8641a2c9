//! The wait before a command whose result is complete only on an idle page.

use std::time::Instant;

use super::context::CallContext;
use super::session::Session;
use super::waiting::{Poll, Snapshot, SnapshotSource, add_pending_work_help, retry_until};
use crate::driver::Wait;
use crate::error::{Error, ErrorKind, Result};

/// Returns a snapshot of the idle page, or one with pending work if the wait reached `max_wait`.
pub(super) fn wait_for_idle_page(session: &mut Session, context: &CallContext) -> Result<Snapshot> {
    let snapshot = session.poll_snapshot(context, Wait::Settled)?;
    retry_until(session, context, snapshot, Instant::now(), |_, attempt| {
        let idle_wait = attempt.get_idle_wait();
        Ok(idle_wait.map_or_else(|| Poll::Ready(attempt.snapshot.clone()), Poll::Retry))
    })
}

/// As [`wait_for_idle_page`], but fails if work is still pending.
pub(super) fn require_idle_page(session: &mut Session, context: &CallContext) -> Result<Snapshot> {
    let snapshot = wait_for_idle_page(session, context)?;
    let Some(work) = &snapshot.status().pending_work else { return Ok(snapshot) };
    let message = format!(
        "The page did not become idle: {} from an earlier action is still pending.",
        work.description
    );
    Err(add_pending_work_help(Error::new(ErrorKind::Timeout, message), work))
}
