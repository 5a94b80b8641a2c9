//! Externally managed browsers.

mod bad_input;
mod cdp;
mod grid;
mod proxy;
mod servers;

use std::path::Path;

use crate::support::{Project, Run, Server};

/// Runs the demo shop's unmodified scenarios.
#[track_caller]
fn assert_scenarios_pass(endpoint: &str, flags: &[&str]) -> Run {
    assert_scenarios_pass_in(&Project::default(), endpoint, flags)
}

/// Also runs the scenarios that `project` already has in `scenarios/`.
#[track_caller]
fn assert_scenarios_pass_in(project: &Project, endpoint: &str, flags: &[&str]) -> Run {
    let connect = format!("connect={endpoint}");
    project.copy_scenarios();
    let run = project.run(&[&["scenarios", "--set", &connect], flags].concat());
    assert!(run.assert_passed().json["tests"].as_array().unwrap().len() >= 3);
    run
}

/// A project that connects to `endpoint`, and a server with the page `body` at `/`.
fn create_connected_project(endpoint: &str, body: &str) -> (Project, Server) {
    let project = Project::default();
    let site = Server::serve_directory(project.write_page("index.html", body).root());
    project.write_file(
        "tdscript.toml",
        format!("connect = '{endpoint}'\nbase_url = '{}'", site.get_url("/")),
    );
    (project, site)
}

/// Asserts that uploads, downloads, tabs, dialogs and contexts work, and that tests are isolated.
#[track_caller]
fn assert_transfers_work(endpoint: &str) {
    let body = r#"<label>Files <input type=file multiple onchange="out.textContent =
            [...files].map(file => `${file.name} ${file.type}`).join()"></label><p id=out></p>
        <button onclick="const href = window.URL.createObjectURL(document.querySelector('input').files[0]);
            Object.assign(document.createElement('a'), { href, download: 'echo.bin' }).click();
            window.URL.revokeObjectURL(href)">Echo</button>
        <a href=é.txt download>Notes</a> <a href="/" target=_blank>Another</a>
        <button onclick="out.textContent = confirm('Sure?')">Ask</button>"#;
    let (project, _site) = create_connected_project(endpoint, body);
    let bytes: Vec<u8> =
        (0..1_300_000_u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    project.write_file("big.png", &bytes).write_file("é.txt", "\u{feff}naïve\r\n");
    let tests = r#"before_each { open("/"); assert_eq(js("localStorage.length"), 0); js("localStorage.a = 1"); }
        test "files" {
            find("Files field").upload(["big.png", "é.txt"]);
            assert("'big.png image/png,é.txt text/plain' is visible");
            print(download(|| find("Echo button").click()));
            print(download(|| find("Notes link").click()));
        }
        test "tabs" {
            find("Another link").click(); assert_eq(tabs().len(), 2);
            on_dialog("accept"); find("Ask button").click(); assert("'true' is visible");
        }
        describe "users" {
            before_all { open("/"); defer(|| open("/")); }
            test "contexts" {
                for name in ["ada", "bob"] {
                    use_context(name); open("/"); assert_eq(js("localStorage.length"), 0); js("localStorage.a = 2");
                }
                use_context("default"); new_tab("/"); assert_eq([js("localStorage.a"), tabs().len()], ["1", 2]);
            }
        }"#;
    let run = project.run_script(tests);
    let saved_paths: Vec<_> = run.assert_passed().stdout.lines().map(Path::new).collect();
    assert!(std::fs::read(project.root().join(saved_paths[0])).unwrap() == bytes);
    assert_eq!(
        std::fs::read_to_string(project.root().join(saved_paths[1])).unwrap(),
        "\u{feff}naïve\r\n"
    );
}
