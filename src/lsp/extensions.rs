//! The commands and messages that tdscript adds to the protocol. docs/editors.md describes them.

use gen_lsp_types::{
    Location, LspNotificationMethod, LspRequestMethod, MessageDirection, Notification, Request, Uri,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::event::Status;

/// Its arguments are a URI and, to run one block instead of the file, its first and last line.
pub const RUN_COMMAND: &str = "tdscript.run";
pub const STOP_COMMAND: &str = "tdscript.stop";

pub enum ListTestsRequest {}

impl Request for ListTestsRequest {
    const METHOD: LspRequestMethod<'static> = LspRequestMethod::Custom("tdscript/listTests");
    const MESSAGE_DIRECTION: MessageDirection = MessageDirection::ClientToServer;
    type Params = ListTestsParams;
    type Result = Vec<TestInfo>;
}

/// The response is sent when the run has ended. `$/cancelRequest` interrupts it.
pub enum RunTestsRequest {}

impl Request for RunTestsRequest {
    const METHOD: LspRequestMethod<'static> = LspRequestMethod::Custom("tdscript/runTests");
    const MESSAGE_DIRECTION: MessageDirection = MessageDirection::ClientToServer;
    type Params = RunTestsParams;
    type Result = ();
}

pub enum TestEventNotification {}

impl Notification for TestEventNotification {
    const METHOD: LspNotificationMethod<'static> =
        LspNotificationMethod::Custom("tdscript/testEvent");
    const MESSAGE_DIRECTION: MessageDirection = MessageDirection::ServerToClient;
    type Params = TestEvent;
}

#[derive(Serialize, Deserialize)]
pub struct ListTestsParams {
    /// Files and directories.
    pub uris: Vec<Uri>,
}

#[derive(Serialize, Deserialize)]
pub struct RunTestsParams {
    pub tests: Vec<TestReference>,
    #[serde(default)]
    pub options: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestReference {
    pub uri: Uri,
    /// `None` selects every test of the file.
    pub qualified_name: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestInfo {
    pub uri: Uri,
    /// Unique in the file.
    pub qualified_name: String,
    pub name: String,
    pub groups: Vec<String>,
    pub project: Option<String>,
    /// Starts at 0.
    pub line: u32,
    /// Set if this entry stands for a file that failed to load.
    pub load_error: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TestEvent {
    Started {
        test: TestInfo,
    },
    Finished {
        test: TestInfo,
        status: Status,
        duration_ms: f64,
        failures: Vec<TestFailure>,
    },
    /// Lines for a terminal.
    Output {
        text: String,
    },
    Preview {
        url: String,
        /// Whether to open it in a browser, as opposed to a panel of the editor.
        is_external: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct TestFailure {
    pub message: String,
    /// The call stack, innermost first.
    pub locations: Vec<Location>,
}
