//! One running browser, with the contexts and tabs that its tests share.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::backend::BrowserBackend;
use super::backend::cdp::RemoteConnection;
use super::context::{BrowserContext, ContextKind};
use super::launch::BrowserProcess;
use super::long_polls::HoldDurations;
use super::page_session::PageSession;
use super::tab_pool::{LeasedPage, TabPool};
use crate::config::{BrowserOptions, ProxyOptions};
use crate::deadline::Deadline;
use crate::error::{Error, Result};

pub struct BrowserInstance {
    backend: Arc<dyn BrowserBackend>,
    /// The contexts of `browser_session`, by key.
    shared_contexts: Mutex<HashMap<String, Arc<BrowserContext>>>,
    /// Set with `reuse_existing_context`.
    external_context: Option<Arc<BrowserContext>>,
    tab_pool: TabPool,
    hold_durations: HoldDurations,
    /// Declared last, because the other fields send commands when they are dropped.
    host: BrowserHost,
}

/// What keeps the browser reachable.
pub enum BrowserHost {
    Process(BrowserProcess),
    Remote(RemoteConnection),
    /// A sandbox daemon owns the process.
    Daemon,
}

impl BrowserInstance {
    pub fn new(backend: Arc<dyn BrowserBackend>, host: BrowserHost) -> Arc<Self> {
        // The full browser stores state that a reset cannot clear, such as permissions and autofill.
        let can_reuse_tabs =
            matches!(&host, BrowserHost::Process(process) if process.is_headless_shell());
        let external_context = match &host {
            BrowserHost::Remote(remote) => remote.existing_context_id(),
            _ => None,
        };
        Arc::new(Self {
            external_context: external_context
                .map(|id| BrowserContext::from_id(&backend, id, ContextKind::External)),
            shared_contexts: Mutex::default(),
            tab_pool: TabPool::new(can_reuse_tabs),
            hold_durations: HoldDurations::default(),
            backend,
            host,
        })
    }

    pub fn backend(&self) -> &Arc<dyn BrowserBackend> {
        &self.backend
    }

    pub fn tab_pool(&self) -> &TabPool {
        &self.tab_pool
    }

    pub fn hold_durations(&self) -> &HoldDurations {
        &self.hold_durations
    }

    pub fn external_context(&self) -> Option<&Arc<BrowserContext>> {
        self.external_context.as_ref()
    }

    /// `None` unless this process started the browser.
    pub fn process(&self) -> Option<&BrowserProcess> {
        match &self.host {
            BrowserHost::Process(process) => Some(process),
            _ => None,
        }
    }

    pub fn is_on_grid(&self) -> bool {
        matches!(&self.host, BrowserHost::Remote(remote) if remote.is_grid())
    }

    /// Pages with the same `session_key` share a context. Without a key, the page is isolated.
    pub fn open_page(
        &self,
        options: &BrowserOptions,
        session_key: Option<&str>,
        deadline: &Deadline,
    ) -> Result<LeasedPage> {
        self.backend.wait_for_startup(deadline)?;
        let proxy = &options.network.proxy;
        let context = match session_key {
            Some(key) => self.get_or_create_shared_context(key, proxy, deadline)?,
            None if let Some(page) = self.tab_pool.acquire_page(options) => return Ok(page),
            None => BrowserContext::create(&self.backend, ContextKind::Isolated, proxy, deadline)?,
        };
        PageSession::open(context, options, deadline).map(LeasedPage::from)
    }

    pub fn clear_shared_contexts(&self) {
        self.shared_contexts.lock().clear();
    }

    /// Replaces `error` with the process's own diagnostics, if the process has exited.
    pub fn diagnose_error(&self, error: Error) -> Error {
        let process = self.process().filter(|_| !self.backend.is_connected());
        process.map_or(error, BrowserProcess::build_exit_error)
    }

    fn get_or_create_shared_context(
        &self,
        key: &str,
        proxy: &ProxyOptions,
        deadline: &Deadline,
    ) -> Result<Arc<BrowserContext>> {
        // A context's proxy is fixed.
        let key = &format!("{key} {:?} {:?}", proxy.get_origin(), proxy.bypass);
        let mut contexts = self.shared_contexts.lock();
        if !contexts.contains_key(key) {
            contexts.insert(
                key.into(),
                BrowserContext::create(&self.backend, ContextKind::Shared, proxy, deadline)?,
            );
        }
        Ok(contexts[key].clone())
    }
}
