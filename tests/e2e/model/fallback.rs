//! When a model is called, what it is sent, and how its response is used.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    build_locate_response, build_page_script, build_verdict_response, create_model_project,
};
use crate::support::{Project, ScriptedModel};

const SHOP: &str = "<h1>Shop</h1><p>Total: <b>1,250.00</b> EUR</p>\
    <button onclick=\"this.after('Paid')\">Pay</button> <button>Leave</button>";

/// A blue square at 200, 100, which reports whether a click hits it.
const CANVAS: &str = "<body style='margin:0'><canvas id=c width=400 height=200></canvas><script>
    const context = c.getContext('2d'); context.fillStyle = 'blue'; context.fillRect(200, 100, 40, 40);
    c.onclick = e => c.after(context.getImageData(e.offsetX, e.offsetY, 1, 1).data[2] ? 'Hit' : 'Missed');</script>";

#[test]
fn model_is_called_only_for_locally_unresolved_phrases() {
    let model = ScriptedModel::start(|request| match &*request.schema {
        "locate" => build_locate_response(request, "button \"Pay\""),
        _ => build_verdict_response(request, "Paid"),
    });
    let run = create_model_project(&model, SHOP).run_script(&build_page_script(
        r#"find("Leave button"); let pay = find("the thing that settles the bill"); pay.click();
        assert_eq([pay.to_json().by, pay.confidence, pay.reasoning], ["model", 0.9, "Scripted."]);
        assert("'Paid' is visible"); assert("the purchase went through");"#,
    ));
    run.assert_passed().assert_output_contains("2 model calls, 220 tokens");
    assert_eq!(
        [&run.json["model_calls"], &run.json["input_tokens"], &run.json["output_tokens"]],
        [2, 200, 20]
    );
    let steps = run.json["tests"][0]["steps"].as_array().unwrap();
    let sources: Vec<_> = steps.iter().map(|step| step["by"].as_str().unwrap()).collect();
    assert_eq!(sources, ["local", "local", "model", "model", "local", "model"]);
    assert_eq!([&steps[2]["element"], &steps[2]["local_phrase"]], ["button \"Pay\"", "Pay button"]);
    assert_eq!(steps[1].get("local_phrase"), None);
    let requests = model.take_requests();
    assert!(
        requests[0].text.contains("\n[1] paragraph \"Total: 1,250.00 EUR\""),
        "{}",
        requests[0].text
    );
    assert_eq!(requests[0].decode_images()[0].dimensions(), (640, 400));
}

#[test]
fn api_key_without_a_model_or_offline_mode_calls_no_model() {
    let model = ScriptedModel::start(|request| build_verdict_response(request, "Shop"));
    let script = build_page_script(r#"assert("it looks friendly", #{ timeout: 0 });"#);
    let project_with_key = Project::default()
        .env("OPENAI_API_KEY", "sk-not-for-use")
        .env("TD_API_ROOT", &model.get_api_root());
    project_with_key
        .write_page("page.html", SHOP)
        .run_script(&script)
        .assert_failed_with("ModelRequiredError", "needs a model");
    let project_with_model = create_model_project(&model, SHOP);
    project_with_model
        .write_file("test.rhai", script)
        .run(&["--offline"])
        .assert_failed_with("ModelRequiredError", "--offline");
    assert!(model.take_requests().is_empty());
}

#[test]
fn invalid_response_is_retried_once_and_then_is_a_model_error() {
    let invalid_responses = [
        "",
        "I can't help with that.",
        r#"{"holds": true, "elements": [], "reas"#,
        r#"{"holds": true, "evidence": [99], "elements": [99]}"#,
        r#"{"holds": "yes"}"#,
    ];
    let mut responses = invalid_responses
        .iter()
        .flat_map(|response| [*response; 4])
        .collect::<Vec<_>>()
        .into_iter()
        .chain(["", "```json\n{\"holds\": true}\n```"]);
    let model = ScriptedModel::start(move |_| responses.next().unwrap().into());
    let steps = r#"
        for index in 0..5 {
            for query in [|| holds("it looks friendly"), || find("the nicest thing", #{ timeout: 0 }).found()] {
                let name = "no error";
                try { query.call(); } catch (e) { name = e.name; }
                assert_eq(name, "ModelError");
            }
        }
        assert("it looks friendly");"#;
    create_model_project(&model, SHOP).run_script(&build_page_script(steps)).assert_passed();
    assert_eq!(model.take_requests().len(), 22);
}

#[test]
fn exhausted_budget_exits_with_code_3() {
    let model = ScriptedModel::start(|request| build_verdict_response(request, "Shop"));
    let steps = r#"options(#{ max_model_calls: 1 }); assert("it looks friendly"); assert("it looks tidy");"#;
    create_model_project(&model, SHOP)
        .run_script(&build_page_script(steps))
        .assert_exit_code(3)
        .assert_output_contains("`max_model_calls` is 1");
    assert_eq!(model.take_requests().len(), 1);
}

#[test]
fn step_calls_the_model_again_only_after_a_change_and_at_most_three_times() {
    let model = ScriptedModel::start(|request| build_verdict_response(request, "Finished"));
    let build_ticking_page = |text: &str| {
        format!(
            "<p id=p></p><script>let n = 0; setInterval(() => p.textContent = {text}, 200)</script>"
        )
    };
    let steps =
        build_page_script(r#"wait(300); assert("the job seems over", #{ timeout: 1200 });"#);
    for (text, expected_calls) in [("`10:00:${10 + n++}`", 1..=1), ("`Step ${n++}`", 2..=3)] {
        let run = create_model_project(&model, &build_ticking_page(text)).run_script(&steps);
        run.assert_failed_with(
            "AssertionError",
            "AI Assertion failed: the job seems over\nLooked for Finished.",
        );
        assert!(expected_calls.contains(&model.take_requests().len()), "{text}");
    }
}

#[test]
fn toast_shown_during_a_model_call_is_evaluated() {
    let model = ScriptedModel::start(|request| {
        std::thread::sleep(Duration::from_secs(3));
        build_verdict_response(request, "Saved")
    });
    let build_toast_page = |delay| {
        format!(
            "<button onclick=\"setTimeout(() => {{ t.hidden = false; setTimeout(() => t.hidden = true, 1500) }}, {delay})\">Go</button><p id=t hidden>Saved</p>"
        )
    };
    let steps = build_page_script(
        r#"find("Go").click(); assert("it seems to have worked", #{ timeout: 2000 });"#,
    );
    // The later toast appears and disappears during the model call for the previous snapshot.
    for delay in [0, 1500] {
        create_model_project(&model, &build_toast_page(delay)).run_script(&steps).assert_passed();
    }
}

#[test]
fn alert_is_sent_to_the_model_and_misses_the_cache() {
    let model = ScriptedModel::start(|request| {
        let is_fine = request.find_element_number("alert \"Card declined\"").is_none();
        let evidence = request.find_element_numbers("Pay");
        json!({ "holds": is_fine, "evidence": evidence, "reasoning": "Scripted." })
    });
    let build_page = |handler: &str| format!("<button onclick=\"{handler}\">Pay</button>");
    let steps = build_page_script(
        r#"find("Pay button").click(); assert("the purchase went through", #{ timeout: 0 });"#,
    );
    let project = create_model_project(&model, &build_page(""));
    project.run_script(&steps).assert_passed();
    project.write_page("page.html", &build_page("alert('Card declined')"));
    project.run_script(&steps).assert_failed_with("AssertionError", "the purchase went through");
    assert_eq!(model.take_requests().len(), 2);
}

#[test]
fn zoomed_box_in_a_canvas_maps_to_viewport_coordinates() {
    let model = ScriptedModel::start(|request| {
        let screenshot = request.decode_images().remove(0);
        let mut blue = screenshot.enumerate_pixels().filter(|(.., pixel)| pixel.0 == [0, 0, 255]);
        let ((left, top, _), (right, bottom, _)) = (blue.next().unwrap(), blue.last().unwrap());
        json!({ "elements": [], "box": [left, top, right + 1, bottom + 1], "confidence": 1 })
    });
    let steps = r#"let square = find("the nicest square", #{ zoom: true }); square.click();
        assert_eq([square.center_x, square.center_y], [220, 120]); assert("'Hit' is visible");"#;
    create_model_project(&model, CANVAS).run_script(&build_page_script(steps)).assert_passed();
    let widths: Vec<_> =
        model.take_requests().iter().map(|request| request.decode_images()[0].width()).collect();
    assert!(widths[0] == 640 && widths[1] > 500 && widths[1] != 640, "{widths:?}");
}

#[test]
fn rejected_or_ambiguous_location_is_inconclusive() {
    let model = ScriptedModel::start(|request| match &*request.schema {
        "verdict" => json!({ "holds": false, "reasoning": "That one leaves." }),
        _ if request.text.contains("vaguest") => build_locate_response(request, "button"),
        _ if request.text.contains("rarest") => build_locate_response(request, "unicorn"),
        _ => build_locate_response(request, "Leave"),
    });
    let steps = r#"options(#{ find_timeout: 0 });
        fn get_error_message(text, options) { try { print(find(text, options).found()); } catch (e) { return e.message; } "none" }
        assert(get_error_message("the nicest thing", #{ verify: true }).contains("That one leaves."));
        assert(get_error_message("the nicest thing", #{ confidence: 0.95 }).contains("0.9 (below threshold 0.95)"));
        assert(get_error_message("the vaguest thing", #{}).contains("ambiguous: 2 elements"));
        assert_eq(find_all("the vaguest things").len(), 2);
        assert(!find("the rarest thing").found());
        try { find("the rarest thing").click(); } catch (e) { assert_eq(e.ai_response.reasoning, "Scripted."); throw e; }"#;
    let run = create_model_project(&model, SHOP).run_script(&build_page_script(steps));
    run.assert_failed_with("ElementNotFoundError", "Cache: MISS (no passing run of this script has stored a response)\n\nAI Response:\nScripted.");
    let verification = &model.take_requests()[1];
    assert!(
        verification.body["temperature"] == 0.0 && verification.text.contains("element 3"),
        "{}",
        verification.text
    );
    assert!(verification.decode_images()[0].pixels().any(|pixel| pixel.0 == [255, 0, 255]));
}

#[test]
fn extract_returns_a_value_that_matches_the_schema() {
    let model = ScriptedModel::start(|request| match request.text.contains("Value: the bill") {
        true => json!({ "value": { "amount": 1250.0, "currency": "EUR" }, "evidence": [1] }),
        false => json!({ "value": "many" }),
    });
    let steps = r#"assert_eq(extract("the bill", #{ schema: #{ amount: "number", currency: "string" } }).amount, 1250);
        assert_eq(extract("Count field", #{ schema: "integer" }), 7);
        extract("the number of wishes", #{ schema: "integer" });"#;
    let run = create_model_project(&model, &format!("{SHOP}<input aria-label=Count value=7>"))
        .run_script(&build_page_script(steps));
    run.assert_exit_code(3).assert_output_contains("`value` must be of type integer");
    assert_eq!(model.take_requests().len(), 3);
}

#[test]
fn within_and_ignore_restrict_the_request_and_local_false_forces_it() {
    let model = ScriptedModel::start(|request| build_verdict_response(request, "Ada"));
    let page = "<div style='height:900px'>Outside</div><div id=card style='overflow:hidden;width:200px;height:90px'><p>Ada</p><p id=ad>Buy now</p></div>";
    let steps = r##"assert("'Ada' is visible", #{ local: false, within: css("#card"), ignore: css("#ad"), ai: #{ top: #{ p: 0.5 } } });"##;
    create_model_project(&model, page).run_script(&build_page_script(steps)).assert_passed();
    let request = &model.take_requests()[0];
    assert!(
        !request.text.contains("Outside") && !request.text.contains("Buy now"),
        "{}",
        request.text
    );
    assert_eq!(
        (request.decode_images()[0].dimensions(), &request.body["top_p"]),
        ((200, 90), &json!(0.5))
    );
}

#[test]
fn large_page_is_truncated_without_losing_the_target() {
    let model = ScriptedModel::start(|request| {
        let name = request.find_element_number("Zelda").unwrap();
        let button = request
            .find_element_numbers("button \"Bin\"")
            .into_iter()
            .find(|button| *button > name);
        json!({ "elements": [button] })
    });
    let build_row = |index| {
        format!(
            "<tr><td>{}<td><button id=b{index}>Bin</button>",
            if index == 777 { "Zelda".into() } else { format!("User {index}") }
        )
    };
    let rows: String = (0..1500).map(build_row).collect();
    let (before, after) = rows.split_at(rows.find("<tr><td>User 1100").unwrap());
    let page = format!("<table>{before}</table><a href=#>Checkout</a><table>{after}</table>");
    let steps = r#"assert_eq(find("the nicest way to get rid of Zelda").attr("id"), "b777");"#;
    create_model_project(&model, &page).run_script(&build_page_script(steps)).assert_passed();
    let text = &model.take_requests()[0].text;
    assert!(
        text.len() < 50_000
            && ["Checkout", "User 1499", "left out"].iter().all(|expected| text.contains(expected))
    );
}

#[test]
fn secret_echoed_by_the_page_is_in_no_request_file_or_output() {
    let model = ScriptedModel::start(|request| match &*request.schema {
        "extract" => json!({ "value": "{{secret:CODE}}" }),
        _ => build_verdict_response(
            request,
            if request.text.contains("awful") { "nothing" } else { "Hello" },
        ),
    });
    let page = "<input aria-label=Code oninput=\"p.textContent = 'Hello ' + this.value\"><p id=p style='color:red'></p>";
    let project = create_model_project(&model, page)
        .env("CODE", "swordfish42")
        .env("TD_API_KEY", "td-key-9000");
    let run = project.run_script(
        r#"before_each { open("page.html"); find("Code").fill(secret("CODE")); }
        test "passes" {
            assert(`it nicely greets ${secret("CODE")}`);
            assert_eq(extract("the nicest word"), secret("CODE"));
        }
        test "fails" { print(env("TD_API_KEY")); assert(`${secret("CODE")} looks awful`, #{ timeout: 0 }); }"#,
    );
    run.assert_failed_with("AssertionError", "**** looks awful");
    let requests = model.take_requests();
    assert!(requests[0].text.contains("Hello {{secret:CODE}}"));
    assert!(requests.iter().all(|request| {
        !request.decode_images()[0].pixels().any(|pixel| pixel[0] > 200 && pixel[1] < 100)
    }));
    let files = walkdir::WalkDir::new(project.get_path(".tdscript")).into_iter().flatten();
    let stored: Vec<_> =
        files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    assert!(stored.iter().any(|file| file.contains("greets {{secret:CODE}}")));
    let bodies: Vec<&Value> = requests.iter().map(|request| &request.body).collect();
    let all_output = format!("{stored:?}{bodies:?}{}{}", run.get_output(), run.json);
    assert!(!all_output.contains("swordfish42") && !all_output.contains("td-key-9000"));
}
