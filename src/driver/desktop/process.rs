//! A launched application's process, monitored so that a crash is not mistaken for an empty screen.

use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::process::{Child, get_exit_signal};

/// The maximum length of the output that an error quotes.
const MAX_TAIL_BYTES: u64 = 2000;

pub(super) struct AppProcess {
    name: String,
    child: Child,
    output: std::fs::File,
    is_exit_reported: bool,
}

impl AppProcess {
    pub fn spawn(name: &str, command: &mut Command) -> Result<Self> {
        if let Some(cwd) = command.get_current_dir().filter(|cwd| !cwd.is_dir()) {
            return Err(Error::script(format!("The directory {} does not exist.", cwd.display())));
        }
        let spawned = NamedTempFile::new().and_then(|file| {
            let (output, writer) = (file.reopen()?, file.into_file());
            command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
            Ok((Child::spawn(command)?, output))
        });
        let (child, output) = spawned.map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => {
                Error::app(format!("Cannot launch `{name}`: executable not found."))
                    .with_help("Install the application, or pass the path of its executable.")
            }
            _ => Error::app(format!("Cannot launch `{name}`: {cause}.")),
        })?;
        Ok(Self { name: name.into(), child, output, is_exit_reported: false })
    }

    pub fn into_child(self) -> Child {
        self.child
    }

    /// Whether the process or any of its descendants is running.
    pub fn is_running(&mut self) -> bool {
        self.child.get_exit_status().is_none() || self.child.has_live_processes()
    }

    /// Returns an error, once, after the process has crashed or exited with a non-zero code.
    pub fn check_exit_status(&mut self) -> Result<()> {
        match self.child.get_exit_status() {
            Some(status) if !status.success() && !self.is_exit_reported => {
                self.is_exit_reported = true;
                Err(self.build_error(&describe_exit(status)))
            }
            _ => Ok(()),
        }
    }

    /// Builds an error from the application's name, `failure_reason` and the end of its output.
    pub fn build_error(&mut self, failure_reason: &str) -> Error {
        let tail = self.read_output_tail().unwrap_or_default();
        let output = if tail.is_empty() { tail } else { format!(" Output:\n{tail}") };
        Error::app(format!("`{}` {failure_reason}.{output}", self.name))
    }

    fn read_output_tail(&mut self) -> std::io::Result<String> {
        let offset = self.output.metadata()?.len().saturating_sub(MAX_TAIL_BYTES);
        self.output.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::new();
        (&self.output).take(MAX_TAIL_BYTES).read_to_end(&mut bytes)?;
        // Drop a partial first line: a truncated secret would not be redacted.
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.trim_end().lines().skip(usize::from(offset > 0)).collect::<Vec<_>>().join("\n"))
    }
}

fn describe_exit(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with code {code}"),
        None => format!("crashed with signal {}", get_exit_signal(status).unwrap_or_default()),
    }
}
