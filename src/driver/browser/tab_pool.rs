//! Reuses a finished test's tab for the next test, which saves a browser context and a process.
//!
//! A tab is pooled only if a reset can undo everything that its test did: it visited one web
//! origin and left nothing running. In any other case, or if the reset fails, the next test gets a
//! new context.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use super::backend::{Evaluation, TabId};
use super::execution_context::ExecutionContext;
use super::frame_manager::FrameManager;
use super::page_session::PageSession;
use super::page_state::PageState;
use crate::config::BrowserOptions;
use crate::deadline::{Cancel, Deadline, get_instant_after};
use crate::error::{Error, Result};

/// A renderer process retains some memory for each document that it has loaded.
const MAX_REUSE_COUNT: u32 = 50;

const RESET_TIMEOUT: Duration = Duration::from_secs(5);

/// Runs in the `about:blank` document that the app's page navigated to, which inherits the app's
/// origin and is created after the `pagehide` handlers have run.
const CLEAR_STORAGE: &str = "localStorage.clear(), sessionStorage.clear(), name = '', origin";

/// How browsers serialize the origin of a document that has no storage.
const OPAQUE_ORIGINS: [&str; 3] = ["", "://", "null"];

pub struct TabPool {
    is_enabled: bool,
    tabs: Mutex<Vec<PooledTab>>,
    was_last_tab_reusable: AtomicBool,
}

/// A page, with the number of earlier tests that used its tab.
#[derive(Clone)]
pub struct LeasedPage {
    pub page: Arc<PageSession>,
    reuse_count: u32,
}

/// A tab that is navigating to `about:blank`.
struct PooledTab {
    lease: LeasedPage,
    tab_id: TabId,
    origin: String,
    /// The utility context of the test's last document.
    last_context: ExecutionContext,
}

impl From<Arc<PageSession>> for LeasedPage {
    fn from(page: Arc<PageSession>) -> Self {
        Self { page, reuse_count: 0 }
    }
}

impl TabPool {
    pub fn new(is_enabled: bool) -> Self {
        Self { is_enabled, tabs: Mutex::default(), was_last_tab_reusable: is_enabled.into() }
    }

    pub fn was_last_tab_reusable(&self) -> bool {
        self.was_last_tab_reusable.load(Ordering::Relaxed)
    }

    /// Unloads the page and pools its tab, if a reset can make it equivalent to a new one.
    pub fn release_page(&self, lease: &LeasedPage, is_button_pressed: bool) {
        if !self.is_enabled || lease.page.context().is_shared() {
            let reason = "reuse needs an isolated context in a local headless shell";
            return tracing::debug!(reason, "tab not reused");
        }
        let result = PooledTab::begin_unload(lease, is_button_pressed);
        self.was_last_tab_reusable.store(result.is_ok(), Ordering::Relaxed);
        match result {
            Ok(tab) => {
                lease
                    .page
                    .backend()
                    .evaluate(&tab.last_context.id, "location.replace('about:blank')");
                self.tabs.lock().push(tab);
            }
            Err(reason) => tracing::debug!(reason, "tab not reused"),
        }
    }

    /// Resets and returns the most recently pooled tab, if it was created with `options`.
    pub fn acquire_page(&self, options: &BrowserOptions) -> Option<LeasedPage> {
        let tab = self.tabs.lock().pop()?;
        if tab.lease.page.options() != options {
            tracing::debug!(
                reason = "the next test has different browser options",
                "tab not reused"
            );
            return None;
        }
        let result = tab.reset();
        self.was_last_tab_reusable.store(result.is_ok(), Ordering::Relaxed);
        result.inspect_err(|reason| tracing::debug!(%reason, "tab not reused")).ok()?;
        Some(LeasedPage { reuse_count: tab.lease.reuse_count + 1, page: tab.lease.page })
    }
}

impl PooledTab {
    /// The error is the reason why the tab cannot be reused.
    fn begin_unload(lease: &LeasedPage, is_button_pressed: bool) -> Result<Self, &'static str> {
        let mut state = lease.page.lock_state();
        let blocker = state
            .find_reuse_blocker()
            .or(is_button_pressed.then_some("a mouse button is still pressed"))
            .or((lease.reuse_count >= MAX_REUSE_COUNT).then_some("it reached the reuse limit"));
        if let Some(reason) = blocker {
            return Err(reason);
        }
        let origin = find_only_origin(&state.frames)?;
        if origin.starts_with("https://") && state.network.has_https_policy() {
            return Err("a response set a policy for its host, such as Strict-Transport-Security");
        }
        let tab_id = state.frames.get_current_tab_id().or(Err("it is closed"))?;
        let last_context = state.frames.get_top_utility_context().ok_or("it has no document")?;
        // The default handler accepts `beforeunload`.
        state.dialogs = Default::default();
        state.network.begin_unload();
        Ok(Self { lease: lease.clone(), tab_id, origin, last_context })
    }

    fn reset(&self) -> Result<()> {
        let (page, tab_id) = (&self.lease.page, &self.tab_id);
        let deadline = &Deadline::new(RESET_TIMEOUT, Cancel::new());
        let wait_for_next_context = |previous: &ExecutionContext| {
            let probe = |state: &mut PageState| {
                state.frames.get_top_utility_context().filter(|context| context != previous)
            };
            page.wait_until(get_instant_after(RESET_TIMEOUT), deadline, probe)?
                .ok_or_else(|| Error::infrastructure("about:blank did not load within the timeout"))
        };
        let blank_context = wait_for_next_context(&self.last_context)?;
        let evaluation =
            page.backend().evaluate(&blank_context.id, CLEAR_STORAGE).wait(deadline)?;
        if !matches!(evaluation, Evaluation::Returned(Some(origin)) if origin == self.origin) {
            return Err(Error::infrastructure("about:blank did not inherit the app's origin"));
        }
        let cleanup_commands = page.backend().clear_tab_data(tab_id, &self.origin);
        let navigation = page.backend().navigate(tab_id, "about:blank");
        wait_for_next_context(&blank_context)?;
        let history_reset = page.backend().clear_history(tab_id);
        navigation.wait(deadline)?;
        for pending in cleanup_commands.into_iter().chain([history_reset]) {
            pending.wait(deadline)?;
        }
        let mut state = page.lock_state();
        if let Some(reason) = state.find_reuse_blocker() {
            return Err(Error::infrastructure(reason));
        }
        state.reset();
        drop(state);
        page.update_network(deadline, |_| ())
    }
}

fn find_only_origin(frames: &FrameManager) -> Result<String, &'static str> {
    let mut origins =
        frames.visited_origins().iter().filter(|origin| !OPAQUE_ORIGINS.contains(&origin.as_str()));
    match (origins.next(), origins.next()) {
        (Some(origin), None) if origin.starts_with("http") => Ok(origin.clone()),
        (_, None) => Err("it did not visit an http: or https: origin"),
        (_, Some(_)) => Err("it visited more than one origin"),
    }
}
