//! A run's connections to remote browsers: one for a plain endpoint, or one for each worker on a
//! grid, up to the grid's capacity.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::config::{BrowserOptions, Endpoint, RemoteOptions};
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::browser::{BlankPage, Browser};
use crate::error::{Error, Result};

/// Polling is needed because no event signals that a test has released a browser.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// A connection error that takes this long is cached, so that each test does not wait for it again.
const SLOW_FAILURE_THRESHOLD: Duration = Duration::from_secs(1);
const SLOW_FAILURE_TTL: Duration = Duration::from_secs(30);
/// Maximum wait at the end of a run for pending grid sessions, which must be released.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct RemoteBrowsers(Mutex<Vec<Arc<ConnectionPool>>>);

struct ConnectionPool {
    endpoint: Endpoint,
    key: (RemoteOptions, Vec<String>),
    state: Mutex<PoolState>,
    changed: Condvar,
}

#[derive(Default)]
struct PoolState {
    /// Each browser with its unique id.
    browsers: Vec<(usize, Browser)>,
    last_browser_id: usize,
    /// The id of the browser that hosts each shared session, by session key.
    session_browser_ids: HashMap<String, usize>,
    /// Workers that wait for a browser, in FIFO order.
    waiters: VecDeque<ThreadId>,
    pending_connection_count: usize,
    is_grid: bool,
    /// The last error and its expiry time. It applies to waiters that started before the expiry.
    failure: Option<(Instant, Error)>,
    is_closed: bool,
}

impl RemoteBrowsers {
    /// Calls `open_page` with a free browser, or with the one that hosts the session `session_key`.
    pub fn open_page(
        &self,
        endpoint: &Endpoint,
        options: &BrowserOptions,
        session_key: Option<&str>,
        deadline: &Deadline,
        open_page: impl Fn(&Browser) -> Result<BlankPage>,
    ) -> Result<BlankPage> {
        let pool = self.get_pool(endpoint, options);
        let browser = pool.acquire_browser(options, session_key, deadline)?;
        match open_page(&browser) {
            // The browser may have exited while it was idle.
            Err(_) if !browser.is_alive() => {
                open_page(&pool.acquire_browser(options, session_key, deadline)?)
            }
            page => page,
        }
    }

    fn get_pool(&self, endpoint: &Endpoint, options: &BrowserOptions) -> Arc<ConnectionPool> {
        let (mut pools, key) =
            (self.0.lock(), (options.remote.clone(), options.browser_args.clone()));
        if let Some(pool) = pools.iter().find(|pool| pool.key == key) {
            return pool.clone();
        }
        // A grid may have no slot for another browser configuration until idle ones are released.
        let idle: Vec<_> =
            pools.iter().flat_map(|pool| pool.state.lock().take_idle_browsers()).collect();
        let (state, changed) = Default::default();
        let pool = Arc::new(ConnectionPool { endpoint: endpoint.clone(), key, state, changed });
        pools.push(pool.clone());
        drop((pools, idle));
        pool
    }
}

impl Drop for RemoteBrowsers {
    fn drop(&mut self) {
        for pool in self.0.get_mut() {
            let mut state = pool.state.lock();
            state.is_closed = true;
            let browsers = std::mem::take(&mut state.browsers);
            // The grid assigns the released slots to the session requests that are still queued.
            let timeout = if browsers.is_empty() { SHUTDOWN_TIMEOUT / 5 } else { SHUTDOWN_TIMEOUT };
            MutexGuard::unlocked(&mut state, || {
                std::thread::scope(|scope| {
                    browsers.into_iter().for_each(|entry| _ = scope.spawn(|| drop(entry)))
                });
            });
            let has_pending_sessions =
                |state: &mut PoolState| state.is_grid && state.pending_connection_count > 0;
            pool.changed.wait_while_for(&mut state, has_pending_sessions, timeout);
        }
    }
}

impl ConnectionPool {
    fn acquire_browser(
        self: &Arc<Self>,
        options: &BrowserOptions,
        session_key: Option<&str>,
        deadline: &Deadline,
    ) -> Result<Browser> {
        let (mut state, thread_id) = (self.state.lock(), std::thread::current().id());
        state.waiters.push_back(thread_id);
        let result = self.wait_for_browser(&mut state, options, session_key, deadline);
        state.waiters.retain(|waiter| *waiter != thread_id);
        let (browser_id, browser) = result?;
        state.session_browser_ids.extend(session_key.map(|key| (key.into(), browser_id)));
        Ok(browser)
    }

    fn wait_for_browser(
        self: &Arc<Self>,
        state: &mut MutexGuard<PoolState>,
        options: &BrowserOptions,
        session_key: Option<&str>,
        deadline: &Deadline,
    ) -> Result<(usize, Browser)> {
        let (start_instant, timeout) = (Instant::now(), options.remote.connect_timeout);
        let mut expiry = get_instant_after(timeout);
        loop {
            deadline.check()?;
            let disconnected: Vec<_> =
                state.browsers.extract_if(.., |(_, browser)| !browser.is_alive()).collect();
            if !disconnected.is_empty() {
                MutexGuard::unlocked(state, || drop(disconnected));
            }
            let session_browser_id = session_key.and_then(|key| state.session_browser_ids.get(key));
            let is_next = state.waiters.front() == Some(&std::thread::current().id());
            let session_entry =
                state.browsers.iter().find(|(id, _)| Some(id) == session_browser_id);
            let idle_entry =
                state.browsers.iter().find(|(_, browser)| is_next && !browser.is_in_use());
            if let Some(entry) = session_entry.or(idle_entry) {
                return Ok(entry.clone());
            }
            let failure =
                state.failure.clone().filter(|(failure_expiry, _)| start_instant < *failure_expiry);
            match (failure, state.browsers.is_empty()) {
                (Some((_, error)), true) => return Err(error),
                (None, true) if Instant::now() >= expiry => {
                    let error = self.create_timeout_error(state.is_grid, timeout);
                    state.record_failure(error, start_instant);
                }
                (None, _) if state.pending_connection_count < state.count_missing_browsers() => {
                    self.spawn_connection(state, options)
                }
                // Another worker will release its browser, so the timeout restarts.
                (_, false) => expiry = get_instant_after(timeout),
                _ => {}
            }
            self.changed.wait_for(state, POLL_INTERVAL);
        }
    }

    /// Connects on a new thread, so that the worker can take the first browser that is available.
    fn spawn_connection(self: &Arc<Self>, state: &mut PoolState, options: &BrowserOptions) {
        state.pending_connection_count += 1;
        tracing::debug!(endpoint = %self.endpoint, state.is_grid, "connecting to remote browser");
        let (pool, options, start_instant) = (self.clone(), options.clone(), Instant::now());
        std::thread::spawn(move || {
            let result =
                Browser::connect(&pool.endpoint, &options, || pool.state.lock().is_grid = true);
            let mut state = pool.state.lock();
            match result {
                Ok(browser) if state.is_closed => {
                    MutexGuard::unlocked(&mut state, || drop(browser))
                }
                Ok(browser) => {
                    (state.last_browser_id, state.failure) = (state.last_browser_id + 1, None);
                    let browser_id = state.last_browser_id;
                    state.browsers.push((browser_id, browser));
                }
                Err(error) => state.record_failure(error, start_instant),
            }
            state.pending_connection_count -= 1;
            pool.changed.notify_all();
        });
    }

    fn create_timeout_error(&self, is_grid: bool, timeout: Duration) -> Error {
        let (endpoint, timeout_ms) = (&self.endpoint, timeout.as_millis());
        let message = match is_grid {
            true => format!(
                "The grid at {endpoint} had no free slot for Chrome within {timeout_ms} ms."
            ),
            false => format!("Cannot connect to {endpoint}: timed out after {timeout_ms} ms."),
        };
        Error::infrastructure(message).with_help("To wait longer, increase `connect_timeout`.")
    }
}

impl PoolState {
    /// Returns the number of additional browsers that the waiters need.
    fn count_missing_browsers(&self) -> usize {
        let idle_count = self.browsers.iter().filter(|(_, browser)| !browser.is_in_use()).count();
        if self.is_grid { self.waiters.len() } else { 1 }.saturating_sub(idle_count)
    }

    fn record_failure(&mut self, error: Error, start_instant: Instant) {
        let ttl = if start_instant.elapsed() < SLOW_FAILURE_THRESHOLD {
            Duration::ZERO
        } else {
            SLOW_FAILURE_TTL
        };
        self.failure = Some((get_instant_after(ttl), error));
    }

    fn take_idle_browsers(&mut self) -> Vec<(usize, Browser)> {
        let is_idle = |(id, browser): &mut (usize, Browser)| {
            self.is_grid
                && !browser.is_in_use()
                && !self.session_browser_ids.values().any(|host_id| host_id == id)
        };
        self.browsers.extract_if(.., is_idle).collect()
    }
}
