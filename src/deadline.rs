//! A test's timeout and cancellation signal, which every wait receives.

use std::time::{Duration, Instant};

/// Stops a run from another thread. Clones share the signal.
pub use tokio_util::sync::CancellationToken as Cancel;

use crate::error::{Error, ErrorKind, Result};
use crate::wait_hook::run_wait_hook;

/// Maximum interval between calls of [`Deadline::check`] in a blocking wait.
const CANCEL_LATENCY: Duration = Duration::from_millis(50);
/// Replaces it on a thread that has a wait hook, whose work the page may be waiting for.
const HOOK_LATENCY: Duration = Duration::from_millis(1);

#[derive(Debug, Clone)]
pub struct Deadline {
    started: Instant,
    timeout: Duration,
    cancel: Cancel,
}

impl Deadline {
    pub fn new(timeout: Duration, cancel: Cancel) -> Self {
        Self { started: Instant::now(), timeout, cancel }
    }

    /// For work that has its own timeout, and must complete even if the run is cancelled.
    pub fn unlimited() -> Self {
        Self::new(Duration::MAX, Cancel::new())
    }

    /// Returns a deadline with the same start time and cancellation signal, and another `timeout`.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    pub fn remaining(&self) -> Duration {
        self.timeout.saturating_sub(self.started.elapsed())
    }

    /// Returns an error if the run is cancelled or the timeout has elapsed.
    pub fn check(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::new(ErrorKind::Interrupted, "The run was interrupted."));
        }
        if self.remaining().is_zero() {
            let message = format!("Test timeout of {} ms exceeded.", self.timeout.as_millis());
            return Err(Error::new(ErrorKind::TestTimeout, message)
                .with_help("If the test needs more time, increase `test_timeout`."));
        }
        Ok(())
    }

    /// Returns how long to block before the next check, in a wait that ends at `end`.
    /// Returns `None` once `end` has passed. It also runs the thread's wait hook.
    pub fn get_poll_interval(&self, end: Instant) -> Result<Option<Duration>> {
        self.check()?;
        let latency = if run_wait_hook()? { HOOK_LATENCY } else { CANCEL_LATENCY };
        let remaining = end.saturating_duration_since(Instant::now());
        Ok((!remaining.is_zero()).then(|| remaining.min(latency)))
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let end = get_instant_after(duration);
        while let Some(interval) = self.get_poll_interval(end)? {
            std::thread::sleep(interval);
        }
        Ok(())
    }
}

/// Returns now plus `duration`, capped at a year because a script's value can overflow an `Instant`.
pub fn get_instant_after(duration: Duration) -> Instant {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    Instant::now() + duration.min(YEAR)
}
