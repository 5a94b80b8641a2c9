//! The official SDK client and the inspector explore an app, save a test, and repair it.

use std::process::Command;

use crate::support::{AppServer, Project, Server, get_component_path, get_repository_path};

const PASSWORD: &str = "Correct-Horse-42";

/// Runs the flow `name` of `tests/mcp/flows.mjs` on the app at `url`.
fn check_flow(name: &str, url: &str) {
    let project = Project::default();
    project.write_file(".env", format!("PASSWORD={PASSWORD}\n"));
    let mut command = Command::new("node");
    command.arg(get_repository_path("tests/mcp/repair.mjs")).args([name, url]);
    command.env("TDSCRIPT", env!("CARGO_BIN_EXE_tdscript"));
    command.env("NODE_MODULES", get_component_path("node_modules"));
    let output = command.current_dir(project.root()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let saved_test = project.read_file("tests/saved.rhai");
    assert!(saved_test.contains(r#"secret("PASSWORD")"#), "{saved_test}");
    assert!(!saved_test.contains(PASSWORD), "{saved_test}");
}

#[test]
fn official_clients_write_and_repair_a_test() {
    let server = Server::serve_directory(&get_repository_path("tests/mcp/site"));
    check_flow("shop", &server.get_url(""));
}

#[test]
#[ignore = "run by scripts/test-mcp"]
fn official_clients_write_and_repair_a_test_of_gitea() {
    let mut command = Command::new(get_repository_path("tests/apps/gitea/start"));
    let gitea = AppServer::start(&mut command, &[PASSWORD]);
    check_flow("gitea", &gitea.get_url(""));
}
