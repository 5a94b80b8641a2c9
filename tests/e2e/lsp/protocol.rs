use serde_json::{Value, json};

use super::client::LspClient;
use crate::support::Project;

#[test]
fn exit_code_is_zero_only_after_shutdown() {
    let project = Project::default();
    for (requests_shutdown, expected_code) in [(true, 0), (false, 1)] {
        let mut client = LspClient::start(&project);
        client.open_document("test.rhai", "loop { } test \"a\" { print(1); }");
        if requests_shutdown {
            client.request("shutdown", Value::Null);
            assert_eq!(client.request_error("textDocument/hover", json!({}))["code"], -32600);
        }
        client.notify("exit", Value::Null);
        assert_eq!(client.process.wait().unwrap().code(), Some(expected_code));
    }
    project.run_cli(&["lsp", "--stdio"]).assert_exit_code(3).assert_output_contains("the editor");
}

#[test]
fn invalid_requests_are_errors_that_name_the_cause() {
    let project = Project::default();
    project.write_file("test.rhai", "test \"a\" { print(1); }");
    let mut client = LspClient::start(&project);
    let (uri, missing_uri) = (client.get_uri("test.rhai"), client.get_uri("missing.rhai"));
    for (method, parameters, expected) in [
        ("textDocument/rename", json!({}), "There is no method textDocument/rename."),
        ("textDocument/hover", json!({}), "missing field"),
        ("workspace/executeCommand", json!({ "command": "other" }), "There is no command other."),
        ("workspace/executeCommand", json!({ "command": "tdscript.run" }), "takes a URI"),
        ("tdscript/listTests", json!({ "uris": ["untitled:a"] }), "untitled:a is not a file URI."),
        ("tdscript/listTests", json!({ "uris": [missing_uri] }), "Cannot read"),
        ("tdscript/runTests", json!({ "tests": [] }), "No test matches"),
        (
            "tdscript/runTests",
            json!({ "tests": [{ "uri": uri, "qualifiedName": "b" }] }),
            "No test matches",
        ),
        (
            "tdscript/runTests",
            json!({ "tests": [{ "uri": uri }], "options": { "retrys": 1 } }),
            "`retrys`",
        ),
    ] {
        let error = client.request_error(method, parameters);
        assert!(
            error["message"].as_str().is_some_and(|text| text.contains(expected)),
            "{method}: {error}"
        );
    }
    assert_eq!(client.query_document("documentSymbol", "test.rhai", json!({})), Value::Null);
}
