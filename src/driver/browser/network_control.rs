//! Implements [`Network`] for one test's pages.

use std::sync::Arc;
use std::time::Instant;

use super::cookies;
use super::network_recorder::NetworkRecorder;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use crate::config::NetworkPolicy;
use crate::confinement::Confinement;
use crate::driver::{Cookie, Limits, LoggedRequest, Mock, Network, RequestFilter};
use crate::error::{Error, Result};

/// `injected/main/unread_responses.js` handles the event.
const DRAIN_RESPONSES: &str =
    "(detail) => dispatchEvent(new CustomEvent('tdscript:read-responses', { detail }))";

pub struct NetworkControl<'a> {
    pub page: &'a PageSession,
    pub snapshotter: &'a mut Snapshotter,
}

impl NetworkControl<'_> {
    /// Fails if the log has not been started, as in a paused test whose script does not read it.
    fn get_request_log(&mut self, limits: Limits) -> Result<Arc<NetworkRecorder>> {
        if let Some(log) = self.page.lock_state().network.request_log.clone() {
            return Ok(log);
        }
        self.start_request_log(limits)?;
        Err(Error::script("The page's earlier requests were not logged, because its script does not name `wait_for_request` or `get_requests`.")
            .with_help("Later requests are logged: repeat the action."))
    }
}

impl Network for NetworkControl<'_> {
    fn was_page_idle(&self, limits: Limits) -> bool {
        self.snapshotter.was_idle(limits)
    }

    fn set_policy(&mut self, policy: NetworkPolicy, limits: Limits) -> Result<()> {
        self.page.update_network(limits.deadline, |network| network.policy = Arc::new(policy))
    }

    fn set_confinement(&mut self, confinement: Confinement) {
        self.page.lock_state().network.confinement = confinement;
    }

    fn set_offline(&mut self, is_offline: bool, limits: Limits) -> Result<()> {
        // The page's reaction to the `online` or `offline` event must be waited for.
        self.snapshotter.begin_action();
        self.snapshotter.invalidate_cache();
        self.page.update_network(limits.deadline, |network| network.is_offline = is_offline)
    }

    fn add_mock(&mut self, mock: Mock, limits: Limits) -> Result<()> {
        self.page.update_network(limits.deadline, |network| network.mocks.add_mock(mock))
    }

    fn remove_mocks(&mut self, pattern: &str, limits: Limits) -> Result<bool> {
        self.page.update_network(limits.deadline, |network| network.mocks.remove_mocks(pattern))
    }

    fn list_unmatched_mocks(&mut self) -> Vec<String> {
        self.page.lock_state().network.mocks.list_unmatched_patterns()
    }

    fn start_request_log(&mut self, limits: Limits) -> Result<()> {
        self.page.update_network(limits.deadline, |network| {
            network.request_log.get_or_insert_with(NetworkRecorder::for_request_log);
        })
    }

    fn wait_for_request(
        &mut self,
        filter: RequestFilter,
        expiry: Instant,
        limits: Limits,
    ) -> Result<bool> {
        let log = self.get_request_log(limits)?;
        let found = self
            .page
            .wait_until(expiry, limits.deadline, |_| log.has_request(filter).then_some(()))?;
        Ok(found.is_some())
    }

    fn drain_responses(&mut self, url: &str) {
        let contexts = self.page.lock_state().frames.list_utility_contexts();
        for (_, context) in contexts {
            self.page.backend().call_function(&context.id, DRAIN_RESPONSES, &[url.into()]);
        }
    }

    fn get_requests(
        &mut self,
        filter: RequestFilter,
        limits: Limits,
    ) -> Result<Vec<LoggedRequest>> {
        self.get_request_log(limits)?.get_requests(filter, limits.deadline)
    }

    fn get_cookies(&mut self, limits: Limits) -> Result<Vec<Cookie>> {
        cookies::get_cookies(self.page.context(), limits.deadline)
    }

    fn set_cookie(&mut self, cookie: &Cookie, limits: Limits) -> Result<()> {
        cookies::set_cookie(self.page.context(), cookie, limits.deadline)
    }

    fn clear_cookies(&mut self, name: Option<&str>, limits: Limits) -> Result<()> {
        cookies::clear_cookies(self.page.context(), name, limits.deadline)
    }
}
