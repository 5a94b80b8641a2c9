//! The configuration of a test, and the context of one call in it.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::config::Options;
use crate::confinement::Confinement;
use crate::deadline::Deadline;
use crate::driver::Limits;
use crate::event::{Emitter, Location, StepEvent};
use crate::runtime::Runtime;
use crate::secret::Secrets;

/// The configuration of one test.
#[derive(Clone)]
pub struct SessionConfig {
    /// [`set_options`](super::set_options) changes them while the test runs.
    pub options: Options,
    pub emitter: Emitter,
    /// The `test_timeout` deadline and the cancellation token of the run.
    pub deadline: Deadline,
    pub runtime: Runtime,
    /// The absolute base directory of the script's relative paths.
    pub script_directory: PathBuf,
    pub confinement: Confinement,
    /// The project's `.tdscript` directory.
    pub data_directory: PathBuf,
    /// A directory name unique to this test, as in `.tdscript/screenshots/<test_slug>/`.
    pub test_slug: String,
    /// The name of the `[projects.NAME]` table that the test runs with.
    pub project_name: Option<String>,
}

/// The options, deadline, cancellation token and log of one call. Overriding a value here affects
/// no other call.
#[derive(Clone)]
pub struct CallContext {
    config: Arc<SessionConfig>,
    location: Location,
    deadline: Deadline,
    timeout: Option<Duration>,
}

impl CallContext {
    pub(super) fn new(config: Arc<SessionConfig>, location: Location) -> Self {
        Self { deadline: config.deadline.clone(), config, location, timeout: None }
    }

    /// Overrides `find_timeout` for this call, unless `timeout` is `None`.
    #[must_use]
    pub fn with_timeout(&self, timeout: Option<Duration>) -> Self {
        Self { timeout: timeout.or(self.timeout), ..self.clone() }
    }

    /// Overrides the test's deadline for this call.
    #[must_use]
    pub fn with_deadline(self, deadline: Deadline) -> Self {
        Self { deadline, ..self }
    }

    pub fn config(&self) -> &SessionConfig {
        &self.config
    }

    pub fn config_mut(&mut self) -> &mut SessionConfig {
        Arc::make_mut(&mut self.config)
    }

    pub fn options(&self) -> &Options {
        &self.config.options
    }

    pub fn deadline(&self) -> &Deadline {
        &self.deadline
    }

    pub fn emitter(&self) -> &Emitter {
        &self.config.emitter
    }

    pub fn secrets(&self) -> &Secrets {
        self.config.emitter.secrets()
    }

    /// The position of the call in the script.
    pub(super) fn location(&self) -> &Location {
        &self.location
    }

    /// How long the call waits for an element.
    pub(super) fn find_timeout(&self) -> Duration {
        self.timeout.unwrap_or(self.options().run.find_timeout)
    }

    /// The limits that each driver call takes.
    pub(super) fn limits(&self) -> Limits<'_> {
        Limits { deadline: &self.deadline, wait: &self.options().wait }
    }

    /// Appends `message` to the call log, which `TD_LOG` shows.
    pub(super) fn log(&self, message: impl Display) {
        tracing::debug!(call = %self.location, "{message}");
    }

    /// Returns `.tdscript/<kind>/<test_slug>/`.
    pub(super) fn get_artifact_directory(&self, kind: &str) -> PathBuf {
        self.config.data_directory.join(kind).join(&self.config.test_slug)
    }

    /// Attaches the file at `path` to the test's report.
    pub(super) fn attach_file(&self, label: impl Into<String>, path: impl Into<PathBuf>) {
        self.emitter().emit(StepEvent::Attachment { label: label.into(), path: path.into() });
    }
}
