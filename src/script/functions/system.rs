use super::call::{Call, CallResult};
use super::declaration::Function;
use crate::commands;
use crate::config::ExecOptions;
use crate::script::Capability;

pub const FUNCTIONS: &[Function] = &[Function::command(
    "exec(shell?: String, command: String, options?: Map) -> String",
    "Runs a command in `\"sh\"` or `\"pwsh\"`, and returns its trimmed output. The default is `sh`, or `cmd.exe` on Windows.",
    exec,
)
.with_options::<ExecOptions>(&[])
.with_capability(Capability::Exec)];

fn exec(call: &Call) -> CallResult {
    let (shell, command) = match call.arguments.len() == 1 || call.get_argument(1).is_map() {
        true => (None, call.get_string(0)?),
        false => (Some(call.get_string(0)?), call.get_string(1)?),
    };
    let options = call.parse_options()?;
    call.run_command(|session, context| {
        commands::exec(session, context, shell.as_deref(), &command, &options)
    })
}
