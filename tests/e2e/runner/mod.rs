//! The engine, the runner and the command line.

mod commands;
mod docs;
mod encodings;
mod files;
mod firefox;
mod golden;
mod init_workflow;
mod library;
mod limits;
mod logging;
mod processes;
mod resource_limits;
mod selection;
mod soak;
mod suites;
mod watch;
mod web_server;

use std::path::Path;
use std::time::{Duration, Instant};

pub use self::watch::WatchProcess;
use crate::support::Run;

/// Returns each test of the JSON report as `name: status`.
fn list_outcomes(run: &Run) -> Vec<String> {
    let tests = run.json["tests"].as_array().unwrap_or_else(|| panic!("{}", run.get_output()));
    let to_string = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    tests
        .iter()
        .map(|test| format!("{}: {}", to_string(&test["name"]), to_string(&test["status"])))
        .collect()
}

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start_instant = Instant::now();
    while !condition() {
        assert!(
            start_instant.elapsed() < Duration::from_secs(30),
            "timed out after 30 s waiting until {description}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Returns the pid and command line of each process whose working directory is under `directory`.
fn find_processes_in(directory: &Path) -> Vec<(i32, String)> {
    let read_process = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let is_in_directory = entry.path().join("cwd").read_link().ok()?.starts_with(directory);
        let command =
            std::fs::read(entry.path().join("cmdline")).ok().filter(|_| is_in_directory)?;
        Some((pid, String::from_utf8_lossy(&command).replace('\0', " ")))
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter_map(read_process).collect()
}
