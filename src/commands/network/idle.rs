//! Waits for the previous action, in commands that do not read the page.

use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::driver::Wait;
use crate::error::Result;

/// Performs `wait`, unless the page is known to be idle. That saves a snapshot.
pub fn wait_unless_idle(session: &mut Session, context: &CallContext, wait: Wait) -> Result<()> {
    if !session.drivers.get_network(context)?.was_page_idle(context.limits()) {
        session.read_tree(context, wait)?;
    }
    Ok(())
}
