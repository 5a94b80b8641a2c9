//! Files that a release stored open in the current build. See `tests/formats/README.md`.

use std::process::Command;

use serde_json::Value;

use crate::support::{Project, get_repository_path};

fn copy_version_1_project() -> Project {
    let project = Project::default();
    let source = get_repository_path("tests/formats/v1/.");
    assert!(
        Command::new("cp").arg("-r").arg(source).arg(project.root()).status().unwrap().success()
    );
    std::fs::rename(project.get_path("data"), project.get_path(".tdscript")).unwrap();
    project
}

/// Asserts that `actual` has every key and item of `expected`, with equal values.
#[track_caller]
fn assert_json_includes(actual: &Value, expected: &Value) {
    match expected {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| assert_json_includes(&actual[key], field));
        }
        Value::Array(items) => {
            assert_eq!(actual.as_array().map(Vec::len), Some(items.len()), "{actual}");
            (0..items.len()).for_each(|index| assert_json_includes(&actual[index], &items[index]));
        }
        _ => assert_eq!(actual, expected),
    }
}

#[test]
fn cache_entries_are_listed_and_reused() {
    let project = copy_version_1_project();
    project
        .run_cli(&["cache", "list"])
        .assert_output_contains("\"the color of a sunset\": 1 element")
        .assert_output_contains("\"the palette looks tidy\": true");
    let run = project.run(&["--offline", "cache.rhai"]);
    let steps = &run.assert_passed().json["tests"][0]["steps"];
    assert_eq!([&steps[1]["by"], &steps[2]["by"]], ["cache", "cache"]);
}

#[test]
fn recording_replays_unchanged() {
    let project = copy_version_1_project();
    let recording = project.read_file("replays/replay.json");
    assert_eq!(project.run(&["--offline", "replay.rhai"]).assert_passed().stdout, "replay\n");
    assert_eq!(project.read_file("replays/replay.json"), recording);
}

#[test]
fn recording_of_widgets_replays_against_their_markup() {
    let run = copy_version_1_project().run(&["--offline", "widgets.rhai"]);
    assert_eq!(run.assert_passed().stdout, "replay\n");
}

#[test]
fn baseline_matches() {
    copy_version_1_project().run(&["baseline.rhai"]).assert_passed();
}

#[test]
fn saved_state_restores_cookies_and_storage() {
    copy_version_1_project().run(&["state.rhai"]).assert_passed();
}

#[test]
fn history_gives_the_same_statistics() {
    let project = copy_version_1_project();
    let output = project.run_cli(&["stats", "--json"]).stdout;
    let [actual, expected] =
        [output, project.read_file("stats.json")].map(|json| serde_json::from_str(&json).unwrap());
    assert_json_includes(&actual, &expected);
}

#[test]
fn shard_reports_merge_with_every_test_and_step() {
    let project = copy_version_1_project();
    project.run_cli(&["report", "merge", "shards", "--json", "merged.json"]).assert_exit_code(1);
    let read_tests = |name| {
        let report: Value = serde_json::from_str(&project.read_file(name)).unwrap();
        report["tests"].as_array().unwrap().clone()
    };
    let merged = read_tests("merged.json");
    let stored = [read_tests("shards/1.json"), read_tests("shards/2.json")].concat();
    assert_eq!((merged.len(), stored.len()), (3, 3));
    for expected in &stored {
        let actual = merged.iter().find(|test| test["name"] == expected["name"]).unwrap();
        assert_json_includes(actual, expected);
    }
}
