//! File names, file watching and environment variables.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::support::Project;

#[test]
fn script_names_are_relative_with_forward_slashes() {
    let project = Project::default().env("GITHUB_ACTIONS", "true");
    let workspace = project.root().display().to_string();
    let project = project.env("GITHUB_WORKSPACE", &workspace);
    project.write_file("lib/my checks.rhai", "fn check_total() {\r\n assert_eq(1, 2);\r\n}\r\n");
    let script =
        r#"import "../../lib/my checks" as checks; test "total" { checks::check_total(); }"#;
    let run = project.write_file("tests/cart/total.rhai", script).run(&["tests"]);
    assert_eq!(run.assert_exit_code(1).json["tests"][0]["file"], "tests/cart/total.rhai");
    run.assert_output_contains("::error file=lib/my checks.rhai,line=2,");

    project.write_file("tests/cart/total.rhai", "no_such_function();");
    let run = project.run_cli(&["check"]);
    run.assert_exit_code(2).assert_output_contains("[tests/cart/total.rhai:1:1]");
}

#[test]
fn web_server_hides_dotfiles_under_every_alias() {
    let project = Project::default();
    project.write_file("site/app/.env", "KEY=1").write_file("site/app/vendors~1.js", "");
    let script = r#"options(#{ web_server: #{ dir: "site" } });
        for path in ["/app/.env", "/app%5C.env", "/app/ENV~1"] { assert_eq(http("GET", path).status, 404); }
        assert_eq(http("GET", "/app/vendors~1.js").status, 200);"#;
    project.run_script(script).assert_passed();
}

#[test]
fn variable_names_are_case_insensitive_only_on_windows() {
    let expected = if cfg!(windows) { "set" } else { "unset" };
    let script = format!(r#"assert_eq(env("MIXED_CASE", "unset"), "{expected}");"#);
    Project::default().env("Mixed_Case", "set").run_script(&script).assert_passed();
}

#[test]
fn watch_reruns_a_saved_script() {
    let project = Project::default();
    project.write_file("tests/a.rhai", r#"print("first version");"#);
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = project.build_command(&["watch"]);
    command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
    let mut watcher = command.spawn().unwrap();
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let mut lines = std::iter::from_fn(|| receiver.recv_timeout(Duration::from_secs(60)).ok());
    let has_started = lines.any(|line| line.contains("Watching for changes"));
    project.write_file("tests/a.rhai", r#"print("second version");"#);
    let has_rerun = lines.any(|line| line.contains("second version"));
    watcher.stdin.as_mut().unwrap().write_all(b"q").unwrap();
    watcher.wait().unwrap();
    assert_eq!((has_started, has_rerun), (true, true));
}
