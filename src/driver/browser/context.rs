//! A browser context: the unit of isolation, with its own cookies, storage and cache.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::backend::{BrowserBackend, ContextLifetime, DownloadBehavior};
use crate::config::{Permission, ProxyOptions};
use crate::deadline::Deadline;
use crate::error::Result;

pub struct BrowserContext {
    browser: Arc<dyn BrowserBackend>,
    id: String,
    kind: ContextKind,
    tab_creation_lock: Mutex<()>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ContextKind {
    /// Used by one test at a time, and disposed of on drop.
    Isolated,
    /// Shared by the tests of one `browser_session`, and disposed of on drop.
    Shared,
    /// Belongs to a persistent sandbox, and outlives the run.
    Persistent,
    /// Belongs to a remote browser's user, with `reuse_existing_context`.
    External,
}

impl BrowserContext {
    pub fn create(
        browser: &Arc<dyn BrowserBackend>,
        kind: ContextKind,
        proxy: &ProxyOptions,
        deadline: &Deadline,
    ) -> Result<Arc<Self>> {
        let lifetime = match kind {
            ContextKind::Isolated | ContextKind::Shared => ContextLifetime::Connection,
            ContextKind::Persistent | ContextKind::External => ContextLifetime::Persistent,
        };
        Ok(Self::from_id(browser, &browser.create_context(lifetime, proxy).wait(deadline)?, kind))
    }

    pub fn from_id(browser: &Arc<dyn BrowserBackend>, id: &str, kind: ContextKind) -> Arc<Self> {
        let context = Self {
            browser: browser.clone(),
            id: id.into(),
            kind,
            tab_creation_lock: Mutex::default(),
        };
        context.reset_download_behavior();
        Arc::new(context)
    }

    pub fn browser(&self) -> &Arc<dyn BrowserBackend> {
        &self.browser
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether it may contain tabs that do not belong to the test.
    pub fn is_shared(&self) -> bool {
        matches!(self.kind, ContextKind::Shared | ContextKind::External)
    }

    /// Serializes tab creation: in a shared context, nothing else identifies a new tab's test.
    pub fn lock_tab_creation(&self) -> MutexGuard<'_, ()> {
        self.tab_creation_lock.lock()
    }

    pub fn grant_permissions(
        &self,
        permissions: impl IntoIterator<Item = Permission>,
        deadline: &Deadline,
    ) -> Result<()> {
        let grant = |permission| self.browser.grant_permission(&self.id, permission);
        let commands: Vec<_> = permissions.into_iter().map(grant).collect();
        commands.into_iter().try_for_each(|command| command.wait(deadline))
    }

    /// Sets the behavior for downloads that no test waits for.
    pub fn reset_download_behavior(&self) {
        let behavior = match self.kind {
            ContextKind::External => DownloadBehavior::BrowserDefault,
            // The full browser would otherwise save them in the user's downloads directory.
            _ => DownloadBehavior::Deny,
        };
        self.browser.set_download_behavior(&self.id, behavior);
    }
}

impl Drop for BrowserContext {
    fn drop(&mut self) {
        if matches!(self.kind, ContextKind::Isolated | ContextKind::Shared) {
            self.browser.dispose_context(&self.id);
        }
    }
}
