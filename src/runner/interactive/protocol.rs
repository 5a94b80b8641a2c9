//! The requests and replies of the tools, independent of their transport.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::deadline::Cancel;

/// It is serialized like the parameters of MCP's `tools/call`.
#[derive(Serialize, Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
pub enum ToolRequest {
    RunSteps {
        code: String,
        /// Starts a new session before `code` runs.
        #[serde(default)]
        reset: bool,
        /// Excludes `code` from the saved test.
        #[serde(default)]
        explore: bool,
    },
    GetSnapshot {
        within: Option<String>,
        filter: Option<String>,
        max_bytes: Option<usize>,
    },
    TakeScreenshot {
        within: Option<String>,
    },
    SaveTest {
        path: PathBuf,
        name: String,
    },
    RunTests {
        #[serde(default)]
        paths: Vec<PathBuf>,
        grep: Option<String>,
        #[serde(default)]
        pause_on_failure: bool,
    },
    CheckScript {
        code: Option<String>,
        #[serde(default)]
        paths: Vec<PathBuf>,
    },
    GetReference {
        topic: String,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct ToolReply {
    /// It is redacted.
    pub text: String,
    /// A PNG file.
    #[serde(skip)]
    pub image: Option<Vec<u8>>,
    /// 0 on success, and otherwise the exit status of a run with the same failure.
    pub exit_status: u8,
}

/// The redacted description of what a call is doing. Clones share it.
pub type Progress = Arc<Mutex<String>>;

pub struct ToolCall {
    pub request: ToolRequest,
    pub cancel: Cancel,
    pub progress: Progress,
    pub on_reply: Box<dyn FnOnce(ToolReply) + Send>,
}

impl ToolReply {
    pub fn from_text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
