//! Runs scripts: discovery, test selection, scheduling and the environment of each test.

mod api;
mod artifacts;
mod browsers;
mod check;
mod discover;
mod dispatch;
#[cfg(feature = "cli")]
pub(crate) mod editor;
mod environment;
mod event_log;
mod failed_steps;
mod fixtures;
mod interactive;
mod job;
mod last_failed;
mod load;
mod loaded_script;
mod ordering;
mod pause;
mod plan;
mod preview;
mod project_secrets;
mod remote_browsers;
mod remote_machine;
mod run;
mod selection;
mod settings;
mod source_lines;
mod threads;
#[cfg(feature = "cli")]
mod watch;
mod web_server;
mod worker;

pub use api::Runner;
pub use check::Checked;
pub(crate) use discover::build_walker;
pub(crate) use interactive::{
    InteractiveSession, PausedSession, Progress, RecordRequest, RecordingOutcome, SKILL, ToolCall,
    ToolReply, ToolRequest, Toolbar, ToolbarOutput, find_topic, record_test, run_repl, serve_tools,
};
pub use last_failed::LastFailed;
pub use selection::{Selection, Shard};
#[cfg(feature = "cli")]
pub use watch::{RequestSender, Watch, WatchEvent, WatchRequest};
