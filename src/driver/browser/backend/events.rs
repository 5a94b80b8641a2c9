//! What a backend reports about one test's tabs.

use super::network::{AuthChallenge, InterceptedRequest, RequestResolver};
use super::pending::Pending;
use super::types::{FileChooser, FrameId, Headers, SourceId, TabId};
use crate::config::Credentials;
use crate::driver::{ConsoleLevel, DialogAction};

/// Called on the transport thread, so an implementation must never wait for a command's response.
pub trait PageListener: Send + Sync {
    fn on_event(&self, event: PageEvent);

    /// Whether a new tab in the page's browser context belongs to this test. If so, the backend
    /// initializes it and then reports [`PageEvent::TabOpened`].
    fn accepts_tab(&self, tab: &NewTab) -> bool;

    /// Whether other tests have tabs in the page's browser context.
    fn is_context_shared(&self) -> bool;

    /// Whether `frame_id` is a pop-up that has not committed its first navigation.
    fn is_uncommitted_popup(&self, frame_id: &str) -> bool;

    fn handle_dialog(&self, dialog: DialogRequest) -> DialogAction;

    /// The request stays paused until `resolve` is called.
    fn handle_request(&self, request: InterceptedRequest, resolve: RequestResolver);

    /// Returns `None` to let the page receive the challenge's response.
    fn handle_auth_challenge(&self, challenge: AuthChallenge) -> Option<Credentials>;
}

pub enum PageEvent<'a> {
    /// A page called `window.open` or followed a link to a new tab, which does not exist yet.
    PopupRequested {
        url: String,
    },
    TabOpened(NewTab),
    TabClosed(TabId),
    TabCrashed,
    Frame {
        tab_id: TabId,
        frame_id: FrameId,
        event: FrameEvent,
    },
    ExecutionContextsDestroyed(Vec<String>),
    Network {
        request_id: String,
        event: NetworkEvent<'a>,
    },
    WebSocketOpened {
        url: String,
    },
    /// A network error or an HTTP error status.
    ResourceLoadFailed {
        url: String,
        reason: String,
    },
    /// A call of the injected scripts' cause binding, in order with the source's requests and exceptions.
    CauseReported {
        source_id: SourceId,
        json: String,
    },
    /// A script is about to request `url`. A backend whose network events are not in order with
    /// the causes reports this in order with them.
    RequestAnnounced {
        source_id: SourceId,
        url: String,
    },
    ExceptionThrown(UncaughtException),
    /// The page handled a rejection after it was reported.
    ExceptionRevoked {
        exception_id: String,
    },
    WorkerClosed(SourceId),
    Console {
        level: ConsoleLevel,
        text: String,
    },
    FileChooserOpened(FileChooser),
    /// The payload of a call to the clipboard binding.
    ClipboardWritten(String),
    /// The payload of a call to the recorder's binding, in order with the frame's other events.
    RecorderMessage {
        frame_id: FrameId,
        json: String,
    },
    /// Reported instead of [`PageListener::handle_dialog`] while dialogs are native.
    DialogOpened {
        kind: String,
    },
    /// The user's response to a native dialog.
    DialogClosed(DialogAction),
    /// May be reported for another test's frame.
    DownloadStarted {
        frame_id: FrameId,
        download_id: String,
        file_name: String,
    },
    DownloadFinished {
        download_id: String,
        is_successful: bool,
    },
    /// The page created state that a tab reset cannot clear.
    PersistentStateCreated {
        reason: &'static str,
    },
    ScreencastFrame(ScreencastFrame),
    /// The page has needed this feature, so the test cannot have its intended effect.
    UnsupportedInFirefox(&'static str),
    Disconnected,
}

pub struct NewTab {
    pub id: TabId,
    pub opener_id: Option<TabId>,
}

pub enum FrameEvent {
    Attached {
        parent_id: Option<FrameId>,
    },
    /// The frame existed before the backend attached to its tab.
    Discovered {
        parent_id: Option<FrameId>,
        origin: String,
    },
    Removed,
    /// The frame continues in another renderer process.
    ProcessSwapped,
    /// The page requested a navigation, which may still be canceled.
    NavigationRequested {
        url: String,
        is_link_or_form: bool,
    },
    NavigationStarted,
    /// `unreachable_url` is set if the frame committed an error page.
    NavigationCommitted {
        origin: String,
        unreachable_url: Option<String>,
    },
    SameDocumentNavigation {
        is_history_api: bool,
    },
    LoadingStopped,
    /// `context_id` is never reused, even if the frame moves to another process.
    ExecutionContextCreated {
        context_id: String,
        world: World,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum World {
    /// Where the page's own scripts run.
    Main,
    /// The isolated world of `injected/utility`.
    Utility,
}

pub enum NetworkEvent<'a> {
    /// Each hop of a redirect has the same request id.
    Started {
        request: RequestInfo,
        redirect_response: Option<ResponseInfo>,
    },
    ResponseReceived(ResponseInfo),
    /// Reported only with `NetworkConfig::captures_bodies`.
    DataReceived {
        byte_count: u64,
    },
    Finished {
        fetch_body: &'a dyn Fn() -> Pending<Vec<u8>>,
    },
    Failed {
        error: String,
    },
}

pub struct UncaughtException {
    pub id: String,
    pub source_id: SourceId,
    /// The message, followed by the stack trace.
    pub description: String,
    pub script_url: Option<String>,
    pub is_rejection: bool,
}

pub struct RequestInfo {
    pub tab_id: TabId,
    pub source_id: SourceId,
    pub document_url: String,
    pub method: String,
    pub url: String,
    /// In lowercase, such as `document`, `stylesheet` or `fetch`.
    pub resource_type: String,
    /// A script that another script loads into the document, as `import()` does.
    pub is_dynamic_script: bool,
    pub is_worker_script: bool,
    pub headers: Headers,
    pub body: Option<String>,
}

pub struct ResponseInfo {
    pub status: u16,
    pub status_text: String,
    pub headers: Headers,
    pub media_type: String,
}

pub struct DialogRequest {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
}

pub struct ScreencastFrame {
    pub tab_id: TabId,
    pub ack_id: i64,
    pub base64_jpeg: String,
}
