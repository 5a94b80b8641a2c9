//! Signals and crashes.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::{find_processes_in, list_outcomes, wait_until};
use crate::support::Project;

#[test]
fn no_process_outlives_a_signal() {
    for (signal, status) in
        [(Signal::INT, Some(130)), (Signal::TERM, Some(130)), (Signal::KILL, None)]
    {
        let project = Project::default();
        let script = r#"open("p.html"); exec("sleep 300 &"); exec("timeout 300 sleep 300 &"); exec("setsid sleep 300 &");
            try { exec("touch started; sleep 300"); } catch { exec("touch swallowed"); }"#;
        project.write_page("p.html", "<h1>Hello</h1>").write_file("t.rhai", script);
        let mut run = project.build_command(&["run"]).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the step starts", || project.get_path("started").exists());
        assert!(
            find_processes_in(project.root())
                .iter()
                .any(|(_, command)| command.contains("--remote-debugging"))
        );

        kill_process(Pid::from_child(&run), signal).unwrap();
        assert_eq!(run.wait().unwrap().code(), status);
        wait_until("every child has exited", || find_processes_in(project.root()).is_empty());
        assert!(!project.get_path("swallowed").exists());
    }
}

#[test]
fn a_crash_fails_its_test_and_the_next_gets_a_new_browser() {
    let project = Project::default();
    let script = r#"before_each { open("p.html"); } after_each { exec("echo done >> cleanup.log"); }
        before_all { defer(|| exec("echo last >> cleanup.log")); }
        test "crashes" { defer(|| exec("echo deferred >> cleanup.log")); use_context("bob"); open("p.html"); exec("touch started"); find("Missing button", #{ timeout: 30000 }).click(); }
        test "follows" { assert("the heading says 'Hello'"); }"#;
    project.write_page("p.html", "<h1>Hello</h1>").write_file("t.rhai", script);
    let run = std::thread::scope(|scope| {
        let run = scope.spawn(|| project.run(&["--workers", "1"]));
        wait_until("the page is open", || project.get_path("started").exists());
        let is_browser =
            |command: &str| command.contains("--remote-debugging") && !command.contains("--type=");
        for (pid, _) in
            find_processes_in(project.root()).into_iter().filter(|(_, command)| is_browser(command))
        {
            kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
        }
        run.join().unwrap()
    });
    assert_eq!(list_outcomes(run.assert_exit_code(3)), ["crashes: failed", "follows: passed"]);
    assert_eq!(run.json["tests"][0]["failure_class"], "infrastructure");
    assert_eq!(project.read_file("cleanup.log"), "deferred\ndone\ndone\nlast\n");
}

#[test]
fn unreachable_url_is_an_app_error() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let run = Project::default().run_script(&format!("\nopen(\"http://127.0.0.1:{port}/\");"));
    assert_eq!(run.assert_failed_with("AppError", "127.0.0.1").get_error()["line"], 2);
}

#[test]
fn browser_option_after_the_first_command_is_rejected() {
    let script = r#"open("about:blank"); options(#{ locale: "de-DE" });"#;
    Project::default()
        .run_script(script)
        .assert_exit_code(2)
        .assert_output_contains("The browser is already open");
}

#[test]
fn daemon_started_by_exec_ends_with_the_test() {
    let project = Project::default();
    let script = r#"exec("setsid sh -c 'echo $$ > pid; exec sleep 300' & until [ -s pid ]; do sleep 0.01; done");
        exec("kill -0 $(cat pid)");"#;
    project.run_script(script).assert_passed();
    wait_until("the daemon has exited", || find_processes_in(project.root()).is_empty());
}
