//! `tdscript record` and `pause`. The flows are in `tests/recording`, and operate a headed browser.

use std::process::Command;

use crate::support::{AppServer, Project, get_repository_path};

const PASSWORD: &str = "Correct-Horse-42";

/// Returns the command that runs a flow with input from the DevTools protocol, and replays it once.
fn build_flow_command(arguments: &[&str]) -> Command {
    let mut command = Command::new("node");
    command.arg(get_repository_path("tests/recording/run.mjs")).args(arguments);
    command.env("TDSCRIPT", env!("CARGO_BIN_EXE_tdscript"));
    command
}

/// Like [`build_flow_command`], with input from the X server and 10 replays.
fn build_x_flow_command(arguments: &[&str]) -> Command {
    let mut command = build_flow_command(arguments);
    command.env("INPUT", "x11").env("REPLAYS", "10");
    command
}

#[track_caller]
fn check_flow(command: &mut Command) {
    let output = command.output().unwrap();
    println!("{}", String::from_utf8_lossy(&output.stdout));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn shop_recording_replays_and_detects_fault() {
    check_flow(&mut build_flow_command(&["recordShop"]));
}

#[test]
fn frames_dialogs_uploads_and_tabs_are_recorded() {
    check_flow(&mut build_flow_command(&["recordPageFeatures"]));
}

#[test]
fn steps_are_appended_and_a_missing_locator_is_reported() {
    check_flow(&mut build_flow_command(&["appendToTest"]));
}

#[test]
fn pause_opens_the_picker_and_the_repl() {
    check_flow(&mut build_flow_command(&["pauseTest"]));
}

#[test]
fn pause_is_an_error_in_ci_and_in_a_headless_run() {
    for (ci_value, flags, message) in [
        ("true", &["--headed"][..], "`pause` is not allowed while `CI` is set"),
        ("", &[], "`pause` needs a headed run"),
    ] {
        let project = Project::default().env("CI", ci_value);
        let run = project.write_file("test.rhai", "pause();").run(flags);
        run.assert_exit_code(2).assert_output_contains(message);
    }
    let script = "fn pause() { 1 }\nassert_eq(pause(), 1);";
    Project::default().run_script(script).assert_passed();
}

#[test]
fn invalid_destination_is_rejected_before_recording() {
    let project = Project::default();
    let files = [
        ("two.rhai", "test \"a\" { print(1); }\ntest \"b\" { print(2); }"),
        ("loop.rhai", "for n in [1, 2] { test `case ${n}` { print(n); } }"),
        ("module.rhai", "fn helper() { 1 }"),
        ("plain.rhai", "print(1);"),
        ("invalid.rhai", "test \"a\" { fnid(\"x\"); }"),
    ];
    for (name, content) in files {
        project.write_file(name, content);
    }
    for (arguments, message) in [
        (&["-o", "notes.txt"][..], "`--output` must be a .rhai file"),
        (&["-n", " "], "`--name` must be one line"),
        (&["-o", "two.rhai", "-n", "a"], "already has a test named \"a\""),
        (&["-o", "two.rhai", "--append"], "`--append` needs the `--name` of a test"),
        (&["-o", "new.rhai", "--append"], "has no test to append to"),
        (&["-o", "loop.rhai", "--append", "-n", "case 1"], "declares only \"case 1\""),
        (&["-o", "module.rhai"], "is a module"),
        (&["-o", "plain.rhai"], "without a `test` block"),
        (&["-o", "invalid.rhai"], "fnid"),
        (&["missing.html"], "`base_url` is not set"),
    ] {
        let run = project.run_cli(&[&["record"], arguments].concat());
        run.assert_exit_code(2).assert_output_contains(message);
    }
    assert!(files.iter().all(|(name, content)| project.read_file(name) == *content));
    assert!(!project.get_path("recording.rhai").exists());
}

#[test]
#[ignore = "run by scripts/test-recording"]
fn hovers_drags_and_editors_are_recorded() {
    check_flow(build_flow_command(&["recordWidgets"]).env("REPLAYS", "10"));
}

#[test]
#[ignore = "run by scripts/test-recording"]
fn x_input_on_the_browser_controls_is_recorded() {
    check_flow(&mut build_x_flow_command(&["recordBrowserControls"]));
}

#[test]
#[ignore = "run by scripts/test-recording"]
fn x_input_on_the_shop_replays_ten_times() {
    check_flow(&mut build_x_flow_command(&["recordShop"]));
}

#[test]
#[ignore = "run by scripts/test-recording"]
fn x_input_on_todomvc_replays_ten_times() {
    for framework in ["react", "vue", "backbone"] {
        check_flow(&mut build_x_flow_command(&["recordTodoMvc", framework]));
    }
}

#[test]
#[ignore = "run by scripts/test-recording"]
fn x_input_on_gitea_replays_ten_times() {
    let mut command = Command::new(get_repository_path("tests/apps/gitea/start"));
    let gitea = AppServer::start(&mut command, &[PASSWORD]);
    check_flow(
        build_x_flow_command(&["recordGitea", &gitea.get_url("")]).env("PASSWORD", PASSWORD),
    );
}
