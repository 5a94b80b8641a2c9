//! Navigation, session history and tab selection.

use url::{Position, Url};

use super::backend::{COMMAND_TIMEOUT, HistoryEntry, TabInfo, describe_network_error};
use super::firefox_limits::reject_in_firefox;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use super::snapshot_request::WaitCondition;
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::{Detail, HistoryAction, Limits, Tab};
use crate::error::{Error, ErrorKind, Result};

pub fn navigate(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    url: &Url,
    limits: Limits,
) -> Result<()> {
    let has_tabs = page.lock_state().frames.has_tabs();
    if !has_tabs {
        page.open_tab(limits.deadline)?;
    }
    if url.scheme() == "file" && page.lock_state().network.confinement.is_enabled() {
        // Firefox does not intercept the requests for files.
        reject_in_firefox(page.options(), "a `file:` URL in a confined session")?;
        page.update_network(limits.deadline, |network| network.checks_file_requests = true)?;
    }
    // Without the credentials and the query.
    tracing::debug!(url = &url[Position::BeforeHost..Position::AfterPath], "navigating");
    let tab_id = begin_navigation(page, snapshotter)?;
    let pending = page.backend().navigate(&tab_id, url.as_str());
    let format_error = |cause: &str| format!("Cannot open {url}: {cause}.");
    let Some(response) = pending.wait_until(get_instant_after(COMMAND_TIMEOUT), limits.deadline)?
    else {
        page.backend().stop_loading(&tab_id);
        let cause = format!("timed out after {} ms", COMMAND_TIMEOUT.as_millis());
        return Err(Error::new(ErrorKind::Timeout, format_error(&cause)));
    };
    let network_error = response.map_err(|message| Error::app(format_error(&message)))?;
    snapshotter.wait_and_snapshot(WaitCondition::Load, Detail::Plain, limits)?;
    let Some(network_error) = network_error else { return Ok(()) };
    page.lock_state().frames.clear_unreachable_urls();
    let help = if page.lock_state().network.is_offline {
        "The page is offline until `set_offline(false)`."
    } else if page.options().network.proxy.server.is_some() {
        "Check the URL, that the app is running, and the `proxy` option."
    } else {
        "Check the URL, and that the app is running; `web_server` can start it."
    };
    Err(Error::app(format_error(&describe_network_error(&network_error))).with_help(help))
}

pub fn traverse_history(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    action: HistoryAction,
    limits: Limits,
) -> Result<()> {
    tracing::debug!(?action, "traversing history");
    let entry = match action {
        HistoryAction::Reload => None,
        HistoryAction::Back => Some(find_history_entry(page, -1, limits.deadline)?),
        HistoryAction::Forward => Some(find_history_entry(page, 1, limits.deadline)?),
    };
    let tab_id = begin_navigation(page, snapshotter)?;
    page.lock_state().frames.expect_navigation();
    let has_started = match entry {
        Some(entry) => {
            page.backend().navigate_to_history_entry(&tab_id, &entry).wait(limits.deadline)?
        }
        None => page.backend().reload(&tab_id).wait(limits.deadline).map(|()| true)?,
    };
    if !has_started {
        page.lock_state().frames.cancel_navigation(&tab_id);
        return Err(build_history_error(matches!(action, HistoryAction::Back)));
    }
    snapshotter.wait_and_snapshot(WaitCondition::Load, Detail::Plain, limits)
}

pub fn list_tabs(page: &PageSession, deadline: &Deadline) -> Result<Vec<Tab>> {
    let (tabs, current_tab_id) = {
        let state = page.lock_state();
        (state.frames.list_tabs(), state.frames.get_current_tab_id().ok())
    };
    let requests: Vec<_> = tabs
        .into_iter()
        .map(|(tab_id, _)| (page.backend().get_tab_info(&tab_id), tab_id))
        .collect();
    let tabs = requests.into_iter().map(|(pending, tab_id)| {
        // Rejected if the tab has just closed. It stays in the list, so that indices are stable.
        let TabInfo { url, title } = pending.wait_for_response(deadline)?.unwrap_or_default();
        Ok(Tab { url, title, current: Some(tab_id) == current_tab_id })
    });
    tabs.collect()
}

pub fn switch_tab(page: &PageSession, index: usize) -> Result<()> {
    let mut state = page.lock_state();
    let tab = state.frames.list_tabs().into_iter().nth(index);
    let (tab_id, _) =
        tab.ok_or_else(|| Error::app(format!("The tab at index {index} has closed.")))?;
    state.frames.set_current_tab(tab_id.clone());
    drop(state);
    page.backend().activate_tab(&tab_id);
    Ok(())
}

/// Returns the current tab's id.
fn begin_navigation(page: &PageSession, snapshotter: &mut Snapshotter) -> Result<String> {
    // A same-document navigation keeps the document, whose reaction must be waited for.
    snapshotter.begin_action();
    snapshotter.invalidate_cache();
    page.get_current_tab_id()
}

fn find_history_entry(
    page: &PageSession,
    offset: isize,
    deadline: &Deadline,
) -> Result<HistoryEntry> {
    let pending = page.backend().find_history_entry(&page.get_current_tab_id()?, offset);
    pending.wait(deadline)?.ok_or_else(|| build_history_error(offset < 0))
}

fn build_history_error(is_backward: bool) -> Error {
    let direction = if is_backward { "earlier" } else { "later" };
    Error::action("history", format!("The tab has no {direction} page."))
}
