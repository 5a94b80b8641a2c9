//! Handlers for SIGINT and SIGTERM, which are Ctrl-C and Ctrl-Break on Windows.

use crate::deadline::Cancel;
use crate::error::{Error, Result};
use crate::process::SignalListener;

pub const INTERRUPTED_EXIT_CODE: u8 = 130;

/// The first signal cancels the run, which cleans up and reports. A second signal exits
/// immediately, and the reaper or job object of each child process terminates it.
pub fn cancel_on_signal() -> Result<Cancel> {
    let cancel = Cancel::new();
    let handler_cancel = cancel.clone();
    listen_for_signals(move |_| {
        let is_first = !handler_cancel.is_cancelled();
        handler_cancel.cancel();
        is_first
    })?;
    Ok(cancel)
}

/// Calls `handler` on each SIGINT. SIGTERM exits the process.
pub fn on_interrupt(handler: impl Fn() + Send + 'static) -> Result<()> {
    listen_for_signals(move |is_interrupt| is_interrupt.then(&handler).is_some())
}

/// `should_continue` receives whether the signal is SIGINT. If it returns false, the process exits.
fn listen_for_signals(should_continue: impl Fn(bool) -> bool + Send + 'static) -> Result<()> {
    let spawn_listener = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let runtime_guard = runtime.enter();
        let mut listener = SignalListener::new()?;
        let receive_signals = async move {
            loop {
                let is_interrupt = listener.receive_signal().await;
                if !should_continue(is_interrupt) {
                    // Exiting runs no destructor, so the terminal is restored here.
                    let _ = crossterm::terminal::disable_raw_mode();
                    std::process::exit(INTERRUPTED_EXIT_CODE.into());
                }
            }
        };
        drop(runtime_guard);
        std::thread::Builder::new()
            .name("tdscript-signals".into())
            .spawn(move || runtime.block_on(receive_signals))
    };
    spawn_listener()
        .map_err(|cause| Error::infrastructure(format!("Cannot listen for signals: {cause}.")))
        .map(drop)
}
