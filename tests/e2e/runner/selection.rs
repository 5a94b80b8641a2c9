//! Projects, and the flags that select and order tests.

use serde_json::{Value, json};

use super::list_outcomes;
use crate::support::Project;

const GROUPED_TESTS: &str = r#"
    describe "cart @smoke" {
        test "adds" { assert(get_project_name() != "phone" || env("FIXED") != ()); }
        describe "guest" { test "adds" { assert(true); } }
    }
    test "adds" { assert(true); }"#;

fn create_matrix_project() -> Project {
    let project = Project::default();
    project
        .write_file("tdscript.toml", "[projects.wide]\n[projects.phone]\nresolution = '300x200'")
        .write_file("a.rhai", GROUPED_TESTS);
    project
}

fn list_titles(project: &Project, flags: &[&str]) -> Vec<String> {
    let run = project.run_cli(&[&["run", "--list"], flags].concat());
    run.assert_passed().stdout.lines().map(Into::into).collect()
}

#[test]
fn list_shows_what_the_filters_select() {
    let project = create_matrix_project();
    let titles =
        ["a.rhai › cart @smoke › adds", "a.rhai › cart @smoke › guest › adds", "a.rhai › adds"];
    let expected = ["wide", "phone"].map(|name| titles.map(|title| format!("[{name}] {title}")));
    assert_eq!(list_titles(&project, &[]), expected.concat());
    let flags = ["--project", "phone", "--grep", "@smoke", "--grep-invert", "other|GUEST"];
    assert_eq!(list_titles(&project, &flags), expected[1][..1]);
    project.run_cli(&["run", "--list", "--grep", "phone"]).assert_exit_code(4);
    assert!(!project.get_path(".tdscript").exists());
    project.run_cli(&["check"]).assert_output_contains("1 file with 6 tests");

    project.write_file("b.rhai", "missing();");
    for arguments in [&["run", "--list"][..], &["run"]] {
        let output = project.run_cli(arguments).assert_exit_code(2).get_output();
        assert_eq!(output.matches("There is no function").count(), 1, "{output}");
    }
}

#[test]
fn reports_and_last_failed_distinguish_groups_and_projects() {
    let project = create_matrix_project().env("GITHUB_ACTIONS", "true");
    let run = project.run(&["--junit", "junit.xml"]);
    run.assert_exit_code(1).assert_output_contains("title=[phone] a.rhai › cart @smoke › adds::");
    let test = &run.json["tests"][4];
    assert_eq!(
        json!([test["project"], test["groups"], test["name"]]),
        json!(["phone", ["cart @smoke", "guest"], "adds"])
    );
    let junit = project.read_file("junit.xml");
    assert!(junit.contains(r#"<testsuite name="[phone] a.rhai""#), "{junit}");
    assert!(junit.contains(r#"<testcase name="[wide] cart @smoke › guest › adds""#), "{junit}");

    assert_eq!(list_titles(&project, &["--last-failed"]), ["[phone] a.rhai › cart @smoke › adds"]);
    project.write_file(".env", "FIXED=1").run(&["--last-failed"]).assert_passed();
    project.run(&["--last-failed"]).assert_exit_code(4);
}

#[test]
fn invalid_projects_are_errors() {
    let project = create_matrix_project();
    project
        .run(&["--project", "tablet"])
        .assert_exit_code(2)
        .assert_output_contains("are: phone, wide");
    for (config, expected) in [
        ("[projects.a]\nresolutoin = '1x1'", "tdscript.toml:2:1"),
        ("[projects.a]\nworkers = 2", "`projects.a.workers` applies to the whole run"),
        ("[projects.Phone]\n[projects.phone]", "would share its directories"),
        ("projects = ['a']", "`[projects.NAME]`"),
    ] {
        project
            .write_file("tdscript.toml", config)
            .run(&[])
            .assert_exit_code(2)
            .assert_output_contains(expected);
    }
}

#[test]
fn projects_have_their_own_baselines_and_artifacts() {
    let project = Project::default();
    let config = "resolution = '200x100'\n[projects.light]\ncolor_scheme = 'light'\n[projects.dark]\ncolor_scheme = 'dark'";
    project
        .write_file("tdscript.toml", config)
        .write_page("page.html", "<style>:root { color-scheme: light dark }</style><h1>Shop</h1>")
        .write_file(
            "a.rhai",
            r#"open("page.html"); screenshot("page"); assert_screenshot("home");"#,
        );
    project.run(&["--update"]).assert_passed();
    for name in ["light", "dark"] {
        project.run(&["--project", name]).assert_passed();
    }
    for name in ["light", "dark"] {
        assert!(project.get_path(&format!("baselines/a/{name}/home-linux-200x100.png")).is_file());
        assert!(project.get_path(&format!(".tdscript/screenshots/a-{name}/page.png")).is_file());
    }
}

#[test]
fn failed_hook_is_merged_from_shards_and_reruns_its_tests() {
    let project = Project::default();
    let script = r#"before_all { print("seed"); }
        describe "g" {
            after_all { assert(env("FIXED") != ()); }
            test "a" { assert(true); }
            test "b" { assert(true); }
        }
        test "c" { assert(true); }"#;
    project.write_file("a.rhai", script);
    for number in [1, 2] {
        let (shard, path) = (format!("{number}/2"), format!("shards/{number}.json"));
        assert_eq!(project.run_cli(&["run", "--shard", &shard, "--json", &path]).stdout, "seed\n");
    }
    let mut merged = project.run_cli(&["report", "merge", "shards", "--json", "merged.json"]);
    merged.json = serde_json::from_str(&project.read_file("merged.json")).unwrap();
    assert_eq!(
        list_outcomes(merged.assert_exit_code(1)),
        ["a: passed", "b: passed", "after_all: failed", "c: passed"]
    );
    assert_eq!(merged.json["hooks"][0]["hook"], "before_all");

    let run = project.write_file(".env", "FIXED=1").run(&["--last-failed"]);
    assert_eq!(list_outcomes(&run), ["a: passed", "b: passed"]);
    project.run(&["--last-failed"]).assert_exit_code(4);
}

#[test]
fn max_failures_stops_the_run() {
    let project = Project::default();
    project.write_file("a.rhai", "for n in 1..=4 { test `t${n}` { assert(n == 2); } }");
    let run = project.run(&["--workers", "1", "--max-failures", "2"]);
    assert_eq!(list_outcomes(&run), ["t1: failed", "t2: passed", "t3: failed", "t4: skipped"]);
    project.run(&["--max-failures", "0"]).assert_exit_code(2);
}

#[test]
fn fail_on_flaky_fails_the_run_and_its_merged_report() {
    let project = Project::default();
    project.write_file("a.rhai", r#"exec("rm marker || { touch marker; false; }");"#);
    project.run(&["--retries", "1"]).assert_passed();
    let flags = ["run", "--retries", "1", "--fail-on-flaky", "--shard", "1/1", "--json", "1.json"];
    project
        .run_cli(&flags)
        .assert_exit_code(1)
        .assert_output_contains("flaky, with --fail-on-flaky");
    project.run_cli(&["report", "merge", "1.json"]).assert_exit_code(1);
}

#[test]
fn shuffle_prints_a_seed_that_reproduces_its_order() {
    let project = Project::default();
    let script = r#"for n in 10..30 { test `t${n}` { print(n); } }
        describe "g" { before_all { print("("); } after_all { print(")"); } for n in 0..3 { test `t${n}` { print("g"); } } }"#;
    project.write_file("tests/a.rhai", script);
    let run_with = |flags: &[&str]| project.run(&[&["--workers", "1"], flags].concat());
    let shuffled = run_with(&["--shuffle", "tests"]);
    let flag = format!("--shuffle={}", shuffled.json["shuffle_seed"]);
    shuffled.assert_passed().assert_output_contains(&flag).assert_output_contains("(\ng\ng\ng\n)");
    assert_eq!(run_with(&[&flag]).stdout, shuffled.stdout);
    assert_ne!(run_with(&["--shuffle", "1"]).stdout, run_with(&["--shuffle", "2"]).stdout);
    assert_eq!(list_outcomes(&shuffled), list_outcomes(&run_with(&[])));

    let mut titles = list_titles(&project, &[&flag]);
    titles.retain(|title| title.contains("t1"));
    assert_eq!(list_titles(&project, &[&flag, "--grep", "t1"]), titles);
    run_with(&["--shuffle=abc"])
        .assert_exit_code(2)
        .assert_output_contains("must be a non-negative integer");
}

#[test]
fn timings_balance_shards_by_duration() {
    let project = Project::default();
    let script = r#"for name in ["a", "b", "c", "d", "new"] { test name { assert(true); } }"#;
    let record = |file: &str, name: &str, duration_ms: u32, attempts: u32| json!({ "file": file, "name": name, "duration_ms": duration_ms, "attempts": attempts });
    let write_report = |tests: &[Value], hooks: &[Value]| {
        project.write_file(
            "old.json",
            json!({ "version": 1, "tests": tests, "hooks": hooks }).to_string(),
        );
    };
    let list_shard = |shard| {
        list_titles(&project, &["--shard", shard, "--timings", "old.json"])
            .join(" ")
            .replace(".rhai › ", ":")
    };
    project.write_file("x.rhai", script);
    // `b` took 100 ms for each attempt, and `new` counts as the median, 200 ms.
    let durations = [("a", 150, 1), ("b", 300, 3), ("c", 900, 1), ("d", 200, 1), ("new", 0, 0)];
    write_report(
        &durations
            .map(|(name, duration_ms, attempts)| record("x.rhai", name, duration_ms, attempts)),
        &[],
    );
    assert_eq!([list_shard("1/2"), list_shard("2/2")], ["x:c", "x:d x:new x:a x:b"]);

    // An expensive hook keeps its file's tests in one shard.
    let script =
        r#"before_all { print(1); } test "a" { assert(true); } test "b" { assert(true); }"#;
    project.write_file("x.rhai", script).write_file("y.rhai", script);
    let tests = [("x.rhai", "a"), ("x.rhai", "b"), ("y.rhai", "a"), ("y.rhai", "b")];
    write_report(
        &tests.map(|(file, name)| {
            record(file, name, if name == "a" { 20 } else { 10 } + u32::from(file == "y.rhai"), 1)
        }),
        &["x.rhai", "y.rhai"].map(|file| record(file, "before_all", 5000, 1)),
    );
    assert_eq!([list_shard("1/2"), list_shard("2/2")], ["y:a y:b", "x:a x:b"]);

    project.run_cli(&["run", "--json", "real.json"]).assert_passed();
    project.run(&["--timings", "real.json"]).assert_passed();
    for path in ["missing.json", "x.rhai"] {
        project.run(&["--timings", path]).assert_exit_code(2).assert_output_contains(path);
    }
}
