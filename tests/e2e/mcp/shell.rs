//! `tdscript eval`, and the files of `tdscript init --agents`.

use std::io::{Seek, Write};

use serde_json::{Value, json};

use super::client::{McpClient, create_shop_project};
use crate::support::{Project, Run};

/// Stops the project's session when dropped.
struct EvalSession<'a>(&'a Project);

impl EvalSession<'_> {
    fn run_eval(&self, args: &[&str]) -> Run {
        self.0.run_cli(&[&["eval"], args].concat())
    }
}

impl Drop for EvalSession<'_> {
    fn drop(&mut self) {
        self.run_eval(&["--stop"]);
    }
}

#[test]
fn session_persists_between_commands_until_it_is_stopped() {
    let project = create_shop_project();
    let session = EvalSession(&project);
    let steps = r#"find("Email field").fill(email); assert("Email field is 'a@example.com'")"#;
    let first_steps = r#"let email = "a@example.com"; open("/")"#;
    session.run_eval(&[first_steps]).assert_passed().assert_output_contains("[Sign in button]");
    let mut client = McpClient::start(&project, &[]);
    client.run_steps(first_steps);
    assert_eq!(
        session.run_eval(&[steps]).assert_passed().stdout.trim_end(),
        client.run_steps(steps)
    );

    let mut input = tempfile::tempfile().unwrap();
    input.write_all(b"email").and_then(|()| input.rewind()).unwrap();
    let mut command = project.build_command(&["eval", "-"]);
    let output = command.current_dir(project.get_path("site")).stdin(input).output().unwrap();
    assert_eq!(output.stdout, b"=> \"a@example.com\"\n");

    session.run_eval(&["assert(false)"]).assert_exit_code(1);
    session.run_eval(&[r#"exec("true")"#]).assert_exit_code(2).assert_output_contains("is denied");
    session.run_eval(&["--allow-exec", "1"]).assert_exit_code(2).assert_output_contains("--stop");
    session
        .run_eval(&["--snapshot", "--filter", "remember"])
        .assert_output_contains("[Remember me");
    let screenshot = session.run_eval(&["--screenshot"]);
    assert!(image::open(screenshot.assert_passed().stdout.trim()).is_ok());
    session.run_eval(&["--save", "a.rhai", "--name", "fills"]).assert_passed();
    session.run_eval(&["--run", "a.rhai"]).assert_passed().assert_output_contains("1 passed");

    session.run_eval(&["let count = 1"]).assert_passed();
    session.run_eval(&["--stop"]).assert_output_contains("Stopped the session.");
    session.run_eval(&["--stop"]).assert_output_contains("No session is running.");
    session.run_eval(&["count"]).assert_exit_code(2);
}

#[test]
fn conflicting_flags_are_rejected_without_starting_a_session() {
    let project = Project::default();
    let session = EvalSession(&project);
    for args in [
        &[][..],
        &["1", "--snapshot"],
        &["--save", "a.rhai"],
        &["1", "--within", "the dialog"],
        &["--snapshot", "--reset"],
        &["1", "--grep", "a"],
    ] {
        session.run_eval(args).assert_exit_code(2).assert_output_contains("Usage:");
    }
    session
        .run_eval(&["--reference", "fill"])
        .assert_passed()
        .assert_output_contains("element.fill(");
    assert!(!project.get_path(".tdscript").exists());
}

#[test]
fn init_writes_the_agent_files_and_replaces_none() {
    let project = Project::default();
    project.write_file(".cursor/mcp.json", "{}");
    project.run_cli(&["init", "--agents"]).assert_passed().assert_output_contains("Add to its");
    assert_eq!(project.read_file(".cursor/mcp.json"), "{}");
    let config: Value = serde_json::from_str(&project.read_file(".mcp.json")).unwrap();
    assert_eq!(config["mcpServers"]["tdscript"]["args"], json!(["mcp"]));
    assert!(!project.get_path("scenarios").exists());

    let skill = project.read_file(".agents/skills/tdscript/SKILL.md");
    assert!(skill.starts_with("---\nname: tdscript\n") && skill.lines().count() < 150);
    for (index, block) in skill.split("```rhai\n").skip(1).enumerate() {
        project.write_file(&format!("sample{index}.rhai"), block.split("```").next().unwrap());
    }
    project
        .run_cli(&["check"])
        .assert_passed()
        .assert_output_contains("3 files with 3 tests: no problems");

    project.write_file(".agents/skills/tdscript/SKILL.md", "edited");
    project.run_cli(&["init", "--agents"]).assert_passed();
    assert_eq!(project.read_file(".agents/skills/tdscript/SKILL.md"), "edited");
}
