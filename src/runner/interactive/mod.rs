//! The interactive session that the REPL, `tdscript eval` and the MCP server share, and the tools
//! with which a coding agent uses it.

mod call_log;
mod element_assertion;
mod element_locator;
mod format;
mod literals;
mod page_tools;
mod paused_session;
mod protocol;
mod recording;
mod reference;
mod server;
mod session;
mod test_file;
mod toolbar;
mod tools;

pub use paused_session::PausedSession;
pub use protocol::{Progress, ToolCall, ToolReply, ToolRequest};
pub use recording::{RecordRequest, RecordingOutcome, record_test};
pub use reference::{SKILL, find_topic};
pub use server::serve_tools;
pub use session::{InteractiveSession, run_repl};
pub use toolbar::{Toolbar, ToolbarOutput};
