//! The wait at the end of a test, for the requests whose failure would fail it.

use std::time::Instant;

use serde_json::json;

use super::page_session::PageSession;
use super::page_state::PageState;
use super::snapshot::Snapshotter;
use super::snapshot_request::{SnapshotRequest, WaitCondition};
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::{Detail, Limits, Wait};
use crate::error::Result;
use crate::url_pattern::matches_url;

/// Waits for the actions' requests, and for the code that handles their responses. Returns what was
/// still pending at `max_wait`. It sends no command if the last snapshot found nothing pending.
pub fn wait_for_action_requests(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    last_action_time: Instant,
    limits: Limits,
) -> Result<Option<String>> {
    let max_wait = limits.wait.app_profile.settle.max_wait;
    let expiry = get_instant_after(max_wait);
    let min_start_time = Instant::now().checked_sub(max_wait).unwrap_or(last_action_time);
    let background_patterns = &limits.wait.app_profile.background_requests;
    let find_blocker = |state: &PageState| {
        let url = state
            .errors
            .iter_pending_urls(last_action_time, min_start_time)
            .find(|url| !background_patterns.iter().any(|pattern| matches_url(pattern, url)));
        let navigation = WaitCondition::Load.find_blocker(state);
        let navigation = navigation.filter(|_| state.errors.causes.has_action_in_document());
        url.map(|url| format!("the request to {url}")).or(navigation.map(Into::into))
    };
    // A timer of the last action may still send a request, as a debounced save does.
    let is_document_open = || {
        let state = page.lock_state();
        state.errors.causes.has_action_in_document() && state.frames.has_tabs()
    };
    let had_unconfirmed_work = snapshotter.has_unconfirmed_work();
    while snapshotter.has_unconfirmed_work() && is_document_open() && Instant::now() < expiry {
        snapshotter.take_snapshot(Wait::Change, Detail::Plain, limits)?;
    }
    // A rejection is reported in a task after the work that caused it, so take a new snapshot.
    if had_unconfirmed_work {
        snapshotter.invalidate_cache();
    }
    let mut is_page_busy = had_unconfirmed_work || !snapshotter.was_ready();
    let mut wait = limits.wait.clone();
    wait.app_profile.readiness_beacon = None;
    let mut has_advanced_timers = false;
    loop {
        let has_worker_message = page.lock_state().errors.causes.take_worker_message();
        if has_worker_message {
            flush_workers(page, expiry, limits.deadline)?;
        }
        is_page_busy |= has_worker_message || find_blocker(&page.lock_state()).is_some();
        if !std::mem::take(&mut is_page_busy) {
            let may_have_timers = snapshotter.has_pending_work() && is_document_open();
            if std::mem::replace(&mut has_advanced_timers, true)
                || !may_have_timers
                || !advance_timers(page, snapshotter, expiry, Limits { wait: &wait, ..limits })?
            {
                return Ok(None);
            }
        }
        page.wait_until(expiry, limits.deadline, |state| {
            find_blocker(state).is_none().then_some(())
        })?;
        let mut state = page.lock_state();
        let blocker = find_blocker(&state);
        if blocker.is_some() || Instant::now() >= expiry {
            state.errors.abandon_pending_requests();
            return Ok(blocker);
        }
        drop(state);
        if !is_document_open() {
            return Ok(None);
        }
        wait.app_profile.settle.max_wait = expiry.saturating_duration_since(Instant::now());
        let observation = snapshotter.take_snapshot(
            Wait::Ready,
            Detail::Plain,
            Limits { wait: &wait, ..limits },
        )?;
        if observation.gave_up_on.is_some() {
            page.lock_state().errors.abandon_pending_requests();
            return Ok(observation.gave_up_on);
        }
        // A worker reports an exception only after its document has declined to handle it.
        if has_worker_message {
            flush_workers(page, expiry, limits.deadline)?;
        }
    }
}

/// Runs the actions' remaining timers without waiting until they are due. Returns whether any may
/// have run.
fn advance_timers(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    expiry: Instant,
    limits: Limits,
) -> Result<bool> {
    let (condition, detail) = (WaitCondition::Ready, Detail::Plain);
    let options = SnapshotRequest { condition, detail, expiry, expected_input: None }
        .to_wait_options(page, limits);
    let calls: Vec<_> = (snapshotter.frame_trees().values())
        .map(|frame| frame.context.call_api(page.backend(), "advanceTimers", json!([options])))
        .collect();
    let mut has_run = false;
    for call in calls {
        has_run |= call.wait_until(expiry, limits.deadline)?.flatten().unwrap_or(true);
    }
    if has_run {
        snapshotter.invalidate_cache();
    }
    Ok(has_run)
}

fn flush_workers(page: &PageSession, expiry: Instant, deadline: &Deadline) -> Result<()> {
    let commands = page.backend().flush_workers();
    commands.into_iter().try_for_each(|pending| pending.wait_until(expiry, deadline).map(drop))
}
