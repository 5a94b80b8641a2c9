use serde_json::{Value, json};

use super::client::{LspClient, format_range, list_fields};
use crate::support::Project;

fn get_message(diagnostic: &Value) -> &str {
    diagnostic["message"].as_str().unwrap()
}

#[test]
fn unsaved_text_has_the_diagnostics_of_check() {
    let project = Project::default();
    let mut client = LspClient::start(&project);
    for (text, expected_count) in [
        ("test \"a\" {\n    fnid(\"Save\");\n    print(missing);\n}", 2),
        ("let a = ;", 1),
        ("test \"a\" { find(\"Save\", #{ timout: 1 }).click(); }\ntest \"b\" { }", 2),
        ("test \"a\" { ai(\"buy a shirt\"); }", 1),
        ("import \"missing\" as missing;", 1),
        ("test \"a\" { open(\"/\"); }\ntest \"a\" { open(\"/\"); }", 1),
        ("for row in read_csv(\"missing.csv\") { test row.name { open(\"/\"); } }", 1),
        ("for row in [] { test row { open(\"/\"); } }", 1),
        ("test \"a\" { print(secret(\"UNSET\")); }", 0),
    ] {
        project.write_file("test.rhai", "print(1);");
        let diagnostics = client.check_text("test.rhai", text);
        assert_eq!(diagnostics.len(), expected_count, "{text}: {diagnostics:#?}");
        let check = project.write_file("test.rhai", text).run_cli(&["check"]);
        for diagnostic in &diagnostics {
            let start = &diagnostic["range"]["start"];
            let [line, column] = ["line", "character"].map(|key| start[key].as_u64().unwrap() + 1);
            check.assert_output_contains(&format!("test.rhai:{line}:{column}"));
            get_message(diagnostic).lines().for_each(|line| _ = check.assert_output_contains(line));
        }
        let has_error = diagnostics.iter().any(|diagnostic| diagnostic["severity"] == 1);
        check.assert_exit_code(if has_error { 2 } else { 0 });
    }
}

#[test]
fn ranges_count_utf16_code_units_with_any_line_ending() {
    let project = Project::default();
    let mut client = LspClient::start(&project);
    for (text, expected_range) in [
        ("print(\"é😀\"); fnid(\"😀\");", "0:14-0:24"),
        ("print(1);\r\n\r\nprint(\"😀\"); fnid(1,\r\n2);\r\n", "2:13-3:2"),
        ("print(1);\rfnid();", "1:0-1:6"),
        ("\u{feff}fnid();", "0:1-0:7"),
        ("\u{feff}print(1);\r\nfnid();", "1:0-1:6"),
    ] {
        let diagnostics = client.check_text("new.rhai", text);
        assert!(get_message(&diagnostics[0]).contains("no function `fnid`"), "{diagnostics:?}");
        assert_eq!(format_range(&diagnostics[0]["range"]), expected_range, "{text:?}");
    }
}

#[test]
fn importer_is_checked_against_the_unsaved_module() {
    let project = Project::default();
    project.write_file("lib/pages.rhai", "fn sign_in() { open(\"/\"); }");
    let mut client = LspClient::start(&project);
    let script = "// A comment.\nimport \"lib/pages\" as pages;\npages::sign_in();";
    assert!(client.check_text("test.rhai", script).is_empty());

    client.open_document("lib/pages.rhai", "fn sign_in() {\n    opn(\"/\");\n}");
    let diagnostic = &client.wait_for_diagnostics("test.rhai", 1)[0];
    assert_eq!(format_range(&diagnostic["range"]), "1:0-1:27");
    assert!(get_message(diagnostic).starts_with("lib/pages.rhai:2:5: There is no function `opn`."));
    let location = &diagnostic["relatedInformation"][0]["location"];
    assert_eq!(location["uri"], client.get_uri("lib/pages.rhai"));

    client.wait_for_diagnostics("lib/pages.rhai", 1);
    let document = json!({ "uri": client.get_uri("lib/pages.rhai") });
    client.notify("textDocument/didClose", json!({ "textDocument": document }));
    client.wait_for_diagnostics("lib/pages.rhai", 0);
    client.wait_for_diagnostics("test.rhai", 0);
}

#[test]
fn invalid_configuration_is_reported_until_it_is_fixed() {
    let project = Project::default();
    project.write_file("tdscript.toml", "\nretrys = 1");
    let watching = json!({ "didChangeWatchedFiles": { "dynamicRegistration": true } });
    let mut client = LspClient::start_with_capabilities(&project, json!({ "workspace": watching }));
    client.wait_for_message(|message| message["method"] == "client/registerCapability");
    let diagnostics = client.check_text("test.rhai", "print(1);");
    assert!(get_message(&diagnostics[0]).starts_with("tdscript.toml:2:1: Option `retrys`"));
    assert_eq!(client.list_actions("test.rhai", 0, &diagnostics)[0]["title"], "Run file");

    project.write_file("tdscript.toml", "retries = 1");
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    client.wait_for_diagnostics("test.rhai", 0);
}

#[test]
fn edit_cancels_the_check_of_an_infinite_loop() {
    let project = Project::default();
    let mut client = LspClient::start(&project);
    let version = client.open_document("test.rhai", "loop { }\ntest \"a\" { print(1); }");
    assert_eq!(client.check_text("other.rhai", "fnid();").len(), 1);
    let document = json!({ "uri": client.get_uri("test.rhai"), "version": 100 });
    let parameters = json!({ "textDocument": document, "contentChanges": [{ "text": "fnid();" }] });
    client.notify("textDocument/didChange", parameters);
    client.wait_for_message(|message| message["params"]["version"] == 100);
    assert!(client.skipped_messages.iter().all(|message| message["params"]["version"] != version));
}

#[test]
fn checking_runs_no_command_and_shows_no_secret() {
    let project = Project::default();
    project.write_file(".env", "TOKEN=hunter2hunter2");
    let mut client = LspClient::start(&project);
    let command = "exec(\"echo > created.txt\");";
    client.check_text("test.rhai", command);
    client.check_text("test.rhai", &format!("{command}\ntest \"a\" {{ {command} }}"));
    assert!(!project.get_path("created.txt").exists());
    let diagnostics =
        client.check_text("test.rhai", "throw secret(\"TOKEN\");\ntest \"a\" { print(1); }");
    assert!(get_message(&diagnostics[0]).contains("****"), "{diagnostics:?}");
    assert!(!json!(diagnostics).to_string().contains("hunter2"));
}

#[test]
fn misspelled_names_have_quick_fixes() {
    let project = Project::default();
    let mut client = LspClient::start(&project);
    for (text, expected_text, expected_range) in [
        ("find(\"😀\").clik();", "click", "0:11-0:15"),
        ("let total = 1; print(totl);", "total", "0:21-0:25"),
        ("find(\"a\", #{ timout: 1 }).click();", "timeout", "0:13-0:19"),
        ("import \"std/wait\" as wait; wait::pol(|| true);", "poll", "0:33-0:36"),
    ] {
        let diagnostics = client.check_text("test.rhai", text);
        let actions = client.list_actions("test.rhai", 0, &diagnostics);
        assert_eq!(list_fields(&actions, "title"), [format!("Replace with {expected_text}")]);
        let edit = &actions[0]["edit"]["changes"][client.get_uri("test.rhai")][0];
        assert_eq!(edit["newText"], expected_text);
        assert_eq!(format_range(&edit["range"]), expected_range);
    }
}
