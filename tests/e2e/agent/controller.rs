//! The agent loop: its allowed actions, its prompts and its termination conditions.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::response::{Html, Redirect};
use axum::routing::{any, get};

use super::*;
use crate::support::Server;

const COUNTER_PAGE: &str =
    "<button onclick='this.nextSibling.data++'>More</button>0 <button>Dead</button>";

/// Starts a model whose plan is always `action`, and whose verdict is always false.
fn start_repeating_model(action: Value) -> ScriptedModel {
    start_model(std::iter::repeat_n(action, 100), "never")
}

#[track_caller]
fn assert_task_fails(model: &ScriptedModel, options: &str, text: &str, class: &str) -> Run {
    let run = run_on_page(
        &create_project(model, COUNTER_PAGE),
        &format!("ai(\"Count\", #{{ {options} }});"),
    );
    assert_eq!(run.assert_failed_with("AIError", text).json["tests"][0]["failure_class"], class);
    run
}

#[test]
fn controller_cannot_report_success_without_the_judge() {
    let model = start_model([], "never");
    let script = r#"let error = ();
        try { act("Add the {what}", #{ tries: 3, vars: #{ what: "hat" } }); } catch (e) { error = e; }
        assert_eq([error.name, error.task, error.tries, error.max_tries], ["AIError", "Add the hat", 3, 3]);
        assert(error.duration > 0 && error.cause.message.contains("As listed."));
        print(error.message);"#;
    let project = create_project(&model, SHOP_PAGE);
    run_on_page(&project, script)
        .assert_passed()
        .assert_output_contains("AI failed: The judge found the task incomplete.")
        .assert_output_contains(
            "\n\n=== AI Execution Details ===\nTask: \"Add the hat\"\nTries: 3/3\nDuration: ",
        );
    assert_eq!(take_schema_names(&model), "plan verdict plan verdict plan verdict");
    assert_eq!(list_recordings(&project).len(), 0);
}

#[test]
fn each_limit_ends_the_task() {
    let model = start_repeating_model(build_action("click", "More"));
    assert_task_fails(&model, "max_steps: 2", "`max_steps` (2)", "timeout");
    assert_eq!(take_schema_names(&model), "plan plan");
    assert_task_fails(&model, "max_execution_time: 700", "`max_execution_time`", "timeout");
}

#[test]
fn loop_detection_ends_the_task() {
    let model = start_repeating_model(build_action("click", "Dead"));
    assert_task_fails(&model, "", "the same page state", "loop");
    assert_eq!(take_schema_names(&model), "plan plan verdict plan verdict");
}

#[test]
fn judge_runs_at_judge_frequency() {
    for (frequency, line, expected) in [
        ("EveryStep", "More", "plan verdict plan verdict"),
        ("EveryNSteps:2", "More", "plan plan verdict plan plan verdict"),
        ("OnStagnation:1", "Dead", "plan verdict plan verdict"),
    ] {
        let model = start_repeating_model(build_action("click", line));
        assert_task_fails(
            &model,
            &format!("tries: 2, judge_frequency: {frequency:?}"),
            "judge",
            "assertion",
        );
        assert_eq!(take_schema_names(&model), expected);
    }
}

#[test]
fn invalid_response_is_an_ai_error() {
    let model = ScriptedModel::start(|_| json!({ "actions": [{ "do": "click", "element": 999 }] }));
    let run = run_on_page(&create_project(&model, COUNTER_PAGE), r#"ai("Count");"#);
    assert_eq!(
        run.assert_exit_code(3).assert_output_contains("there is no element 999").get_error()["name"],
        "AIError"
    );
    assert_eq!(take_schema_names(&model), "plan plan");
}

#[test]
fn forbidden_actions_are_refused_and_reported_to_the_model() {
    let external = Server::start(Router::new().route("/", get(|| async { "Elsewhere" })));
    let url = external.get_url("/");
    let page = format!(
        "<a href={url}>Link</a><button onclick=\"location = '{url}'\">Leave</button>
         <button onclick=\"window.open('{url}')\">Tab</button><input aria-label=Note>"
    );
    let build_open_action = |url: &str| json!({ "do": "open", "text": url });
    let refused = [
        (json!({ "do": "exec", "text": "touch made" }), "`exec` is not one of the allowed actions"),
        (
            build_text_action("upload", "Link", "tdscript.toml"),
            "`upload` is not one of the allowed actions",
        ),
        (build_open_action(&url), "is outside the allowed domains"),
        (build_open_action("tdscript.toml"), "is outside the allowed domains"),
        (build_open_action("javascript:document.title = 1"), "is outside the allowed domains"),
        (build_action("click", "Link"), "is outside the allowed domains"),
        (build_action("click", "Leave"), "it led to"),
        (build_action("click", "Tab"), "it led to"),
        (build_text_action("fill", "Note", "{{secret:OTHER}}"), "the task has no {{secret:OTHER}}"),
    ];
    let model = start_model(refused.clone().map(|(action, _)| action), "Leave");
    let project = create_project(&model, &page).env("OTHER", "not for the task");
    run_on_page(&project, r#"secret("OTHER"); ai("Stay"); assert_eq(tabs().len(), 1);"#)
        .assert_passed();
    for (request, (_, expected)) in model.take_requests()[1..].iter().zip(refused) {
        assert!(request.text.lines().last().unwrap().contains(expected), "{}", request.text);
        assert!(!request.text.contains("Elsewhere"));
    }
    assert!(!project.get_path("made").exists());

    let allowed = format!("ai(\"Go\", #{{ allowed_domains: [\"127.0.0.1:{}\"] }});", external.port);
    run_on_page(
        &create_project(&start_model([build_action("click", "Link")], "Elsewhere"), &page),
        &allowed,
    )
    .assert_passed();
}

#[test]
fn script_functions_are_tools_and_are_replayed() {
    let actions = [
        json!({ "do": "check_stock" }),
        json!({ "do": "assert", "text": "'Sold out' is visible" }),
        json!({ "do": "code", "args": { "length": 4 } }),
        build_text_action("fill", "textbox \"Name\"", "1111"),
        json!({ "do": "order" }),
    ];
    let model = start_model(actions, "Ordered");
    let project = create_project(&model, SHOP_PAGE);
    let build_script = |digit: u32, length: u32| {
        format!(
            r#"fn order() {{ find("Place order button").click() }}
            let digit = "{digit}";
            options(#{{ actions: [
                #{{ name: "check_stock", description: "Checks the stock", run: || assert(false, "no stock") }},
                #{{ name: "code", description: "Makes a code", run: |length| {{ let c = ""; c.pad(length, digit); c }} }},
                #{{ name: "order", description: "Orders", run: Fn("order") }},
            ] }});
            ai("Order with a code of {{n}} digits", #{{ vars: #{{ n: {length} }} }});
            print(js("$('#outcome').textContent"));"#
        )
    };
    run_on_page(&project, &build_script(1, 4)).assert_passed();
    let last = &model.take_requests()[5];
    for expected in ["Failed (false): Assertion failed: no stock", "Gave false.", "Gave \"1111\"."]
    {
        assert!(last.text.contains(expected), "{}", last.text);
    }
    assert!(last.body.to_string().contains("code: Makes a code"));
    assert_replayed(
        run_on_page(&project, &build_script(7, 6)).assert_output_contains("for 777777"),
    );
}

#[test]
fn coordinate_mode_lists_no_elements_and_writes_no_recording() {
    let page = "<button style='position: fixed; left: 0; top: 0; width: 200px; height: 99px'
        onclick=\"this.textContent = 'Hit'\">Aim</button>";
    let model = start_model([json!({ "do": "click", "x": 100, "y": 50 })], "Hit");
    let project = create_project(&model, page);
    run_on_page(&project, r#"ai("Hit it", #{ element_grounding: false });"#).assert_passed();
    let first = &model.take_requests()[0];
    assert_eq!((first.list_elements().count(), first.decode_images().len()), (0, 1));
    assert_eq!(list_recordings(&project).len(), 0);
}

#[test]
fn controller_and_judge_have_separate_settings() {
    let model = start_model(vec![build_action("click", "More"); 4], "\"4");
    let project = create_project(&model, COUNTER_PAGE);
    project.write_file("drive.md", "Drive gently.").write_file("judge.md", "Judge strictly.");
    let script = r#"options(#{ judge_model: "openai/judge", judge_prompt: "judge.md", agent_run_id: "run-7" });
        ai("Count to 4", #{ controller_model: "openai/driver", controller_prompt: "drive.md",
            screenshot_history_depth: 3, generation: #{ temperature: 0.5, effort_level: 90 } });"#;
    let run = run_on_page(&project, script);
    let calls = run.assert_passed().json["tests"][0]["calls"].as_array().unwrap();
    assert!(calls.len() == 6 && calls.iter().all(|call| call["agent_run_id"] == "run-7"));
    let requests = model.take_requests();
    let image_counts: Vec<_> =
        requests.iter().map(|request| request.decode_images().len()).collect();
    assert_eq!(image_counts, [1, 2, 3, 3, 3, 1]);
    let get_settings = |ModelRequest { body, .. }: &ModelRequest| {
        let prompt =
            ["Drive gently.", "Judge strictly."].map(|text| body.to_string().contains(text));
        json!([body["model"], body["temperature"], body["reasoning_effort"].is_string(), prompt])
    };
    assert_eq!(get_settings(&requests[0]), json!(["driver", 0.5, true, [true, false]]));
    assert_eq!(get_settings(&requests[5]), json!(["judge", null, false, [false, true]]));
}

#[test]
fn invalid_call_is_rejected_before_any_model_request() {
    let model = start_model([], "Shop");
    let project = create_project(&model, SHOP_PAGE);
    for (call, text) in [
        (r#""Pay {amount}""#, "`vars` has no `amount`"),
        (r#""  ""#, "`task` must not be empty."),
        (r#""Pay", #{ maxSteps: 3 }"#, "Write `max_steps` instead."),
        (r#""Pay", #{ judge_frequency: "EveryNSteps:0" }"#, "OnStagnation:N"),
        (r#""Pay", #{ oracles: [#{ type: "url-match" }] }"#, "needs `pattern`"),
        (
            r#""Pay", #{ actions: [#{ name: "click", run: || 1 }] }"#,
            "`click` is the name of a built-in action",
        ),
        (r#""Pay", #{ judge_prompt: "missing.md" }"#, "missing.md"),
    ] {
        run_on_page(&project, &format!("ai({call});"))
            .assert_exit_code(2)
            .assert_output_contains(text);
    }
    assert_eq!(take_schema_names(&model), "");
}

#[test]
fn navigation_outside_the_allowlist_sends_no_request() {
    let request_count = Arc::new(AtomicUsize::new(0));
    let counter = request_count.clone();
    let count_request = move || async move { counter.fetch_add(1, Ordering::Relaxed).to_string() };
    let external = Server::start(Router::new().route("/", any(count_request)));
    let url = external.get_url("/");
    let page = Html(format!(
        "<button onclick=\"location = '{url}'\">Assign</button><a href=/redirect>Redirect</a>
         <button onclick=\"setTimeout(() => location = '{url}', 200)\">Later</button>
         <button onclick=\"window.open('{url}', '', 'noopener')\">Popup</button>
         <form method=post action={url}><button>Post</button><button formtarget=_blank>Blank</button></form>"
    ));
    let redirect = Redirect::to(&url);
    let app = Server::start(Router::new().route("/", get(page)).route("/redirect", get(redirect)));
    let labels = ["Assign", "Redirect", "Later", "Popup", "Post", "Blank"];
    let model = start_model(labels.map(|label| build_action("click", label)), "Assign");
    let project = create_project(&model, "");
    let steps = format!(r#"open("{}"); ai("Stay"); assert_eq(tabs().len(), 1);"#, app.get_url("/"));
    let output = project.run_script(&steps).assert_passed().get_output();
    assert_eq!(output.matches("outside the allowed domains").count(), labels.len(), "{output}");
    assert_eq!(request_count.load(Ordering::Relaxed), 0);

    // The restriction ends with the task.
    project.run_script(&format!(r#"{steps} open("{url}");"#)).assert_passed();
    assert_eq!(request_count.load(Ordering::Relaxed), 1);
}
