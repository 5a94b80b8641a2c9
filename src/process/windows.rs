//! The implementation for Windows.

mod child;
mod descriptors;
mod job_object;
mod spawn;
#[cfg(feature = "cli")]
mod terminal;

use std::io;
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};

pub use child::Child;
pub use descriptors::{AsyncSocket, connect_stdio, create_async_socket_pair, pass_descriptors};
pub use spawn::spawn_detached;
#[cfg(feature = "cli")]
pub use terminal::{SignalListener, is_background_job, restore_terminal_processing};

/// Builds a command that runs `script` in `cmd.exe`. Fails if `args` is not empty.
pub fn build_shell_command(script: &str, args: &[String]) -> io::Result<Command> {
    let script = script.trim();
    let reject = |reason| Err(io::Error::new(io::ErrorKind::InvalidInput, reason));
    if !args.is_empty() {
        return reject("`cmd.exe` does not support `args`, because it would parse them as code");
    }
    if script.contains('\n') {
        return reject("`cmd.exe` runs only the first line of a command, so join lines with `&&`");
    }
    let mut command = Command::new("cmd");
    // `/d` skips AutoRun commands. With `/s`, only the outer quotes are removed.
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{script}\""));
    Ok(command)
}

/// Returns `None`: a terminated process has an exit code.
pub fn get_exit_signal(_: ExitStatus) -> Option<i32> {
    None
}

/// Returns `None`: Windows has no numeric user ids.
pub fn get_user_id() -> Option<u32> {
    None
}

/// Returns false: browsers use their sandbox for administrators too.
pub fn is_root() -> bool {
    false
}
