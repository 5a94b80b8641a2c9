//! A browser's network: mocks, the request log, cookies and emulated conditions.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::instrumentation::NetworkEntry;
use super::limits::Limits;
use crate::config::{NetworkPolicy, ServerEvent};
use crate::confinement::Confinement;
use crate::error::Result;

/// A rule that responds to the page's requests.
#[derive(Clone)]
pub struct Mock {
    /// Matches the whole URL or its path; `*` matches any text.
    pub pattern: String,
    /// In uppercase. `None` matches every method.
    pub method: Option<String>,
    /// The number of requests after which it no longer matches.
    pub times: Option<NonZeroU32>,
    pub source: MockSource,
}

#[derive(Clone)]
pub enum MockSource {
    Fixed(MockReply),
    /// Called on any thread, and must not block. It may call the callback later, on another thread.
    Handler(Arc<dyn Fn(NetworkEntry, MockCallback) + Send + Sync>),
}

/// `None` passes the request to the earlier mocks, and then to the server.
pub type MockCallback = Box<dyn FnOnce(Option<MockReply>) + Send>;

#[derive(Clone)]
pub struct MockReply {
    pub delay: Duration,
    pub outcome: MockOutcome,
}

impl MockReply {
    pub const ABORT: Self = Self { delay: Duration::ZERO, outcome: MockOutcome::Abort };
}

#[derive(Clone)]
pub enum MockOutcome {
    /// Header names are in lowercase.
    Respond { status: u16, headers: BTreeMap<String, String>, body: MockBody },
    /// Fails the request with a network error.
    Abort,
    /// Sends the request to the server. `headers` override its own, and `body` replaces its own.
    Passthrough { headers: BTreeMap<String, String>, body: Option<Arc<[u8]>> },
}

#[derive(Clone)]
pub enum MockBody {
    Bytes(Arc<[u8]>),
    /// An event without a `delay` follows the previous one immediately.
    Events(Vec<ServerEvent>),
}

/// A request of the test, and what has been received of its response.
#[derive(Clone)]
pub struct LoggedRequest {
    pub entry: NetworkEntry,
    pub start_time: Instant,
    /// Whether it has failed, or its whole response has been received.
    pub is_finished: bool,
}

pub type RequestFilter<'a> = &'a dyn Fn(&LoggedRequest) -> bool;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot if it includes subdomains.
    pub domain: String,
    pub path: String,
    /// In seconds since 1970. `None` for a session cookie.
    pub expires: Option<u64>,
    pub http_only: bool,
    pub secure: bool,
    /// `Strict`, `Lax` or `None`.
    pub same_site: Option<String>,
}

pub trait Network {
    /// Whether the last observation found the page idle, and no action has followed it.
    fn was_page_idle(&self, limits: Limits) -> bool;

    /// Applies the credentials, extra headers, certificate check and throttling of `policy`.
    fn set_policy(&mut self, policy: NetworkPolicy, limits: Limits) -> Result<()>;

    /// Restricts the files that a `file:` page may load or navigate to.
    fn set_confinement(&mut self, confinement: Confinement);

    fn set_offline(&mut self, is_offline: bool, limits: Limits) -> Result<()>;

    /// A later mock takes precedence.
    fn add_mock(&mut self, mock: Mock, limits: Limits) -> Result<()>;

    /// Removes the mocks whose pattern equals `pattern`. Returns whether the test had added one.
    fn remove_mocks(&mut self, pattern: &str, limits: Limits) -> Result<bool>;

    /// The patterns of the mocks that no request has matched.
    fn list_unmatched_mocks(&mut self) -> Vec<String>;

    /// Records the requests that start from now on, unless it already does.
    fn start_request_log(&mut self, limits: Limits) -> Result<()>;

    /// Returns whether a logged request satisfies `filter` before `expiry`.
    fn wait_for_request(
        &mut self,
        filter: RequestFilter,
        expiry: Instant,
        limits: Limits,
    ) -> Result<bool>;

    /// Makes the page receive the rest of its unread responses from `url`, so that they finish.
    fn drain_responses(&mut self, url: &str);

    /// The logged requests that satisfy `filter`, in the order of sending.
    fn get_requests(&mut self, filter: RequestFilter, limits: Limits)
    -> Result<Vec<LoggedRequest>>;

    fn get_cookies(&mut self, limits: Limits) -> Result<Vec<Cookie>>;

    /// The browser ignores a cookie that it does not accept. An expired cookie deletes its namesake.
    fn set_cookie(&mut self, cookie: &Cookie, limits: Limits) -> Result<()>;

    /// Deletes the cookies called `name`, or all cookies.
    fn clear_cookies(&mut self, name: Option<&str>, limits: Limits) -> Result<()>;
}
