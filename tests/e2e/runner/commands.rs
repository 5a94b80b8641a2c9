//! `check`, `init`, `doctor`, `install-browser`, `completions`, and the JSON report's shape.

use std::io::Write;

use serde_json::json;
use tdscript::internals::browser::LaunchOptions;
use tdscript::internals::config::{BrowserOptions, Environment};

use crate::support::{Project, Server};

#[test]
fn check_runs_nothing_and_distinguishes_errors_from_model_warnings() {
    let project = Project::default().env("TD_BROWSER", "/no/browser");
    let script = r#"let key = secret("UNSET");
        test "t" {
            exec("touch ran");
            find("Sign in button").click();
            assert("the chart looks healthier than it did yesterday");
            assert(`the picture resembles ${key} more than anything else`);
        }"#;
    let run = project.write_file("t.rhai", script).run_cli(&["check"]);
    run.assert_passed()
        .assert_output_contains("t.rhai:5:20")
        .assert_output_contains("misses the cache")
        .assert_output_contains("0 errors, 2 warnings");
    assert!(!project.get_path("ran").exists());
    project
        .write_file("u.rhai", "opne(\"/\");")
        .run_cli(&["check"])
        .assert_exit_code(2)
        .assert_output_contains("Did you mean `open`?");
    Project::default().run_cli(&["check"]).assert_exit_code(4);
}

#[test]
fn invalid_flags_paths_and_options_exit_with_2() {
    let project = Project::default();
    project.write_file("t.rhai", "assert(true);");
    project.run(&["--shard", "3/2"]).assert_exit_code(2).assert_output_contains("2/4");
    project
        .run(&["--set", "findTimeout=1"])
        .assert_exit_code(2)
        .assert_output_contains("Write `find_timeout` instead");
    project
        .run(&["missing.rhai"])
        .assert_exit_code(2)
        .assert_output_contains("Cannot read missing.rhai");
    project
        .write_file("tdscript.toml", "\nretries = 'two'")
        .run(&[])
        .assert_exit_code(2)
        .assert_output_contains("tdscript.toml:2:1");
}

#[test]
fn json_report_has_the_documented_fields() {
    let mut run = Project::default().run_script("test \"t\" {\n  wait(0);\n  assert(false);\n}");
    for pointer in ["/duration_ms", "/tests/0/duration_ms", "/tests/0/steps/0/duration_ms"] {
        assert!(run.json.pointer_mut(pointer).unwrap().take().is_number());
    }
    let (test, step) = (&run.json["tests"][0], &run.json["tests"][0]["steps"][0]);
    assert_eq!([&run.json["version"], &run.json["model_calls"]], [1, 0]);
    let fields = ["file", "name", "status", "failure_class"].map(|key| &test[key]);
    assert_eq!(fields, ["test.rhai", "t", "failed", "assertion"]);
    assert_eq!(["action", "description", "by"].map(|key| &step[key]), ["wait", "0 ms", "local"]);
    assert_eq!(step["line"], 2);
    let error = json!({ "name": "AssertionError", "message": "Assertion failed.", "file": "test.rhai", "line": 3, "column": 3 });
    assert_eq!(test["error"], error);
}

#[test]
fn init_creates_a_passing_project_and_overwrites_nothing() {
    let project = Project::default();
    project.write_file(".gitignore", "dist\n.env").run_cli(&["init"]).assert_passed();
    project.run_cli(&["check"]).assert_passed().assert_output_contains("no problems");
    project.run(&[]).assert_passed().assert_output_contains("2 passed");
    project.write_file("tdscript.toml", "# mine").run_cli(&["init"]).assert_passed();
    assert_eq!(project.read_file("tdscript.toml"), "# mine");
    assert_eq!(project.read_file(".gitignore"), "dist\n.env\n.tdscript/\n");
}

#[test]
fn doctor_launches_the_browser() {
    Project::default().run_cli(&["doctor"]).assert_passed().assert_output_contains("Chrome/");
    Project::default()
        .env("TD_BROWSER", "/bin/false")
        .run_cli(&["doctor"])
        .assert_exit_code(3)
        .assert_output_contains("exited");
}

#[test]
fn completions_include_the_flags() {
    Project::default()
        .run_cli(&["completions", "bash"])
        .assert_passed()
        .assert_output_contains("--last-failed");
}

/// Publishes on `mirror` a mock headless shell that runs the shell command `program`.
fn publish_browser(mirror: &Project, server: &Server, program: &str) {
    let builds = ["linux64", "linux-arm64", "mac-arm64", "mac-x64"]
        .map(|platform| json!({ "platform": platform, "url": server.get_url("/shell.zip") }));
    let stable =
        json!({ "version": "156.0.1.2", "downloads": { "chrome-headless-shell": builds } });
    mirror.write_file("index.json", json!({ "channels": { "Stable": stable } }).to_string());
    let mut zip = zip::ZipWriter::new(std::fs::File::create(mirror.get_path("shell.zip")).unwrap());
    let executable = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
    zip.start_file("chrome-headless-shell-linux64/chrome-headless-shell", executable).unwrap();
    zip.write_all(format!("#!/bin/sh\n{program}\n").as_bytes()).unwrap();
    zip.finish().unwrap();
}

#[test]
fn install_browser_installs_only_a_download_that_starts() {
    let (mirror, cache) = (Project::default(), Project::default());
    let server = Server::serve_directory(mirror.root());
    let project = Project::default().env("XDG_CACHE_HOME", cache.root().to_str().unwrap());
    let project = project.env("NO_PROXY", "127.0.0.1");
    let install = |index| project.run_cli(&["install-browser", "--index", &server.get_url(index)]);
    let environment: Environment = std::env::vars().collect();
    let browser_path = environment.get("TD_BROWSER").map(Into::into);
    let launch_options =
        LaunchOptions::new(&BrowserOptions { browser_path, ..Default::default() }, &environment);
    let path = environment.get("PATH").unwrap();
    let forward_command =
        format!("PATH='{path}' exec '{}' \"$@\"", launch_options.unwrap().program.display());

    publish_browser(&mirror, &server, &forward_command);
    install("/index.json").assert_passed().assert_output_contains("156.0.1.2");
    publish_browser(&mirror, &server, "echo libnss3.so is missing >&2; exit 127");
    install("/index.json").assert_exit_code(3).assert_output_contains("libnss3.so is missing");
    mirror.write_file("shell.zip", "truncated");
    install("/index.json").assert_exit_code(3).assert_output_contains("Cannot unpack");
    install("/missing.json").assert_exit_code(3).assert_output_contains("404");

    assert_eq!(std::fs::read_dir(cache.get_path("tdscript")).unwrap().count(), 1);
    let project_without_path = project.env("PATH", "/nowhere").env("TD_BROWSER", "");
    project_without_path
        .run_cli(&["doctor"])
        .assert_passed()
        .assert_output_contains(cache.root().to_str().unwrap());
}

#[test]
fn report_replaces_neither_a_script_nor_a_symlink() {
    let project = Project::default();
    project
        .write_file("t.rhai", "assert(true);")
        .run_cli(&["run", "--json", "t.rhai"])
        .assert_exit_code(2);
    assert_eq!(project.read_file("t.rhai"), "assert(true);");
    std::os::unix::fs::symlink("kept.xml", project.get_path("link.xml")).unwrap();
    project.run_cli(&["run", "--junit", "link.xml"]).assert_passed();
    assert!(project.read_file("kept.xml").contains("<testsuites"));
}

#[test]
fn script_with_assertion_in_closure_is_not_a_module() {
    let script = "fn ones() { [1] } let all = [1].map(|number| assert(number == 2));";
    Project::default().run_script(script).assert_failed_with("AssertionError", "Assertion failed");
}

#[test]
fn machine_credentials_are_redacted_and_fifo_is_rejected_as_text_file() {
    let project = Project::default().env("E2B_API_KEY", "e2b-canary-key");
    project
        .run_script(r#"print(`key ${exec("echo $E2B_API_KEY")}`);"#)
        .assert_passed()
        .assert_output_contains("key ****");
    let run = project.run_script(r#"exec("mkfifo pipe"); read_text("pipe");"#);
    run.assert_exit_code(2).assert_output_contains("not a regular file");
    project.run_script("assert([] != 0);").assert_output_contains("Cannot compare");
}
