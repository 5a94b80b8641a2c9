//! Records a failure for the reports: the step that caused it, and the screen at that moment.

use super::context::CallContext;
use super::session::Session;
use crate::artifacts::ArtifactRecorder;
use crate::error::Result;
use crate::event::{Diagnostic, Location};

/// Takes the failure screenshot, unless an earlier failure has taken one.
pub fn take_failure_screenshot(session: &mut Session) {
    let context = session.create_context(Location::default());
    session.drivers.with_recorder(&context, ArtifactRecorder::record_failure);
}

/// Records `failure`, which has ended a block. It becomes a step unless the last step raised it.
pub fn record_thrown_failure(session: &mut Session, failure: &Diagnostic) {
    let context = session.create_context(failure.location().cloned().unwrap_or_default());
    let last_error = session.steps.take_last_error();
    if last_error.is_none_or(|error| session.secrets().redact(&error) != failure.message) {
        add_failed_statement(session, &context, "error", &failure.name, &failure.message);
    }
    session.drivers.with_recorder(&context, |recorder, recorder_context| {
        recorder.record_step_failure(recorder_context, false)
    });
}

/// Returns `result`, except that an assertion failure is recorded and deferred if `is_soft`.
pub(super) fn defer_soft_failure(
    session: &mut Session,
    context: &CallContext,
    result: Result<()>,
    is_soft: bool,
) -> Result<()> {
    let has_failed = result.is_err();
    session.deferred_failures.defer_soft_failure(context, result, is_soft)?;
    if has_failed {
        session.steps.take_last_error();
        session.drivers.with_recorder(context, |recorder, recorder_context| {
            recorder.record_step_failure(recorder_context, true)
        });
    }
    Ok(())
}

/// Lists a statement that is a step only when it fails.
pub(super) fn add_failed_statement(
    session: &mut Session,
    context: &CallContext,
    action: &'static str,
    description: &str,
    error: &str,
) {
    let index = session.steps.add_failed_statement(context, action, description, error);
    session.drivers.with_recorder(context, |recorder, _| recorder.add_failed_statement(index));
}
