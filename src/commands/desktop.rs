//! Desktop applications, and switching between the browser and the desktop in one test.

use super::command::Command;
use super::context::CallContext;
use super::session::Session;
use crate::config::AppLaunchOptions;
use crate::error::{Error, Result};

/// Starts an application on the desktop and waits for its window. `command_line` is split into
/// words by shell rules, without expansion.
pub fn launch(
    session: &mut Session,
    context: &CallContext,
    command_line: &str,
    options: &AppLaunchOptions,
) -> Result<()> {
    session.run_step(context, Command::Launch, command_line, |session| {
        let words = shell_words::split(command_line).map_err(|cause| {
            Error::script(format!("Cannot parse the command {command_line:?}: {cause}."))
        })?;
        let (program, arguments) =
            words.split_first().ok_or_else(|| Error::script("`launch` needs a program."))?;
        let mut command = std::process::Command::new(program);
        command.args(arguments).args(options.args.iter().map(|argument| &argument.0));
        command.envs(options.env.iter().map(|(name, value)| (name, &value.0)));
        command.current_dir(options.cwd.as_ref().unwrap_or(&context.config().script_directory));

        switch_to_desktop(session, context)?;
        session.begin_action(context)?;
        let mut command = session.drivers.environment().wrap_desktop_command(command)?;
        let desktop = session.drivers.get_desktop(context)?;
        desktop.launch(program, &mut command, options.timeout, context.limits())
    })
}

/// Activates an application. `name` is its name, or words from its window title.
pub fn focus_application(session: &mut Session, context: &CallContext, name: &str) -> Result<()> {
    session.run_step(context, Command::FocusApplication, name, |session| {
        switch_to_desktop(session, context)?;
        let desktop = session.drivers.get_desktop(context)?;
        desktop.focus_application(name, context.find_timeout(), context.limits())
    })
}

/// Makes the desktop the active driver, and starts it if necessary.
pub fn use_desktop(session: &mut Session, context: &CallContext) -> Result<()> {
    session
        .run_step(context, Command::UseDesktop, "", |session| switch_to_desktop(session, context))
}

/// Makes the browser the active driver, in the state in which it was left.
pub fn use_browser(session: &mut Session, context: &CallContext) -> Result<()> {
    session
        .run_step(context, Command::UseBrowser, "", |session| switch_to_browser(session, context))
}

pub(super) fn switch_to_browser(session: &mut Session, context: &CallContext) -> Result<()> {
    if session.drivers.is_on_desktop() { swap_drivers(session, context) } else { Ok(()) }
}

fn switch_to_desktop(session: &mut Session, context: &CallContext) -> Result<()> {
    if session.drivers.is_on_desktop() {
        return Ok(());
    }
    session.drivers.start_inactive_desktop(context)?;
    swap_drivers(session, context)
}

/// Waits first, because the previous action on one driver may change what the other shows.
fn swap_drivers(session: &mut Session, context: &CallContext) -> Result<()> {
    session.wait_for_previous_action(context)?;
    session.drivers.swap_active_driver();
    Ok(())
}
