//! Tasks on third-party apps, on a desktop program, and the committed example.

use super::*;
use crate::support::{Django, Server, get_component_path, get_repository_path};

const TODO_TASKS: &str = r#"ai("Add {first} and {second}, complete the second, and show the active ones", #{ vars: vars });"#;

const GROUP_TASKS: &str = r#"ai("Log in as admin with {password}", #{ vars: #{ password: secret("PASSWORD") } });
    ai("Add a group called {first}", #{ vars: #{ first: vars.first } });"#;

/// A project with a recording of `tasks`, on the app at `url`.
struct RecordedApp {
    project: Project,
    url: String,
    tasks: &'static str,
}

impl RecordedApp {
    fn new(model: &ScriptedModel, url: String, tasks: &'static str) -> Self {
        let project = model.configure_project(Project::default().env("PASSWORD", Django::PASSWORD));
        let recorded = Self { project, url, tasks };
        recorded.run("Buy milk", "Pay rent", tasks).assert_passed();
        recorded
    }

    fn run(&self, first: &str, second: &str, steps: &str) -> Run {
        let (url, vars) = (&self.url, format!("#{{ first: {first:?}, second: {second:?} }}"));
        self.project.run_script(&format!("let vars = {vars}; open({url:?});\n{steps}"))
    }

    #[track_caller]
    fn assert_exported_steps_pass(&self, first: &str) {
        let steps = self
            .project
            .run_cli(&["replay", "show"])
            .assert_passed()
            .stdout
            .replace("Buy milk", first);
        assert_eq!(self.run("", "", &steps).assert_passed().json["model_calls"], 0);
    }
}

fn record_todomvc(framework: &str) -> (Server, RecordedApp) {
    let server = Server::serve_directory(
        &get_component_path("node_modules/todomvc/examples").join(framework),
    );
    let build_add_actions = |item| {
        [build_text_action("fill", "textbox", item), json!({ "do": "press", "text": "Enter" })]
    };
    let final_actions =
        [build_action("check", "Buy milk > checkbox"), build_action("click", "link \"Active")];
    let model = start_model(
        [build_add_actions("Buy milk"), build_add_actions("Pay rent"), final_actions].concat(),
        "Buy milk",
    );
    let recorded = RecordedApp::new(&model, server.get_url("/"), TODO_TASKS);
    (server, recorded)
}

fn record_django() -> (Django, RecordedApp) {
    let django = Django::start("");
    let mut plans = VecDeque::from([
        vec![
            build_text_action("fill", "textbox \"Username", "admin"),
            build_text_action("fill", "textbox \"Password", "{password}"),
            build_action("click", "button \"Log in"),
        ],
        vec![build_action("click", "link \"Groups > link \"Add")],
        vec![
            build_text_action("fill", "textbox \"Name", "Buy milk"),
            build_action("click", "button \"Save\""),
        ],
    ]);
    let model = ScriptedModel::start(move |request| match request.schema.as_str() {
        "plan" => {
            let actions = plans
                .pop_front()
                .unwrap()
                .into_iter()
                .map(|action| resolve_action(request, action));
            json!({ "actions": actions.collect::<Vec<_>>(), "done": plans.len() != 1 })
        }
        _ if request.text.contains("Add a group") => {
            build_verdict(request, "was added successfully")
        }
        _ => build_verdict(request, "heading \"Site administration"),
    });
    let recorded = RecordedApp::new(&model, django.get_url("/admin/"), GROUP_TASKS);
    (django, recorded)
}

#[test]
fn todomvc_replays_with_other_values() {
    for framework in ["react", "vue"] {
        let (_server, app) = record_todomvc(framework);
        let assertions =
            r#"assert("'Walk the dog' is visible"); assert("'Call Ada' is not visible");"#;
        assert_replayed(&app.run(
            "Walk the dog",
            "Call Ada",
            &format!("{} {assertions}", app.tasks),
        ));
        app.assert_exported_steps_pass("Buy milk");
    }
}

#[test]
fn the_django_admin_replays_with_other_values() {
    let (_django, app) = record_django();
    assert_replayed(&app.run(
        "Editors",
        "",
        &format!("{} assert(\"'2 groups' is visible\");", app.tasks),
    ));
    app.assert_exported_steps_pass("Readers");
    // The name already exists, so the form returns a validation error.
    let duplicate_run =
        app.run("Editors", "", &format!("options(#{{ assert_timeout: 500 }}); {}", app.tasks));
    assert_eq!(
        duplicate_run
            .assert_failed_with("AIError", "The recorded effect did not occur within 500 ms")
            .json["model_calls"],
        0
    );
}

#[test]
fn a_desktop_task_replays() {
    let keys = ["7", "*", "6", "="].map(|key| build_action("click", &format!("button \"{key}\"")));
    let model = start_model(keys, "42");
    let project = model.configure_project(Project::default());
    let script = r#"launch("galculator"); ai("Work out 7 times 6");"#;
    project.run_script(script).assert_passed();
    assert_replayed(&project.run_script(script));
}

#[test]
fn the_example_passes_from_its_recording() {
    let project = Project::default();
    let example = get_repository_path("scenarios/agent.rhai");
    assert_replayed(&project.run(&[example.to_str().unwrap(), "--offline"]));
}

/// Prints the median time of a replay, and of the equivalent `scripted_steps`.
fn compare_durations(name: &str, app: &RecordedApp, scripted_steps: &str) {
    const RUN_COUNT: usize = 15;
    let mut durations = [Vec::new(), Vec::new()];
    for run in 0..2 * RUN_COUNT {
        let steps = if run % 2 == 0 { app.tasks } else { scripted_steps };
        let result = app.run(&format!("Item {run}"), "Call Ada", steps);
        assert_eq!(result.assert_passed().json["model_calls"], 0);
        // Measured from the end of `open`, because browser startup would bias the ratio toward 1.
        let steps = result.json["tests"][0]["steps"].as_array().unwrap();
        let get_end_ms = |step: &Value| {
            step["start_ms"].as_f64().unwrap() + step["duration_ms"].as_f64().unwrap()
        };
        durations[run % 2]
            .push(steps.iter().map(get_end_ms).fold(0.0, f64::max) - get_end_ms(&steps[0]));
    }
    let [replay_ms, scripted_ms] = durations.map(|mut durations| {
        durations.sort_by(f64::total_cmp);
        durations[RUN_COUNT / 2]
    });
    println!(
        "{name}: replay {replay_ms:.0} ms, written {scripted_ms:.0} ms, {:.2}x",
        replay_ms / scripted_ms
    );
}

#[test]
#[ignore = "run by scripts/bench-replay"]
fn replay_beside_written_steps() {
    let scripted_steps = r#"for item in [vars.first, vars.second] { find("'What needs to be done?' field").fill(item); press("Enter"); }
        find(`checkbox in the row for ${vars.second}`).check();
        find("Active link").click();
        assert(`'${vars.first}' is visible`);"#;
    for framework in ["react", "vue"] {
        let (_server, app) = record_todomvc(framework);
        compare_durations(&format!("TodoMVC, {framework}"), &app, scripted_steps);
    }
    let scripted_steps = r#"find("Username field").fill("admin");
        find("Password field").fill(secret("PASSWORD"));
        find("Log in button").click();
        assert("the heading says 'Site administration'");
        find("first Add link").click();
        find("Name field").fill(vars.first);
        find("Save button").click();
        assert("'was added successfully' is visible");"#;
    let (_django, app) = record_django();
    compare_durations("Django admin", &app, scripted_steps);
}
