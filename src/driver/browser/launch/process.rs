//! A browser process with a temporary profile.

use std::io::{self, PipeReader, PipeWriter};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;

use super::discovery::is_headless_shell;
use super::options::LaunchOptions;
use super::{chromium, firefox};
use crate::error::{Error, Result};
use crate::process::Child;

const ENDPOINT_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// What Chromium writes when it can use neither user namespaces nor its setuid helper.
const SANDBOX_FAILURES: [&str; 2] =
    ["No usable sandbox", "The SUID sandbox helper binary was found, but"];

const SANDBOX_HELP: &str = "Ubuntu 23.10 and later allow user namespaces only to packaged browsers. \
    Install Google Chrome's package, or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. \
    In a container, or for pages that you trust, set `browser_args = [\"--no-sandbox\"]`.";

/// A running browser, which is killed when this is dropped.
pub struct BrowserProcess {
    child: Arc<Mutex<Child>>,
    options: LaunchOptions,
    stderr_path: PathBuf,
}

impl BrowserProcess {
    /// Returns Chromium's process and this side's ends of its pipe, without waiting for it to be ready.
    pub fn start(options: &LaunchOptions) -> Result<(Self, PipeWriter, PipeReader)> {
        let (process, (writer, reader)) = Self::spawn(options, |mut command, profile| {
            chromium::add_arguments(&mut command, options, profile.path());
            let (child, writer, reader) =
                Child::spawn_with_pipes(command, profile, "--remote-debugging-io-pipes")?;
            Ok((child, (writer, reader)))
        })?;
        Ok((process, writer, reader))
    }

    /// Returns without waiting for Firefox to be ready.
    pub fn start_firefox(options: &LaunchOptions) -> Result<Self> {
        let result = Self::spawn(options, |mut command, profile| {
            firefox::prepare_launch(&mut command, options, profile.path())?;
            Ok((Child::spawn_with_temp_directory(&mut command, Some(profile))?, ()))
        });
        result.map(|(process, ())| process)
    }

    /// Resolves to Firefox's WebSocket address, or to `None` if the process exits or is Chromium.
    pub fn wait_for_endpoint(&self) -> impl Future<Output = Option<String>> + Send + use<> {
        let (child, stderr_path) = (Arc::downgrade(&self.child), self.stderr_path.clone());
        async move {
            loop {
                let stderr =
                    String::from_utf8_lossy(&std::fs::read(&stderr_path).ok()?).into_owned();
                if let Some(address) = firefox::parse_endpoint(&stderr) {
                    return Some(address.to_owned());
                }
                let has_exited = child.upgrade()?.lock().get_exit_status().is_some();
                if has_exited || stderr.contains("DevTools listening on") {
                    return None;
                }
                tokio::time::sleep(ENDPOINT_POLL_INTERVAL).await;
            }
        }
    }

    pub fn options(&self) -> &LaunchOptions {
        &self.options
    }

    pub fn is_headless_shell(&self) -> bool {
        is_headless_shell(&self.options.program)
    }

    pub fn is_running(&self) -> bool {
        self.child.lock().get_exit_status().is_none()
    }

    pub fn kill(&self) {
        self.child.lock().kill();
    }

    /// A browser that exits at startup reports the cause only on standard error.
    pub fn build_exit_error(&self) -> Error {
        let stderr = std::fs::read_to_string(&self.stderr_path).unwrap_or_default();
        let program = self.options.program.display();
        if SANDBOX_FAILURES.iter().any(|text| stderr.contains(text)) {
            let message = format!("The browser {program} cannot start its sandbox on this system.");
            return Error::infrastructure(message).with_help(SANDBOX_HELP);
        }
        let lines: Vec<_> = stderr.lines().collect();
        let last_lines = lines[lines.len().saturating_sub(5)..].join("\n");
        let message = format!("The browser {program} exited.\n{last_lines}");
        Error::infrastructure(message.trim_end()).with_help("`tdscript doctor` checks the browser.")
    }

    /// `spawn_child` adds the browser's own arguments, and starts it.
    fn spawn<T>(
        options: &LaunchOptions,
        spawn_child: impl FnOnce(Command, TempDir) -> io::Result<(Child, T)>,
    ) -> Result<(Self, T)> {
        let program = options.program.display();
        let spawn = || -> io::Result<(Self, T)> {
            let profile = tempfile::Builder::new().prefix("tdscript-browser-").tempdir()?;
            let stderr_path = profile.path().join("stderr.log");
            let mut command = Command::new(&options.program);
            command.envs(options.variables.iter().cloned()).stdin(Stdio::null());
            command.stdout(Stdio::null()).stderr(std::fs::File::create(&stderr_path)?);
            let (child, pipes) = spawn_child(command, profile)?;
            tracing::debug!(%program, headless = options.headless, "launched a browser");
            Ok((
                Self { child: Arc::new(child.into()), options: options.clone(), stderr_path },
                pipes,
            ))
        };
        spawn().map_err(|cause| {
            Error::infrastructure(format!("Cannot start the browser {program}: {cause}."))
        })
    }
}

impl Drop for BrowserProcess {
    fn drop(&mut self) {
        // The profile is temporary, so a graceful shutdown would only cost time.
        self.kill();
    }
}

/// Whether `error` is that of a browser that exited because it has no usable sandbox.
pub fn is_sandbox_error(error: &Error) -> bool {
    error.help() == Some(SANDBOX_HELP)
}
