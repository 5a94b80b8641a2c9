//! Bad input, progress, cancellation and the server's lifetime.

use std::process::Command;

use serde_json::json;

use super::client::{McpClient, assert_contains, create_shop_project};
use crate::support::Project;

/// Returns the ids of the descendants of the process `id`.
fn list_descendants(id: u32) -> Vec<u32> {
    let output = Command::new("pgrep").args(["-P", &id.to_string()]).output().unwrap();
    let children = String::from_utf8(output.stdout).unwrap();
    let children = children.lines().map(|line| line.parse::<u32>().unwrap());
    children.flat_map(|child| std::iter::once(child).chain(list_descendants(child))).collect()
}

/// Returns the process ids of the browser that the server of `client` has started.
fn list_browser_processes(client: &McpClient) -> Vec<u32> {
    let mut ids = list_descendants(client.process.id());
    ids.retain(|&id| is_browser_process(id));
    assert!(!ids.is_empty());
    ids
}

fn is_browser_process(id: u32) -> bool {
    let output = Command::new("ps").args(["-o", "args=", "-p", &id.to_string()]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).contains("--remote-debugging-pipe")
}

#[test]
fn seven_tools_have_schemas_under_7_kb() {
    let tools = McpClient::start(&Project::default(), &[]).request("tools/list", json!({}));
    let tools = &tools["result"]["tools"];
    let names: Vec<_> = tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    let expected =
        "run_steps get_snapshot take_screenshot save_test run_tests check_script get_reference";
    assert_eq!(names, expected.split(' ').collect::<Vec<_>>());
    assert!(tools.to_string().len() < 7000);
}

#[test]
fn bad_input_is_a_tool_error_and_the_session_continues() {
    let project = Project::default();
    let mut client = McpClient::start(&project, &[]);
    client.run_steps("let count = 41; print(count)");
    for (name, arguments, expected) in [
        ("run_steps", json!({ "code": "find(\"a\"" }), "Syntax error"),
        ("run_steps", json!({ "code": "fnid(\"a\")" }), "`find`"),
        ("run_steps", json!({ "code": "test \"a\" { 1 }" }), "statements directly"),
        ("run_steps", json!({ "code": "1", "script": "1" }), "unknown field `script`"),
        ("run_steps", json!({}), "missing field `code`. Call run_steps(code: string, reset?: "),
        ("get_snapshot", json!({ "max_bytes": -1 }), "max_bytes?: integer"),
        ("get_snapshot", json!({}), "No page is open."),
        ("take_screenshot", json!({}), "No page is open."),
        ("save_test", json!({ "path": "a.rhai", "name": "a" }), "There is no step to save."),
        ("save_test", json!({ "path": "a.js", "name": "a" }), "must be a .rhai file"),
        ("save_test", json!({ "path": "a.rhai", "name": " " }), "`name` must be one line"),
        ("run_tests", json!({ "paths": ["missing"] }), "Cannot read missing"),
        ("run_tests", json!({}), "No tests found."),
        ("check_script", json!({ "code": "1", "paths": ["."] }), "not both"),
        ("check_script", json!({ "code": "opne(\"/\");" }), "`open`"),
        ("get_reference", json!({ "topic": "asert_eq" }), "Did you mean `assert_eq`?"),
    ] {
        client.expect_error(name, arguments, expected);
    }
    let response = client.request("tools/call", json!({ "name": "click" }));
    assert_eq!(response["error"]["code"], -32602);
    assert_eq!(client.run_steps("count + 1"), "=> 42");
    client.expect_error("run_steps", json!({ "code": "count", "reset": true }), "count");
}

#[test]
fn invalid_configuration_is_reported_and_reloaded() {
    let project = Project::default();
    project.write_file("tdscript.toml", "retries = 'many'");
    let mut client = McpClient::start(&project, &[]);
    client.expect_step_error("1", "at tdscript.toml:1");
    project.write_file("tdscript.toml", "");
    client.expect_step_error(r#"secret("CODE")"#, "not set");
    project.write_file(".env", "CODE=4711");
    assert_eq!(client.run_steps(r#"secret("CODE")"#), r#"=> "****""#);
}

#[test]
fn reference_and_check_need_no_browser() {
    let project = Project::default();
    project.write_file("good.rhai", r#"open("/");"#);
    let mut client = McpClient::start(&project, &[]);
    for (topic, expected) in [
        ("guide", "# Writing tests"),
        ("functions", "Navigation: open(url); "),
        ("options", "base_url; "),
        ("mock", "| `status` |"),
        ("element.fill", "element.fill(text"),
        ("web_server", "`web_server.dir`"),
        ("Locators", "relation"),
        ("cookies", "save_state"),
    ] {
        assert_contains(
            &client.expect_success("get_reference", json!({ "topic": topic })),
            expected,
        );
    }
    assert_eq!(client.expect_success("check_script", json!({})), "No problems in 1 file.");
    let code = r#"assert("the page looks right");"#;
    assert_contains(&client.expect_success("check_script", json!({ "code": code })), "Warning in");
}

#[test]
fn long_call_reports_progress_and_can_be_cancelled() {
    let project = Project::default();
    let mut client = McpClient::start(&project, &[]);
    let arguments = json!({ "code": "let count = 1; wait(500000); count = 2" });
    let meta = json!({ "progressToken": "steps" });
    let id = client.send_request(
        "tools/call",
        json!({ "name": "run_steps", "arguments": arguments, "_meta": meta }),
    );
    let mut notifications = std::iter::repeat_with(|| client.receive_message()["params"].take());
    let progress = notifications.find(|progress| progress["message"] == "wait 500000 ms").unwrap();
    assert_eq!(progress["progressToken"], "steps");
    client.send_message(
        json!({ "method": "notifications/cancelled", "params": { "requestId": id } }),
    );
    assert_eq!(client.run_steps("count"), "=> 1");
}

#[test]
fn lost_browser_is_a_tool_error_and_the_next_step_starts_another() {
    let project = create_shop_project();
    let mut client = McpClient::start(&project, &[]);
    client.run_steps(r#"open("/")"#);
    let ids: Vec<_> = list_browser_processes(&client).iter().map(u32::to_string).collect();
    Command::new("kill").arg("-KILL").args(ids).output().unwrap();
    client.expect_step_error("reload()", "The browser is gone, so the session was reset.");
    assert_contains(&client.run_steps(r#"open("/")"#), "[Sign in button]");
}

#[test]
fn browser_ends_with_the_client() {
    let project = create_shop_project();
    let mut client = McpClient::start(&project, &[]);
    client.run_steps(r#"open("/")"#);
    let ids = list_browser_processes(&client);
    assert!(client.process.wait().unwrap().success());
    while ids.iter().any(|&id| is_browser_process(id)) {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
