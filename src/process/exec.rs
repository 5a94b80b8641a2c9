//! Runs a command to completion, with a timeout and an output size limit.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

#[cfg(unix)]
use super::unix::{Child, build_shell_command, get_exit_signal};
#[cfg(windows)]
use super::windows::{Child, build_shell_command, get_exit_signal};
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, ErrorKind, Result};

const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// On Windows, PowerShell otherwise writes in the console's legacy code page.
const POWERSHELL_PRELUDE: &str =
    if cfg!(windows) { "[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); " } else { "" };

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    /// `sh`, or `cmd.exe` if tdscript runs on Windows.
    System,
    Sh,
    Pwsh,
}

/// The arguments of a script's `exec(...)` call.
#[derive(Debug, Clone)]
pub struct ExecRequest {
    pub shell: Shell,
    pub command: String,
    /// Passed to the command as `$1`... (`$args` in PowerShell), and never parsed as shell code.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
    pub timeout: Duration,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// Keeps the command's background jobs (`server &`) running until it is dropped.
    pub group: Option<Child>,
}

impl ExecRequest {
    /// Returns the shell executable and its arguments. The system shell is that of a Linux machine.
    pub fn build_argv(&self) -> Vec<String> {
        match self.shell {
            Shell::System | Shell::Sh => ["sh", "-c", &self.command, "sh"]
                .map(String::from)
                .into_iter()
                .chain(self.args.iter().cloned())
                .collect(),
            Shell::Pwsh => ["pwsh", "-NoProfile", "-NonInteractive", "-Command"]
                .map(String::from)
                .into_iter()
                .chain([format!("{POWERSHELL_PRELUDE}{}", self.build_powershell_script())])
                .collect(),
        }
    }

    /// Builds the command for the local machine.
    pub fn build_local_command(&self) -> Result<Command> {
        let mut command = if self.shell == Shell::System {
            build_shell_command(&self.command, &self.args).map_err(|cause| {
                Error::script(format!("Cannot run the command: {cause}."))
                    .with_help("`exec(\"pwsh\", ...)` supports `args` and several lines.")
            })?
        } else {
            let argv = self.build_argv();
            let mut command = Command::new(&argv[0]);
            command.args(&argv[1..]);
            command
        };
        command.envs(&self.env);
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        Ok(command)
    }

    /// PowerShell parses everything after `-Command` as code, so arguments are passed as Base64.
    pub fn build_powershell_script(&self) -> String {
        use base64::Engine;
        let args = self.args.iter().map(|arg| {
            let encoded = base64::engine::general_purpose::STANDARD.encode(arg);
            format!(" ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{encoded}')))")
        });
        format!(
            "$ErrorActionPreference = 'Stop'; & {{\n{}\n}}{}; exit $LASTEXITCODE",
            self.command,
            args.collect::<String>()
        )
    }
}

/// Runs `command` and collects its output. A non-zero exit code is not an error.
pub fn run_to_completion(
    command: &mut Command,
    timeout: Duration,
    deadline: &Deadline,
) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    if let Some(cwd) = command.get_current_dir().filter(|cwd| !cwd.is_dir()) {
        return Err(Error::script(format!("The directory {} does not exist.", cwd.display())));
    }
    let convert_error = |cause| Error::infrastructure(format!("Cannot run `{program}`: {cause}."));
    // Use files instead of pipes: a background job would keep a pipe open after the command exits.
    let files = [tempfile::NamedTempFile::new(), tempfile::NamedTempFile::new()];
    let [stdout, stderr] =
        files.map(|file| file.and_then(|file| Ok((file.reopen()?, file.into_file()))));
    let ((mut stdout, stdout_writer), (mut stderr, stderr_writer)) =
        (stdout.map_err(convert_error)?, stderr.map_err(convert_error)?);
    command.stdin(Stdio::null()).stdout(stdout_writer).stderr(stderr_writer);
    let mut child = Child::spawn(command).map_err(convert_error)?;

    let expires_at = get_instant_after(timeout);
    let mut poll_interval = Duration::from_micros(200);
    let status = loop {
        let status = child.get_exit_status();
        let get_size = |file: &std::fs::File| file.metadata().map_or(0, |metadata| metadata.len());
        if get_size(&stdout) + get_size(&stderr) > MAX_OUTPUT_BYTES {
            return Err(Error::script("The command's output exceeds the limit of 64 MiB.")
                .with_help("Redirect its output to a file."));
        }
        if let Some(status) = status {
            break status;
        }
        let Some(slice) = deadline.get_poll_interval(expires_at)? else {
            let message = format!("Command timed out after {} ms.", timeout.as_millis());
            return Err(
                Error::new(ErrorKind::Timeout, message).with_help("Increase the call's `timeout`.")
            );
        };
        std::thread::sleep(poll_interval.min(slice));
        poll_interval = (poll_interval * 5 / 4).min(Duration::from_millis(10));
    };
    Ok(Output {
        code: status.code().unwrap_or_else(|| 128 + get_exit_signal(status).unwrap_or(0)),
        stdout: read_output(&mut stdout).map_err(convert_error)?,
        stderr: read_output(&mut stderr).map_err(convert_error)?,
        group: child.has_live_processes().then_some(child),
    })
}

fn read_output(file: &mut std::fs::File) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
