//! `tdscript report merge`.

use serde_json::Value;

use super::{check_page, create_project};
use crate::support::Project;

fn create_suite() -> Project {
    let project = create_project();
    let generated_tests =
        r#"for n in [3, 1, 2, 5, 4] { test `case ${n}` { assert(n != 2, "two"); } }"#;
    project.write_file("z.rhai", generated_tests).write_file("first/set-up.rhai", "print(1);");
    let setup_option = r#"options(#{ setup: "first/set-up.rhai" });"#;
    project.write_file(
        "a.rhai",
        format!(r#"{setup_option} test "x" {{ assert(true); }} test "y" {{ skip("no"); }}"#),
    );
    project
}

/// Runs the shards `numbers` out of `count`, with their output in `shards/`.
fn run_shards(
    project: &Project,
    flag: &str,
    numbers: &[usize],
    count: usize,
    extra_arguments: &[&str],
) {
    for number in numbers {
        let extension = if flag == "--json" { ".json" } else { "" };
        let (shard, output) = (format!("{number}/{count}"), format!("shards/{number}{extension}"));
        project.run_cli(&[&["run", "--shard", &shard, flag, &output], extra_arguments].concat());
    }
}

fn remove_timings(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(remove_timings).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(key, _)| !key.ends_with("_ms"));
            fields.map(|(key, field)| (key.clone(), remove_timings(field))).collect()
        }
        scalar => scalar.clone(),
    }
}

#[test]
fn four_shards_merged_equal_the_unsharded_run() {
    let (project, arguments) = (create_suite(), ["z.rhai", "a.rhai", "--repeat", "2"]);
    let unsharded = project.run(&arguments);
    assert_eq!(unsharded.assert_exit_code(1).json["tests"].as_array().unwrap().len(), 15);
    run_shards(&project, "--json", &[1, 2, 3, 4], 4, &arguments);
    project
        .run_cli(&["report", "merge", "shards", "--json", "all.json"])
        .assert_exit_code(1)
        .assert_output_contains("2 failed");
    let merged = serde_json::from_str(&project.read_file("all.json")).unwrap();
    assert_eq!(remove_timings(&merged), remove_timings(&unsharded.json));
}

#[test]
fn missing_duplicate_and_mismatched_shards_are_rejected() {
    let project = create_suite();
    let assert_merge_fails = |arguments: &[&str], message: &str| {
        let arguments = [&["report", "merge", "--junit", "out.xml"], arguments].concat();
        project.run_cli(&arguments).assert_exit_code(2).assert_output_contains(message);
        assert!(!project.get_path("out.xml").exists());
    };
    run_shards(&project, "--json", &[1, 2, 4], 4, &[]);
    assert_merge_fails(&["shards"], "Shard 3/4 is missing.");
    assert_merge_fails(&["shards", "shards/2.json"], "are both shard 2/4.");
    run_shards(&project, "--json", &[3], 4, &["z.rhai"]);
    assert_merge_fails(&["shards"], "are not shards of the same run.");
    project.run_cli(&["run", "--json", "whole.json"]);
    assert_merge_fails(&["whole.json"], "its run had no `--shard`");
    assert_merge_fails(&["a.rhai"], "Cannot read a.rhai as a shard's results");
    assert_merge_fails(&["nothing.json"], "Cannot read nothing.json");
}

#[test]
fn html_shards_include_their_screenshots() {
    let (project, merge_project) = (create_project(), Project::default());
    let tests =
        r#"test "passes" { assert(true); } test "fails" { open("page.html"); assert(false); }"#;
    project.write_page("page.html", "Hi").write_file("a.rhai", tests);
    // The third shard has no test.
    run_shards(&project, "--html", &[1, 2, 3], 3, &["--set", "dashcam=false"]);
    std::fs::rename(project.get_path("shards"), merge_project.get_path("shards")).unwrap();
    drop(project);
    merge_project.run_cli(&["report", "merge", "shards", "--html", "all"]).assert_exit_code(1);
    std::fs::remove_dir_all(merge_project.get_path("shards")).unwrap();
    let steps = r#"
        assert("'1 passed' is visible");
        assert_eq(css("img.screen").js("image => image.decode().then(() => image.naturalWidth)"), 400);"#;
    check_page(&format!("file://{}", merge_project.get_path("all/index.html").display()), steps);
}
