//! `tdscript watch`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::support::Project;

pub struct WatchProcess {
    process: Child,
    lines: Receiver<String>,
}

impl WatchProcess {
    fn start(project: &Project, args: &[&str]) -> Self {
        Self::spawn(project.build_command(&[&["watch", "--workers", "1"], args].concat()))
    }

    pub fn spawn(mut command: std::process::Command) -> Self {
        let (output, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { process: command.spawn().unwrap(), lines }
    }

    /// Returns the output up to and including the line that contains `text`.
    #[track_caller]
    pub fn read_until(&self, text: &str) -> String {
        let mut output = String::new();
        while !output.contains(text) {
            let line = self.lines.recv_timeout(Duration::from_secs(30));
            output.extend([
                line.unwrap_or_else(|_| panic!("no {text:?} in:\n{output}")),
                "\n".into(),
            ]);
        }
        output
    }

    /// Asserts that the next run's lines with the prefix `>` are exactly `expected`.
    #[track_caller]
    fn assert_next_run(&self, expected: &[&str]) -> String {
        let output = self.read_until("Watching for changes");
        let lines: Vec<_> = output.lines().filter_map(|line| line.strip_prefix('>')).collect();
        assert_eq!(lines, expected, "{output}");
        output
    }

    #[track_caller]
    fn assert_no_output(&self) {
        while let Ok(line) = self.lines.recv_timeout(Duration::from_millis(400)) {
            assert_eq!(line, "");
        }
    }

    fn press_key(&mut self, key: &str) {
        self.process.stdin.as_mut().unwrap().write_all(key.as_bytes()).unwrap();
    }
}

impl Drop for WatchProcess {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn save_by_rename(project: &Project, name: &str, text: &str) {
    project.write_file("save.tmp", text);
    std::fs::rename(project.get_path("save.tmp"), project.get_path(name)).unwrap();
}

#[test]
fn each_save_runs_the_affected_scripts_once() {
    let project = Project::default();
    let build_importer =
        |label: &str| format!(r#"import "../lib/m" as m; print(">{label}" + m::word());"#);
    project
        .write_file("lib/m.rhai", r#"fn word() { " old" }"#)
        .write_file("tests/a.rhai", build_importer("a"));
    project.write_file("tests/b.rhai", r#"print(">b");"#);
    let watch = WatchProcess::start(&project, &["tests"]);
    watch.assert_next_run(&["a old", "b"]);
    for label in ["a1", "a2", "a3"] {
        save_by_rename(&project, "tests/a.rhai", &build_importer(label));
        watch.assert_next_run(&[&format!("{label} old")]);
    }
    project.write_file("lib/m.rhai", "fn word() { ");
    assert!(watch.assert_next_run(&[]).contains("Syntax error"));
    project.write_file("lib/m.rhai", r#"fn word() { " new" }"#);
    watch.assert_next_run(&["a3 new"]);
    project.write_file("tdscript.toml", "retrys = 1");
    assert!(watch.assert_next_run(&[]).contains("Write `retries` instead"));
    project.write_file("tdscript.toml", "retries = 1");
    watch.assert_next_run(&["a3 new", "b"]);
    project.write_file("tests/deeper/c.rhai", r#"print(">c");"#);
    watch.assert_next_run(&["c"]);
    watch.assert_no_output();
}

#[test]
fn files_written_by_a_run_trigger_no_run() {
    let project = Project::default();
    project.write_file(
        "t.rhai",
        r#"print(">t"); exec("date >> runs.txt; date > out.json"); assert(false);"#,
    );
    let watch = WatchProcess::start(&project, &["--json", "report.json"]);
    watch.assert_next_run(&["t"]);
    watch.assert_no_output();
    assert!(project.get_path("report.json").exists());
}

#[test]
fn app_change_reruns_in_the_same_browser_with_a_clean_page() {
    let project = Project::default();
    project
        .write_file("tdscript.toml", "web_server.dir = 'site'")
        .write_page("site/index.html", "<h1>One</h1>");
    let script = r#"open("/"); assert_eq(js("localStorage.length"), 0); js("localStorage.a = 1");
        print(">" + find("heading").text());"#;
    let watch = WatchProcess::start(project.write_file("tests/t.rhai", script), &["tests"]);
    let find_browser = || {
        let is_browser =
            |command: &str| command.contains("--remote-debugging") && !command.contains("--type=");
        super::find_processes_in(project.root())
            .into_iter()
            .filter(|(_, command)| is_browser(command))
            .min()
    };
    watch.assert_next_run(&["One"]);
    let first_browser = find_browser().unwrap();
    project.write_page("site/index.html", "<h1>Two</h1>");
    watch.assert_next_run(&["Two"]);
    assert_eq!(find_browser(), Some(first_browser));
}

#[test]
fn save_interrupts_a_run_and_shortcuts_run_all_run_failed_and_quit() {
    let project = Project::default();
    project.write_file("t.rhai", r#"print(">stuck"); wait(300000);"#);
    let mut watch = WatchProcess::start(&project, &[]);
    watch.read_until(">stuck");
    project.write_file(
        "t.rhai",
        r#"test "a" { print(">a"); } test "b" { print(">b"); assert(false); }"#,
    );
    watch.assert_next_run(&["a", "b"]);
    watch.press_key("f");
    watch.assert_next_run(&["b"]);
    watch.press_key("a");
    watch.assert_next_run(&["a", "b"]);
    watch.press_key("q");
    assert_eq!(watch.process.wait().unwrap().code(), Some(0));
}

/// `script` provides the pseudoterminal. Its output has `\r\n` only if newline translation is on.
#[test]
fn terminal_reads_keys_without_enter_and_is_restored_after_ctrl_c() {
    let project = Project::default();
    project.write_file("t.rhai", r#"print(">t");"#);
    let base_command = project.build_command(&[]);
    let shell_command = format!(
        "trap : INT; stty -g > before; '{}' watch; echo \"exit code $?\"; stty -g > after; echo restored",
        base_command.get_program().display()
    );
    let mut command = std::process::Command::new("script");
    command.args(["--quiet", "--log-out", "typescript", "--command", &shell_command]);
    // `CI` disables the preview, which would open the user's browser.
    command.current_dir(project.root()).envs([
        ("CI", "1"),
        ("NO_COLOR", "1"),
        ("SHELL", "/bin/sh"),
    ]);
    let mut watch = WatchProcess::spawn(command);
    watch.read_until("Press a to run all tests");
    watch.press_key("a");
    assert!(watch.read_until("Watching for changes").contains(">t"));
    watch.press_key("\x03");
    assert!(watch.read_until("restored").contains("exit code 130"));
    watch.process.wait().unwrap();
    assert_eq!(project.read_file("after"), project.read_file("before"));
    assert!(project.read_file("typescript").contains(">t\r\n"));
}

#[test]
fn edited_tests_run_alone_or_first() {
    let project = Project::default();
    let write_script = |prefix: &str, label: &str| {
        let script = format!(
            r#"import "m" as m; const PREFIX = "{prefix}";
            test "a" {{ print(PREFIX + m::get_word()); }}
            test "b" {{ print(PREFIX + "{label}"); }}"#
        );
        save_by_rename(&project, "t.rhai", &script);
    };
    project.write_file("m.rhai", r#"fn get_word() { "a1" }"#);
    write_script(">", "b1");
    let watch = WatchProcess::start(&project, &[]);
    watch.assert_next_run(&["a1", "b1"]);
    write_script(">", "b2");
    assert!(watch.assert_next_run(&["b2"]).contains("1 unchanged test did not run"));
    save_by_rename(&project, "m.rhai", r#"fn get_word() { "a2" }"#);
    watch.assert_next_run(&["a2"]);
    write_script(">+", "b3");
    watch.assert_next_run(&["+b3", "+a2"]);
    write_script(">+", "b3");
    watch.assert_next_run(&["+a2", "+b3"]);
}

/// `git checkout` restores a directory before its watch can begin.
#[test]
fn restored_directory_runs_its_scripts() {
    let (project, staging) = (Project::default(), Project::default());
    let watch = WatchProcess::start(project.write_file("tests/t.rhai", r#"print(">old");"#), &[]);
    watch.assert_next_run(&["old"]);
    staging.write_file("tests/t.rhai", r#"print(">restored");"#);
    std::fs::remove_dir_all(project.get_path("tests")).unwrap();
    std::fs::rename(staging.get_path("tests"), project.get_path("tests")).unwrap();
    watch.assert_next_run(&["restored"]);
}

#[test]
fn web_server_restarts_only_after_a_change_or_an_exit() {
    let project = Project::default();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let write_server = |version: &str| {
        let source = format!(
            "let count = 0; require('fs').writeFileSync('server.pid', `${{process.pid}}`);
            require('http').createServer((request, response) =>
                response.end(`{version} ${{request.url == '/count' && ++count}}`)).listen({port}, '127.0.0.1');"
        );
        save_by_rename(&project, "server.js", &source);
    };
    write_server("old");
    let config = format!(
        "web_server = {{ command = 'node server.js; sleep 300', url = 'http://127.0.0.1:{port}' }}"
    );
    let script = r#"print(">" + http("GET", "/count").body);"#;
    project.write_file("tdscript.toml", config).write_file("t.rhai", script);
    let mut watch = WatchProcess::start(&project, &[]);
    watch.assert_next_run(&["old 1"]);
    save_by_rename(&project, "t.rhai", script);
    watch.assert_next_run(&["old 2"]);
    write_server("new");
    watch.assert_next_run(&["new 1"]);
    let pid = rustix::process::Pid::from_raw(project.read_file("server.pid").parse().unwrap());
    rustix::process::kill_process(pid.unwrap(), rustix::process::Signal::KILL).unwrap();
    super::wait_until("the port is closed", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_err()
    });
    watch.press_key("a");
    watch.assert_next_run(&["new 1"]);
}

#[test]
fn edited_test_of_a_group_reruns_in_each_project_with_its_hooks() {
    let build_script = |text: &str| {
        format!(
            r#"before_all {{ print(">seed " + get_project_name()); }}
            describe "a" {{ test "same" {{ print(">a"); }} }}
            describe "b" {{ test "same" {{ print(">{text}"); }} }}"#
        )
    };
    let project = Project::default();
    project
        .write_file("tdscript.toml", "[projects.x]\n[projects.y]")
        .write_file("t.rhai", build_script("b"));
    let watch = WatchProcess::start(&project, &[]);
    watch.assert_next_run(&["seed x", "a", "b", "seed y", "a", "b"]);
    save_by_rename(&project, "t.rhai", &build_script("edited"));
    watch.assert_next_run(&["seed x", "edited", "seed y", "edited"]);
}
