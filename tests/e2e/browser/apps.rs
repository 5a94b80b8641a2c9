//! Third-party apps: the scenarios pass, and fail at the expected line when a fault is injected.

use crate::support::{Django, Project, Run, Server, get_component_path, get_repository_path};

/// Returns the 1-based number of the first line of `script` that contains `text`.
fn find_line_number(script: &str, text: &str) -> usize {
    script.lines().position(|line| line.contains(text)).unwrap() + 1
}

fn run_with_base_url(base_url: &str, script: &str) -> Run {
    let project = Project::default().env("ADMIN_PASSWORD", Django::PASSWORD);
    project
        .write_file("tdscript.toml", format!("base_url = {base_url:?}\nassert_timeout = 2000"))
        .run_script(script)
}

fn read_scenario(name: &str) -> String {
    std::fs::read_to_string(get_repository_path("tests/apps").join(name)).unwrap()
}

/// `fault` is (file, original, replacement): an edit that makes the counter include completed items.
fn check_todomvc(framework: &str, fault: (&str, &str, &str)) {
    let app = get_component_path("node_modules/todomvc/examples").join(framework);
    let script = read_scenario("todomvc.rhai");
    run_with_base_url(&Server::serve_directory(&app).get_url("/"), &script).assert_passed();

    let (file, original, replacement) = fault;
    let source = std::fs::read_to_string(app.join(file)).unwrap();
    assert!(source.contains(original), "{framework} has changed");
    let broken = source.replace(original, replacement);
    let router = axum::Router::new()
        .route(&format!("/{file}"), axum::routing::get(|| async { broken }))
        .fallback_service(tower_http::services::ServeDir::new(app));
    let run = run_with_base_url(&Server::start(router).get_url("/"), &script);
    assert_eq!(
        run.assert_failed_with("AssertionError", "2 items left").get_error()["line"],
        find_line_number(&script, "2 items left")
    );
}

#[test]
fn todomvc_react_passes_and_detects_fault() {
    check_todomvc("react", ("js/app.jsx", "todo.completed ? accum : accum + 1", "accum + 1"));
}

#[test]
fn todomvc_vue_passes_and_detects_fault() {
    check_todomvc(
        "vue",
        ("js/app.js", "this.todos.filter(filters.active).length", "this.todos.length"),
    );
}

#[test]
fn todomvc_backbone_passes_and_detects_fault() {
    check_todomvc(
        "backbone",
        ("js/views/app-view.js", "app.todos.remaining().length", "app.todos.length"),
    );
}

#[test]
fn django_admin_passes_and_detects_fault() {
    let script = read_scenario("django-admin.rhai");
    run_with_base_url(&Django::start("").get_url("/"), &script).assert_passed();

    let disable_user_deletion =
        "from django.contrib.auth.admin import UserAdmin\nUserAdmin.delete_model = lambda *_: None";
    let run = run_with_base_url(&Django::start(disable_user_deletion).get_url("/"), &script);
    assert_eq!(
        run.assert_failed_with("AssertionError", "").get_error()["line"],
        find_line_number(&script, "'1 user' is visible\"); // gone")
    );
}
