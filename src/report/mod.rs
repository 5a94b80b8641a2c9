//! Reporters. They consume a run's events and have no other access to the run.

mod format;
mod github;
mod history;
mod html;
mod json;
mod junit;
mod merge;
mod overwrite;
mod shard;
mod terminal;
mod timings;

pub use format::{format_count, format_duration};
pub use github::GithubReporter;
pub use history::{History, TestStats};
pub use html::HtmlReporter;
pub(crate) use html::render_live_page;
pub use json::JsonReporter;
pub use junit::JunitReporter;
pub use merge::merge_shards;
pub use overwrite::check_replaceable;
pub use terminal::TerminalReporter;
pub(crate) use terminal::{Line, StepLogFormatter};
pub use timings::Timings;
