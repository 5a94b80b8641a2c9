//! Helpers for the remote machine tests.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{Project, Run};

/// A window with a field and a button, which saves the typed text and writes its pid to the file `pid`.
pub const GREETER: &str = r#"
wm title . Greeter
option add *font {{DejaVu Sans} 14}
proc save {name text} { set f [open $name w]; fconfigure $f -encoding utf-8; puts $f $text; close $f }
save pid [pid]
proc greet {} { save greeted [.name get]; .status configure -text {Greeting sent} }
pack [entry .name] [button .greet -text Greet -command greet] [button .crash -text Crash -command {puts stderr {out of cheese}; exit 7}] [label .status -text Ready] -padx 30 -pady 10
focus .name
"#;

/// Script steps that operate the open greeter window.
pub const GREETER_STEPS: &str = r#"
assert("the text 'Ready' is visible");
type("wrong");
press("ctrl+/");
type("Zoë <O'Neil> 1+1");
find("'Greet'").click();
assert("the text 'Greeting sent' is visible");
"#;

/// Returns a loopback port on which nothing is listening.
pub fn find_free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    for _ in 0..1200 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("timed out after 60 s waiting until {description}");
}

/// Whether the process whose pid is in `pid_file` is running.
pub fn is_running(pid_file: &Path) -> bool {
    let pid = std::fs::read_to_string(pid_file).unwrap();
    std::fs::read(format!("/proc/{}/cmdline", pid.trim())).is_ok_and(|line| !line.is_empty())
}

#[track_caller]
pub fn get_stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs `script`, and calls `inject_fault` with its process once the script has created `signal`.
pub fn run_with_fault(
    project: &Project,
    script: &str,
    signal: &Path,
    inject_fault: impl FnOnce(&mut std::process::Child),
) -> Run {
    let mut command = project.write_file("test.rhai", script).build_command(&["run", "test.rhai"]);
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the script has started", || signal.exists() || run.try_wait().unwrap().is_some());
    inject_fault(&mut run);
    let output = run.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code(), stdout, stderr, json: serde_json::Value::Null }
}

/// Asserts that `run` failed with an infrastructure error that contains `reason`.
#[track_caller]
pub fn assert_unavailable(run: &Run, reason: &str) {
    // Long messages are wrapped.
    let words: Vec<_> = run
        .assert_exit_code(3)
        .get_output()
        .split_whitespace()
        .filter(|word| *word != "│")
        .map(String::from)
        .collect();
    assert!(words.join(" ").contains(reason), "{reason:?} is not in:\n{}", run.get_output());
}
