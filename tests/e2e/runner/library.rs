//! `Runner` as a library.

use std::sync::mpsc::channel;

use tdscript::event::{LogMessage, StepEvent};
use tdscript::{Cancel, Capability, Error, Event, Reporter, RunResult, Runner};

use crate::support::Project;

fn create_runner(project: &Project) -> Runner {
    Runner::new(project.root(), std::env::vars())
}

#[track_caller]
fn get_failure_message(result: &RunResult) -> &str {
    &result.tests[0].failure().expect("the test failed").message
}

#[test]
fn a_script_calls_rust_functions_and_catches_their_errors() {
    let project = Project::default();
    let mut runner = create_runner(&project)
        .option("analytics", false)
        .function("double", 1, |args| Ok((args[0].as_i64().unwrap() * 2).into()))
        .function("refuse", 0, |_| Err(Error::app("No stock.")))
        .function("crash", 0, |_| panic!("on purpose"));
    let script = "assert_eq(double(21), 42); try { refuse(); } catch (e) { print(e.message); }";
    let result = runner.run_text("t.rhai", script).unwrap();
    assert!(result.passed());
    assert_eq!(
        result.tests[0].attempts[0].log[0].message,
        LogMessage::Print { text: "No stock.".into() }
    );
    assert!(
        get_failure_message(&runner.run_text("t.rhai", "double();").unwrap())
            .contains("0 arguments")
    );

    let result =
        runner.run_text("t.rhai", r#"test "a" { crash(); } test "b" { assert(true); }"#).unwrap();
    assert!(get_failure_message(&result).contains("panic") && result.tests[1].failure().is_none());
    assert_eq!(std::fs::read_dir(project.root()).unwrap().count(), 0);
}

#[test]
fn a_host_can_deny_programs_files_and_requests() {
    let project = Project::default();
    project.write_file("m.rhai", "fn f() { }").write_page("p.html", "");
    let scripts = [
        (Capability::Exec, r#"exec("touch ran");"#),
        (Capability::Exec, r#"options(#{ web_server: #{ command: "touch ran" } });"#),
        (Capability::Exec, r#"options(#{ browser_path: "/bin/true" });"#),
        (Capability::Exec, r#"options(#{ browser_args: ["--mute-audio"] });"#),
        (Capability::Exec, r#"options(#{ ip: "127.0.0.1" });"#),
        (Capability::Files, r#"read_text("m.rhai");"#),
        (Capability::Files, r#"import "m" as m; m::f();"#),
        (Capability::Files, r#"open("p.html");"#),
        (Capability::Files, r#"options(#{ web_server: #{ dir: "." } });"#),
        (Capability::Http, r#"options(#{ web_server: #{ dir: "." } }); http("GET", "/");"#),
    ];
    for (capability, script) in scripts {
        let result = create_runner(&project).deny(capability).run_text("t.rhai", script).unwrap();
        assert!(
            get_failure_message(&result).contains("is denied"),
            "{script}: {}",
            get_failure_message(&result)
        );
    }
    assert!(!project.get_path("ran").exists());
}

#[test]
fn events_arrive_in_order_and_a_listener_can_cancel() {
    let (project, cancel, (sender, events)) = (Project::default(), Cancel::new(), channel());
    let mut runner = create_runner(&project)
        .option("workers", 1)
        .cancel_with(cancel.clone())
        .on_event(move |event| {
            if let Event::Step { event: StepEvent::StepStarted { .. }, .. } = event {
                cancel.cancel();
            }
            sender.send(format!("{event:?}").split([' ', '(']).next().unwrap().to_owned()).unwrap();
        });
    let result = runner
        .run_text("t.rhai", r#"test "a" { wait(300000); } test "b" { assert(true); }"#)
        .unwrap();
    assert_eq!(result.exit_status(), 130);
    let expected = "RunStarted TestStarted Step Step TestFinished TestFinished RunFinished";
    assert_eq!(events.try_iter().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn reporter_error_fails_the_run() {
    struct FailingReporter;
    impl Reporter for FailingReporter {
        fn report(&mut self, _: &Event) -> tdscript::Result<()> {
            Err(Error::infrastructure("The disk is full."))
        }
    }
    let error = create_runner(&Project::default())
        .reporter(FailingReporter)
        .run_text("t.rhai", "1;")
        .unwrap_err();
    assert_eq!((error.exit_status(), &*error.message), (3, "The disk is full."));
}

#[tokio::test]
async fn runner_runs_and_drops_inside_a_tokio_runtime() {
    let project = Project::default();
    project.write_page("index.html", "<h1>Home</h1>");
    let script =
        r#"open("/"); assert("the heading says 'Home'"); assert_eq(http("GET", "/").status, 200);"#;
    let result =
        create_runner(&project).option("web_server.dir", ".").run_text("t.rhai", script).unwrap();
    assert!(result.passed(), "{}", get_failure_message(&result));
}

#[test]
fn two_runners_share_neither_variables_nor_secrets() {
    let project = Project::default();
    let get_first_output = |value: &str, script| {
        let mut runner = Runner::new(project.root(), [("KEY".into(), value.into())]);
        runner
            .run_text("t.rhai", script)
            .unwrap()
            .tests
            .remove(0)
            .attempts
            .remove(0)
            .log
            .remove(0)
            .message
    };
    assert_eq!(
        get_first_output("one", r#"print(secret("KEY"));"#),
        LogMessage::Print { text: "****".into() }
    );
    assert_eq!(
        get_first_output("two", r#"print("one " + env("KEY"));"#),
        LogMessage::Print { text: "one two".into() }
    );
}

#[test]
fn panic_outside_a_test_fails_the_run() {
    /// Panics again when the worker drops it, after the test's own panic was caught.
    struct Payload;
    impl Drop for Payload {
        fn drop(&mut self) {
            panic!("in drop");
        }
    }
    let project = Project::default();
    let mut runner =
        Runner::new(project.root(), [])
            .option("workers", 2)
            .function("crash", 0, |_| std::panic::panic_any(Payload));
    let script = r#"test "a" { crash(); } test "b" { assert(true); } test "c" { assert(true); }"#;
    let result = runner.run_text("t.rhai", script).unwrap();
    let failures: Vec<_> = result.tests.iter().map(|test| test.failure().is_some()).collect();
    assert_eq!((result.exit_status(), failures), (3, vec![true, false, false]));
}

/// The harness reads the process's arguments, so the test runs itself again as a child process. Its
/// name is also the script's, so that one filter selects both.
#[test]
fn harness_runs_shared_hooks_once() {
    const NAME: &str = "harness_runs_shared_hooks_once";
    if let Some(directory) = std::env::var_os("HARNESS_DIRECTORY") {
        let exit_code = tdscript::harness(&Runner::new(directory, std::env::vars()), &["."]);
        return assert_ne!(exit_code, std::process::ExitCode::SUCCESS);
    }
    let script = r#"before_all { let project = get_project_name(); exec(`echo before ${project} >> log`); }
        after_all { exec(`echo after ${project} >> log`); }
        describe "a" { test "same" { assert(project == "x"); } }
        describe "b" { test "same" { skip("later"); } }"#;
    let project = Project::default();
    project
        .write_file("tdscript.toml", "[projects.x]\n[projects.y]")
        .write_file(&format!("{NAME}.rhai"), script);
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command
        .args([NAME, "--nocapture"])
        .env("HARNESS_DIRECTORY", project.root())
        .output()
        .unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && stdout.contains("1 passed; 1 failed; 2 ignored"),
        "{stdout}"
    );
    assert!(stdout.contains(&format!("---- [y] {NAME}.rhai › a › same ----")), "{stdout}");
    assert_eq!(project.read_file("log"), "before x\nafter x\nbefore y\nafter y\n");
}
