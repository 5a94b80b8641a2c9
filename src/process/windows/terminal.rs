//! Console control events, and the modes of the console.

use std::io;
use std::os::windows::io::AsRawHandle;

use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};
use windows_sys::Win32::System::Console::{ENABLE_PROCESSED_INPUT, GetConsoleMode, SetConsoleMode};

use super::spawn::check_success;

/// Receives Ctrl-C and Ctrl-Break, which correspond to SIGINT and SIGTERM.
pub struct SignalListener {
    interrupt: CtrlC,
    terminate: CtrlBreak,
}

impl SignalListener {
    pub fn new() -> io::Result<Self> {
        Ok(Self { interrupt: ctrl_c()?, terminate: ctrl_break()? })
    }

    /// Waits for the next event, and returns whether it is Ctrl-C.
    pub async fn receive_signal(&mut self) -> bool {
        tokio::select! {
            _ = self.interrupt.recv() => true,
            _ = self.terminate.recv() => false,
        }
    }
}

/// Returns false: a console has no job control.
pub fn is_background_job() -> bool {
    false
}

/// Enables Ctrl-C, which raw mode disables.
pub fn restore_terminal_processing() -> io::Result<()> {
    let (console, mut mode) = (io::stdin().as_raw_handle(), 0);
    // SAFETY: `mode` is valid for a write, and both functions fail for an invalid handle.
    unsafe {
        check_success(GetConsoleMode(console, &raw mut mode))?;
        check_success(SetConsoleMode(console, mode | ENABLE_PROCESSED_INPUT))
    }
}
