//! `set_offline`.

use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::error::Result;

pub fn set_offline(session: &mut Session, context: &CallContext, is_offline: bool) -> Result<()> {
    session.run_step(context, Command::SetOffline, &is_offline.to_string(), |session| {
        session.drivers.get_page(context)?;
        session.begin_action(context)?;
        session.drivers.get_network(context)?.set_offline(is_offline, context.limits())
    })
}
