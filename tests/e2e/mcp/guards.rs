//! The safe defaults: no programs, no files outside the project, and no secrets in replies.

use std::os::unix::fs::symlink;

use base64::Engine;
use serde_json::json;
use tdscript::internals::secret::MASK_COLOR;

use super::client::{McpClient, assert_contains};
use crate::support::Project;

const DENIED_MESSAGE: &str = "outside the project";

/// Returns a project whose `link` points to a second directory with one file of each type.
fn create_linked_projects() -> (Project, Project) {
    let (project, outside) = (Project::default(), Project::default());
    outside.write_file("data.json", "\"private\"").write_file("lib.rhai", "fn get() { 1 }");
    outside.write_page("index.html", "private").write_file("test.rhai", "assert(true);");
    symlink(outside.root(), project.get_path("link")).unwrap();
    (project, outside)
}

#[test]
fn programs_are_denied_without_the_flag() {
    let project = Project::default();
    project.write_file("test.rhai", r#"exec("touch ran");"#);
    let mut client = McpClient::start(&project, &[]);
    for code in [
        r#"exec("touch ran")"#,
        r#"launch("touch ran")"#,
        r#"options(#{ web_server: #{ command: "touch ran", url: "http://127.0.0.1:1" } })"#,
    ] {
        client.expect_step_error(code, "is denied");
    }
    client.expect_error("run_tests", json!({}), "`exec` is denied");
    // A download can create such a directory.
    project.write_file(".tdscript/downloads/tdscript.toml", "");
    project.write_file(".tdscript/downloads/test.rhai", "assert(true);");
    client.expect_error(
        "run_tests",
        json!({ "paths": [".tdscript/downloads"] }),
        "cannot be loaded",
    );
    assert!(!project.get_path("ran").exists());
    McpClient::start(&project, &["--allow-exec"]).run_steps(r#"exec("touch ran")"#);
    assert!(project.get_path("ran").exists());
}

#[test]
fn files_outside_the_project_are_denied() {
    let (project, outside) = create_linked_projects();
    project.write_page("page.html", "<label>Photo <input type=file></label>");
    project.write_file("data/inside.json", "7");
    let mut client = McpClient::start(&project, &[]);
    assert_eq!(client.run_steps(r#"read_json("data/../data/inside.json")"#), "=> 7");
    client.run_steps(r#"open("page.html")"#);
    let absolute_path = outside.root().display().to_string();
    let relative_path = format!("../{}", outside.root().file_name().unwrap().display());
    for directory in [&*absolute_path, &relative_path, "link"] {
        for template in [
            r#"read_text("DIR/data.json")"#,
            r#"read_json("DIR/data.json")"#,
            r#"read_text("DIR/missing.txt")"#,
            r#"find_image("DIR/icon.png")"#,
            r#"find("Photo field").upload(["page.html", "DIR/data.json"])"#,
            r#"mock("*", #{ file: "DIR/data.json" })"#,
            r#"read_csv("DIR/data.json")"#,
            r#"new_tab("DIR/index.html")"#,
            r#"import "DIR/lib" as lib;"#,
            r#"open("DIR/index.html")"#,
            r#"options(#{ web_server: #{ dir: "DIR" } })"#,
            r#"options(#{ cache_dir: "DIR/cache" })"#,
            r#"options(#{ setup: ["DIR/test.rhai"] })"#,
            r#"ai("Sign in", #{ controller_prompt: "DIR/data.json" })"#,
        ] {
            client.expect_step_error(&template.replace("DIR", directory), DENIED_MESSAGE);
        }
        let path = format!("{directory}/test.rhai");
        client.expect_error("run_tests", json!({ "paths": [path] }), DENIED_MESSAGE);
        client.expect_error("check_script", json!({ "paths": [path] }), DENIED_MESSAGE);
        client.expect_error("save_test", json!({ "path": path, "name": "a" }), DENIED_MESSAGE);
    }
    let url = format!("file://{absolute_path}/index.html");
    client.expect_step_error(&format!("open({url:?})"), DENIED_MESSAGE);
    client.expect_step_error(&format!(r#"open("view-source:{url}")"#), "is denied");
    client.expect_error("run_tests", json!({}), DENIED_MESSAGE);
    project.write_file("reads.rhai", r#"assert_eq(read_json("link/data.json"), "private");"#);
    client.expect_error("run_tests", json!({ "paths": ["reads.rhai"] }), DENIED_MESSAGE);
    assert_eq!(outside.read_file("test.rhai"), "assert(true);");
}

#[test]
fn file_page_cannot_load_files_outside_the_project() {
    let (project, _outside) = create_linked_projects();
    project.write_page("inside.html", "public").write_page(
        "page.html",
        "<iframe src=inside.html></iframe><iframe src=link/index.html></iframe>
         <a href=link/index.html>Leave</a>",
    );
    let mut client = McpClient::start(&project, &[]);
    let frames = client.run_steps(r#"open("page.html")"#);
    client.run_steps(r#"find("Leave link").click()"#);
    let navigation = client.expect_success("get_snapshot", json!({}));
    assert_contains(&frames, "\npublic\n");
    for reply in [frames, navigation] {
        assert!(reply.contains(DENIED_MESSAGE) && !reply.contains("private"), "{reply}");
    }
}

#[test]
fn served_directory_does_not_follow_links_out_of_the_project() {
    let (project, _outside) = create_linked_projects();
    project.write_file("tdscript.toml", "web_server = { dir = '.' }").write_page("page.html", "a");
    let code =
        r#"["/page.html", "/link/data.json", "/link/"].map(|path| http("GET", path).status)"#;
    assert_contains(&McpClient::start(&project, &[]).run_steps(code), "=> [200, 403, 403]");
}

#[test]
fn secrets_are_redacted_in_every_reply() {
    const TOKEN: &str = "canary-8d1f-token";
    let project = Project::default();
    project.write_file(".env", format!("API_TOKEN={TOKEN}"));
    project.write_page(
        "page.html",
        &format!("<title>{TOKEN}</title><p>Token: {TOKEN}</p><button>{TOKEN}</button><input value={TOKEN}>"),
    );
    project.write_file("test.rhai", r#"open("page.html"); assert_eq(title(), "other");"#);
    let mut client = McpClient::start(&project, &[]);
    for (name, arguments) in [
        ("run_steps", json!({ "code": r#"[env("API_TOKEN"), read_text(".env")]"# })),
        ("run_steps", json!({ "code": r#"open("page.html"); print(title()); throw title()"# })),
        ("get_snapshot", json!({})),
        ("run_tests", json!({ "pause_on_failure": true })),
        ("check_script", json!({ "code": format!("unknown({TOKEN:?});") })),
    ] {
        let result = client.call_tool(name, arguments).to_string();
        assert!(result.contains("****") && !result.contains("canary"), "{result}");
    }
    let result = client.call_tool("take_screenshot", json!({ "within": "the button" }));
    let png =
        base64::prelude::BASE64_STANDARD.decode(result["content"][0]["data"].as_str().unwrap());
    let image = image::load_from_memory(&png.unwrap()).unwrap().to_rgb8();
    assert!(image.width() < 400);
    assert_eq!(image.get_pixel(image.width() / 2, image.height() / 2).0, MASK_COLOR);
}
