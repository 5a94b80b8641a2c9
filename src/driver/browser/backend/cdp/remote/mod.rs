//! Connects to an externally managed browser: a CDP endpoint, a Playwright server or a Selenium Grid.
//! Each is driven over CDP, and the browser is never closed.

mod grid;
mod playwright;
mod server;
mod socket;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use self::grid::GridSession;
use self::playwright::Tunnel;
use self::server::Server;
use self::socket::Socket;
use super::browser::CdpBrowser;
use super::commands::{GetBrowserContexts, GetVersion};
use super::connection::{BROWSER_SESSION, OutgoingMessage};
use crate::config::{BrowserOptions, ConnectType, Endpoint};
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::browser::backend::BrowserBackend;
use crate::error::{Error, Result};
use crate::runtime::Runtime;

const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);

/// Dropping it disconnects, which makes the browser dispose of the contexts created for tests.
pub struct RemoteConnection {
    browser: Arc<CdpBrowser>,
    /// Set with `reuse_existing_context`.
    existing_context_id: Option<String>,
    grid_session: Option<GridSession>,
    /// Runs the socket. Each connection has its own, because a listener may block it.
    _runtime: Runtime,
}

enum DetectedServer {
    Cdp(Socket),
    Playwright(Socket),
    Grid,
}

/// Blocks until a browser is available. `on_queue` is called before waiting in a grid's queue.
pub fn connect(
    endpoint: &Endpoint,
    options: &BrowserOptions,
    on_queue: impl FnOnce(),
) -> Result<RemoteConnection> {
    let (runtime, mut grid_session) = (Runtime::default(), None);
    let server = Arc::new(Server::new(endpoint, &runtime, options.remote.connect_timeout)?);
    let (socket, tunnel) = runtime.handle().block_on(async {
        match detect_server(&server, options.remote.connect_type).await? {
            DetectedServer::Grid => {
                on_queue();
                let session = grid_session.insert(GridSession::create(&server, options).await?);
                Ok((session.open_socket().await?, None))
            }
            _ if !options.browser_args.is_empty() => Err(Error::script(format!(
                "`browser_args` cannot be applied: the browser at {endpoint} is already running."
            ))),
            DetectedServer::Cdp(socket) => Ok((socket, None)),
            DetectedServer::Playwright(mut socket) => {
                let tunnel = server.run_with_timeout(Tunnel::open(&mut socket, &server)).await?;
                Ok((socket, Some(tunnel)))
            }
        }
    })?;
    // Playwright never uses the default context.
    let preferred_context_id = tunnel.as_ref().and_then(|tunnel| tunnel.first_context_id.clone());
    let browser = CdpBrowser::new(transport::start_connection(socket, tunnel, &runtime), true);
    let existing_context_id = options
        .remote
        .reuse_existing_context
        .then(|| find_existing_context(&browser, preferred_context_id))
        .transpose()?;
    Ok(RemoteConnection { browser, existing_context_id, grid_session, _runtime: runtime })
}

impl RemoteConnection {
    pub fn backend(&self) -> Arc<dyn BrowserBackend> {
        self.browser.clone()
    }

    pub fn existing_context_id(&self) -> Option<&str> {
        self.existing_context_id.as_deref()
    }

    pub fn is_grid(&self) -> bool {
        self.grid_session.is_some()
    }
}

impl Drop for RemoteConnection {
    fn drop(&mut self) {
        // Tabs in an existing context survive a disconnect, so the commands that close them must
        // be flushed first.
        if self.existing_context_id.is_some() {
            let _ = self
                .browser
                .get_version()
                .wait_until(get_instant_after(FLUSH_TIMEOUT), &Deadline::unlimited());
        }
    }
}

async fn detect_server(server: &Server, connect_type: ConnectType) -> Result<DetectedServer> {
    let url = &server.endpoint.0;
    let is_http = url.scheme().starts_with("http");
    let is_allowed = |candidate| connect_type == candidate || connect_type == ConnectType::Auto;
    if connect_type == ConnectType::WebDriver {
        return server.get_json("status").await.map(|_| DetectedServer::Grid);
    }
    if is_http && is_allowed(ConnectType::Cdp) {
        if let Some(socket) = server.open_devtools_socket().await? {
            return Ok(DetectedServer::Cdp(socket));
        }
        if connect_type == ConnectType::Auto
            && server.get_json("status").await?.1["value"]["ready"].is_boolean()
        {
            return Ok(DetectedServer::Grid);
        }
        return Err(server.build_error("it is neither a browser's CDP endpoint nor a Selenium Grid").with_help(
            "Start Chromium with `--remote-debugging-port`. A Playwright server's URL starts with `ws`.",
        ));
    }
    let mut socket = server.open_socket(url, None).await?;
    if connect_type == ConnectType::Auto && url.path().starts_with("/devtools/browser") {
        return Ok(DetectedServer::Cdp(socket));
    }
    let probe = json!(OutgoingMessage::new(0, BROWSER_SESSION, GetVersion {}));
    let (response, _) = server.run_with_timeout(server.send_message(&mut socket, &probe)).await?;
    match response["result"]["protocolVersion"].is_string() {
        true if is_allowed(ConnectType::Cdp) => Ok(DetectedServer::Cdp(socket)),
        false if is_allowed(ConnectType::Server) => Ok(DetectedServer::Playwright(socket)),
        _ => Err(server
            .build_error(&format!(
                "its protocol does not match `connect_type` {:?}",
                connect_type.as_str()
            ))
            .with_help("Leave `connect_type` unset.")),
    }
}

/// The browser reports all its existing tabs before this response, so none of them is later
/// mistaken for a test's new tab.
fn find_existing_context(browser: &CdpBrowser, preferred_id: Option<String>) -> Result<String> {
    let contexts = browser.send(GetBrowserContexts {}).wait(&Deadline::unlimited())?;
    preferred_id.or(contexts.default_browser_context_id).ok_or_else(|| {
        Error::infrastructure(
            "The browser is too old for `reuse_existing_context`: it reports no default context.",
        )
    })
}
