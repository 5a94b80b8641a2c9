//! JUnit XML, parsed by libxml2, and GitHub annotations.

use std::process::Command;

use super::{UNSAFE_TEXT, create_project, quote_string};
use crate::support::Project;

/// Fails on odd attempts and passes on even ones.
pub const FLAKY_TEST: &str =
    r#"test "intermittent" { exec("rm marker || { touch marker; exit 1; }"); }"#;

#[track_caller]
fn query_xpath(project: &Project, query: &str) -> String {
    let mut command = Command::new("xmllint");
    let output =
        command.args(["--xpath", query]).arg(project.get_path("out.xml")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

#[test]
fn junit_distinguishes_each_status() {
    let project = create_project();
    let tests = r#"
        test "passes" { print("hello"); }
        test "soft" { open("page.html"); assert("'Bye' is visible", #{ soft: true, timeout: 0 }); }
        test "skipped" { skip("not today"); }"#;
    project
        .write_page("page.html", "Hi")
        .write_file("a.rhai", tests)
        .write_file("b.rhai", FLAKY_TEST)
        .write_file("c.rhai", "(");
    project.run(&["--junit", "out.xml", "--retries", "1"]).assert_exit_code(2);
    for (query, expected) in [
        ("concat(/*/@tests, /*/@failures, /*/@errors, count(//testsuite))", "5113"),
        ("string(//testcase[@name='passes']/system-out)", "hello"),
        ("string(//testcase[@name='soft']/failure/@type)", "AssertionError"),
        ("count(//testcase[@name='soft'][@file='a.rhai'][@line=3]/rerunFailure)", "1"),
        ("contains(//testcase[@name='soft']/system-out, 'retry-1/failure.png]]')", "true"),
        ("string(//testcase[@name='skipped']/skipped/@message)", "not today"),
        ("string(//testcase[@name='skipped']/skipped)", "not today"),
        ("count(//testcase[@name='intermittent'][not(failure)]/flakyFailure)", "1"),
        ("count(//testsuite[@name='c.rhai'][@timestamp]//error)", "1"),
    ] {
        assert_eq!(query_xpath(&project, query), expected, "{query}");
    }
}

#[test]
fn first_junit_attachment_is_the_failure_screenshot_and_is_relative_on_gitlab() {
    let project = create_project();
    let root = project.root().canonicalize().unwrap();
    let script = r#"open("page.html"); screenshot("before"); assert(false);"#;
    project.write_page("page.html", "Hi").write_file("a.rhai", script);
    let get_first_attachment = |project: &Project| {
        project.run(&["--junit", "out.xml"]).assert_exit_code(1);
        query_xpath(
            project,
            "substring-before(substring-after(//system-out, '[[ATTACHMENT|'), ']]')",
        )
    };
    let expected = ".tdscript/results/a/failure.png";
    let project = project.env("CI_PROJECT_DIR", root.to_str().unwrap());
    assert_eq!(get_first_attachment(&project), expected);
    assert!(query_xpath(&project, "string(//system-out)").contains("before.png]]"));
    let project = project.env("CI_PROJECT_DIR", "/elsewhere");
    assert_eq!(root.join(expected).to_str().unwrap(), get_first_attachment(&project));
}

#[test]
fn markup_and_control_characters_are_escaped_in_junit() {
    let (project, text) = (create_project(), quote_string(&format!("{UNSAFE_TEXT}\u{ffff}")));
    project
        .write_file("a.rhai", format!("test {text} {{ print({text}); assert(false, {text}); }}"));
    project.run(&["--junit", "out.xml"]).assert_exit_code(1);
    let expected = UNSAFE_TEXT.replace('\u{1b}', "␛");
    for element in ["//testcase/@name", "//failure/@message", "//failure", "//system-out"] {
        assert!(
            query_xpath(&project, &format!("string({element})")).contains(&expected),
            "{element}"
        );
    }
}

#[test]
fn github_annotation_points_to_the_line_of_each_failure() {
    let project = Project::default().env("GITHUB_ACTIONS", "true");
    let workspace = project.root().canonicalize().unwrap().parent().unwrap().to_owned();
    let project = project.env("GITHUB_WORKSPACE", workspace.to_str().unwrap());
    let failing_test = r#"test "a, b: c" { assert(false, "50%\n::stop-commands::x"); }"#;
    project.write_file(
        "a.rhai",
        format!("test \"passes\" {{ assert(true); }}\n{failing_test}\n{FLAKY_TEST}"),
    );
    let run = project.run(&["--retries", "1"]);
    let directory = project.root().file_name().unwrap().display();
    let lines: Vec<_> = run.assert_exit_code(1).stdout.lines().collect();
    assert_eq!(lines.len(), 2, "{lines:?}");
    let title = "title=a.rhai › a%2C b%3A c::Assertion failed: 50%25%0A::stop-commands::x";
    assert_eq!(lines[0], format!("::error file={directory}/a.rhai,line=2,col=18,{title}"));
    assert!(lines[1].starts_with(&format!("::warning file={directory}/a.rhai,line=3,")));
    // The GitHub runner parses commands on both streams, after any indentation.
    assert!(run.stderr.lines().all(|line| !line.trim_start().starts_with("::")), "{}", run.stderr);
    assert_eq!(Project::default().run_script(failing_test).assert_exit_code(1).stdout, "");
}
