//! One test's tabs in a browser context: the backend that controls them and the state that it reports.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::MutexGuard;
use serde_json::json;

use super::backend::{
    COMMAND_TIMEOUT, PageBackend, Pending, TabId, disconnected_error, unresponsive_error,
};
use super::context::BrowserContext;
use super::firefox_limits::build_unsupported_error;
use super::network_manager::NetworkManager;
use super::page_state::{PageMonitor, PageState};
use crate::config::BrowserOptions;
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::NavigationFilter;
use crate::error::{Error, Result};

pub struct PageSession {
    backend: Arc<dyn PageBackend>,
    monitor: Arc<PageMonitor>,
    context: Arc<BrowserContext>,
    options: BrowserOptions,
}

impl PageSession {
    /// Starts without a tab.
    pub fn new(context: Arc<BrowserContext>, options: &BrowserOptions) -> Arc<Self> {
        let monitor = Arc::new(PageMonitor::new(context.is_shared()));
        let backend = context.browser().create_page(context.id(), options, monitor.clone());
        Arc::new(Self { backend, monitor, context, options: options.clone() })
    }

    /// Starts with one blank tab.
    pub fn open(
        context: Arc<BrowserContext>,
        options: &BrowserOptions,
        deadline: &Deadline,
    ) -> Result<Arc<Self>> {
        let page = Self::new(context, options);
        page.grant_permissions(deadline)?;
        page.open_tab(deadline).inspect_err(|_| page.close_shared_tabs())?;
        Ok(page)
    }

    pub fn backend(&self) -> &dyn PageBackend {
        &*self.backend
    }

    /// The backend and the monitor, which do not keep the browser context alive.
    pub fn clone_handles(&self) -> (Arc<dyn PageBackend>, Arc<PageMonitor>) {
        (self.backend.clone(), self.monitor.clone())
    }

    pub fn context(&self) -> &BrowserContext {
        &self.context
    }

    pub fn options(&self) -> &BrowserOptions {
        &self.options
    }

    /// The transport thread needs this lock, so never wait for a response while holding it.
    pub fn lock_state(&self) -> MutexGuard<'_, PageState> {
        self.monitor.lock_state()
    }

    pub fn get_current_tab_id(&self) -> Result<TabId> {
        self.lock_state().frames.get_current_tab_id()
    }

    /// Waits until `probe` returns a value. Returns `None` if it has not by `expiry`.
    pub fn wait_until<T>(
        &self,
        expiry: Instant,
        deadline: &Deadline,
        mut probe: impl FnMut(&mut PageState) -> Option<T>,
    ) -> Result<Option<T>> {
        loop {
            // This may run a mock's handler, which must not hold up the transport thread.
            let poll_interval = deadline.get_poll_interval(expiry);
            let mut state = self.lock_state();
            if !self.context.browser().is_connected() {
                return Err(disconnected_error());
            }
            if state.has_crashed() {
                return Err(Error::infrastructure("The page crashed."));
            }
            if let Some(feature) = state.unsupported_feature {
                return Err(build_unsupported_error(feature));
            }
            if let Some(value) = probe(&mut state) {
                return Ok(Some(value));
            }
            let Some(timeout) = poll_interval? else { return Ok(None) };
            self.monitor.wait_for_event(&mut state, timeout);
        }
    }

    /// Waits up to [`COMMAND_TIMEOUT`] until `probe` returns a value.
    pub fn wait_for<T>(
        &self,
        deadline: &Deadline,
        probe: impl FnMut(&mut PageState) -> Option<T>,
    ) -> Result<T> {
        self.wait_until(get_instant_after(COMMAND_TIMEOUT), deadline, probe)?
            .ok_or_else(unresponsive_error)
    }

    /// Waits for the response to each of `commands`. A rejection is ignored, because a tab may close
    /// at any time.
    pub fn wait_for_commands(
        &self,
        commands: impl IntoIterator<Item = Pending<()>>,
        deadline: &Deadline,
    ) -> Result<()> {
        commands.into_iter().try_for_each(|command| command.wait_for_response(deadline).map(drop))
    }

    /// Grants the permissions of the options.
    pub fn grant_permissions(&self, deadline: &Deadline) -> Result<()> {
        self.context.grant_permissions(self.options.emulation.iter_permissions(), deadline)
    }

    /// Opens a blank tab, which becomes current.
    pub fn open_tab(&self, deadline: &Deadline) -> Result<()> {
        let _creation_guard = self.context.lock_tab_creation();
        self.lock_state().frames.expect_tab();
        self.backend.create_tab().wait(deadline)?;
        self.wait_for(deadline, |state| (!state.frames.is_tab_requested()).then_some(()))?;
        self.backend.wait_for_emulation(deadline)
    }

    pub fn close_current_tab(&self, deadline: &Deadline) -> Result<()> {
        let tab_id = self.get_current_tab_id()?;
        self.context.browser().close_tab(&tab_id);
        self.wait_for(deadline, |state| (!state.frames.has_tab(&tab_id)).then_some(()))
    }

    /// Closes the tabs if the context is shared. An isolated context closes them when it is dropped.
    pub fn close_shared_tabs(&self) {
        if self.context.is_shared() {
            let tabs = self.lock_state().frames.list_tabs();
            tabs.iter().for_each(|(tab_id, _)| self.context.browser().close_tab(tab_id));
        }
    }

    /// Sends the clipboard's content to the current tab's documents that do not have it yet.
    pub fn share_clipboard(&self, deadline: &Deadline) -> Result<()> {
        let contexts = self.lock_state().frames.list_utility_contexts();
        let mut calls = Vec::new();
        for (_, context) in contexts {
            let content = self.lock_state().clipboard.take_update(&context);
            calls.extend(
                content.map(|content| {
                    context.call_api(self.backend(), "setClipboard", json!([content]))
                }),
            );
        }
        // Input could otherwise overtake the calls.
        calls.into_iter().try_for_each(|call| call.wait::<()>(deadline).map(drop))
    }

    pub fn set_navigation_filter(
        &self,
        filter: Option<NavigationFilter>,
        deadline: &Deadline,
    ) -> Result<()> {
        if filter.is_some() {
            return self.update_network(deadline, |network| network.navigation_filter = filter);
        }
        // Not awaited, because the test's deadline may have expired.
        self.lock_state().network.navigation_filter = None;
        self.send_network_config();
        Ok(())
    }

    /// Calls `update`, and waits until the browser has applied its effect.
    pub fn update_network<T>(
        &self,
        deadline: &Deadline,
        update: impl FnOnce(&mut NetworkManager) -> T,
    ) -> Result<T> {
        let value = update(&mut self.lock_state().network);
        for pending in self.send_network_config() {
            // Rejected if its target has just closed.
            let _ = pending.wait_for_response(deadline)?;
        }
        Ok(value)
    }

    pub fn send_network_config(&self) -> Vec<Pending<()>> {
        let config = self.lock_state().network.build_config();
        self.backend.configure_network(config)
    }
}
