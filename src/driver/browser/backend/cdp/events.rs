//! The CDP events in use, with their parameters.

use super::commands::{Frame, TargetInfo};
use super::runtime::{ExceptionDetails, RemoteObject};
use crate::driver::browser::backend::wire::payloads;
use crate::driver::browser::backend::{Headers, NodeReference};

/// Declares `"Domain.event" => Parameters { .. }`.
macro_rules! events {
    ($($method:literal => $name:ident $fields:tt)*) => {$(
        payloads! { $name $fields }

        impl $name {
            pub const METHOD: &'static str = $method;
        }
    )*};
}

pub const EXECUTION_CONTEXTS_CLEARED: &str = "Runtime.executionContextsCleared";
pub const TARGET_CRASHED: &str = "Inspector.targetCrashed";
pub const TARGET_RESTARTED: &str = "Inspector.targetReloadedAfterCrash";

events! {
    "Browser.downloadProgress" => DownloadProgress { guid: String, state: String }
    "Browser.downloadWillBegin" => DownloadWillBegin { frame_id: String, guid: String, suggested_filename: String }

    "Fetch.authRequired" => AuthRequired { request_id: String, request: Request, auth_challenge: ChallengeInfo }
    "Fetch.requestPaused" => RequestPaused {
        request_id: String,
        network_id: Option<String>,
        request: Request,
        resource_type: String,
        frame_id: Option<String>,
    }

    "Log.entryAdded" => LogEntryAdded { entry: LogEntry }

    "Network.dataReceived" => DataReceived { request_id: String, data_length: u64 }
    "Network.loadingFailed" => LoadingFailed { request_id: String, error_text: String }
    "Network.loadingFinished" => LoadingFinished { request_id: String }
    "Network.requestWillBeSent" => RequestWillBeSent {
        request_id: String,
        /// Empty for a worker's script.
        loader_id: String,
        frame_id: Option<String>,
        r#type: Option<String>,
        #[serde(rename = "documentURL")]
        document_url: String,
        request: Request,
        initiator: Initiator,
        redirect_response: Option<Response>,
    }
    "Network.responseReceived" => ResponseReceived { request_id: String, response: Response }
    "Network.webSocketCreated" => WebSocketCreated { url: String }

    "Page.fileChooserOpened" => FileChooserOpened { mode: String, backend_node_id: Option<NodeReference> }
    "Page.frameAttached" => FrameAttached { frame_id: String, parent_frame_id: String }
    "Page.frameDetached" => FrameDetached { frame_id: String, reason: String }
    "Page.frameNavigated" => FrameNavigated { frame: Frame }
    "Page.frameRequestedNavigation" => FrameRequestedNavigation {
        frame_id: String,
        reason: String,
        url: String,
        disposition: String,
    }
    "Page.frameStartedNavigating" => FrameStartedNavigating { frame_id: String }
    "Page.frameStoppedLoading" => FrameStoppedLoading { frame_id: String }
    "Page.javascriptDialogClosed" => JavascriptDialogClosed { result: bool, user_input: String }
    "Page.javascriptDialogOpening" => JavascriptDialogOpening {
        r#type: String,
        message: String,
        default_prompt: Option<String>,
    }
    "Page.navigatedWithinDocument" => NavigatedWithinDocument { frame_id: String, navigation_type: Option<String> }
    "Page.screencastFrame" => ScreencastFrameCaptured { data: String, session_id: i64 }
    "Page.windowOpen" => WindowOpen { url: String }

    "Runtime.bindingCalled" => BindingCalled { name: String, payload: String, execution_context_id: i64 }
    "Runtime.consoleAPICalled" => ConsoleApiCalled { r#type: String, args: Vec<RemoteObject> }
    "Runtime.exceptionRevoked" => ExceptionRevoked { exception_id: i64 }
    "Runtime.exceptionThrown" => ExceptionThrown { exception_details: ExceptionDetails }
    "Runtime.executionContextCreated" => ExecutionContextCreated { context: ContextDescription }
    "Runtime.executionContextDestroyed" => ExecutionContextDestroyed { execution_context_unique_id: String }

    "Target.attachedToTarget" => AttachedToTarget { session_id: String, target_info: TargetInfo }
    "Target.detachedFromTarget" => DetachedFromTarget { session_id: String }
    "Target.receivedMessageFromTarget" => ReceivedMessageFromTarget { message: String }
}

payloads! {
    ChallengeInfo { source: Option<String> }
    ContextDescription { id: i64, unique_id: String, name: String, aux_data: ContextAuxData }
    ContextAuxData { frame_id: String, is_default: bool }
    Initiator { r#type: String }
    LogEntry { source: String, level: String, text: String, url: Option<String> }
    Request { url: String, method: String, headers: Headers, post_data: Option<String> }
    Response { status: u16, status_text: String, headers: Headers, mime_type: String }
}
