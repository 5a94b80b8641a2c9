//! Signals, and the modes of the controlling terminal.

use std::io;

use rustix::termios::{LocalModes, OptionalActions, OutputModes, tcgetattr, tcgetpgrp, tcsetattr};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Receives SIGINT and SIGTERM.
pub struct SignalListener {
    interrupt: Signal,
    terminate: Signal,
}

impl SignalListener {
    /// Must be called in the context of a tokio runtime.
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    /// Waits for the next signal, and returns whether it is SIGINT.
    pub async fn receive_signal(&mut self) -> bool {
        tokio::select! {
            _ = self.interrupt.recv() => true,
            _ = self.terminate.recv() => false,
        }
    }
}

/// A background job that reads or configures the terminal is stopped by SIGTTIN or SIGTTOU.
pub fn is_background_job() -> bool {
    tcgetpgrp(io::stdin()).is_ok_and(|group| group != rustix::process::getpgrp())
}

/// Enables newline translation, Ctrl-C and Ctrl-Z, which raw mode disables.
pub fn restore_terminal_processing() -> io::Result<()> {
    let mut attributes = tcgetattr(io::stdin())?;
    attributes.output_modes.insert(OutputModes::OPOST);
    attributes.local_modes.insert(LocalModes::ISIG);
    Ok(tcsetattr(io::stdin(), OptionalActions::Now, &attributes)?)
}
