//! The BiDi events in use, with their parameters.

use serde_json::Value;

use super::values::{Header, RemoteNode};
use crate::driver::browser::backend::wire::payloads;

pub const CONTEXT_CREATED: &str = "browsingContext.contextCreated";
pub const CONTEXT_DESTROYED: &str = "browsingContext.contextDestroyed";
pub const DOWNLOAD_END: &str = "browsingContext.downloadEnd";
pub const DOWNLOAD_WILL_BEGIN: &str = "browsingContext.downloadWillBegin";
pub const FRAGMENT_NAVIGATED: &str = "browsingContext.fragmentNavigated";
pub const HISTORY_UPDATED: &str = "browsingContext.historyUpdated";
pub const NAVIGATION_COMMITTED: &str = "browsingContext.navigationCommitted";
pub const NAVIGATION_FAILED: &str = "browsingContext.navigationFailed";
pub const NAVIGATION_STARTED: &str = "browsingContext.navigationStarted";
pub const USER_PROMPT_OPENED: &str = "browsingContext.userPromptOpened";
pub const FILE_DIALOG_OPENED: &str = "input.fileDialogOpened";
pub const LOG_ENTRY_ADDED: &str = "log.entryAdded";
pub const AUTH_REQUIRED: &str = "network.authRequired";
pub const BEFORE_REQUEST_SENT: &str = "network.beforeRequestSent";
pub const FETCH_ERROR: &str = "network.fetchError";
pub const RESPONSE_COMPLETED: &str = "network.responseCompleted";
pub const RESPONSE_STARTED: &str = "network.responseStarted";
pub const SCRIPT_MESSAGE: &str = "script.message";

pub const SUBSCRIBED_EVENTS: &[&str] = &[
    CONTEXT_CREATED,
    CONTEXT_DESTROYED,
    DOWNLOAD_END,
    DOWNLOAD_WILL_BEGIN,
    FRAGMENT_NAVIGATED,
    HISTORY_UPDATED,
    NAVIGATION_COMMITTED,
    NAVIGATION_FAILED,
    NAVIGATION_STARTED,
    USER_PROMPT_OPENED,
    FILE_DIALOG_OPENED,
    LOG_ENTRY_ADDED,
    AUTH_REQUIRED,
    BEFORE_REQUEST_SENT,
    FETCH_ERROR,
    RESPONSE_COMPLETED,
    RESPONSE_STARTED,
    SCRIPT_MESSAGE,
];

payloads! {
    CallFrame { function_name: String, url: String, line_number: i64, column_number: i64 }
    ContextInfo { parent: Option<String>, original_opener: Option<String>, user_context: String }
    DownloadEnd { url: String, status: String }
    DownloadWillBegin { url: String, suggested_filename: String }
    FileDialogOpened { element: Option<RemoteNode>, multiple: bool }
    LogEntry {
        r#type: String,
        level: String,
        method: Option<String>,
        text: Option<String>,
        #[serde(default)]
        args: Vec<Value>,
        stack_trace: Option<StackTrace>,
    }
    NavigationInfo { navigation: Option<String>, url: Option<String> }
    NetworkParameters {
        is_blocked: bool,
        navigation: Option<String>,
        redirect_count: u32,
        request: RequestData,
        response: Option<ResponseData>,
        error_text: Option<String>,
    }
    RequestData {
        request: String,
        url: String,
        method: String,
        headers: Vec<Header>,
        body_size: Option<u64>,
        destination: Option<String>,
        initiator_type: Option<String>,
    }
    ResponseContent { size: Option<u64> }
    ResponseData {
        status: u16,
        status_text: String,
        headers: Vec<Header>,
        mime_type: String,
        content: ResponseContent,
    }
    ScriptMessage { channel: String, data: Value }
    StackTrace { call_frames: Vec<CallFrame> }
    UserPromptOpened { r#type: String, message: String, default_value: Option<String> }
}
