//! Generates the scripts that a remote machine runs: `sh` on Linux and PowerShell on Windows.
//!
//! Each command has a tag such as `3fa2-7-`, which identifies it and its descendants for termination.

use std::collections::BTreeMap;
use std::time::Duration;

use shell_words::quote;

use crate::config::Os;

/// The environment variable that holds the tag on Linux. Its name must not change: a persistent
/// sandbox may still run processes that an earlier release tagged.
pub(in crate::sandbox) const TAG_VARIABLE: &str = "TDSCRIPT_MARK";

/// The tag, environment variables and working directory of a remote command.
pub(in crate::sandbox) struct CommandEnvironment {
    pub tag: String,
    pub variables: BTreeMap<String, String>,
    /// Relative to the remote user's home directory.
    pub working_directory: String,
}

impl CommandEnvironment {
    pub fn build_linux_script(&self, argv: &[String]) -> String {
        let exports = self.variables.iter().map(|(name, value)| format!("{name}={value}"));
        let exports: String = exports.map(|pair| format!("export {}; ", quote(&pair))).collect();
        let (working_directory, argv) = (quote(&self.working_directory), shell_words::join(argv));
        let function =
            format!("run_program() {{ cd; {exports}cd -- {working_directory} && exec {argv}; }}");
        format!("{function}\n{}", include_str!("run.sh"))
    }

    pub fn build_windows_script(&self, code: &str) -> String {
        format!("{}\n{}\n{code}", build_pid_file_script(&self.tag), self.build_windows_prelude())
    }

    /// The task scheduler stops the application after `timeout`, even if this run is killed.
    pub fn build_windows_launch_script(&self, argv: &[String], timeout: Duration) -> String {
        let argv: Vec<_> = argv.iter().map(|word| quote_powershell(word)).collect();
        let launch_code = format!("{}\n& {}", self.build_windows_prelude(), argv.join(" "));
        let task_tag = format!("{}task", self.tag);
        format!(
            "{}\n$writePidFile = {}; $start = {}; $name = {}; $timeoutSeconds = {}\n{}",
            build_pid_file_script(&self.tag),
            quote_powershell(&build_pid_file_script(&task_tag)),
            quote_powershell(&launch_code),
            quote_powershell(&format!("tdscript-{task_tag}")),
            timeout.as_secs(),
            include_str!("launch.ps1")
        )
    }

    fn build_windows_prelude(&self) -> String {
        let variables = self.variables.iter().map(|(name, value)| {
            format!(
                "[Environment]::SetEnvironmentVariable({}, {})\n",
                quote_powershell(name),
                quote_powershell(value)
            )
        });
        let (variables, working_directory) =
            (variables.collect::<String>(), quote_powershell(&self.working_directory));
        format!("{variables}Set-Location $HOME; Set-Location -LiteralPath {working_directory}")
    }
}

fn build_pid_file_script(tag: &str) -> String {
    let file = quote_powershell(&format!("tdscript-{tag}.pid"));
    format!("[IO.File]::WriteAllText((Join-Path ([IO.Path]::GetTempPath()) {file}), $PID)")
}

/// Returns a script that kills every process whose tag starts with `tag`.
pub(in crate::sandbox) fn build_kill_script(os: Os, tag: &str) -> String {
    match os {
        Os::Linux => format!("tag={}\n{}", quote(tag), include_str!("kill_tagged.sh")),
        Os::Windows => {
            format!("$tag = {}\n{}", quote_powershell(tag), include_str!("kill_tagged.ps1"))
        }
    }
}

/// Returns a Linux script that kills the tagged processes once the connection closes, as it does
/// when this process is killed.
pub(in crate::sandbox) fn build_reaper_script(tag: &str) -> String {
    format!("trap '' PIPE HUP; while echo; do sleep 1; done\n{}", build_kill_script(Os::Linux, tag))
}

/// Quotes `text` as a PowerShell string literal. Curly quotes are also delimiters, so they are doubled too.
pub(in crate::sandbox) fn quote_powershell(text: &str) -> String {
    let doubled = text.chars().flat_map(|character| {
        std::iter::repeat_n(character, 1 + usize::from("'‘’‚‛".contains(character)))
    });
    format!("'{}'", doubled.collect::<String>())
}
