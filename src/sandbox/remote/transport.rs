//! The interface between a remote machine and the protocol that reaches it.

use std::process::Command;
use std::time::Duration;

use socket2::Socket;

use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::process::{Output, run_to_completion};

/// Timeout for a running machine to finish an internal script or to respond on a port.
pub(in crate::sandbox) const RESPONSE_TIMEOUT: Duration = Duration::from_secs(15);

/// The tag of internal scripts, which matches no test's tag prefix.
pub(in crate::sandbox) const NO_TAG: &str = "none";

pub(in crate::sandbox) trait Transport: Send {
    /// Returns a local command that runs `script` remotely and relays its output and exit code.
    fn build_command(&mut self, tag: &str, script: &str, deadline: &Deadline) -> Result<Command>;

    /// Connects to `port` on the machine's loopback interface. The socket closes immediately if
    /// nothing is listening.
    fn connect_to_port(&mut self, port: u16, deadline: &Deadline) -> Result<Socket>;

    /// Returns the error that broke the connection, if any.
    fn get_connection_error(&mut self) -> Option<Error>;

    /// Runs one of tdscript's own scripts; errors start with "Cannot `operation`". Ctrl-C does not
    /// interrupt it, because it may be a cleanup script.
    fn run_internal_script(&mut self, operation: &str, script: &str) -> Result<()> {
        let deadline = Deadline::unlimited();
        let mut command = self.build_command(NO_TAG, script, &deadline)?;
        match run_to_completion(&mut command, RESPONSE_TIMEOUT, &deadline) {
            Ok(Output { code: 0, .. }) => Ok(()),
            Ok(Output { stderr, .. }) => Err(self.get_connection_error().unwrap_or_else(|| {
                Error::infrastructure(format!("Cannot {operation}: {}", stderr.trim()))
            })),
            Err(cause) => Err(Error::infrastructure(format!("Cannot {operation}. {cause}"))),
        }
    }
}
