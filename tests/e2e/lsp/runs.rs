use serde_json::{Value, json};

use super::client::{LspClient, format_range, list_fields};
use crate::model::{build_locate_response, create_model_project};
use crate::support::{Project, ScriptedModel};

const SUITE: &str = r#"describe "sums" {
    for n in [1, 2] {
        test `is ${n}` { assert_eq(n, 1); }
    }
}
test "prints" { print("to the log"); }
test "skips" { skip("later"); }"#;

/// Runs `command`, and returns the message that the server shows.
fn execute_command(client: &mut LspClient, command: &Value) -> String {
    client.request("workspace/executeCommand", command.clone());
    let message = client.wait_for_message(|message| message["method"] == "window/showMessage");
    message["params"]["message"].as_str().unwrap().into()
}

#[test]
fn lens_runs_the_unsaved_text_of_its_block() {
    let project = Project::default();
    project.write_file("test.rhai", "throw \"the saved text\";");
    let mut client = LspClient::start(&project);
    client.open_document("test.rhai", SUITE);
    let lenses = client.query_document("codeLens", "test.rhai", json!({}));
    let message = execute_command(&mut client, &lenses[0]["command"]);
    assert!(
        message.starts_with("1 failed, 1 passed in ") && message.contains("test.rhai:3:"),
        "{message}"
    );
    assert!(project.read_file(".tdscript/last-failed.json").contains("sums › is 2"));
    assert!(execute_command(&mut client, &lenses[2]["command"]).starts_with("1 passed in "));
    client.wait_for_message(|message| {
        message["params"]["message"].to_string().contains("to the log")
    });
}

#[test]
fn editor_without_lenses_gets_the_commands_as_actions() {
    let project = Project::default();
    project.write_file("test.rhai", SUITE);
    let mut client = LspClient::start_with_capabilities(&project, json!({}));
    client.open_document("test.rhai", SUITE);
    assert_eq!(
        list_fields(&client.list_actions("test.rhai", 2, &[]), "title"),
        ["Run test", "Run group"]
    );
    let actions = client.list_actions("test.rhai", 6, &[]);
    assert!(execute_command(&mut client, &actions[0]).starts_with("1 skipped in "));
}

#[test]
fn test_explorer_lists_tests_and_receives_their_results() {
    let project = Project::default();
    project.write_file("test.rhai", SUITE).write_file("broken.rhai", "let = 1;");
    project.write_file("module.rhai", "fn helper() { }");
    let mut client = LspClient::start(&project);
    let tests = client.request("tdscript/listTests", json!({ "uris": [client.get_uri("")] }));
    assert_eq!(
        list_fields(&tests, "qualifiedName"),
        ["broken", "sums › is 1", "sums › is 2", "prints", "skips"]
    );
    assert!(tests[0]["loadError"].as_str().unwrap().starts_with("broken.rhai:1:5: Syntax error"));

    client.request("tdscript/runTests", json!({ "tests": [tests[2], tests[4]] }));
    let events = client.skipped_messages.iter().map(|message| &message["params"]);
    let mut results: Vec<_> = events.filter(|event| event["kind"] == "finished").collect();
    results.sort_by_key(|result| result["test"]["line"].as_u64());
    assert_eq!(list_fields(&json!(results), "status"), ["failed", "skipped"]);
    assert_eq!(results[0]["test"], tests[2]);
    let location = &results[0]["failures"][0]["locations"][0];
    assert_eq!(
        (&location["uri"], &location["range"]["start"]["line"]),
        (&tests[2]["uri"], &json!(2))
    );
}

#[test]
fn cancellation_interrupts_a_run() {
    let project = Project::default();
    project.write_file("test.rhai", "test \"a\" { options(#{ test_timeout: 600000 }); loop { } }");
    let mut client = LspClient::start(&project);
    let uri = client.get_uri("test.rhai");
    let id = client.send_request("tdscript/runTests", json!({ "tests": [{ "uri": uri }] }));
    client.wait_for_message(|message| message["params"]["kind"] == "started");
    client.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(client.wait_for_response(id)["error"], Value::Null);

    client.request(
        "workspace/executeCommand",
        json!({ "command": "tdscript.run", "arguments": [uri] }),
    );
    let message = execute_command(&mut client, &json!({ "command": "tdscript.stop" }));
    assert_eq!(message, "The run was interrupted.");
}

#[test]
fn suggested_phrases_of_a_failed_run_are_quick_fixes() {
    let project = Project::default();
    project.write_page("page.html", "<button>Save changes</button>");
    project.write_file("tdscript.toml", "find_timeout = 300");
    project.write_file("lib/pages.rhai", "fn activate(name) { find(name).click(); }");
    let script = "import \"lib/pages\" as pages;\nopen(\"page.html\");\nprint(\"Save chnges button\");\n\n\
        /* 😀 */ pages::activate(\"Save chnges button\");\n";
    project.run_script(script).assert_failed_with("ElementNotFoundError", "These phrases resolve");

    // The suggestion follows its literal through an edit.
    let (mut client, script) = (LspClient::start(&project), format!("\n\n{script}"));
    let diagnostics = client.check_text("test.rhai", &script);
    assert_eq!(
        diagnostics[0]["message"],
        "The last run failed: Element \"Save chnges button\" not found."
    );
    assert_eq!(client.list_actions("test.rhai", 4, &[]), json!([]));
    let actions = client.list_actions("test.rhai", 6, &diagnostics);
    assert_eq!(list_fields(&actions, "title"), ["Replace with \"Save changes button\""]);
    let edit = &actions[0]["edit"]["changes"][client.get_uri("test.rhai")][0];
    assert_eq!(format_range(&edit["range"]), "6:25-6:45");

    let replacement = format!("activate({}", edit["newText"].as_str().unwrap());
    let fixed_script = script.replace("activate(\"Save chnges button\"", &replacement);
    assert!(client.check_text("test.rhai", &fixed_script).is_empty());
    let command = json!({ "command": "tdscript.run", "arguments": [client.get_uri("test.rhai")] });
    assert!(execute_command(&mut client, &command).starts_with("1 passed in "));
    assert!(client.check_text("test.rhai", &script).is_empty());
}

#[test]
fn phrases_that_need_a_model_have_local_replacements() {
    let model = ScriptedModel::start(|request| build_locate_response(request, "button \"Pay\""));
    let project = create_model_project(&model, "<button>Pay</button><p>Draft kept</p>");
    let script = r#"test "locator" { open("page.html"); find("the thing that settles the bill").click(); }
        test "assertion" { open("page.html"); assert("the hint bubble says 'Draft kept'", #{ timeout: 200 }); }"#;
    project.write_file("test.rhai", script).run(&["--grep", "locator"]).assert_passed();
    project
        .run(&["--grep", "assertion", "--offline"])
        .assert_failed_with("ModelRequiredError", "These phrases");

    let mut client = LspClient::start(&project);
    client.open_document("test.rhai", script);
    assert_eq!(
        list_fields(&client.list_actions("test.rhai", 0, &[]), "title"),
        ["Replace with \"Pay button\""]
    );
    let actions = client.list_actions("test.rhai", 1, &[]);
    assert!(
        list_fields(&actions, "title").contains(&"Replace with \"'Draft kept' is visible\""),
        "{actions}"
    );
}

#[test]
fn web_server_command_is_stopped_after_a_run() {
    let project = Project::default();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let command = format!("python3 -m http.server --bind 127.0.0.1 {port}");
    project.write_file(
        "tdscript.toml",
        format!("web_server = {{ command = '{command}', url = 'http://127.0.0.1:{port}' }}"),
    );
    project.write_file("test.rhai", r#"assert_eq(http("GET", "/").status, 200);"#);
    let mut client = LspClient::start(&project);
    let command = json!({ "command": "tdscript.run", "arguments": [client.get_uri("test.rhai")] });
    let message = execute_command(&mut client, &command);
    assert!(message.starts_with("1 passed in "), "{message}");
    assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn ide_preview_is_announced_to_the_editor() {
    let project = Project::default();
    let script = r#"import "std/wait" as wait;
        open("data:text/html,Hello");
        if env("READS_URL") != () { print(wait::retry(|| exec("cat .tdscript/preview-url"))); }"#;
    project.write_file("test.rhai", script);
    let mut client = LspClient::start(&project);
    let tests = json!([{ "uri": client.get_uri("test.rhai") }]);
    client.request("tdscript/runTests", json!({ "tests": tests, "options": { "preview": "ide" } }));
    let event = client.wait_for_message(|message| message["params"]["kind"] == "preview");
    assert_eq!(event["params"]["isExternal"], false);
    assert!(event["params"]["url"].as_str().unwrap().starts_with("http://127.0.0.1:"));
    drop(client);

    let project = project.env("READS_URL", "1");
    let run = project.run(&["--set", "preview=ide"]);
    run.assert_passed().assert_output_contains(&format!("Preview: {}", run.stdout.trim()));
    assert!(run.stdout.starts_with("http://127.0.0.1:"), "{}", run.stdout);
    assert!(!project.get_path(".tdscript/preview-url").exists());
}
