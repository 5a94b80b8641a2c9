//! What an editor needs from the runner: the problems of unsaved text, test runs, and the phrases
//! that the last run suggested. No protocol type appears here.

mod preview_file;
mod problems;
mod suggestions;
mod test_runs;
mod workspace;

pub use preview_file::PreviewFile;
pub use problems::{Fix, Problem, list_problems, list_suggestion_problems};
pub use suggestions::SuggestionWriter;
pub use test_runs::{TestFilter, TestTarget, list_tests, run_tests};
pub use workspace::{Snapshot, Workspace};
