//! `get_console_messages`.

use super::command::Command;
use super::context::CallContext;
use super::idle::require_idle_page;
use super::session::Session;
use crate::driver::ConsoleMessage;
use crate::error::Result;

/// Returns the test's console messages and uncaught exceptions. A script may check that one is
/// absent, so the page must be idle.
pub fn get_console_messages(
    session: &mut Session,
    context: &CallContext,
) -> Result<Vec<ConsoleMessage>> {
    session.run_step(context, Command::GetConsoleMessages, "", |session| {
        session.drivers.get_page(context)?;
        require_idle_page(session, context)?;
        Ok(session.drivers.get_page(context)?.inspection()?.list_console_messages())
    })
}
