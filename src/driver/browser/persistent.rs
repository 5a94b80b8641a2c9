//! Pages in a browser that outlives the run, reached through its sandbox daemon's proxy.

use std::io::{self, Write};
use std::net::Shutdown;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use socket2::Socket;

use super::backend::cdp::CdpBrowser;
use super::backend::{BrowserBackend, TabId};
use super::context::{BrowserContext, ContextKind};
use super::page_session::PageSession;
use crate::config::BrowserOptions;
use crate::deadline::Deadline;
use crate::error::{Error, Result};

/// The tabs that were open when a test ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenTabs {
    #[serde(rename = "context")]
    context_id: String,
    /// The id of each tab with that of its opener, in the order of opening.
    tabs: Vec<(TabId, Option<TabId>)>,
    /// Empty if every tab was closed.
    #[serde(rename = "current")]
    current_tab_id: TabId,
}

/// How a test attaches to a persistent browser.
pub enum AttachMode<'a> {
    /// Disposes of every existing context, and creates a new one.
    Clean,
    /// Opens a new tab in the context of `tabs`, which are closed unless `leave_open` is set.
    NewTab { tabs: &'a OpenTabs, leave_open: bool },
    /// Continues in the existing tabs.
    Resume(&'a OpenTabs),
}

/// Reports a page's tabs, also after the page has been converted to a driver.
pub struct TabTracker(Arc<PageSession>);

/// Shuts the socket down on drop, which the reader thread's clone would otherwise keep open.
struct ShutdownOnDrop(Socket);

pub fn connect_to_proxy(stream: Socket) -> Result<Arc<dyn BrowserBackend>> {
    let reader = stream.try_clone().map_err(|cause| {
        Error::infrastructure(format!("Cannot connect to the sandbox's browser: {cause}."))
    })?;
    Ok(CdpBrowser::from_stream(ShutdownOnDrop(stream), reader))
}

pub fn attach_page(
    browser: &Arc<dyn BrowserBackend>,
    mode: AttachMode,
    options: &BrowserOptions,
    deadline: &Deadline,
) -> Result<Arc<PageSession>> {
    // Awaited in every mode, so that no existing tab is mistaken for a new one.
    let context_ids = browser.list_contexts().wait(deadline)?;
    let get_context = |saved: &OpenTabs| {
        BrowserContext::from_id(browser, &saved.context_id, ContextKind::Persistent)
    };
    match mode {
        AttachMode::Resume(saved) => {
            let page = PageSession::new(get_context(saved), options);
            page.grant_permissions(deadline)?;
            let tab_ids: Vec<_> = saved.tabs.iter().map(|(tab_id, _)| tab_id.as_str()).collect();
            page.backend().attach_tabs(&tab_ids, deadline)?;
            page.lock_state().frames.restore_tabs(&saved.tabs, &saved.current_tab_id);
            Ok(page)
        }
        AttachMode::NewTab { tabs: saved, leave_open }
            if context_ids.contains(&saved.context_id) =>
        {
            if !leave_open {
                saved.tabs.iter().for_each(|(tab_id, _)| browser.close_tab(tab_id));
            }
            PageSession::open(get_context(saved), options, deadline)
        }
        _ => {
            context_ids.iter().for_each(|context_id| browser.dispose_context(context_id));
            let context = BrowserContext::create(
                browser,
                ContextKind::Persistent,
                &options.network.proxy,
                deadline,
            )?;
            PageSession::open(context, options, deadline)
        }
    }
}

impl TabTracker {
    pub(super) fn new(page: Arc<PageSession>) -> Self {
        Self(page)
    }

    pub fn get_open_tabs(&self) -> OpenTabs {
        let state = self.0.lock_state();
        OpenTabs {
            context_id: self.0.context().id().into(),
            tabs: state.frames.list_tabs(),
            current_tab_id: state.frames.get_current_tab_id().unwrap_or_default(),
        }
    }
}

impl Write for ShutdownOnDrop {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Drop for ShutdownOnDrop {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}
