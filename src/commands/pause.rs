//! Gives a user control of the test's pages.

use std::time::Duration;

use super::app_errors::{take_app_errors, wait_for_action_requests};
use super::command::Command;
use super::context::CallContext;
use super::session::Session;
use crate::deadline::Deadline;
use crate::driver::{ToolbarState, UserObserver};
use crate::error::Result;

/// Runs `handler` as one step, with a session on the same pages. Failures in that session are not
/// the test's. `test_timeout` does not apply meanwhile, and restarts afterwards.
pub fn pause(
    session: &mut Session,
    context: &CallContext,
    handler: impl FnOnce(Session) -> (Session, Result<()>),
) -> Result<()> {
    session.wait_for_previous_action(context)?;
    wait_for_action_requests(session)?;
    let app_errors = take_app_errors(session);
    session.deferred_failures.add_errors(app_errors);
    session.begin_step(context, Command::Pause, "");
    let cancel = context.deadline().cancel();
    session.config_mut().deadline = Deadline::new(Duration::MAX, cancel.clone());
    let result = session.lend_pages(|lent_session| {
        let (mut lent_session, result) = handler(lent_session);
        // Otherwise they would be attributed to the test's last action.
        take_app_errors(&mut lent_session);
        (lent_session, result)
    });
    let deadline = Deadline::new(session.options().run.test_timeout, cancel.clone());
    session.config_mut().deadline = deadline.clone();
    let error_message = result.as_ref().err().map(|error| error.message().to_owned());
    session.end_step(&context.clone().with_deadline(deadline), error_message);
    result
}

/// Shows `toolbar` on the browser's pages, and reports a user's input. Starts the browser if no
/// driver is active, and returns `None` on a desktop.
pub fn observe_user(
    session: &mut Session,
    context: &CallContext,
    toolbar: ToolbarState,
) -> Result<Option<Box<dyn UserObserver>>> {
    let page = session.drivers.get_driver(context)?.page();
    page.map(|page| page.observe_user(toolbar)).transpose()
}
