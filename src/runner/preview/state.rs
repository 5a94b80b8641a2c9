//! The state that the runner and the preview server share.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use super::test_table::TestTable;
use crate::event::{Diagnostic, TestId};

/// What the page asks `watch` to run.
pub enum RerunRequest {
    All,
    Failed,
    Test(TestId),
}

type RerunHandler = Box<dyn Fn(RerunRequest) + Send + Sync>;

#[derive(Default)]
pub struct PreviewState {
    pub tests: Mutex<TestTable>,
    pub run: Mutex<RunState>,
    /// Set only in `watch`.
    pub rerun_handler: OnceLock<RerunHandler>,
    /// Each open page holds a clone.
    pub viewer_token: Arc<()>,
}

/// The latest run.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct RunState {
    pub started: Timestamp,
    pub is_running: bool,
    /// Its warnings, or the error that kept it from starting.
    pub notices: Vec<Diagnostic>,
}

impl PreviewState {
    pub fn has_open_page(&self) -> bool {
        Arc::strong_count(&self.viewer_token) > 1
    }
}
