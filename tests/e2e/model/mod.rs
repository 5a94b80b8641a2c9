//! Steps that a model resolves.

mod fallback;
mod mock_provider;
mod provider_apis;
mod provider_rules;
mod providers;
mod real;

use serde_json::{Value, json};

use crate::support::{ModelRequest, Project, ScriptedModel};

/// Builds a `locate` response with the elements whose lines contain `text`.
pub fn build_locate_response(request: &ModelRequest, text: &str) -> Value {
    json!({ "elements": request.find_element_numbers(text), "box": null, "confidence": 0.9, "reasoning": "Scripted." })
}

/// Builds a `verdict` response that is true if some line contains `text`, and cites those lines.
pub fn build_verdict_response(request: &ModelRequest, text: &str) -> Value {
    let evidence = request.find_element_numbers(text);
    json!({ "holds": !evidence.is_empty(), "evidence": evidence, "reasoning": format!("Looked for {text}.") })
}

/// Creates a project whose page has `body`. A small resolution keeps screenshots cheap.
pub fn create_model_project(model: &ScriptedModel, body: &str) -> Project {
    let project = model.configure_project(Project::default());
    project.write_page("page.html", body).write_file("tdscript.toml", "resolution = '640x400'");
    project
}

/// Builds a script that opens the page and runs `steps`.
pub fn build_page_script(steps: &str) -> String {
    format!("open(\"page.html\");\n{steps}")
}
