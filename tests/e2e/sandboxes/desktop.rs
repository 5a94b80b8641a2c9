//! The desktop of a persistent sandbox.

use super::{SandboxProject, find_marked_processes};
use crate::runner::wait_until;
use crate::support::Project;

#[test]
fn desktop_and_its_processes_persist_until_stopped() {
    let marker = format!("persistent-desktop-{}", std::process::id());
    let project = SandboxProject(Project::default().env("MARK", &marker));
    let failing_steps =
        r#"launch("mousepad"); type("left here"); exec("echo $WHO > ~/note"); assert(false);"#;
    project
        .run_with_options(r#"debug_on_failure: true, environment: #{ WHO: "Ada" }"#, failing_steps)
        .assert_exit_code(1);

    let reconnect_steps = r#"import "std/provision" as provision;
        assert_eq(find("the text area").value(), "left here");
        provision::vscode(#{ path: "not-installed" });
        assert_eq(exec("cat ~/note"), "Ada");
        type(" and more"); launch("galculator");"#;
    project.run_with_options("reconnect: true", reconnect_steps).assert_passed();
    let second_reconnect_steps = r#"focus_application("mousepad"); assert_eq(find("the text area").value(), "left here and more");"#;
    project.run_with_options("reconnect: true", second_reconnect_steps).assert_passed();
    assert!(find_marked_processes(&marker).contains(&"galculator".into()));

    project
        .run_cli(&["sandbox", "stop"])
        .assert_passed()
        .assert_output_contains(&project.read_last_id());
    wait_until("all sandbox processes have exited", || find_marked_processes(&marker).is_empty());
}

#[test]
fn new_run_in_a_persistent_sandbox_gets_a_new_desktop() {
    let marker = format!("fresh-desktop-{}", std::process::id());
    let project = SandboxProject(Project::default().env("MARK", &marker));
    let steps =
        r#"use_desktop(); assert(!reconnected()); exec("test ! -e ~/note && touch ~/note");"#;
    for _ in 0..2 {
        project.run_with_options("new_sandbox: false", steps).assert_passed();
    }
    assert_eq!(project.list_sandboxes().len(), 1);
    let count_displays =
        || find_marked_processes(&marker).iter().filter(|name| *name == "Xvfb").count();
    wait_until("the first desktop has exited", || count_displays() == 1);
}
