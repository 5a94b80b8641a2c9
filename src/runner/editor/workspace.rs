//! The runners that serve an editor.

use std::path::Path;

use crate::deadline::Cancel;
use crate::runner::api::Runner;
use crate::script::UnsavedTexts;

pub struct Workspace {
    /// Separate from `test_runner`, because loading a script resets the browser sessions of a runner.
    analysis_runner: Runner,
    /// Keeps its browser and its live page between runs.
    test_runner: Runner,
}

/// A runner that reads the texts that the open files had when it was created.
pub struct Snapshot {
    pub(super) runner: Runner,
    pub(super) unsaved_texts: UnsavedTexts,
}

impl Workspace {
    pub fn new(create_runner: impl Fn() -> Runner) -> Self {
        Self { analysis_runner: create_runner(), test_runner: create_runner() }
    }

    /// The canonical directory that the file names in diagnostics and results are relative to.
    pub fn directory(&self) -> &Path {
        self.analysis_runner.directory()
    }

    /// Returns a snapshot for checking scripts and listing tests.
    pub fn create_analysis_snapshot(
        &self,
        unsaved_texts: UnsavedTexts,
        cancel: Cancel,
    ) -> Snapshot {
        Snapshot::new(&self.analysis_runner, unsaved_texts, cancel)
    }

    /// Returns a snapshot for running tests. Only one may run at a time.
    pub fn create_run_snapshot(&self, unsaved_texts: UnsavedTexts, cancel: Cancel) -> Snapshot {
        Snapshot::new(&self.test_runner, unsaved_texts, cancel)
    }
}

impl Snapshot {
    fn new(runner: &Runner, unsaved_texts: UnsavedTexts, cancel: Cancel) -> Self {
        let runner =
            runner.fork(|settings| settings.extensions.unsaved_texts = unsaved_texts.clone());
        Self { runner: runner.cancel_with(cancel), unsaved_texts }
    }

    pub fn is_cancelled(&self) -> bool {
        self.runner.cancel_token().is_cancelled()
    }
}
