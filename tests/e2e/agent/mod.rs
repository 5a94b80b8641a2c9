//! `ai()` with a scripted model. These tests cover the handling of responses, not model quality.

mod app_profile;
mod apps;
mod changes;
mod controller;
mod recordings;
mod verdicts;

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{ModelRequest, Project, Run, ScriptedModel};

const SHOP_PAGE: &str = include_str!("shop.html");

/// Short timeouts and a small viewport keep the tests fast.
const SETTINGS: &str = "find_timeout = 1500\nassert_timeout = 1000\nresolution = '640x480'\n";

/// Builds a plan action. `line` is a substring of its element line; `a > b` selects the first `b`
/// after `a`.
fn build_action(command: &str, line: &str) -> Value {
    json!({ "do": command, "element": line })
}

fn build_text_action(command: &str, line: &str, text: &str) -> Value {
    json!({ "do": command, "element": line, "text": text })
}

fn find_element_number(request: &ModelRequest, line: &str) -> Option<usize> {
    let find_next = |start: usize, part: &str| {
        request.find_element_numbers(part).into_iter().find(|&number| number >= start)
    };
    line.split(" > ").try_fold(0, find_next)
}

/// Replaces the `element` substring of `action` with its number in `request`.
fn resolve_action(request: &ModelRequest, mut action: Value) -> Value {
    if let Some(line) = action["element"].as_str() {
        let found = find_element_number(request, line);
        action["element"] = found.unwrap_or_else(|| panic!("no {line} in {}", request.text)).into();
    }
    action
}

/// Builds a verdict that is true, and cites the line, if an element line contains `evidence_text`.
fn build_verdict(request: &ModelRequest, evidence_text: &str) -> Value {
    let evidence = Vec::from_iter(find_element_number(request, evidence_text));
    json!({ "holds": !evidence.is_empty(), "evidence": evidence, "reasoning": "As listed." })
}

/// Starts a model that plans one of `actions` per request, and then reports `done`.
fn start_model(
    actions: impl IntoIterator<Item = Value>,
    evidence_text: &'static str,
) -> ScriptedModel {
    let mut actions = VecDeque::from_iter(actions);
    ScriptedModel::start(move |request| match request.schema.as_str() {
        "plan" => {
            let next =
                Vec::from_iter(actions.pop_front().map(|action| resolve_action(request, action)));
            json!({ "actions": next, "done": next.is_empty(), "reasoning": "" })
        }
        "locate" => json!({ "elements": [] }),
        _ => build_verdict(request, evidence_text),
    })
}

fn build_add_blue_action() -> Value {
    build_action("click", "Blue T-shirt > button")
}

fn build_order_actions() -> [Value; 3] {
    [
        build_add_blue_action(),
        build_text_action("fill", "textbox \"Name\"", "Ada"),
        build_action("click", "Place order"),
    ]
}

/// Creates a project that uses `model`, with `page` as `page.html`.
fn create_project(model: &ScriptedModel, page: &str) -> Project {
    let project = model.configure_project(Project::default());
    project.write_page("page.html", page).write_file("tdscript.toml", SETTINGS);
    project
}

/// Opens `page.html`, and runs `steps`.
fn run_on_page(project: &Project, steps: &str) -> Run {
    project.run_script(&format!("open(\"page.html\");\n{steps}"))
}

fn list_recordings(project: &Project) -> Vec<PathBuf> {
    let files = std::fs::read_dir(project.get_path("replays")).into_iter().flatten();
    files.map(|file| file.unwrap().path()).collect()
}

#[track_caller]
fn assert_replayed(run: &Run) {
    assert_eq!(run.assert_passed().json["model_calls"], 0, "{}", run.get_output());
    assert!(
        run.get_output().contains("replayed") && !run.get_output().contains("Healed"),
        "{}",
        run.get_output()
    );
}

fn take_schema_names(model: &ScriptedModel) -> String {
    model
        .take_requests()
        .iter()
        .map(|request| request.schema.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}
