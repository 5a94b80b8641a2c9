//! Finding, starting and ending a browser process.

use std::path::PathBuf;
use std::process::Command;

use tdscript::Options;
use tdscript::internals::browser::LaunchOptions;
use tdscript::internals::config::{BrowserName, Environment};

use crate::support::Project;

const SANDBOX_FAILURE: &str =
    "echo 'FATAL: No usable sandbox! If you are running on Ubuntu' >&2; exit 1";

fn find_program(browser: BrowserName, environment: &Environment) -> PathBuf {
    let mut options = Options::default().browser;
    // Without the headless shell that `install-browser` may have installed.
    (options.browser, options.headless) = (browser, Some(false));
    LaunchOptions::new(&options, environment).unwrap().program
}

fn write_program(project: &Project, name: &str, body: &str) {
    project.write_file(name, format!("#!/bin/sh\n{body}\n"));
    assert!(
        Command::new("chmod").arg("+x").arg(project.get_path(name)).status().unwrap().success()
    );
}

#[test]
fn browser_path_of_the_other_family_is_rejected_before_it_starts() {
    for (browser, program) in [("chromium", "firefox-esr"), ("firefox", "google-chrome")] {
        let project = Project::default();
        write_program(&project, program, "touch started");
        project.write_file("t.rhai", r#"open("about:blank");"#);
        let run = project.run(&["--browser", browser, "--set", &format!("browser_path={program}")]);
        run.assert_exit_code(2).assert_output_contains(&format!("`browser` is \"{browser}\""));
        assert!(!project.get_path("started").exists());
    }
}

#[test]
fn browser_without_a_sandbox_gives_way_to_the_next_installed_one() {
    let path = std::env::var("PATH").unwrap();
    let chromium = find_program(BrowserName::Chromium, &std::env::vars().collect());
    let project = Project::default().env("TD_BROWSER", "").env("TD_BROWSER_NAME", "");
    write_program(&project, "bin/chromium-headless-shell", SANDBOX_FAILURE);
    let forward_command =
        format!("touch started; PATH='{path}' exec '{}' \"$@\"", chromium.display());
    write_program(&project, "bin/chrome-headless-shell", &forward_command);
    let search_path = format!("{}:{path}", project.get_path("bin").display());
    let project = project.env("PATH", &search_path);
    project.run_script(r#"open("about:blank");"#).assert_passed();
    assert!(project.get_path("started").exists());
    project
        .run_cli(&["doctor"])
        .assert_passed()
        .assert_output_contains("bin/chrome-headless-shell");

    let run = project.run(&["--set", "browser_path=bin/chromium-headless-shell"]);
    let error = run.assert_exit_code(3).get_error()["message"].to_string();
    assert!(error.contains("cannot start its sandbox"), "{error}");
    run.assert_output_contains("apparmor_restrict_unprivileged_userns");
}

#[test]
fn firefox_is_found_in_the_application_directories_of_macos_and_windows() {
    for (variable, path) in [
        ("HOME", "Applications/Firefox.app/Contents/MacOS/firefox"),
        ("PROGRAMFILES", "Mozilla Firefox/firefox.exe"),
    ] {
        let project = Project::default();
        project.write_file(path, "");
        let variables = [(variable.to_owned(), project.root().display().to_string())];
        let program = find_program(BrowserName::Firefox, &variables.into_iter().collect());
        assert_eq!(program, project.get_path(path));
    }
}
