//! `analytics` and `tdscript stats`.

use serde_json::{Value, json};

use super::ci::FLAKY_TEST;
use super::create_project;
use crate::support::ScriptedModel;

#[test]
fn stats_list_slow_flaky_and_expensive_tests() {
    let model =
        ScriptedModel::start(|_| json!({ "holds": true, "evidence": [], "reasoning": "Yes" }));
    let project = model.configure_project(create_project());
    project.run_cli(&["stats"]).assert_passed().assert_output_contains("no history");
    let tests = r#"
        test "uses model" { open("page.html"); assert("the shop looks cheerful", #{ cache: false }); }
        test "waits" { wait(300); }
        test "private" { options(#{ analytics: false }); }"#;
    project.write_page("page.html", "Hi").write_file("a.rhai", format!("{tests}\n{FLAKY_TEST}"));
    project.run(&["--retries", "1"]).assert_passed();
    project.write_file(
        ".tdscript/history.jsonl",
        project.read_file(".tdscript/history.jsonl") + "{\"truncat\n",
    );
    project.run(&["--retries", "1"]).assert_passed();

    let output = project.run_cli(&["stats"]).stdout;
    let lists: Vec<_> = output.trim_end().split("\n\n").collect();
    assert_eq!(lists[0], "6 runs of 3 tests");
    assert!(lists[1].find("waits").unwrap() < lists[1].find("intermittent").unwrap(), "{output}");
    assert_eq!(lists[2], "Flaky\n  2 flaky and 0 failed of 2 runs  a.rhai › intermittent");
    assert_eq!(
        lists[3],
        "Highest model usage\n  2 calls, 220 tokens in 2 runs  a.rhai › uses model"
    );
    let latest = project.run_cli(&["stats", "--json", "--runs", "1"]).stdout;
    assert_eq!(serde_json::from_str::<Value>(&latest).unwrap()["tests"][1]["tokens"], 110);
}
