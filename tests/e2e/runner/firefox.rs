//! The Firefox processes of a run, and what it stores.

use std::process::Stdio;

use super::{find_processes_in, list_outcomes, wait_until};
use crate::support::Project;

fn create_project() -> Project {
    let project = Project::default().env("TD_BROWSER", "").env("TD_BROWSER_NAME", "firefox");
    project
        .write_page("p.html", "<label>Name <input onblur=\"document.title = 'blurred'\"></label>");
    project
}

#[test]
fn killed_run_leaves_no_process_or_profile() {
    let (project, temp_directory) = (create_project(), Project::default());
    let project = project.env("TMPDIR", temp_directory.root().to_str().unwrap());
    project.write_file("t.rhai", r#"open("p.html"); exec("touch started; sleep 300");"#);
    let has_profile = || {
        let mut entries = std::fs::read_dir(temp_directory.root()).unwrap().flatten();
        entries.any(|entry| entry.path().join("user.js").exists())
    };
    let mut run = project.build_command(&["run"]).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the page is open", || project.get_path("started").exists());
    assert!(has_profile());
    assert!(
        find_processes_in(project.root()).iter().any(|(_, command)| command.contains("firefox"))
    );

    run.kill().unwrap();
    run.wait().unwrap();
    wait_until("every child has exited", || find_processes_in(project.root()).is_empty());
    wait_until("the profile is deleted", || !has_profile());
}

#[test]
#[ignore = "run by scripts/test-firefox"]
fn concurrent_tests_each_keep_the_focus() {
    let project = create_project();
    let script = r#"fn check_focus(name) {
        open("p.html");
        find("Name field").click();
        exec("touch " + name + "; until [ -e a ] && [ -e b ]; do sleep 0.05; done");
        assert(js("[document.hasFocus(), document.title]") == [true, ""]);
    }
    test "a" { check_focus("a"); }
    test "b" { check_focus("b"); }"#;
    let run = project.write_file("t.rhai", script).run(&["--workers", "2"]);
    assert_eq!(list_outcomes(run.assert_passed()).len(), 2);
}

#[test]
#[ignore = "run by scripts/test-firefox"]
fn baseline_names_firefox_but_not_chromium() {
    let project = create_project();
    project.write_file("t.rhai", r#"open("p.html"); assert_screenshot("form");"#);
    for (browser, platform) in [("firefox", "linux-firefox"), ("chromium", "linux")] {
        project.run(&["--browser", browser, "--update"]).assert_passed();
        assert!(project.get_path(&format!("baselines/t/form-{platform}-1366x768.png")).is_file());
    }
}
