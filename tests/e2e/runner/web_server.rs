//! The `web_server` option.

use super::find_processes_in;
use crate::support::{Project, Server};

fn create_server_project(command: &str, url: &str, extra_options: &str) -> Project {
    let project = Project::default();
    project.write_file(
        "tdscript.toml",
        format!("[web_server]\ncommand = '{command}'\nurl = '{url}'\n{extra_options}"),
    );
    project.write_file("hello.txt", "hello");
    project
}

fn find_free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

const TWO_TESTS: &str =
    r#"for n in 0..2 { test `t${n}` { assert_eq(http("GET", "/hello.txt").body, "hello"); } }"#;

#[test]
fn directory_is_served_without_its_dotfiles() {
    let project = Project::default();
    project.write_file(".env", "KEY=1").write_page("index.html", "<h1>Home</h1>");
    let script = r#"options(#{ web_server: #{ dir: "." } });
        open("/");
        assert("the heading says 'Home'");
        assert_eq(["/.env", "/%2eenv"].map(|path| http("GET", path).status), [404, 404]);"#;
    project.run_script(script).assert_passed();
}

#[test]
fn a_command_starts_once_is_waited_for_and_is_stopped() {
    let port = find_free_port();
    let command = format!("echo >> starts; sleep 0.2; python3 -m http.server -b 127.0.0.1 {port}");
    let project = create_server_project(&command, &format!("http://127.0.0.1:{port}"), "");
    project.run_script(TWO_TESTS).assert_passed();
    assert_eq!(project.read_file("starts"), "\n");
    super::wait_until("the server has exited", || find_processes_in(project.root()).is_empty());
}

#[test]
fn failed_or_timed_out_command_reports_its_output_and_is_not_retried() {
    let url = format!("http://127.0.0.1:{}", find_free_port());
    let project = create_server_project("echo >> starts; echo no database; exit 7", &url, "");
    project
        .run_script(TWO_TESTS)
        .assert_failed_with("AppError", "no database")
        .assert_output_contains("2 failed");
    assert_eq!(project.read_file("starts"), "\n");
    let project = create_server_project("sleep 300", &url, "timeout = 100");
    project.run_script(TWO_TESTS).assert_failed_with("AppError", "did not respond");
}

#[test]
fn running_server_is_used_only_with_reuse() {
    let files = create_server_project("", "http://127.0.0.1", "");
    let server = Server::serve_directory(files.root());
    let run = |extra_options| {
        create_server_project("exit 1", &server.get_url("/"), extra_options).run_script(TWO_TESTS)
    };
    run("").assert_failed_with("AppError", "is already in use");
    run("reuse = true").assert_passed();
}

#[test]
fn crash_fails_the_test_with_the_end_of_the_output() {
    let port = find_free_port();
    let project = create_server_project("node server.js", &format!("http://127.0.0.1:{port}"), "");
    let server = format!(
        r#"require("http").createServer((request, response) => {{
            if (request.url === "/pay") throw new Error("ledger is locked");
            response.setHeader("content-type", "text/html");
            response.end(`<button onclick="fetch('/pay')">Pay</button>`);
        }}).listen({port}, "127.0.0.1");"#
    );
    project
        .write_file("server.js", server)
        .run_script(r#"open("/"); find("Pay button").click();"#)
        .assert_failed_with("AppError", "ledger is locked");
}
