//! The commands that a backend implements.
//!
//! A method that returns [`Pending`] or nothing must not wait: callers pipeline those commands, and
//! rely on each tab processing them in order. A command for a closed tab or a destroyed execution
//! context is rejected. A method that takes a `deadline` may make several round trips.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::emulation::EmulationBackend;
use super::events::PageListener;
use super::network::NetworkConfig;
use super::pending::Pending;
use super::types::{
    ContextLifetime, DownloadBehavior, Evaluation, FileChooser, HistoryEntry, InputEvent,
    NodeReference, ObjectHandle, SessionHistory, TabInfo,
};
use crate::config::{BrowserOptions, Permission, ProxyOptions};
use crate::deadline::Deadline;
use crate::error::Result;
use crate::geometry::Size;

/// A connection to one browser. Here `context_id` identifies a browser context.
pub trait BrowserBackend: Send + Sync {
    fn is_connected(&self) -> bool;

    /// Waits for a browser whose startup may outlast the timeout of a command.
    fn wait_for_startup(&self, _deadline: &Deadline) -> Result<()> {
        Ok(())
    }

    /// Such as `HeadlessChrome/156.0.8078.73`.
    fn get_version(&self) -> Pending<String>;

    fn create_context(&self, lifetime: ContextLifetime, proxy: &ProxyOptions) -> Pending<String>;

    /// Excludes the default context. The browser reports its existing tabs before it responds.
    fn list_contexts(&self) -> Pending<Vec<String>>;

    fn dispose_context(&self, context_id: &str);

    fn set_download_behavior(&self, context_id: &str, behavior: DownloadBehavior) -> Pending<()>;

    /// Grants `permission` to every origin.
    fn grant_permission(&self, context_id: &str, permission: Permission) -> Pending<()>;

    /// The temporary directory on the browser's machine. `None` if it shares this file system.
    fn get_remote_temp_directory(&self, deadline: &Deadline) -> Result<Option<PathBuf>>;

    /// In the format of a saved state file.
    fn get_cookies(&self, context_id: &str) -> Pending<Vec<Value>>;

    fn set_cookies(&self, context_id: &str, cookies: Vec<Value>) -> Pending<()>;

    fn close_tab(&self, tab_id: &str);

    /// Starts reporting the tabs of `context_id` that `listener` accepts, until the result is
    /// dropped. Each gets `options` and the injected scripts before any of its own scripts run.
    fn create_page(
        &self,
        context_id: &str,
        options: &BrowserOptions,
        listener: Arc<dyn PageListener>,
    ) -> Arc<dyn PageBackend>;
}

/// One test's tabs. Here `context_id` identifies a JavaScript execution context.
pub trait PageBackend: Send + Sync {
    /// Opens `about:blank` in a new tab.
    fn create_tab(&self) -> Pending<()>;

    fn emulation(&self) -> &dyn EmulationBackend;

    /// Waits until the newest tab is initialized. Fails if the browser rejected an option's value.
    fn wait_for_emulation(&self, deadline: &Deadline) -> Result<()>;

    /// Attaches to those of `tab_ids` that are still open, and reports their existing frames.
    fn attach_tabs(&self, tab_ids: &[&str], deadline: &Deadline) -> Result<()>;

    fn get_tab_info(&self, tab_id: &str) -> Pending<TabInfo>;

    fn activate_tab(&self, tab_id: &str);

    /// Clears the hover state, cookies, the HTTP cache and the storage of `origin`.
    fn clear_tab_data(&self, tab_id: &str, origin: &str) -> Vec<Pending<()>>;

    /// The result is the network error, if the navigation failed. A download is not a failure.
    fn navigate(&self, tab_id: &str, url: &str) -> Pending<Option<String>>;

    fn stop_loading(&self, tab_id: &str);

    fn reload(&self, tab_id: &str) -> Pending<()>;

    fn get_history(&self, tab_id: &str) -> Pending<SessionHistory>;

    /// The entry at `offset` from the current one.
    fn find_history_entry(&self, tab_id: &str, offset: isize) -> Pending<Option<HistoryEntry>> {
        self.get_history(tab_id).and_then(move |history| {
            let index = history.current_index.checked_add_signed(offset);
            let entry = index.and_then(|index| history.entries.into_iter().nth(index));
            // The initial `about:blank` of a tab is not part of the test.
            Ok(entry.filter(|entry| entry.url != "about:blank"))
        })
    }

    /// The result is whether `entry` exists.
    fn navigate_to_history_entry(&self, tab_id: &str, entry: &HistoryEntry) -> Pending<bool>;

    fn clear_history(&self, tab_id: &str) -> Pending<()>;

    /// Sends trusted input. `position` is in the tab's viewport.
    fn dispatch_input(&self, tab_id: &str, events: &[InputEvent]) -> Vec<Pending<()>>;

    /// The viewport as PNG.
    fn capture_screenshot(&self, tab_id: &str) -> Pending<Vec<u8>>;

    fn start_screencast(&self, tab_id: &str);

    fn acknowledge_screencast_frame(&self, tab_id: &str, ack_id: i64);

    fn stop_screencast(&self, tab_id: &str);

    /// Evaluates `expression` with user activation, and awaits its promise.
    fn evaluate(&self, context_id: &str, expression: &str) -> Pending<Evaluation>;

    /// Calls the function expression `function` without user activation, and awaits its promise.
    fn call_function(
        &self,
        context_id: &str,
        function: &str,
        arguments: &[Value],
    ) -> Pending<Evaluation>;

    /// Calls `function` with `node` as `this`. Returns `None` if the node no longer exists.
    fn call_function_on_node(
        &self,
        context_id: &str,
        node: &NodeReference,
        function: &str,
        deadline: &Deadline,
    ) -> Result<Option<Pending<Evaluation>>>;

    /// The node that `expression` evaluates to, if any.
    fn find_node(
        &self,
        context_id: &str,
        expression: &str,
        deadline: &Deadline,
    ) -> Result<Option<NodeReference>>;

    /// The element that embeds `frame_id` in the document of `parent_context_id`.
    fn get_frame_owner(&self, parent_context_id: &str, frame_id: &str) -> Pending<NodeReference>;

    /// The content of an image that the document of `context_id` has loaded. It sends no request.
    fn get_resource_content(&self, context_id: &str, frame_id: &str, url: &str)
    -> Pending<Vec<u8>>;

    /// Does not count as user activation.
    fn get_document(&self, context_id: &str) -> Pending<Option<ObjectHandle>>;

    /// A cheap test of whether [`find_closed_shadow_roots`](Self::find_closed_shadow_roots) is needed.
    fn has_closed_shadow_roots(&self, context_id: &str, document: &ObjectHandle) -> Pending<bool>;

    fn find_closed_shadow_roots(
        &self,
        context_id: &str,
        document: &ObjectHandle,
        deadline: &Deadline,
    ) -> Result<Vec<NodeReference>>;

    /// Applies `config` to the current and later tabs and workers. It sends no command for a
    /// setting that is unchanged.
    fn configure_network(&self, config: NetworkConfig) -> Vec<Pending<()>>;

    /// Resizes the window of `tab_id` so that it shows the whole viewport, if the screen allows.
    fn fit_window(&self, _tab_id: &str, _viewport: Size, _deadline: &Deadline) -> Result<()> {
        Ok(())
    }

    /// While enabled, the browser shows its own dialogs and file choosers, and the user responds.
    fn set_native_dialogs(&self, _is_enabled: bool) {}

    /// Each command completes after a worker has run the tasks that are already queued.
    fn flush_workers(&self) -> Vec<Pending<()>>;

    /// `files` are on this machine, even if the browser is remote.
    fn set_input_files(
        &self,
        chooser: &FileChooser,
        files: &[PathBuf],
        deadline: &Deadline,
    ) -> Result<()>;

    /// Copies `remote_path` on the browser's machine to `local_path`, using the blank tab `tab_id`.
    fn copy_remote_file(
        &self,
        tab_id: &str,
        remote_path: &str,
        local_path: &Path,
        deadline: &Deadline,
    ) -> Result<()>;
}
