//! `ai()`: a model executes a task once, and later runs replay the recorded actions.

mod action;
mod allowlist;
mod codegen;
mod conditions;
mod controller;
mod host;
mod judge;
mod loop_detector;
mod navigation_guard;
mod occurrences;
mod oracles;
mod overlay;
mod pattern;
mod plan;
mod recorder;
mod recording;
mod replay;
mod resolve;
mod run;
mod serialization;
mod store;
mod strategy;
mod target;
mod task;
mod text_snapshot;
mod urls;
mod vars;

pub use codegen::export_scripts;
pub use host::{AgentHost, recover_from_auth_redirect};
pub use plan::parse_plan;
pub use run::run_task;
pub use store::{REPLAYS_DIRECTORY, RecordingStore, is_recorded, list_recording_files};
