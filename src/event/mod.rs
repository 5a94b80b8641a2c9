//! The events that a run sends to its reporters. They own their data and are already redacted.

mod diagnostic;
mod emitter;
mod escape;
mod excerpt;
mod result;
mod snippet;
mod step;
mod test_id;

pub use diagnostic::{Diagnostic, Level};
pub use emitter::Emitter;
pub use escape::escape_control_characters;
pub use excerpt::{Excerpt, Location};
pub use result::{
    Attempt, LogEntry, LogMessage, RunResult, Screenshot, ShardInfo, Status, Step, TestResult,
    VideoFrame,
};
pub use step::{ModelCall, ResolutionSource, StepEvent};
pub(crate) use test_id::join_names;
pub use test_id::{Hook, TestId};

use crate::error::Result;

/// An event of a run. `index` identifies the test within the run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    RunStarted {
        tests: usize,
        workers: usize,
    },
    /// Sent for each attempt. `attempt` starts at 1. The `before_all` and `after_all` hooks send the
    /// same events as tests, with [`TestId::hook`] set, but `RunStarted` does not count them.
    TestStarted {
        index: usize,
        test: TestId,
        attempt: u32,
    },
    /// Events of parallel tests are interleaved.
    Step {
        index: usize,
        event: StepEvent,
    },
    /// An attempt failed, and the test will be retried.
    Retrying {
        index: usize,
        attempt: Attempt,
    },
    /// Also sent, without a preceding `TestStarted`, for a file that failed to load.
    TestFinished {
        index: usize,
        result: TestResult,
    },
    /// The `preview` server is listening at `url`. `opens` is whether to open it in a browser.
    PreviewStarted {
        url: String,
        opens: bool,
    },
    /// A warning or a note about the run as a whole. Sent after the last test.
    Notice(Diagnostic),
    RunFinished(RunResult),
}

/// Receives a run's events in order, on the thread that started the run.
pub trait Reporter: Send {
    /// An error does not stop the tests, but the run returns it at the end.
    fn report(&mut self, event: &Event) -> Result<()>;

    /// Whether it shows [`Step::screenshot`] for every step. Capturing those slows the run.
    fn needs_step_screenshots(&self) -> bool {
        false
    }
}

impl Reporter for Box<dyn Reporter> {
    fn report(&mut self, event: &Event) -> Result<()> {
        (**self).report(event)
    }

    fn needs_step_screenshots(&self) -> bool {
        (**self).needs_step_screenshots()
    }
}
