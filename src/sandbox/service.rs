//! Starts the services of a desktop and waits for each to print its readiness line.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use tempfile::TempDir;

use crate::config::Environment;
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result};
use crate::process::Child;

const START_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) const X_SERVER: &str = "Xvfb";
pub(super) const WINDOW_MANAGER: &str = "openbox";
pub(super) const BUS: &str = "dbus-daemon";

/// Returns the paths of the X server, the window manager and the bus. The error lists all that are missing.
pub(super) fn find_executables(environment: &Environment) -> Result<[PathBuf; 3]> {
    let names = [X_SERVER, WINDOW_MANAGER, BUS];
    match names.map(|name| environment.find_program(name)) {
        [Some(server), Some(manager), Some(bus)] => Ok([server, manager, bus]),
        paths => {
            let missing = names.iter().zip(paths).filter(|(_, path)| path.is_none());
            let missing: Vec<_> = missing.map(|(name, _)| *name).collect();
            Err(Error::infrastructure(format!(
                "A desktop requires executables that are not on PATH: {}.",
                missing.join(", ")
            ))
            .with_help(
                "On Debian or Ubuntu, run `sudo apt install xvfb openbox dbus at-spi2-core`.",
            ))
        }
    }
}

/// A service that has been spawned and may not be ready yet.
pub(super) struct PendingService {
    child: Child,
    program: &'static str,
    log: PathBuf,
}

impl PendingService {
    /// Redirects stderr to a file in `log_directory`. Deletes `temp_directory` after the service has exited.
    pub fn spawn(
        program: &'static str,
        command: &mut Command,
        log_directory: &Path,
        temp_directory: Option<TempDir>,
    ) -> Result<Self> {
        let log = log_directory.join(format!("{program}.log"));
        let child = File::create(&log).and_then(|stderr| {
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(stderr);
            Child::spawn_with_temp_directory(command, temp_directory)
        });
        let child = child
            .map_err(|cause| Error::infrastructure(format!("Cannot run `{program}`: {cause}.")))?;
        Ok(Self { child, program, log })
    }

    /// Returns the running service and the first line of its stdout.
    pub fn wait_until_ready(mut self, deadline: &Deadline) -> Result<(Child, String)> {
        let expires_at = get_instant_after(START_TIMEOUT);
        let mut stdout = self.child.process().stdout.take().expect("`spawn` piped it");
        let (sender, receiver) = channel();
        // After a timeout, dropping the child closes the pipe, which ends the thread.
        std::thread::spawn(move || {
            let mut line = Vec::new();
            let _ = BufReader::new(&mut stdout).read_until(b'\n', &mut line);
            let _ = sender.send((stdout, line));
        });
        while let Some(poll_interval) = deadline.get_poll_interval(expires_at)? {
            match receiver.recv_timeout(poll_interval) {
                Ok((stdout, line)) if line.ends_with(b"\n") => {
                    self.child.process().stdout = Some(stdout);
                    return Ok((self.child, String::from_utf8_lossy(&line).trim().to_owned()));
                }
                Err(RecvTimeoutError::Timeout) => {}
                _ => break,
            }
        }
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        let message = format!("The desktop's `{}` did not start.\n{log}", self.program);
        Err(Error::infrastructure(message.trim_end()))
    }
}
