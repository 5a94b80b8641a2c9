//! `exec`: runs a shell command on the machine where the test runs.

use super::command::Command;
use super::context::CallContext;
use super::page::summarize_source;
use super::session::Session;
use crate::config::ExecOptions;
use crate::error::{Error, ErrorKind, Result};
use crate::event::StepEvent;
use crate::process::{ExecRequest, Output, Shell};

/// Returns the trimmed standard output of `command`. `shell` is "sh", "pwsh", or `None` for the
/// system shell.
pub fn exec(
    session: &mut Session,
    context: &CallContext,
    shell: Option<&str>,
    command: &str,
    options: &ExecOptions,
) -> Result<String> {
    let description = summarize_source(&context.secrets().redact(command));
    session.run_step(context, Command::Exec, &description, |session| {
        let exec = ExecRequest {
            shell: shell.map_or(Ok(Shell::System), parse_shell)?,
            command: command.into(),
            args: options.args.iter().map(|argument| argument.0.clone()).collect(),
            env: options.env.iter().map(|(name, value)| (name.clone(), value.0.clone())).collect(),
            cwd: Some(options.cwd.as_ref().unwrap_or(&context.config().script_directory).clone()),
            timeout: options.timeout,
        };
        // A command often checks what the previous action stored.
        session.wait_for_previous_action(context)?;
        let Output { code, stdout, stderr, .. } = session.drivers.exec(context, &exec)?;
        if session.drivers.is_on_desktop() {
            // Empty input makes the driver wait for the command's effects as for an action's.
            let result = session.drivers.send_input(context, &[]);
            session.deferred_failures.defer_driver_failure(context, result)?;
        }
        if code != 0 {
            let message = format!("Command failed with exit code {code}: {}", stderr.trim());
            return Err(Error::new(ErrorKind::Exec { code, stdout, stderr }, message));
        }
        if !options.silent && context.options().run.logging {
            for text in [&stdout, &stderr].into_iter().filter(|text| !text.trim().is_empty()) {
                context.emitter().emit(StepEvent::CommandOutput(text.trim_end().into()));
            }
        }
        Ok(stdout.trim().into())
    })
}

fn parse_shell(name: &str) -> Result<Shell> {
    match name {
        "sh" => Ok(Shell::Sh),
        "pwsh" => Ok(Shell::Pwsh),
        _ => Err(Error::script(format!("`shell` must be \"sh\" or \"pwsh\", not {name:?}."))),
    }
}
