//! The model, the cache and `ai()` on a desktop. The scripted model tests the integration, not accuracy.

use serde_json::{Value, json};

use super::support::TK_LIST;
use crate::support::{ModelRequest, Project, Run, ScriptedModel};

fn get_resolution_source(run: &Run, action: &str) -> Value {
    let steps = run.json["tests"][0]["steps"].as_array().unwrap();
    steps.iter().find(|step| step["action"] == action).unwrap()["by"].clone()
}

#[test]
fn cached_responses_for_a_gtk_application_are_reused_until_the_screen_changes() {
    let model = ScriptedModel::start(|request| match request.find_element_number("button \"7\"") {
        Some(seven) if request.schema == "locate" => {
            json!({ "elements": [seven], "confidence": 0.9, "reasoning": "" })
        }
        _ => json!({ "holds": true, "evidence": [], "reasoning": "" }),
    });
    let project = model.configure_project(Project::default());
    let script = r#"
        launch("galculator");
        find("the key for the number of days in a week").click();
        type(read_text("more.txt"));
        assert("the result looks like a prime");"#;
    project.write_file("more.txt", "1").run_script(script).assert_passed();
    assert_eq!(model.take_requests().len(), 2);

    let second_run = project.run(&["--offline", "test.rhai"]);
    assert_eq!(
        [
            get_resolution_source(second_run.assert_passed(), "find"),
            get_resolution_source(&second_run, "assert")
        ],
        ["cache", "cache"]
    );
    project
        .write_file("more.txt", "2")
        .run(&["--offline", "test.rhai"])
        .assert_failed_with("ModelRequiredError", "prime");
}

/// Swaps the rows after a passing run, so that the cached response refers to the wrong row's button.
fn check_swapped_rows_are_not_clicked(build_response: fn(&[usize]) -> Value) {
    let model = ScriptedModel::start(move |request| {
        build_response(&request.find_element_numbers("button \"Delete\""))
    });
    let project = model.configure_project(Project::default());
    project.write_file("list.tcl", TK_LIST);
    let script = r#"
        launch("wish list.tcl -geometry +0+0 " + read_text("names.txt"));
        find("whatever gets rid of Bob", #{ timeout: 0 }).click();
        assert("'Deleted Robert' is visible", #{ timeout: 30000 });"#;
    project.write_file("names.txt", "Alice Robert").run_script(script).assert_passed();
    assert_eq!(
        get_resolution_source(project.run(&["--offline", "test.rhai"]).assert_passed(), "find"),
        "cache"
    );

    project.write_file("names.txt", "Robert Alice");
    project
        .run(&["--offline", "test.rhai"])
        .assert_failed_with("ModelRequiredError", "gets rid of Bob");
}

#[test]
fn cached_ocr_button_is_not_reused_in_another_row() {
    check_swapped_rows_are_not_clicked(
        |buttons| json!({ "elements": [buttons[1]], "confidence": 0.9, "reasoning": "" }),
    );
}

#[test]
fn cached_pixel_region_is_not_reused_in_another_row() {
    check_swapped_rows_are_not_clicked(
        |_| json!({ "elements": [], "box": [175, 70, 245, 98], "confidence": 0.9, "reasoning": "" }),
    );
}

/// Starts a model that clicks the result of `select_elements`, then cites the line that contains `evidence`.
fn start_agent_model(
    select_elements: fn(&ModelRequest) -> Vec<usize>,
    evidence: &'static str,
) -> ScriptedModel {
    ScriptedModel::start(move |request| match request.schema.as_str() {
        "plan" => {
            let clicks = select_elements(request)
                .into_iter()
                .map(|element| json!({ "do": "click", "element": element }));
            json!({ "actions": clicks.collect::<Vec<_>>(), "done": true })
        }
        _ => json!({ "holds": true, "evidence": request.find_element_numbers(evidence) }),
    })
}

#[test]
fn task_on_a_gtk_application_is_replayed_and_its_postcondition_is_checked() {
    let select_keys = |request: &ModelRequest| {
        ["7", "*", "6", "="]
            .map(|key| request.find_element_number(&format!("button \"{key}\"")).unwrap())
            .to_vec()
    };
    let model = start_agent_model(select_keys, "\"42\"");
    let project = model.configure_project(Project::default());
    let script = r#"
        options(#{ assert_timeout: 1000, find_timeout: 1000 });
        launch("galculator");
        type(read_text("before.txt"));
        print(ai("Multiply 7 by 6").tier);"#;
    project.write_file("before.txt", "").run_script(script).assert_passed();
    assert_eq!(project.run(&["--offline", "test.rhai"]).assert_passed().stdout.trim(), "replay");
    project
        .write_file("before.txt", "1")
        .run(&["--offline", "test.rhai"])
        .assert_failed_with("AIError", "42");
}

#[test]
fn replay_of_an_ocr_button_follows_its_row() {
    let model = start_agent_model(
        |request| vec![request.find_element_numbers("button \"Delete\"")[1]],
        "Deleted Robert",
    );
    let project = model.configure_project(Project::default());
    project.write_file("list.tcl", TK_LIST);
    let script = r#"
        launch("wish list.tcl " + read_text("names.txt"));
        ai("Remove Bob");
        assert("'Deleted Robert' is visible");"#;
    project.write_file("names.txt", "Alice Robert").run_script(script).assert_passed();
    project
        .write_file("names.txt", "Robert Alice")
        .run(&["--offline", "test.rhai"])
        .assert_passed();
}
