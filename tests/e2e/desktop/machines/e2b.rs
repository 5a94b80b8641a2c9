//! E2B sandboxes, and the behavior that all cloud sandboxes share.

use std::process::Command;

use serde_json::json;

use super::e2b_server::{E2b, KEY};
use super::support::{
    GREETER_STEPS, assert_unavailable, find_free_port, get_stdout, is_running, run_with_fault,
};
use crate::support::get_component_path;

#[test]
fn sandbox_is_created_persisted_reconnected_and_stopped() {
    let e2b = E2b::start();
    let project = e2b.create_project();
    let first_script = r#"options(#{ environment: #{ STAGE: "qa" }, sandbox_tags: #{ team: "shop" } });
        launch("wish greeter.tcl");
        assert(!reconnected());
        assert_eq(exec("echo $STAGE $E2B_API_KEY"), "qa");"#;
    project.run_script(first_script).assert_passed();
    let sandbox = &e2b.sandboxes()[0];
    let id = sandbox["id"].as_str().unwrap();
    assert_eq!(sandbox["metadata"], json!({ "created-by": "tdscript", "team": "shop" }));
    assert_eq!(
        (&sandbox["timeout"], &sandbox["network"]["allowPublicTraffic"]),
        (&json!(60), &json!(false))
    );
    project
        .run_cli(&["sandbox", "list"])
        .assert_passed()
        .assert_output_contains(id)
        .assert_output_contains("e2b");

    let reconnect_script = format!(
        r#"options(#{{ reconnect: true, keep_alive: 90000 }}); use_desktop(); assert(reconnected()); {GREETER_STEPS}
        assert_eq(exec("cat greeted"), "Zoë <O'Neil> 1+1");"#
    );
    project.run_script(&reconnect_script).assert_passed();
    assert_eq!(e2b.sandboxes()[0]["timeout"], 90);

    project.run_script(r#"options(#{ new_sandbox: false }); exec("true");"#).assert_passed();
    assert!(e2b.sandboxes().len() == 1 && !is_running(&e2b.get_home_path("pid")));

    project.run_cli(&["sandbox", "stop", id]).assert_passed();
    assert_eq!(e2b.sandboxes()[0]["running"], false);
    assert!(!project.run_cli(&["sandbox", "list"]).get_output().contains(id));
    assert_unavailable(
        &project.run_script(&format!(r#"options(#{{ sandbox_id: "{id}" }}); exec("true");"#)),
        "has terminated",
    );
}

#[test]
fn sandbox_stops_immediately_unless_debug_on_failure_applies() {
    let e2b = E2b::start();
    let project = e2b.create_project();
    let options = "options(#{ keep_alive: 0, debug_on_failure: true });";
    project.run_script(&format!(r#"{options} exec("true");"#)).assert_passed();
    assert_eq!(e2b.sandboxes()[0]["running"], false);

    let run = project.run_script(&format!(r#"{options} exec("echo oh no >&2; exit 3");"#));
    let sandbox = &e2b.sandboxes()[1];
    run.assert_failed_with("ExecError", "code 3: oh no")
        .assert_output_contains(sandbox["id"].as_str().unwrap());
    assert_eq!((&sandbox["running"], &sandbox["timeout"]), (&json!(true), &json!(600)));
}

#[test]
fn sandbox_of_a_killed_run_has_a_ttl_and_is_listed() {
    let e2b = E2b::start();
    let project = e2b.create_project();
    let script = r#"options(#{ test_timeout: 100000 }); exec("touch signal"); wait(60000);"#;
    run_with_fault(&project, script, &e2b.get_home_path("signal"), |run| run.kill().unwrap());
    let sandbox = &e2b.sandboxes()[0];
    assert!(
        (61..=160).contains(&sandbox["timeout"].as_u64().unwrap()) && sandbox["autoPause"] == false
    );
    project.run_cli(&["sandbox", "list"]).assert_output_contains(sandbox["id"].as_str().unwrap());
}

#[test]
fn transient_error_is_retried_unless_it_could_create_a_second_sandbox() {
    let e2b = E2b::start();
    let project = e2b.create_project();
    let fail_with =
        |statuses: &[u16]| e2b.cloud.lock().unwrap().transient_statuses.extend(statuses);
    fail_with(&[504]);
    assert_unavailable(&project.run_script(r#"exec("true");"#), "504 Gateway Timeout");
    fail_with(&[429; 4]);
    assert_unavailable(&project.run_script(r#"exec("true");"#), "429 Too Many Requests");
    assert!(e2b.sandboxes().is_empty());

    fail_with(&[429; 3]);
    project.run_script(r#"exec("true");"#).assert_passed();
    fail_with(&[502, 503, 504]);
    project
        .run_cli(&["sandbox", "stop", e2b.sandboxes()[0]["id"].as_str().unwrap()])
        .assert_passed();
    assert_eq!(e2b.sandboxes()[0]["running"], false);
}

#[test]
fn unavailable_cloud_error_names_the_cause() {
    let mut e2b = E2b::start();
    let check_error = |name: &str, value: &str, reason: &str| {
        let run = e2b.create_project().env(name, value).run_script(r#"exec("true");"#);
        assert_unavailable(&run, reason);
        assert!(!run.get_output().contains(KEY) && !run.get_output().contains("e2b_guessed"));
    };
    let closed_url = format!("http://127.0.0.1:{}", find_free_port());
    check_error("E2B_API_KEY", "", "requires E2B_API_KEY");
    check_error("E2B_API_KEY", "e2b_guessed", "401 Unauthorized: Invalid API key ****");
    check_error("TD_E2B_TEMPLATE_ID", "other", "template not found");
    check_error("E2B_API_URL", &closed_url, "Connection refused");
    check_error("E2B_SANDBOX_URL", &closed_url, "Connection refused");
    assert_eq!(e2b.sandboxes()[0]["running"], false);

    let (project, signal) = (e2b.create_project(), e2b.get_home_path("signal"));
    let run = run_with_fault(&project, r#"exec("touch signal; sleep 600");"#, &signal, |_| {
        e2b.shut_down()
    });
    assert_unavailable(&run, "was lost");
}

#[test]
#[ignore = "run by scripts/machines"]
fn mock_server_is_compatible_with_the_e2b_sdk() {
    let program = r#"
from e2b import Sandbox
sandbox = Sandbox.connect(Sandbox.create("desktop", timeout=5, metadata={"a": "b"}).sandbox_id)
command = sandbox.commands.run("head -n 1; echo $A >&2", envs={"A": "b"}, stdin=True, background=True)
sandbox.commands.send_stdin(command.pid, "hello\n")
result = command.wait()
sandbox.set_timeout(7)
print(result.stdout.strip(), result.stderr.strip(), result.exit_code, sandbox.kill(), sandbox.kill())"#;
    let e2b = E2b::start();
    let mut python = Command::new(get_component_path("cloud/bin/python"));
    python.args(["-c", program]).env_clear().envs(e2b.variables()).env("E2B_HTTP_VERSION", "1.1");
    assert_eq!(get_stdout(&mut python), "hello b 0 True False\n");
    assert_eq!(e2b.sandboxes()[0]["timeout"], 7);
}
