//! Processes that outlive their command, and are reached through a Unix domain socket.

use crate::support::Project;

#[test]
fn eval_session_keeps_its_variables() {
    let project = Project::default();
    let runs =
        ["let count = 41;", "count + 1", "--stop"].map(|arg| project.run_cli(&["eval", arg]));
    runs[1].assert_passed().assert_output_contains("42");
    runs[2].assert_output_contains("Stopped the session.");
}

#[test]
fn persistent_sandbox_keeps_its_page() {
    let project = Project::default();
    let first_run = project.write_page("page.html", "<label>Name <input></label>").run_script(
        r#"options(#{ keep_alive: 60000 }); open("page.html"); find("Name field").fill("Ada");"#,
    );
    let second_run = project.run_script(
        r#"options(#{ reconnect: true, keep_alive: 0 }); assert_eq(find("Name field").value(), "Ada");"#,
    );
    first_run.assert_passed();
    second_run.assert_passed();
}
