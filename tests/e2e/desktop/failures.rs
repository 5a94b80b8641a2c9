//! A failing application or server produces a clear error and leaves no process running.

use super::support::{MonitoredProject, install_executable};
use crate::support::Project;

#[track_caller]
fn check_fails_without_leaks(script: &str, name: &str, text: &str) {
    let monitored = MonitoredProject::new();
    monitored.project.run_script(script).assert_failed_with(name, text);
    monitored.assert_no_leaks();
}

#[test]
fn missing_executable_is_named_in_the_error() {
    check_fails_without_leaks(
        r#"launch("no-such-editor")"#,
        "AppError",
        "`no-such-editor`: executable not found",
    );
}

#[test]
fn startup_failure_includes_the_output() {
    let script = r#"launch("sh -c 'echo no license >&2; exit 3'")"#;
    check_fails_without_leaks(script, "AppError", "`sh` exited with code 3. Output:\nno license");
}

#[test]
fn launch_times_out_without_a_window() {
    check_fails_without_leaks(
        r#"launch("sleep 60", #{ timeout: 300 })"#,
        "AppError",
        "opened no window in 300 ms",
    );
}

#[test]
fn crash_fails_an_absence_assertion() {
    let script = r#"
        launch("sh -c 'echo $$ > pid; exec galculator'");
        exec("kill -s SEGV $(cat pid)");
        assert("'Error' is not visible");"#;
    check_fails_without_leaks(script, "AppError", "crashed with signal 11");
}

#[test]
fn unknown_application_error_lists_open_windows() {
    let script =
        r#"options(#{ find_timeout: 0 }); launch("galculator"); focus_application("Paint");"#;
    check_fails_without_leaks(
        script,
        "ElementNotFoundError",
        "The windows are:\n  \"galculator\" of galculator",
    );
}

#[test]
fn x_server_exit_is_an_infrastructure_error() {
    let monitored = MonitoredProject::new();
    let server = which::which("Xvfb").unwrap();
    let pid = monitored.project.get_path("pid");
    let wrapper = format!("#!/bin/sh\necho $$ > {pid:?}\nexec {server:?} \"$@\"");
    let path = install_executable(&monitored.project, "Xvfb", &wrapper);
    let monitored = MonitoredProject { project: monitored.project.env("PATH", &path), ..monitored };
    let script =
        r#"launch("galculator"); exec("kill $(cat pid)"); assert("'Error' is not visible");"#;
    monitored
        .project
        .run_script(script)
        .assert_exit_code(3)
        .assert_output_contains("connection to the X server was lost");
    monitored.assert_no_leaks();
}

#[test]
fn killed_run_leaks_no_processes_or_files() {
    let monitored = MonitoredProject::new();
    let script = r#"launch("galculator"); exec("touch started"); wait(60000);"#;
    let mut run =
        monitored.project.write_file("test.rhai", script).build_command(&["run", "test.rhai"]);
    let mut run = run
        .stderr(std::process::Stdio::null())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !monitored.project.get_path("started").exists() {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    monitored.assert_no_leaks();
}

#[test]
fn missing_x_server_error_names_the_packages() {
    let project = Project::default().env("PATH", "/nowhere");
    project
        .run_script(r#"launch("galculator")"#)
        .assert_exit_code(3)
        .assert_output_contains("apt install xvfb");
    project
        .run_cli(&["doctor"])
        .assert_output_contains("not on PATH: Xvfb, openbox, dbus-daemon")
        .assert_output_contains("apt install tesseract-ocr");
}

#[test]
fn doctor_starts_a_desktop_and_names_a_missing_language() {
    let project = Project::default();
    project.write_file("tdscript.toml", r#"ocr_languages = ["eng", "none"]"#);
    project
        .run_cli(&["doctor"])
        .assert_output_contains("1366x768 with AT-SPI")
        .assert_output_contains("Failed loading language 'none'");
}
