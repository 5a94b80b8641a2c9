//! `tdscript repl` with piped input.

use std::io::{Seek, Write};

use super::SandboxProject;
use crate::support::{Project, Run};

fn run_piped_repl(project: &Project, args: &[&str], lines: &str) -> Run {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(lines.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let output = project.build_command(&[&["repl"], args].concat()).stdin(input).output().unwrap();
    let to_string = |bytes| String::from_utf8(bytes).unwrap();
    let (stdout, stderr) = (to_string(output.stdout), to_string(output.stderr));
    Run { status: output.status.code(), stdout, stderr, json: Default::default() }
}

#[test]
fn definitions_persist_across_entries_and_no_entry_runs_twice() {
    let project = Project::default().env("PIN", "canary-4711");
    project.write_file("lib.rhai", "fn twice(n) { n * 2 }");
    let lines = "\u{feff}let n = 1 // one\r\nn += 1;\nconst K = 10;\n\nfn f(x) {\n  x + K\n}\nf(n)\n\
        fn f(x) { x - K }\nimport \"lib\" as lib\nlet g = |x| x + n\nlib::twice(f(g.call(1)))\n\
        print(\"once\")\n[secret(\"PIN\"), \"a\"]\n";
    assert_eq!(
        run_piped_repl(&project, &[], lines).assert_passed().stdout,
        "12\n-14\nonce\n[\"****\", \"a\"]\n"
    );
}

#[test]
fn deferred_calls_run_when_the_session_ends() {
    let lines = "defer(|| print(1))\ndefer(|| assert(false))\ndefer(|| print(2))\nprint(3)\n";
    let run = run_piped_repl(&Project::default(), &[], lines);
    assert_eq!(run.assert_output_contains("A deferred call failed").stdout, "3\n2\n1\n");
}

#[test]
fn first_failure_ends_piped_input_with_its_exit_code() {
    let project = Project::default();
    let run = run_piped_repl(&project, &[], "1\nassert(false)\n2\n");
    assert_eq!(run.assert_exit_code(1).assert_output_contains("repl:2:1").stdout, "1\n");
    run_piped_repl(&project, &[], "fnid(\"a\")").assert_exit_code(2).assert_output_contains("fnid");
    run_piped_repl(&project, &[], "if true {").assert_exit_code(2);
    run_piped_repl(&project, &[], "test \"a\" { }")
        .assert_exit_code(2)
        .assert_output_contains("runs as a single test");
}

#[test]
fn repl_creates_a_persistent_sandbox_and_reconnects_to_it() {
    let project = SandboxProject::default();
    project.write_page("page.html", "<label>Name <input></label>");
    let lines = "open(\"page.html\")\nlet name = find(\"Name field\")\nname.fill(\"Ada\");";
    run_piped_repl(&project, &["--set", "keep_alive=60000"], lines)
        .assert_passed()
        .assert_output_contains(&project.read_last_id());
    let run = run_piped_repl(&project, &[&project.read_last_id()], "find(\"Name field\").value()");
    assert_eq!(run.assert_passed().stdout, "\"Ada\"\n");
}

#[test]
fn app_error_fails_its_entry() {
    let project = Project::default();
    project.write_page("page.html", "<button onclick='undefinedFunction()'>Pay</button>");
    run_piped_repl(&project, &[], "open(\"page.html\")\nfind(\"Pay button\").click()\n")
        .assert_exit_code(1)
        .assert_output_contains("undefinedFunction is not defined")
        .assert_output_contains("repl:2:");
}
