//! Browser-level commands. A browser context is a user context in BiDi.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::commands::{
    CloseContext, CreateUserContext, DownloadPolicy, GetCookies, RemoveUserContext, SetCookie,
    SetDownloadBehavior,
};
use super::connection::Connection;
use super::cookies::{build_partition, from_stored_cookie, to_stored_cookie};
use super::event_translator::EventTranslator;
use super::page::BidiPage;
use super::permissions::PermissionManager;
use super::session::{SessionSetup, start_session};
use crate::config::{BrowserOptions, Permission, ProxyOptions};
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::browser::backend::{
    BrowserBackend, ContextLifetime, DownloadBehavior, PageBackend, PageListener, Pending,
};
use crate::driver::browser::firefox_limits::{PERSISTENT_SANDBOXES, build_unsupported_error};
use crate::error::{Error, Result};
use crate::runtime::Runtime;

/// Starting takes about 4 s of CPU time, and several processes may start at once on a busy machine.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(120);

pub struct BidiBrowser {
    connection: Arc<Connection>,
    setup: SessionSetup,
    permissions: Arc<PermissionManager>,
    /// Runs the socket. Each connection has its own, because a listener may block it.
    _runtime: Runtime,
}

impl BidiBrowser {
    /// Returns at once. `endpoint` resolves to the WebSocket address of a browser that is starting,
    /// or to `None` if it exits.
    pub fn connect(
        endpoint: impl Future<Output = Option<String>> + Send + 'static,
        accepts_invalid_certificates: bool,
    ) -> Arc<Self> {
        let runtime = Runtime::default();
        let (connection, setup) = start_session(&runtime, endpoint, accepts_invalid_certificates);
        Arc::new(Self {
            permissions: Arc::new(PermissionManager::new(&connection)),
            connection,
            setup,
            _runtime: runtime,
        })
    }
}

impl BrowserBackend for BidiBrowser {
    fn is_connected(&self) -> bool {
        self.connection.is_open()
    }

    fn wait_for_startup(&self, deadline: &Deadline) -> Result<()> {
        let response =
            self.get_version().wait_until(get_instant_after(STARTUP_TIMEOUT), deadline)?;
        let timeout_cause = || format!("timed out after {} ms", STARTUP_TIMEOUT.as_millis());
        let result = response.unwrap_or_else(|| Err(timeout_cause()));
        result
            .map(drop)
            .map_err(|cause| Error::infrastructure(format!("Cannot start Firefox: {cause}.")))
    }

    fn get_version(&self) -> Pending<String> {
        let setup = self.setup.clone();
        let version = async { Ok(format!("Firefox/{}", setup.await?)) };
        self.connection.spawn("the session", version)
    }

    fn create_context(&self, _: ContextLifetime, proxy: &ProxyOptions) -> Pending<String> {
        let proxy = proxy.server.as_ref().map(|server| {
            let (host, port) = (server.0.host_str(), server.0.port_or_known_default());
            let address = format!("{}:{}", host.unwrap_or_default(), port.unwrap_or_default());
            let hosts =
                Vec::from_iter(proxy.bypass.iter().map(|host| host.trim_start_matches('*')));
            // Firefox uses the one proxy for every URL, and connects to an `sslProxy` with TLS.
            let key = if server.0.scheme() == "https" { "sslProxy" } else { "httpProxy" };
            json!({ "proxyType": "manual", key: address, "noProxy": hosts })
        });
        self.connection.send(CreateUserContext { proxy }).map(|created| created.user_context)
    }

    fn list_contexts(&self) -> Pending<Vec<String>> {
        Pending::failed(build_unsupported_error(PERSISTENT_SANDBOXES))
    }

    fn dispose_context(&self, user_context: &str) {
        self.permissions.remove_context(user_context);
        self.connection.send(RemoveUserContext { user_context });
    }

    fn set_download_behavior(&self, user_context: &str, behavior: DownloadBehavior) -> Pending<()> {
        let download_behavior = match behavior {
            DownloadBehavior::Deny => Some(DownloadPolicy::Denied),
            DownloadBehavior::BrowserDefault => None,
            // The id of a download is the name that the browser gives its file.
            DownloadBehavior::SaveById(directory) | DownloadBehavior::Overwrite(directory) => {
                Some(DownloadPolicy::Allowed { destination_folder: directory })
            }
        };
        let command = SetDownloadBehavior { download_behavior, user_contexts: [user_context] };
        self.connection.send(command).map(drop)
    }

    fn grant_permission(&self, user_context: &str, permission: Permission) -> Pending<()> {
        self.permissions.grant_permission(user_context, permission)
    }

    fn get_remote_temp_directory(&self, _: &Deadline) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    fn get_cookies(&self, user_context: &str) -> Pending<Vec<Value>> {
        (self.connection.send(GetCookies { partition: build_partition(user_context) }))
            .map(|result| result.cookies.into_iter().map(to_stored_cookie).collect())
    }

    fn set_cookies(&self, user_context: &str, cookies: Vec<Value>) -> Pending<()> {
        let set_cookie = |stored: &Value| {
            let (cookie, partition) = (from_stored_cookie(stored), build_partition(user_context));
            self.connection.call(SetCookie { cookie, partition })
        };
        self.connection.join_calls("a cookie", cookies.iter().map(set_cookie).collect())
    }

    fn close_tab(&self, tab_id: &str) {
        self.connection.send(CloseContext { context: tab_id });
    }

    fn create_page(
        &self,
        user_context: &str,
        options: &BrowserOptions,
        listener: Arc<dyn PageListener>,
    ) -> Arc<dyn PageBackend> {
        let Self { connection, permissions, .. } = self;
        let translator =
            EventTranslator::new(connection, user_context, options, permissions, listener);
        Arc::new(BidiPage::new(connection, translator))
    }
}
