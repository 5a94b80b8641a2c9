//! `ip`: a Linux machine that is already running.

use rustix::process::{Pid, Signal, kill_process};

use super::remote::{PASSWORD, TestMachine};
use super::support::{
    GREETER_STEPS, assert_unavailable, find_free_port, is_running, run_with_fault, wait_until,
};
use crate::support::Project;

const LAUNCH: &str = r#"launch("wish greeter.tcl");"#;

#[test]
fn application_is_controlled_through_the_tunnel_and_terminated_with_its_test() {
    let remote = TestMachine::start("");
    let run = remote.create_project().run_script(&format!(
        r#"{LAUNCH} {GREETER_STEPS}
        assert_eq(exec("cat greeted"), "Zoë <O'Neil> 1+1");
        assert("the text 'Ready' is visible", #{{ timeout: 200 }});"#
    ));
    run.assert_failed_with("AssertionError", "Ready");
    assert!(remote.path("home/greeted").exists() && !is_running(&remote.path("home/pid")));
    assert_eq!(run.json["model_calls"], 0);
}

#[test]
fn remote_exec_matches_local_exec() {
    let remote = TestMachine::start("");
    let project = remote.create_project().env("LOCAL_ONLY", "1").env("TOKEN", "s3cr3t-t0ken");
    let script = r##"
        options(#{ environment: #{ STAGE: "qa" } });
        let special = "a 'b' \"c\" $(id) \\\n日本";
        assert_eq(exec("sh", #"printf '%s|%s|%s|%s' "$1" "$SPECIAL" "$STAGE" "$LOCAL_ONLY""#, #{ args: [special], env: #{ SPECIAL: special } }), `${special}|${special}|qa|`);
        exec("mkdir 'sub directory'; sleep 600 & echo $! >background");
        assert_eq(exec(#"echo "${PWD#$HOME}"; cat"#, #{ cwd: "sub directory" }), "/sub directory");
        exec("kill -0 $(cat background)");
        assert_eq(exec(#"cat /proc/[0-9]*/cmdline | tr '\0' '\n' | { grep -c "${TOKEN%n}[n]" || :; }"#, #{ env: #{ TOKEN: secret("TOKEN") } }), "0");
        let errors = [];
        try { exec("echo out; echo err >&2; exit 255"); } catch (e) { errors += [e.name, e.code, e.stdout, e.stderr]; }
        try { exec("echo $$ >slow; sleep 600", #{ timeout: 1500 }); } catch (e) { errors += [e.name]; }
        assert_eq(errors, ["ExecError", 255, "out\n", "err\n", "TimeoutError"]);
        exec("! grep -qs . /proc/$(cat slow)/cmdline && kill -0 $(cat background)");
    "##;
    project.run_script(script).assert_passed();
    assert!(!is_running(&remote.path("home/background")));
}

#[test]
fn crash_and_missing_executable_are_app_errors() {
    let remote = TestMachine::start("");
    let project = remote.create_project();
    let crash = r#"find("'Crash'").click(); wait(500); assert("the text 'Ready' is not visible");"#;
    project
        .run_script(&format!("{LAUNCH} {crash}"))
        .assert_failed_with("AppError", "code 7")
        .assert_output_contains("out of cheese");
    project.run_script(r#"launch("no-such-program");"#).assert_failed_with("AppError", "not found");
    project
        .run_script(r#"focus_application("wish");"#)
        .assert_exit_code(2)
        .assert_output_contains("pixels");
}

#[test]
fn vnc_without_the_tunnel_requires_no_ssh() {
    let remote = TestMachine::start("");
    let project = remote.create_project();
    project
        .write_page("page.html", "<title>Here</title>")
        .run_script(r#"open("page.html"); assert_eq(title(), "Here");"#)
        .assert_passed();
    let direct = format!(
        "options(#{{ vnc: #{{ tunnel: false }}, ssh: #{{ port: {} }} }});",
        find_free_port()
    );
    let run = project.run_script(&format!(r#"{direct} print(screenshot("screen"));"#));
    let path = run
        .assert_passed()
        .stdout
        .lines()
        .map(str::trim)
        .find(|line| line.ends_with(".png"))
        .unwrap();
    assert_eq!(image::image_dimensions(project.get_path(path)).unwrap(), (800, 600));
}

#[test]
fn unavailable_machine_error_names_the_cause() {
    let remote = TestMachine::start("");
    let project = remote.create_project();
    let check_error = |options: &str, reason: &str| {
        let run = project.run_script(&format!(
            "options(#{{ {options} }}); try {{ use_desktop(); }} catch {{ }}"
        ));
        assert_unavailable(&run, reason);
        assert!(!run.get_output().contains(PASSWORD) && !run.get_output().contains("guessed"));
    };
    let closed_port = find_free_port();
    check_error(&format!("ssh: #{{ port: {closed_port} }}"), "Connection refused");
    check_error(
        &format!("vnc: #{{ port: {closed_port} }}"),
        &format!("No VNC server responds on port {closed_port}"),
    );
    check_error(&format!("vnc: #{{ port: {closed_port}, tunnel: false }}"), "Connection refused");
    check_error(&format!("vnc: #{{ port: {} }}", remote.ssh_port), "not a VNC server");
    check_error(&format!("ssh: #{{ key: {:?} }}", remote.path("other_key")), "Permission denied");
    project.write_file(".env", "TD_VNC_PASSWORD=guessed");
    check_error("", "rejected the password");
    project.write_file(".env", "");
    check_error("", "TD_VNC_PASSWORD");
    remote.trust_host_key(&project, "other_key.pub");
    check_error("", "Host key verification failed");
    project.write_file("known hosts", "");
    check_error("", "Host key verification failed");
}

#[test]
fn connection_lost_during_a_step_is_an_infrastructure_error() {
    let mut remote = TestMachine::start("");
    let (project, signal) = (remote.create_project(), remote.path("home/signal"));
    let run = run_with_fault(&project, r#"exec("touch signal; sleep 600");"#, &signal, |_| {
        remote.close_connections()
    });
    assert_unavailable(&run, "SSH connection to 127.0.0.1 was lost");

    std::fs::remove_file(&signal).unwrap();
    let waiting_script = format!(
        r#"{LAUNCH} exec("touch signal"); find("'Never'", #{{ timeout: 60000 }}).click();"#
    );
    assert_unavailable(
        &run_with_fault(&project, &waiting_script, &signal, |_| remote.vnc.kill()),
        "was lost",
    );
}

#[test]
#[ignore = "run by scripts/machines"]
fn frozen_vnc_server_times_out() {
    let mut remote = TestMachine::start("");
    let (project, signal) = (remote.create_project(), remote.path("home/signal"));
    let script = format!(
        r#"{LAUNCH} exec("touch signal; sleep 1"); assert("the text 'Ready' is visible");"#
    );
    let freeze =
        |_: &mut _| kill_process(Pid::from_child(remote.vnc.process()), Signal::STOP).unwrap();
    assert_unavailable(
        &run_with_fault(&project, &script, &signal, freeze),
        "no response within 15 s",
    );
}

#[test]
fn killed_run_leaks_no_remote_processes() {
    let remote = TestMachine::start("");
    let script = format!(r#"{LAUNCH} exec("touch signal"); wait(60000);"#);
    run_with_fault(&remote.create_project(), &script, &remote.path("home/signal"), |run| {
        run.kill().unwrap()
    });
    wait_until("the application has exited", || !is_running(&remote.path("home/pid")));
}

#[test]
fn tests_on_one_machine_run_sequentially() {
    let remote = TestMachine::start("");
    let project = remote.create_project();
    project.write_file(
        "test.rhai",
        r#"for n in 0..2 { test `${n}` { exec("mkdir busy && sleep 0.3 && rmdir busy"); } }"#,
    );
    project.run(&["--workers", "2"]).assert_passed();
    let late_options = r#"exec("true"); options(#{ ip: () }); exec("true");"#;
    project
        .run_script(late_options)
        .assert_exit_code(2)
        .assert_output_contains("already on a machine");
}

#[test]
fn invalid_machine_options_name_the_option_to_set() {
    let windows = Project::default().env("TD_OS", "windows");
    for command in [r#"exec("pwsh", "1");"#, r#"launch("notepad");"#, r#"open("about:blank");"#] {
        assert_unavailable(&windows.run_script(command), "Set `ip`");
    }
    for (options, expected) in [
        (r#"ip: "127.0.0.1", sandbox_ami: "ami-1""#, "only one of"),
        (r#"sandbox_instance: "t3.large""#, "requires `sandbox_ami`"),
        (r#"ip: "127.0.0.1", keep_alive: 1000"#, "not a sandbox"),
        (r#"ip: "127.0.0.1:22""#, "ssh.port"),
    ] {
        let script = format!(r#"options(#{{ {options} }}); exec("true");"#);
        Project::default().run_script(&script).assert_exit_code(2).assert_output_contains(expected);
    }
}
