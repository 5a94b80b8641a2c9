//! The runner's interface to a browser: launching or connecting, and creating pages.

use std::sync::Arc;

use socket2::Socket;

use super::backend::bidi::BidiBrowser;
use super::backend::cdp::{self, CdpBrowser};
use super::driver::BrowserDriver;
use super::firefox_limits::check_browser_options;
use super::instance::{BrowserHost, BrowserInstance};
use super::launch::{BrowserProcess, LaunchOptions, is_sandbox_error};
use super::page_session::PageSession;
use super::persistent::{self, AttachMode, TabTracker};
use crate::config::{BrowserOptions, Endpoint, Environment};
use crate::deadline::Deadline;
use crate::driver::Driver;
use crate::error::{Error, Result};
use crate::event::Emitter;

/// A thread-safe handle to a browser, which stays open until every handle and page is dropped.
#[derive(Clone)]
pub struct Browser(Arc<BrowserInstance>);

/// A page without any test's state. It can be created in advance, on any thread.
pub struct BlankPage(BrowserDriver);

impl Browser {
    /// Returns immediately, while the browser starts.
    pub fn launch(options: &LaunchOptions) -> Result<Self> {
        if options.is_firefox {
            let process = BrowserProcess::start_firefox(options)?;
            let backend =
                BidiBrowser::connect(process.wait_for_endpoint(), options.ignores_https_errors);
            return Ok(Self(BrowserInstance::new(backend, BrowserHost::Process(process))));
        }
        let (process, writer, reader) = BrowserProcess::start(options)?;
        Ok(Self(BrowserInstance::new(
            CdpBrowser::from_stream(writer, reader),
            BrowserHost::Process(process),
        )))
    }

    /// Blocks until a browser is available. `on_queue` is called before waiting in a grid's queue.
    pub fn connect(
        endpoint: &Endpoint,
        options: &BrowserOptions,
        on_queue: impl FnOnce(),
    ) -> Result<Self> {
        check_browser_options(options)?;
        let remote = cdp::connect(endpoint, options, on_queue)?;
        tracing::debug!(%endpoint, is_grid = remote.is_grid(), "connected to a browser");
        Ok(Self(BrowserInstance::new(remote.backend(), BrowserHost::Remote(remote))))
    }

    /// Attaches to a persistent sandbox's browser. `stream` is connected to its proxy.
    pub fn attach_persistent_page(
        stream: Socket,
        mode: AttachMode,
        options: &BrowserOptions,
        deadline: &Deadline,
    ) -> Result<(BlankPage, TabTracker)> {
        let browser =
            BrowserInstance::new(persistent::connect_to_proxy(stream)?, BrowserHost::Daemon);
        let page = persistent::attach_page(browser.backend(), mode, options, deadline)?;
        let tracker = TabTracker::new(page.clone());
        Ok((BlankPage(BrowserDriver::new(browser, page.into())), tracker))
    }

    pub fn is_alive(&self) -> bool {
        self.0.backend().is_connected()
    }

    /// If the process has exited because it has no usable sandbox, the next installed browser to try.
    pub fn find_fallback(
        &self,
        options: &BrowserOptions,
        environment: &Environment,
    ) -> Option<LaunchOptions> {
        let process =
            self.0.process().filter(|process| is_sandbox_error(&process.build_exit_error()))?;
        process.options().find_next(options, environment)
    }

    /// Whether tests must use it one at a time. A grid allots a browser to one test. Firefox has one
    /// focus for all its windows, and a page without it gets no `focus` or `blur` event.
    pub fn is_exclusive(&self) -> bool {
        self.0.is_on_grid() || self.0.process().is_some_and(|process| process.options().is_firefox)
    }

    /// Whether it is exclusive, and a page or another handle exists.
    pub fn is_in_use(&self) -> bool {
        self.is_exclusive() && Arc::strong_count(&self.0) > 1
    }

    /// Such as `HeadlessChrome/156.0.8078.73`.
    pub fn get_version(&self, deadline: &Deadline) -> Result<String> {
        self.0.backend().get_version().wait(deadline).map_err(|error| self.0.diagnose_error(error))
    }

    /// Pages with the same `session_key` share cookies and storage. Without a key, a page is isolated.
    pub fn new_page(
        &self,
        options: &BrowserOptions,
        session_key: Option<&str>,
        deadline: &Deadline,
    ) -> Result<BlankPage> {
        let page = self
            .0
            .open_page(options, session_key, deadline)
            .map_err(|error| self.0.diagnose_error(error))?;
        Ok(BlankPage(BrowserDriver::new(self.0.clone(), page)))
    }

    /// Like [`new_page`](Self::new_page), but uses the existing context with `reuse_existing_context`.
    pub fn new_remote_page(
        &self,
        options: &BrowserOptions,
        session_key: Option<&str>,
        deadline: &Deadline,
    ) -> Result<BlankPage> {
        let Some(context) = self.0.external_context() else {
            return self.new_page(options, session_key, deadline);
        };
        if options.network.proxy.server.is_some() {
            let message = "Option `proxy` cannot be used with `reuse_existing_context`.";
            return Err(Error::script(message).with_help("An existing context keeps its proxy."));
        }
        let page = PageSession::open(context.clone(), options, deadline)?;
        Ok(BlankPage(BrowserDriver::new(self.0.clone(), page.into())))
    }

    /// Disposes of every shared session's context, once its pages have closed.
    pub fn clear_sessions(&self) {
        self.0.clear_shared_contexts();
    }
}

impl BlankPage {
    /// If true, creating a spare page in advance is likely to be wasted work.
    pub fn is_likely_to_be_reused(&self) -> bool {
        self.0.browser().tab_pool().was_last_tab_reusable()
    }

    /// Returns a handle to the page's browser.
    pub fn get_browser(&self) -> Browser {
        Browser(self.0.browser().clone())
    }

    /// Assigns the page to a test. Dropping the driver closes the page, without waiting.
    pub fn into_driver(self, emitter: Emitter) -> Box<dyn Driver> {
        self.0.set_emitter(Some(emitter));
        Box::new(self.0)
    }
}
