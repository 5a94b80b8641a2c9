//! The implementation for Linux and macOS.

mod child;
mod descendants;
mod descriptors;
mod spawn;
#[cfg(feature = "cli")]
mod terminal;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

pub use child::Child;
pub use descriptors::{AsyncSocket, connect_stdio, create_async_socket_pair, pass_descriptors};
pub use spawn::spawn_detached;
#[cfg(feature = "cli")]
pub use terminal::{SignalListener, is_background_job, restore_terminal_processing};

/// Builds a command that runs `script` in the system shell, with `args` as `$1`, `$2` and so on.
pub fn build_shell_command(script: &str, args: &[String]) -> io::Result<Command> {
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh"]).args(args);
    Ok(command)
}

/// Returns the signal that terminated a process.
pub fn get_exit_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

pub fn get_user_id() -> Option<u32> {
    Some(rustix::process::getuid().as_raw())
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
