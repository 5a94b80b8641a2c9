use std::net::TcpListener;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use serde_json::json;

use super::create_connected_project;
use super::proxy::Proxy;
use super::servers::{Remote, find_free_port};
use crate::runner::wait_until;
use crate::support::{Project, Run, Server};

/// Runs two tests with credentials in the script's source, and asserts that the output contains none.
#[track_caller]
fn run_with_endpoint(scheme: &str, port: u16, options: &str) -> Run {
    let connect = format!("{scheme}://ada:canary%401@127.0.0.1:{port}/?token=canary2");
    let script = format!(
        r#"options(#{{ connect: "{connect}", {options} }}); for n in 0..2 {{ test `${{n}}` {{ url(); }} }}"#
    );
    let run = Project::default().run_script(&script);
    assert!(
        !format!("{}{}", run.get_output(), run.json).contains("canary"),
        "{}",
        run.get_output()
    );
    run
}

#[test]
fn error_names_a_closed_unresponsive_or_unrecognized_endpoint() {
    let unresponsive = TcpListener::bind("127.0.0.1:0").unwrap();
    let unrelated_server = Server::start(Router::new());
    for scheme in ["http", "ws"] {
        let port = find_free_port();
        run_with_endpoint(scheme, port, "")
            .assert_exit_code(3)
            .assert_output_contains(&format!("127.0.0.1:{port}: Connection refused"));
        let port = unresponsive.local_addr().unwrap().port();
        run_with_endpoint(scheme, port, "connect_timeout: 300")
            .assert_exit_code(3)
            .assert_output_contains("timed out after 300 ms");
    }
    run_with_endpoint("http", unrelated_server.port, "")
        .assert_exit_code(3)
        .assert_output_contains("neither a browser's CDP endpoint nor");
    run_with_endpoint("ws", unrelated_server.port, "")
        .assert_exit_code(3)
        .assert_output_contains("404 Not Found");
}

#[test]
fn rejected_credentials_are_sent_but_never_printed() {
    let router = Router::new().fallback(async |headers: HeaderMap| {
        let is_sent =
            headers.get("authorization").is_some_and(|header| header == "Basic YWRhOmNhbmFyeUAx");
        if is_sent { StatusCode::UNAUTHORIZED } else { StatusCode::IM_A_TEAPOT }
    });
    let server = Server::start(router);
    for scheme in ["http", "ws"] {
        run_with_endpoint(scheme, server.port, "")
            .assert_exit_code(3)
            .assert_output_contains("rejected the credentials");
    }
}

#[test]
fn full_grid_and_rejected_session_are_reported() {
    let build_status_router = || {
        Router::new()
            .route("/status", get(async || axum::Json(json!({ "value": { "ready": false } }))))
    };
    let full_grid =
        Server::start(build_status_router().route("/session", post(std::future::pending::<()>)));
    run_with_endpoint("http", full_grid.port, "connect_timeout: 1500")
        .assert_exit_code(3)
        .assert_output_contains("had no free slot");
    let error_response =
        json!({ "value": { "message": "No nodes support canary2\nHost info: host" } });
    let rejecting_grid = Server::start(
        build_status_router().route("/session", post(async move || axum::Json(error_response))),
    );
    run_with_endpoint("http", rejecting_grid.port, "")
        .assert_exit_code(3)
        .assert_output_contains("the grid did not create a session: No nodes support");
}

#[test]
fn options_that_conflict_with_connect_are_rejected() {
    let port = find_free_port();
    run_with_endpoint("http", port, "headless: true")
        .assert_exit_code(2)
        .assert_output_contains("`headless` cannot be used with `connect`");
    run_with_endpoint("http", port, "keep_alive: 5")
        .assert_exit_code(2)
        .assert_output_contains("`keep_alive` cannot be used with");
    let project = Project::default();
    project
        .run_script("options(#{ reuse_existing_context: true }); url();")
        .assert_exit_code(2)
        .assert_output_contains("needs `connect`");
    let run = project.run(&["--set", "connect=ada:canary@host"]);
    assert!(
        !run.assert_exit_code(2)
            .assert_output_contains("must be an http")
            .get_output()
            .contains("canary")
    );
}

#[test]
fn connection_loss_during_a_step_is_an_infrastructure_failure() {
    let mut browser = Remote::start_chromium("chromium-headless-shell");
    let proxy = Proxy::start(browser.port());
    let script =
        r#"open("/"); exec("touch started"); find("Never button", #{ timeout: 600000 }).click();"#;
    let assert_fails_on_disconnect = |port: u16, disconnect: &mut dyn FnMut()| {
        let (project, _site) = create_connected_project(&format!("http://127.0.0.1:{port}"), "");
        std::thread::scope(|scope| {
            let run = scope.spawn(|| project.run_script(script));
            wait_until("the script has started", || project.get_path("started").exists());
            disconnect();
            run.join()
                .unwrap()
                .assert_exit_code(3)
                .assert_output_contains("connection to it closed");
        });
    };
    assert_fails_on_disconnect(proxy.port, &mut || proxy.start_dropping_data());
    assert_fails_on_disconnect(browser.port(), &mut || browser.child.kill());
}
