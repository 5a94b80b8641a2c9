//! The events of a running test.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::diagnostic::Level;
use super::excerpt::Location;
use crate::secret::Secrets;

/// What resolved a step's locator or assertion.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ResolutionSource {
    #[default]
    Local,
    Cache,
    Model,
    Replay,
    Heal,
}

/// One request to a model, successful or not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelCall {
    pub model: String,
    /// The response schema: `locate`, `verdict`, `extract` or `plan`.
    pub schema: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub duration_ms: u64,
    pub agent_run_id: Option<String>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum StepEvent {
    /// Steps nest: each `StepFinished` ends the most recently started step that is still running.
    StepStarted {
        action: &'static str,
        description: String,
        at: Location,
        logged: bool,
    },
    StepFinished {
        duration: Duration,
        by: ResolutionSource,
        error: Option<String>,
    },
    /// The innermost running step matched `element`, such as `button "Sign in"`.
    ElementMatched {
        element: String,
        /// A locator for the same element that needs no model, if a model or the cache resolved it.
        local_phrase: Option<String>,
    },
    /// The innermost running step found no element. The test fails with `error` only if it uses the
    /// element, or never checks it.
    ElementNotFound {
        error: String,
    },
    /// A statement that is not a step failed, such as `assert_eq` or `throw`. It counts as a step
    /// that starts and finishes at once.
    StatementFailed {
        action: &'static str,
        description: String,
        at: Location,
        error: String,
    },
    /// The earlier step at `index`, in order of starting, turned out to have caused an app error.
    StepFailed {
        index: usize,
        error: String,
    },
    /// Later steps run in the browser context with this name.
    ContextSwitched(String),
    /// Output of the script's `print`.
    Print(String),
    /// Output of a shell command.
    CommandOutput(String),
    /// A non-fatal warning, such as a wait that timed out or a dismissed dialog.
    Notice(String),
    /// A message from the page's console.
    Console {
        level: Level,
        text: String,
    },
    /// A page request that failed or received an error status.
    RequestFailed {
        url: String,
        reason: String,
    },
    ModelCall(ModelCall),
    /// A replayed step was repaired.
    Healed(String),
    /// A file in `replays/` was written. `diff` is a unified diff, or empty for a new file.
    Recorded {
        path: PathBuf,
        diff: String,
    },
    /// A file that the test created, such as a screenshot.
    Attachment {
        label: String,
        path: PathBuf,
    },
}

impl StepEvent {
    /// Formats the log message for a [`Recorded`](Self::Recorded) event.
    pub fn format_recorded_message(path: &Path, diff: &str) -> String {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        match diff {
            "" => format!("Recorded replays/{file}. Commit it."),
            diff => format!("Updated replays/{file}:\n{}", diff.trim_end()),
        }
    }

    pub(crate) fn redact(&mut self, secrets: &Secrets) {
        for text in self.texts_mut() {
            *text = secrets.redact(text);
        }
    }

    fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::StepStarted { description, .. } => vec![description],
            Self::StepFinished { error, .. } => error.iter_mut().collect(),
            Self::ElementMatched { element, local_phrase } => {
                [element].into_iter().chain(local_phrase).collect()
            }
            Self::StatementFailed { description, error, .. } => vec![description, error],
            Self::ContextSwitched(text)
            | Self::ElementNotFound { error: text }
            | Self::StepFailed { error: text, .. }
            | Self::Print(text)
            | Self::CommandOutput(text)
            | Self::Notice(text)
            | Self::Healed(text)
            | Self::Recorded { diff: text, .. }
            | Self::Console { text, .. }
            | Self::Attachment { label: text, .. } => vec![text],
            Self::RequestFailed { url, reason } => vec![url, reason],
            Self::ModelCall(call) => call.agent_run_id.iter_mut().collect(),
        }
    }
}
