//! Browser-only operations.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::dialog_action::DialogAction;
use super::emulation::Emulation;
use super::input::{Delivery, Input};
use super::inspection::Inspection;
use super::limits::Limits;
use super::network::Network;
use super::user_events::{ToolbarState, UserObserver};
use crate::error::{Error, Result};
use crate::tree::NodeId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HistoryAction {
    Back,
    Forward,
    Reload,
}

/// An `alert`, `confirm`, `prompt` or `beforeunload` dialog that the page opened.
#[derive(Debug, Clone, Serialize)]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    pub accepted: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Tab {
    pub url: String,
    pub title: String,
    pub current: bool,
}

/// Returns whether a tab may navigate to a URL. It is called on the transport's thread.
pub type NavigationFilter = Arc<dyn Fn(&Url) -> bool + Send + Sync>;

/// An uncaught exception, an unhandled rejection, a request that ended in 5xx or a network error, or
/// reverted input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PageError {
    pub kind: PageErrorKind,
    pub message: String,
    /// The lines of an exception's stack trace.
    pub stack: Vec<String>,
    /// The URL of the request that failed, or of another site's script that threw.
    pub url: Option<String>,
    /// A time at which the action that caused the error was the latest one. `None` for a warning.
    pub action_time: Option<Instant>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PageErrorKind {
    Exception,
    Rejection,
    /// The request for a tab's document.
    Document,
    Request,
    /// The work that an action started has undone its input to a field.
    RevertedInput,
}

pub trait Page {
    fn navigate(&mut self, url: &Url, limits: Limits) -> Result<()>;

    fn traverse_history(&mut self, action: HistoryAction, limits: Limits) -> Result<()>;

    /// Evaluates `source` in the page's main world. A function is called with `element`, if given,
    /// and then `argument`. Returns `None` if `element` no longer exists.
    fn evaluate(
        &mut self,
        source: &str,
        element: Option<NodeId>,
        argument: &Value,
        limits: Limits,
    ) -> Result<Option<Value>>;

    /// Returns the unmasked value of a field, or `None` if the element is detached.
    fn get_field_value(&mut self, element: NodeId, limits: Limits) -> Result<Option<String>> {
        let value = self.evaluate("el => el.value", Some(element), &Value::Null, limits)?;
        Ok(value.map(|value| value.as_str().unwrap_or_default().into()))
    }

    /// Returns `Some(None)` if the attribute `name` is absent, and `None` if the element is detached.
    fn get_attribute(
        &mut self,
        element: NodeId,
        name: &str,
        limits: Limits,
    ) -> Result<Option<Option<String>>> {
        let source = "(el, name) => el.getAttribute(name)";
        let value = self.evaluate(source, Some(element), &name.into(), limits)?;
        Ok(value.map(|value| value.as_str().map(Into::into)))
    }

    fn emulation(&mut self) -> Result<Box<dyn Emulation + '_>> {
        Err(Error::script("This driver does not support emulation."))
    }

    fn inspection(&mut self) -> Result<Box<dyn Inspection + '_>> {
        Err(Error::script("This driver cannot read the console, attributes or styles."))
    }

    /// The elements that match `selector`, including those in frames and shadow roots.
    fn select_css(&mut self, selector: &str, limits: Limits) -> Result<Vec<NodeId>>;

    /// Selects `files` in the file chooser that `click` opens on `target`.
    fn upload(
        &mut self,
        target: NodeId,
        click: &[Input],
        files: &[PathBuf],
        limits: Limits,
    ) -> Result<Delivery>;

    /// Starts accepting downloads.
    fn expect_download(&mut self, limits: Limits) -> Result<()>;

    /// Saves the download that started since `expect_download` in `directory`. Returns `None` if none
    /// starts before `expiry`.
    fn finish_download(
        &mut self,
        directory: &Path,
        expiry: Instant,
        limits: Limits,
    ) -> Result<Option<PathBuf>>;

    /// Sets the response to all later dialogs.
    fn set_dialog_action(&mut self, action: DialogAction);

    fn get_last_dialog(&mut self) -> Option<Dialog>;

    /// In the order of opening.
    fn list_tabs(&mut self, limits: Limits) -> Result<Vec<Tab>>;

    /// Opens a blank tab, which becomes current.
    fn open_tab(&mut self, _limits: Limits) -> Result<()> {
        Err(crate::error::Error::script("This driver does not support opening a tab."))
    }

    fn switch_tab(&mut self, index: usize, limits: Limits) -> Result<()>;

    fn close_tab(&mut self, limits: Limits) -> Result<()>;

    /// Mocks, requests and cookies. `None` if the driver does not control the network.
    fn network(&mut self) -> Option<Box<dyn Network + '_>> {
        None
    }

    /// Cancels each top-level navigation that `filter` rejects, before its request is sent. `None`
    /// removes the filter.
    fn set_navigation_filter(
        &mut self,
        filter: Option<NavigationFilter>,
        limits: Limits,
    ) -> Result<()>;

    /// Cookies, web storage and IndexedDB.
    fn export_state(&mut self, limits: Limits) -> Result<Value>;

    fn import_state(&mut self, state: &Value, limits: Limits) -> Result<()>;

    /// Shows `toolbar` in each tab, and reports what a user does until the result is dropped.
    fn observe_user(&mut self, _toolbar: ToolbarState) -> Result<Box<dyn UserObserver>> {
        Err(Error::script("This driver cannot observe a user's input."))
    }

    /// The page's uncaught exceptions and `console.error` calls so far.
    fn get_console_errors(&mut self) -> Vec<String>;

    /// Waits for the requests of the action that began at `last_action_time`. Returns the work that
    /// was still pending at `max_wait`.
    fn wait_for_action_requests(
        &mut self,
        _last_action_time: Instant,
        _limits: Limits,
    ) -> Result<Option<String>> {
        Ok(None)
    }

    /// Takes the errors that have occurred since the last call.
    fn take_errors(&mut self) -> Vec<PageError> {
        Vec::new()
    }
}
