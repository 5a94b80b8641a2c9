//! The keyboard shortcuts of `tdscript watch`.

use std::io::{self, IsTerminal, Read};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

use crate::process::{is_background_job, restore_terminal_processing};
use crate::runner::{RequestSender, WatchRequest};

/// Keeps the terminal in raw mode until it is dropped.
pub struct RawModeGuard(());

/// Sends a request for each shortcut on standard input. Returns `None` unless standard input is a
/// terminal and this process is in the foreground.
pub fn listen_for_shortcuts(sender: RequestSender) -> Option<RawModeGuard> {
    let stdin = io::stdin();
    if is_background_job() {
        return None;
    }
    let guard = stdin.is_terminal().then(RawModeGuard::new).and_then(Result::ok);
    std::thread::spawn(move || {
        for key in stdin.lock().bytes().map_while(Result::ok) {
            match key {
                b'a' => sender.send(WatchRequest::All),
                b'f' => sender.send(WatchRequest::Failed),
                b'q' => sender.send(WatchRequest::Quit),
                _ => {}
            }
        }
    });
    guard
}

impl RawModeGuard {
    fn new() -> io::Result<Self> {
        enable_raw_mode()?;
        let guard = Self(());
        restore_terminal_processing()?;
        Ok(guard)
    }
}

impl Drop for RawModeGuard {
    fn drop(&mut self) {
        let _ = disable_raw_mode();
    }
}
