//! `os: "windows"`, with real PowerShell on Linux and a mock task scheduler.

use super::remote::TestMachine;
use super::support::{GREETER_STEPS, is_running};
use crate::support::{get_component_path, get_repository_path};

/// The machine has a mock `schtasks` and, like a standard user over SSH, no scheduled-task cmdlets.
pub fn start_machine() -> TestMachine {
    let powershell_directory = get_component_path("powershell/bin");
    let mock_directory = get_repository_path("tests/e2e/desktop/machines/mock_scheduler");
    TestMachine::start(&format!("{}:{}:", powershell_directory.display(), mock_directory.display()))
}

#[test]
#[ignore = "run by scripts/machines"]
fn scenario_runs_with_powershell() {
    let remote = start_machine();
    let project = remote.create_project().env("TD_OS", "windows");
    let launch =
        format!(r#"launch("wish greeter.tcl", #{{ env: #{{ DISPLAY: "{}" }} }});"#, remote.display);
    let script = r##"
        assert_eq(exec("pwsh", "Get-Content greeted"), "Zoë <O'Neil> 1+1");
        let special = "a 'b' ‘c’ \"d\" $(whoami) `n 日本";
        assert_eq(exec("pwsh", #""$($args[0])|$env:SPECIAL""#, #{ args: [special], env: #{ SPECIAL: special } }), `${special}|${special}`);
        let errors = [];
        try { exec("pwsh", "exit 4"); } catch (e) { errors.push(e.code); }
        try { exec("pwsh", "sh -c 'exit 5'"); } catch (e) { errors.push(e.code); }
        try { exec("pwsh", "Get-Item nothing-here"); } catch (e) { errors += [e.code, "nothing-here" in e.stderr, "CLIXML" in e.stderr]; }
        assert_eq(errors, [4, 5, 1, true, false]);
    "##;
    project.run_script(&format!("{launch} {GREETER_STEPS} {script}")).assert_passed();
    assert!(!is_running(&remote.path("home/pid")));
    assert_eq!(std::fs::read_dir(remote.path("tasks")).unwrap().count(), 0);

    let crash = r#"find("'Crash'").click(); find("'Never'", #{ timeout: 30000 }).click();"#;
    project
        .run_script(&format!("{launch} {crash}"))
        .assert_failed_with("AppError", "code 7")
        .assert_output_contains("out of cheese");
    project
        .run_script(r#"launch("no-such-program");"#)
        .assert_failed_with("AppError", "not recognized");
    project.run_script(r#"exec("dir");"#).assert_exit_code(2).assert_output_contains("pwsh");

    std::fs::write(remote.path("tasks/deny"), "").unwrap();
    project.run_script(&launch).assert_failed_with("AppError", "schtasks could not start the task");
}

#[test]
#[ignore = "run by scripts/machines"]
fn powershell_runs_on_a_linux_machine() {
    let remote = start_machine();
    let script = r#"assert_eq(exec("pwsh", "$args[0].ToUpper()", #{ args: ["it's"] }), "IT'S");"#;
    remote.create_project().run_script(script).assert_passed();
}
