//! The GitHub workflow that `tdscript init` writes.

use std::process::{Command, Output};

use crate::support::Project;

const WORKFLOW_PATH: &str = ".github/workflows/tdscript.yml";

/// Runs the workflow's first script with the workflow's variables, as GitHub's runner would.
fn run_fetch_step(project: &Project) -> Output {
    let workflow = project.read_file(WORKFLOW_PATH);
    let variables = workflow.lines().filter_map(|line| line.trim().split_once(": "));
    let variables = variables.filter(|(name, _)| name.starts_with("TDSCRIPT_"));
    let script = workflow.split_once("run: |\n").unwrap().1.split_once("- uses:").unwrap().0;
    Command::new("bash")
        .args(["-e", "-c", script])
        .envs(variables.map(|(name, value)| (name, value.trim_matches('"'))))
        .env("RUNNER_TEMP", project.get_path("runner"))
        .env("GITHUB_OUTPUT", project.get_path("outputs"))
        .output()
        .unwrap()
}

#[test]
fn workflow_fetches_the_given_repository() {
    let repository = Project::default();
    let run_git = |arguments: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        let output = command.args(arguments.split(' ')).current_dir(repository.root()).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    run_git("init");
    run_git("commit --allow-empty --no-gpg-sign --message initial");

    let (project, url) = (Project::default(), format!("file://{}", repository.root().display()));
    let run = project.run_cli(&["init", "--git", &url]);
    assert!(!run.assert_passed().get_output().contains("TDSCRIPT_GIT_URL"));
    let output = run_fetch_step(&project);
    assert!(output.status.success(), "{output:?}");
    assert_eq!(project.read_file("outputs"), format!("commit={}", run_git("rev-parse HEAD")));
}

#[test]
fn workflow_without_a_repository_names_the_variable_to_set() {
    let project = Project::default();
    project.run_cli(&["init"]).assert_passed().assert_output_contains("set TDSCRIPT_GIT_URL");
    let output = run_fetch_step(&project);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && stderr.contains("TDSCRIPT_GIT_URL: Set it"), "{stderr}");
}

#[test]
fn unsuitable_repository_url_is_rejected() {
    for (url, reason) in [
        ("../tdscript", "expected a URL"),
        ("example.com:tdscript.git", "expected a URL"),
        ("https://token@example.com/tdscript.git", "credentials"),
        ("https://example.com/tdscript.git?${{github.token}}", "brace"),
    ] {
        let project = Project::default();
        project.run_cli(&["init", "--git", url]).assert_exit_code(2).assert_output_contains(reason);
        assert!(!project.get_path(WORKFLOW_PATH).exists());
    }
}
