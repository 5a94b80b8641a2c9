//! The local browser processes that a runner's workers share.

use std::collections::{HashMap, HashSet, VecDeque};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

use crate::config::{BrowserOptions, Environment};
use crate::deadline::Deadline;
use crate::driver::browser::{BlankPage, Browser, LaunchOptions};
use crate::error::Result;

/// How often a test checks whether the exclusive browser of its shared session is free.
const SESSION_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The parameters of an isolated page.
type PageConfig = (LaunchOptions, BrowserOptions);

#[derive(Default)]
pub struct BrowserPool {
    /// Pages that background threads create in advance, oldest first.
    preallocated_pages: Mutex<VecDeque<(PageConfig, JoinHandle<Result<BlankPage>>)>>,
    last_config: Mutex<Option<PageConfig>>,
    /// One browser for each key, or one for each running test if they are exclusive.
    browsers: Mutex<HashMap<LaunchOptions, Vec<PooledBrowser>>>,
}

struct PooledBrowser {
    browser: Browser,
    /// The shared sessions whose cookies and storage it has.
    session_keys: HashSet<String>,
}

struct BrowserRequest<'a> {
    launch_options: LaunchOptions,
    options: &'a BrowserOptions,
    environment: &'a Environment,
    session_key: Option<&'a str>,
}

impl BrowserPool {
    /// Starts the browser process without waiting for it to be ready.
    pub fn launch_browser(
        &self,
        options: &BrowserOptions,
        environment: &Environment,
    ) -> Result<()> {
        let launch_options = LaunchOptions::new(options, environment)?;
        let request = BrowserRequest { launch_options, options, environment, session_key: None };
        self.acquire_browser(&request).map(drop)
    }

    /// Pages with the same `session_key` share cookies and storage.
    pub fn open_page(
        &self,
        options: &BrowserOptions,
        environment: &Environment,
        session_key: Option<&str>,
        deadline: &Deadline,
    ) -> Result<BlankPage> {
        let launch_options = LaunchOptions::new(options, environment)?;
        if session_key.is_none() {
            let config = (launch_options.clone(), options.clone());
            let entry =
                self.preallocated_pages.lock().pop_front().filter(|entry| entry.0 == config);
            let page = entry.and_then(|(_, thread)| thread.join().ok()?.ok());
            *self.last_config.lock() = Some(config);
            if let Some(page) = page.filter(|page| page.get_browser().is_alive()) {
                tracing::trace!("using a preallocated page");
                return Ok(page);
            }
        }
        let request = BrowserRequest { launch_options, options, environment, session_key };
        let mut has_relaunched = false;
        loop {
            let Some(browser) = self.acquire_browser(&request)? else {
                deadline.sleep(SESSION_POLL_INTERVAL)?;
                continue;
            };
            let result = browser.new_page(options, session_key, deadline);
            // The browser may have just crashed during another test.
            let is_retried = result.is_err()
                && !browser.is_alive()
                && (browser.find_fallback(options, environment).is_some()
                    || !std::mem::replace(&mut has_relaunched, true));
            if !is_retried {
                return result;
            }
        }
    }

    /// Starts creating a page with the last configuration, unless `pending_test_count` pages are
    /// already preallocated or no browser is free.
    pub fn preallocate_page(&self, pending_test_count: usize) {
        let Some(config) = self.last_config.lock().clone() else { return };
        let browser = self.browsers.lock().get(&config.0).and_then(|browsers| {
            Some(browsers.iter().find(|entry| entry.is_available(false))?.browser.clone())
        });
        let Some(browser) = browser else { return };
        let mut pages = self.preallocated_pages.lock();
        if pages.len() < pending_test_count {
            let options = config.1.clone();
            let create_page = move || browser.new_page(&options, None, &Deadline::unlimited());
            pages.extend(
                std::thread::Builder::new().spawn(create_page).map(|thread| (config, thread)),
            );
        }
    }

    pub fn clear_shared_sessions(&self) {
        for entry in self.browsers.lock().values_mut().flatten() {
            entry.browser.clear_sessions();
            entry.session_keys.clear();
        }
    }

    /// Replaces a browser whose process has exited. Returns `None` while another test uses the
    /// exclusive browser that has the request's session.
    fn acquire_browser(&self, request: &BrowserRequest) -> Result<Option<Browser>> {
        let BrowserRequest { launch_options, options, environment, session_key } = request;
        let mut all_browsers = self.browsers.lock();
        let browsers = all_browsers.entry(launch_options.clone()).or_default();
        let exited = browsers.extract_if(.., |entry| !entry.browser.is_alive()).last();
        let has_session =
            |entry: &PooledBrowser| session_key.is_some_and(|key| entry.session_keys.contains(key));
        let is_available = |entry: &PooledBrowser| entry.is_available(session_key.is_some());
        let index = match browsers.iter().position(has_session) {
            Some(index) if browsers[index].browser.is_in_use() => return Ok(None),
            index => index.or_else(|| browsers.iter().position(is_available)),
        };
        let index = index.unwrap_or(browsers.len());
        if index == browsers.len() {
            let is_relaunch = exited.is_some();
            let fallback =
                exited.and_then(|entry| entry.browser.find_fallback(options, environment));
            let launch_options = fallback.as_ref().unwrap_or(launch_options);
            tracing::debug!(program = %launch_options.program.display(), is_relaunch, "launching browser");
            let browser = Browser::launch(launch_options)?;
            browsers.push(PooledBrowser { browser, session_keys: HashSet::new() });
        }
        browsers[index].session_keys.extend(session_key.map(String::from));
        Ok(Some(browsers[index].browser.clone()))
    }
}

impl PooledBrowser {
    /// An isolated test leaves an exclusive browser to the tests of its shared sessions.
    fn is_available(&self, is_for_session: bool) -> bool {
        let is_reserved = self.browser.is_exclusive() && !self.session_keys.is_empty();
        !self.browser.is_in_use() && (is_for_session || !is_reserved)
    }
}
