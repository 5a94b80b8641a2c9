//! `TD_LOG`.

use crate::support::{Project, Run};

/// Returns the lines of stderr that are log events.
fn get_log_lines(run: &Run) -> Vec<&str> {
    run.stderr.lines().filter(|line| line.contains(" tdscript::")).collect()
}

#[test]
fn log_is_off_by_default_and_filtered_by_target() {
    let run_with_filter = |filter| Project::default().env("TD_LOG", filter).run_script("print(1);");
    assert_eq!(get_log_lines(run_with_filter("").assert_passed()), [""; 0]);
    let run = run_with_filter("warn, tdscript::runner::worker=debug");
    let lines = get_log_lines(run.assert_passed());
    assert_eq!(lines.len(), 2, "{lines:#?}");
    assert!(lines[0].contains("DEBUG") && lines[0].contains("test started"), "{lines:#?}");
    assert!(lines[1].contains("test finished index=0 status=Passed"), "{lines:#?}");
    assert_eq!(run.stdout, "1\n");
}

#[test]
fn log_redacts_secrets_and_typed_passwords() {
    let project = Project::default().env("TD_LOG", "trace").env("KEY", "canary-4711");
    // A weak password is a secret of its own test only, so the second test's title has it in the
    // report. The log of a process is redacted with the passwords of all its tests.
    let script = r#"let key = secret("KEY");
        test "types" {
            open("page.html");
            find("Password field").fill(env("TYPED"));
            find("Key field").fill(key);
        }
        test `after ${env("TYPED")}` { assert(true); }"#;
    let project = project.env("TYPED", "weakpw");
    project
        .write_page("page.html", "<input type=password aria-label=Password><input aria-label=Key>");
    // This file is loaded after a.rhai, which declares the secret that its name contains.
    project.write_file("canary-4711.rhai", "print(1);");
    let run = project.write_file("a.rhai", script).run(&["--workers", "1"]);
    let log = get_log_lines(run.assert_passed()).join("\n");
    assert!(log.contains(r#"loading script script="****.rhai""#), "{log}");
    assert!(log.contains(r#"title="a.rhai › after ****""#), "{log}");
    assert!(!log.contains("canary-4711") && !log.contains("weakpw"), "{log}");
}

#[test]
fn invalid_filter_is_rejected_before_any_test_runs() {
    for filter in ["verbose", "tdscript=verbose", "tdscript=debug=1", "driver=trace"] {
        let run = Project::default().env("TD_LOG", filter).run_script("print(1);");
        run.assert_exit_code(2).assert_output_contains(&format!("Invalid TD_LOG value {filter:?}"));
        assert_eq!(run.stdout, "");
    }
}
