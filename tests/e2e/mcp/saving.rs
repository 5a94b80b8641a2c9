//! `save_test`, and pausing at a failure.

use serde_json::json;

use super::client::{McpClient, assert_contains, create_shop_project};
use crate::support::Project;

#[test]
fn saved_test_has_only_the_steps_that_succeeded_and_matter() {
    let project = create_shop_project();
    project.write_file(".env", "ADMIN_PASSWORD=canary-known-1");
    let mut client = McpClient::start(&project, &[]);
    client.run_steps(r#"open("/orders.html")"#);
    let code = "fn unused() { 1 } fn fill_email(text) { find(\"Email field\").fill(text); }\nopen(\"/\") // start";
    client.expect_success("run_steps", json!({ "code": code, "reset": true }));
    client.run_steps(
        r#"let heading = find("the heading").text(); print(heading); find_all("field").len()"#,
    );
    client.expect_success(
        "run_steps",
        json!({ "code": r#"let user = "ada"; find("Help link").hover()"#, "explore": true }),
    );
    client.expect_step_error(
        r#"let parts = [user]; parts.push("@example.com"); fill_email(parts[0] + parts[1]);
           find("Missing button", #{ timeout: 0 }).click(); reload();"#,
        "not found",
    );
    client.expect_step_error(
        r#"assert_eq(1, 2, #{ soft: true }); find("Missing link", #{ timeout: 0 });
           for text in ["wrong", "canary-typed-2"] { find("Password field").fill(text); }"#,
        "AssertionError",
    );
    client.run_steps(
        r#"find("Password field").fill("canary-known-1" + `${1} canary-known-1`).press("Enter");
           assert("the heading says 'Orders'")"#,
    );
    let reply = client
        .expect_success("save_test", json!({ "path": "tests/a.rhai", "name": "signs \"in\"" }));
    assert_contains(&reply, "Warning: 1 failed assertion left out.");
    assert_contains(&reply, "A typed password is now TEST_PASSWORD in .env.");
    assert_contains(&reply, "\n1 passed in ");
    let expected = r#"fn fill_email(text) { find("Email field").fill(text); }

test "signs \"in\"" {
    open("/");
    let user = "ada";
    let parts = [user];
    parts.push("@example.com");
    fill_email(parts[0] + parts[1]);
    for text in ["wrong", secret("TEST_PASSWORD")] { find("Password field").fill(text); }
    find("Password field").fill(secret("ADMIN_PASSWORD") + `${1} ${secret("ADMIN_PASSWORD")}`).press("Enter");
    assert("the heading says 'Orders'");
}
"#;
    assert_eq!(project.read_file("tests/a.rhai"), expected);
    assert_eq!(
        project.read_file(".env"),
        "ADMIN_PASSWORD=canary-known-1\nTEST_PASSWORD='canary-typed-2'\n"
    );
    client.expect_error("get_snapshot", json!({}), "No page is open.");
}

#[test]
fn saving_appends_rebases_paths_and_replaces_nothing() {
    let project = Project::default();
    let existing_text = "test \"first\" {\r\n    assert(true);\r\n}";
    project.write_page("page.html", "<label>Photo <input type=file></label>");
    project
        .write_file("tests/a.rhai", existing_text)
        .write_file("lib.rhai", "fn get_url() { \"#a\" }");
    project.write_file("whole.rhai", r#"open("page.html");"#);
    let mut client = McpClient::start(&project, &[]);
    client.run_steps(
        r#"import "lib" as lib; open("page.html" + lib::get_url()); find("Photo field").upload(["lib.rhai"])"#,
    );
    for (path, name, expected) in [
        ("tests/a.rhai", "first", "already has a test named \"first\""),
        ("lib.rhai", "second", "is a module"),
        ("whole.rhai", "second", "Nothing was saved"),
        (".github/a.rhai", "second", "not hidden"),
    ] {
        client.expect_error("save_test", json!({ "path": path, "name": name }), expected);
    }
    let reply =
        client.expect_success("save_test", json!({ "path": "tests/a.rhai", "name": "second" }));
    assert_contains(&reply, "Warning: the test asserts nothing");
    assert_contains(&reply, "\n1 passed in ");
    let addition = r#"

import "../lib" as lib;

test "second" {
    open("../page.html" + lib::get_url());
    find("Photo field").upload(["../lib.rhai"]);
}
"#;
    let expected = format!("{existing_text}{}", addition.replace('\n', "\r\n"));
    assert_eq!(project.read_file("tests/a.rhai"), expected);
}

#[test]
fn paused_test_keeps_its_page_and_reports_its_console() {
    let project = Project::default();
    project.write_page(
        "page.html",
        r#"<input aria-label=Name><button onclick="console.error('late')">Apply</button>"#,
    );
    project.write_file(
        "tests/test.rhai",
        r#"test "passes" { assert(true); }
           test "fails" { open("../page.html"); find("Name field").fill("Ada"); find("Save button", #{ timeout: 0 }).click(); }"#,
    );
    let mut client = McpClient::start(&project, &[]);
    assert_contains(
        &client.expect_success("run_tests", json!({ "grep": "passes" })),
        "1 passed in ",
    );
    let reply = client.expect_error("run_tests", json!({}), "FAILED tests/test.rhai › fails\n");
    assert_contains(&reply, "ElementNotFoundError at tests/test.rhai:2 in `find(");
    client.expect_error("get_snapshot", json!({}), "No page is open.");
    client.expect_error("run_tests", json!({ "pause_on_failure": true }), r#"[Name field]="Ada""#);
    assert_contains(
        &client.run_steps(r#"find("Apply button").click()"#),
        "console error: \"late\"",
    );
    assert_contains(&client.run_steps(r#"read_text("page.html")"#), "<!doctype html>");
    client.expect_error(
        "save_test",
        json!({ "path": "a.rhai", "name": "a" }),
        "continues a failed test",
    );
}
