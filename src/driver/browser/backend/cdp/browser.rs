//! Browser-level commands.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::commands::{
    CloseTarget, CreateBrowserContext, DisposeBrowserContext, GetBrowserContexts, GetCookies,
    GetVersion, PermissionDescriptor, SetAutoAttach, SetCookies, SetDownloadBehavior,
    SetPermission,
};
use super::connection::{BROWSER_SESSION, Connection};
use super::page::CdpPage;
use crate::config::{BrowserOptions, Permission, ProxyOptions};
use crate::deadline::Deadline;
use crate::driver::browser::backend::wire::Command;
use crate::driver::browser::backend::{
    BrowserBackend, ContextLifetime, DownloadBehavior, PageBackend, PageListener, Pending,
};
use crate::error::Result;

pub struct CdpBrowser {
    connection: Arc<Connection>,
    /// Whether the browser may have a different file system.
    is_remote: bool,
}

impl CdpBrowser {
    /// Connects to a browser on this machine, through its pipe or its proxy.
    pub fn from_stream(
        writer: impl Write + Send + 'static,
        reader: impl Read + Send + 'static,
    ) -> Arc<Self> {
        Self::new(Connection::from_stream(writer, reader), false)
    }

    pub(super) fn new(connection: Arc<Connection>, is_remote: bool) -> Arc<Self> {
        connection.send(BROWSER_SESSION, SetAutoAttach::for_types(&["page"]));
        Arc::new(Self { connection, is_remote })
    }

    pub(super) fn send<C: Command>(&self, command: C) -> Pending<C::Output> {
        self.connection.send(BROWSER_SESSION, command)
    }
}

impl BrowserBackend for CdpBrowser {
    fn is_connected(&self) -> bool {
        self.connection.is_open()
    }

    fn get_version(&self) -> Pending<String> {
        self.send(GetVersion {}).map(|version| version.product)
    }

    fn create_context(&self, lifetime: ContextLifetime, proxy: &ProxyOptions) -> Pending<String> {
        let dispose_on_detach = lifetime == ContextLifetime::Connection;
        let proxy_server = proxy.get_origin();
        // The first rule removes the browser's implicit bypass of loopback addresses.
        let proxy_bypass_list =
            proxy_server.as_ref().map(|_| format!("<-loopback>;{}", proxy.bypass.join(";")));
        self.send(CreateBrowserContext { dispose_on_detach, proxy_server, proxy_bypass_list })
            .map(|context| context.browser_context_id)
    }

    fn list_contexts(&self) -> Pending<Vec<String>> {
        self.send(GetBrowserContexts {}).map(|contexts| contexts.browser_context_ids)
    }

    fn dispose_context(&self, context_id: &str) {
        self.send(DisposeBrowserContext { browser_context_id: context_id });
    }

    fn set_download_behavior(&self, context_id: &str, behavior: DownloadBehavior) -> Pending<()> {
        let (behavior, download_path) = match behavior {
            DownloadBehavior::Deny => ("deny", None),
            DownloadBehavior::BrowserDefault => ("default", None),
            DownloadBehavior::SaveById(directory) => ("allowAndName", Some(directory)),
            DownloadBehavior::Overwrite(directory) => ("allow", Some(directory)),
        };
        let browser_context_id = context_id;
        self.send(SetDownloadBehavior {
            behavior,
            browser_context_id,
            events_enabled: true,
            download_path,
        })
        .map(drop)
    }

    fn grant_permission(&self, context_id: &str, permission: Permission) -> Pending<()> {
        let permission = PermissionDescriptor { name: permission.as_str() };
        self.send(SetPermission { permission, setting: "granted", browser_context_id: context_id })
            .map(drop)
    }

    fn get_remote_temp_directory(&self, deadline: &Deadline) -> Result<Option<PathBuf>> {
        if !self.is_remote {
            return Ok(None);
        }
        let is_windows = self.send(GetVersion {}).wait(deadline)?.user_agent.contains("Windows");
        Ok(Some(if is_windows { r"C:\Windows\Temp\" } else { "/tmp/" }.into()))
    }

    fn get_cookies(&self, context_id: &str) -> Pending<Vec<Value>> {
        self.send(GetCookies { browser_context_id: context_id }).map(|result| result.cookies)
    }

    fn set_cookies(&self, context_id: &str, mut cookies: Vec<Value>) -> Pending<()> {
        for cookie in cookies.iter_mut().filter_map(Value::as_object_mut) {
            // A session cookie is reported with a placeholder in `expires`.
            if cookie.get("session") == Some(&true.into()) {
                cookie.remove("expires");
            }
        }
        self.send(SetCookies { browser_context_id: context_id, cookies }).map(drop)
    }

    fn close_tab(&self, tab_id: &str) {
        self.send(CloseTarget { target_id: tab_id });
    }

    fn create_page(
        &self,
        context_id: &str,
        options: &BrowserOptions,
        listener: Arc<dyn PageListener>,
    ) -> Arc<dyn PageBackend> {
        Arc::new(CdpPage::new(&self.connection, context_id, options, listener, self.is_remote))
    }
}
