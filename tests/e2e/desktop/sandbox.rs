//! Isolation between desktops, and idle detection.

use std::time::Duration;

use tdscript::Options;
use tdscript::internals::sandbox::LocalDesktop;
use tdscript::{Cancel, Deadline};

use super::support::MonitoredProject;
use crate::support::Project;

#[test]
fn parallel_tests_have_separate_displays_and_home_directories() {
    let monitored = MonitoredProject::new();
    let script = r#"
        for pair in [["123", "456"], ["456", "123"]] {
            test `types ${pair[0]}` {
                launch("galculator");
                exec(`touch "$HOME/$1" "$1"; until [ -e "$2" ]; do sleep 0.02; done`, #{ args: pair, timeout: 60000 });
                type(pair[0]);
                assert(`'${pair[0]}' is visible`);
                assert(`'${pair[1]}' is not visible`);
                assert_eq(exec(`ls "$HOME"`), pair[0]);
            }
        }"#;
    monitored
        .project
        .write_file("test.rhai", script)
        .run(&["--workers", "2", "test.rhai"])
        .assert_passed();
    monitored.assert_no_leaks();
}

#[test]
fn environment_option_reaches_applications_and_the_call_overrides_it() {
    let script = r#"
        options(#{ environment: #{ A: 1, B: 2 }, resolution: "640x480" });
        launch(`sh -c 'echo $A$B > actual; exec galculator'`, #{ env: #{ B: 3 } });
        assert_eq(exec("cat actual; echo $B"), "13\n2");
        click(700, 10);"#;
    Project::default()
        .run_script(script)
        .assert_failed_with("ActionError", "the screen is 640x480");
}

#[test]
fn display_rejects_a_client_without_its_cookie() {
    let script = r#"
        use_desktop();
        exec("setxkbmap -query");
        exec("XAUTHORITY=/dev/null setxkbmap -query");"#;
    Project::default().run_script(script).assert_failed_with("ExecError", "Authorization required");
}

#[test]
fn host_display_is_opt_in_and_its_open_applications_are_ignored() {
    let deadline = Deadline::new(Duration::from_secs(120), Cancel::new());
    let host =
        LocalDesktop::start(&Options::default(), &std::env::vars().collect(), &deadline).unwrap();
    let project = host
        .environment()
        .iter()
        .fold(Project::default(), |project, (name, value)| project.env(name, value));
    let mut calculator = std::process::Command::new("galculator");
    host.configure_command(calculator.stderr(std::process::Stdio::null()));
    let _calculator = tdscript::internals::process::Child::spawn(&mut calculator).unwrap();

    let script = r#"
        test "private" { use_desktop(); assert(exec("echo $DISPLAY") != env("DISPLAY")); }
        test "host" { options(#{ display: "host" }); focus_application("galculator"); find("7 button").click(); }
        test "host again" { options(#{ display: "host" }); use_desktop(); assert("the AC button is not visible"); }"#;
    project.write_file("test.rhai", script).run(&["--workers", "1", "test.rhai"]).assert_passed();
}

#[test]
fn updating_clock_does_not_block_and_a_delayed_error_is_detected() {
    let project = Project::default();
    project.write_page(
        "page.html",
        "<p id=clock></p><button onclick=\"setTimeout(() => result.textContent = 'Error', 200)\">Save</button>
         <p id=result></p><input autofocus><script>setInterval(() => clock.textContent = Date.now(), 50)</script>",
    );
    let script = r#"
        import "std/provision" as provision;
        provision::chrome("page.html");
        find("Save button").click();
        assert("'Error' is not visible", #{ timeout: 0 });"#;
    let run = project.run_script(script);
    run.assert_failed_with("AssertionError", "'Error' is not visible");
    assert!(!run.get_output().contains("kept changing"), "{}", run.get_output());
}

#[test]
fn click_follows_a_row_moved_by_the_previous_click() {
    let project = Project::default();
    let rows = "ABCDEF".chars().map(|name| format!("<p><button>Item {name}</button></p>"));
    let remove = "onclick = event => { log.textContent += event.target.textContent.at(-1); event.target.parentNode.remove(); }";
    project.write_page(
        "page.html",
        &format!("<h1 id=log>Gone: </h1>{}<script>{remove}</script>", rows.collect::<String>()),
    );
    let script = r#"
        import "std/provision" as provision;
        provision::chrome("page.html");
        for name in "ACBE".chars() { find(`"Item ${name}" button`).click(); }
        assert("the heading says 'Gone: ACBE'");"#;
    project.run_script(script).assert_passed();
}

#[test]
#[ignore = "run by scripts/test-desktop"]
fn powershell_runs_inside_the_desktop() {
    let script = r#"use_desktop(); assert_eq(exec("pwsh", "$env:DISPLAY + $args[0]", #{ args: ["; é"] }), exec("echo $DISPLAY") + "; é");"#;
    Project::default().run_script(script).assert_passed();
}
