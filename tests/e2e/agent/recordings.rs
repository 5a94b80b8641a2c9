//! What is written to `replays/`, and when it is used.

use super::*;

const ORDER_TASK: &str = r#"ai("Order the blue T-shirt for Ada");"#;
const ORDER_CONFIRMATION: &str = "Ordered Blue T-shirt for Ada";

const PAYMENT_PAGE: &str = "<label>Amount <input id=amount></label><p id=out></p><button
    onclick=\"out.textContent = `Paid $${(+amount.value).toLocaleString('en')}.00, receipt #${Date.now()}`\">Pay</button>";

fn record_order() -> (ScriptedModel, Project) {
    let model = start_model(build_order_actions(), ORDER_CONFIRMATION);
    let project = create_project(&model, SHOP_PAGE);
    run_on_page(&project, ORDER_TASK)
        .assert_passed()
        .assert_output_contains("Recorded replays/test.json");
    model.take_requests();
    (model, project)
}

#[test]
fn replay_accepts_new_values_only_for_recorded_placeholders() {
    let model = start_model(
        [build_text_action("fill", "Amount\" value", "1400"), build_action("click", "Pay")],
        "Paid",
    );
    let project = create_project(&model, PAYMENT_PAGE);
    let run_payment = |amount: u32, way: &str| {
        let call = format!(
            "ai(\"Pay {{amount}} by {{way}}\", #{{ vars: #{{ amount: {amount}, way: {way:?} }} }})"
        );
        run_on_page(&project, &format!("print({call}.tier); print(js(\"out.textContent\"));"))
    };
    assert!(run_payment(1400, "card").assert_passed().stdout.starts_with("llm\n"));
    assert_replayed(run_payment(1500, "card").assert_output_contains("replay\nPaid $1,500.00"));
    run_payment(1500, "cash")
        .assert_failed_with("AIError", "")
        .assert_output_contains("the recording has no placeholder for it");

    project.write_page("page.html", &PAYMENT_PAGE.replace("+amount.value", "1400"));
    model.take_requests();
    run_payment(1500, "card")
        .assert_failed_with("AIError", "\"Paid $1,500.00, receipt {*}\" did not appear");
    assert_eq!(take_schema_names(&model), "");
}

#[test]
fn variable_selects_the_target_row() {
    let model = start_model([build_add_blue_action()], "Cart: Blue");
    let project = create_project(&model, SHOP_PAGE);
    let run_add_task = |color: &str| {
        let call =
            format!("ai(\"Add the {{color}} T-shirt\", #{{ vars: #{{ color: {color:?} }} }});");
        run_on_page(&project, &format!("{call} assert_eq(js(\"effects\"), [{color:?}]);"))
    };
    run_add_task("blue").assert_passed();
    assert_replayed(&run_add_task("green"));
}

#[test]
fn recording_is_keyed_by_test_task_and_occurrence() {
    let model = start_model([build_add_blue_action(), json!({ "do": "wait" })], "Cart: Blue");
    let project = create_project(&model, SHOP_PAGE);
    let build_script = |prefix: &str, task: &str| {
        format!("{prefix} test \"adds\" {{ open(\"page.html\"); ai({task:?}); ai({task:?}); }}")
    };
    project.run_script(&build_script("", "Have a shirt")).assert_passed();
    let edited = project.run_script(&build_script("// An edit.\n", "Have a shirt"));
    assert_replayed(&edited);
    let steps = edited.json["tests"][0]["steps"].as_array().unwrap();
    let steps: Vec<_> = steps.iter().map(|step| json!([step["action"], step["by"]])).collect();
    let expected =
        json!([["open", "local"], ["ai", "replay"], ["click", "replay"], ["ai", "replay"]]);
    assert_eq!(json!(steps), expected);
    project.write_file("test.rhai", build_script("", "Have a hat"));
    project.run(&["--offline"]).assert_failed_with("ModelRequiredError", "it has no recording");
}

#[test]
fn no_recording_is_written_on_failure_or_with_record_disabled() {
    for (script, exit_code) in
        [("ai(\"Add\"); assert(false);", 1), ("ai(\"Add\", #{ record: false });", 0)]
    {
        let model = start_model([build_add_blue_action()], "Cart: Blue");
        let project = create_project(&model, SHOP_PAGE);
        run_on_page(&project, script).assert_exit_code(exit_code);
        assert_eq!(list_recordings(&project).len(), 0);
    }
}

#[test]
fn heal_is_reported_and_written_only_after_a_pass() {
    let (model, project) = record_order();
    let before = project.read_file("replays/test.json");
    project.write_page("page.html", &SHOP_PAGE.replace("$24.00", "$19.00"));
    let forced = r#"ai("Order the blue T-shirt for Ada", #{ force_tier: "replay", allow_llm_fallback: false });"#;
    run_on_page(&project, forced).assert_failed_with("AIError", "Expected the row text");
    run_on_page(&project, &format!("{ORDER_TASK} assert(false);"))
        .assert_exit_code(1)
        .assert_output_contains("Healed step 1");
    assert_eq!(project.read_file("replays/test.json"), before);

    let healed = run_on_page(&project, ORDER_TASK);
    healed
        .assert_passed()
        .assert_output_contains("Updated replays/test.json")
        .assert_output_contains("\"row\": \"Blue T-shirt | $19.00\"");
    assert_eq!(healed.json["tests"][0]["steps"][2]["by"], "heal");
    assert_replayed(&run_on_page(&project, ORDER_TASK));
    assert_eq!(take_schema_names(&model), "");
    project.run(&["--set", "force_tier=llm", "--set", "tries=1"]).assert_exit_code(1);
    assert_eq!(take_schema_names(&model), "plan verdict");
}

#[test]
fn disabling_healing_and_fallback_disables_the_model() {
    let model = start_model(build_order_actions(), ORDER_CONFIRMATION);
    let strict = r#"ai("Order", #{ replay_heal: "off", allow_llm_fallback: false });"#;
    run_on_page(&create_project(&model, SHOP_PAGE), strict)
        .assert_failed_with("ModelRequiredError", "it has no recording");
    assert_eq!(take_schema_names(&model), "");
}

#[test]
fn unreadable_recording_is_an_error_and_is_not_overwritten() {
    let (model, project) = record_order();
    let valid_text = project.read_file("replays/test.json");
    for (text, expected) in [
        (valid_text[..valid_text.len() / 2].to_owned(), "is corrupt"),
        (String::new(), "is corrupt"),
        (valid_text.replace("\"check\"", "\"chekc\""), "is corrupt"),
        (
            format!("<<<<<<< HEAD\n{valid_text}=======\n{valid_text}>>>>>>> theirs\n"),
            "has a merge conflict",
        ),
        (valid_text.replace("\"version\": 1", "\"version\": 2"), "has format version 2"),
    ] {
        project.write_file("replays/test.json", &text);
        let run = project.run(&["--set", "force_tier=llm"]);
        let message = run.assert_exit_code(2).get_error()["message"].as_str().unwrap();
        assert!(message.contains(&format!("replays/test.json {expected}")), "{message}");
        project.run_cli(&["check"]).assert_exit_code(2);
        project.run_cli(&["replay", "show"]).assert_exit_code(2);
        assert_eq!(project.read_file("replays/test.json"), text);
    }
    project
        .write_file("replays/test.json", format!("\u{feff}{}", valid_text.replace('\n', "\r\n")));
    assert_replayed(&project.run(&[]));
    assert_eq!(take_schema_names(&model), "");
}

#[test]
fn replay_tolerates_an_added_or_removed_banner() {
    const BANNER: &str =
        "<div>Half price today <a onclick='this.parentElement.remove()'>Close</a></div>";
    let banner_page = format!("{BANNER}{SHOP_PAGE}");
    let model = start_model(
        [build_action("click", "Close")].into_iter().chain(build_order_actions()),
        ORDER_CONFIRMATION,
    );
    let page =
        banner_page.replace("<a ", "<a href=# ").replace("remove()", "remove(); return false");
    let project = create_project(&model, &page);
    run_on_page(&project, ORDER_TASK).assert_passed();
    assert_replayed(
        run_on_page(&project, ORDER_TASK).assert_output_contains("click link \"Close\""),
    );
    let unrelated_close_link = "<p>Your account <a href=# onclick='effects.push(1)'>Close</a></p>";
    project.write_page("page.html", &format!("{unrelated_close_link}{SHOP_PAGE}"));
    assert_replayed(&run_on_page(
        &project,
        &format!("{ORDER_TASK} assert_eq(js(\"effects\").len(), 2);"),
    ));

    let (_model, project) = record_order();
    assert_replayed(&run_on_page(project.write_page("page.html", &page), ORDER_TASK));
}

#[test]
fn postcondition_is_recorded_without_judge_evidence() {
    let mut is_first = true;
    let model = ScriptedModel::start(move |request| match std::mem::take(&mut is_first) {
        true => {
            json!({ "actions": [resolve_action(request, build_action("check", "checkbox"))], "done": true })
        }
        false => json!({ "holds": true, "evidence": [] }),
    });
    let page = "<label><input type=checkbox onclick=\"out.textContent = 'Subscribed'\">News</label><p id=out>";
    let project = create_project(&model, page);
    run_on_page(&project, r#"ai("Subscribe");"#).assert_passed();
    project.write_page("page.html", &page.replace("Subscribed", "Error"));
    project.run(&[]).assert_failed_with("AIError", "Expected \"Subscribed\" to be visible");
    assert_eq!(take_schema_names(&model), "plan verdict");
}

const SIGN_IN_PAGE: &str = "<div id=f><label>User <input id=u></label><label>Key <input id=p type=password></label></div>
    <button onclick=\"out.textContent = `Hello ${u.value}, your key is ${p.value}`\">Go</button><p id=out></p>";

#[test]
fn secret_is_absent_from_requests_recordings_and_output() {
    for (call, typed_text) in [
        (r#"ai("Enter as ada with {key}", #{ vars: #{ key: secret("KEY") } })"#, "{{secret:KEY}}"),
        (r#"ai(`Enter as ada with ${secret("KEY")}`)"#, "{{secret:KEY}}"),
        (r#"ai("Enter as ada with tiger-lily")"#, "tiger-lily"),
    ] {
        let actions = [
            build_text_action("fill", "textbox \"User", "ada"),
            build_text_action("fill", "textbox \"Key", typed_text),
            build_action("click", "Go"),
        ];
        let model = start_model(actions, "Hello ada");
        let project = create_project(&model, SIGN_IN_PAGE).env("KEY", "tiger-lily");
        let script = format!("{call}; assert(js(\"p.value.length == 10 && u.value == 'ada'\"));");
        let first = run_on_page(&project, &script);
        let mut artifacts = project.read_file("replays/test.json");
        if typed_text != "tiger-lily" {
            artifacts += &first.assert_passed().get_output();
            artifacts.extend(model.take_requests().iter().map(|request| request.body.to_string()));
        }
        project.write_page(
            "page.html",
            &format!("{SIGN_IN_PAGE}<script>f.append(f.firstChild)</script>"),
        );
        let swapped = run_on_page(&project, &script);
        assert_replayed(&swapped);
        assert!(!(artifacts + swapped.get_output().as_str()).contains("tiger-lily"), "{call}");
    }
}

#[test]
fn exported_steps_pass_and_check_reports_missing_recordings() {
    let (_model, project) = record_order();
    project.run_cli(&["check"]).assert_passed().assert_output_contains("no problems");
    let steps = project.run_cli(&["replay", "show", "test.rhai"]).assert_passed().stdout.clone();
    assert!(steps.contains(".fill(\"Ada\");") && steps.contains(ORDER_CONFIRMATION), "{steps}");
    let pasted = run_on_page(
        &project,
        &format!("{steps} assert_eq(js(\"effects\"), [\"blue\", \"place\"]);"),
    );
    assert_eq!(pasted.assert_passed().json["model_calls"], 0);

    project
        .write_file("test.rhai", "ai(\"Something else\"); ai(`Pay ${1 + timestamp().elapsed}`);");
    project
        .run_cli(&["check"])
        .assert_passed()
        .assert_output_contains("has no recording")
        .assert_output_contains("pass the value in `vars`");
    project.run_cli(&["replay", "show", "--grep", "hat"]).assert_exit_code(4);
}

#[test]
fn replay_stops_outside_the_allowed_domains() {
    let model = start_model(
        [build_action("click", "Next"), build_text_action("fill", "textbox \"Name\"", "Ada")],
        "Ada",
    );
    let project =
        create_project(&model, "<button onclick=\"location = '/shop.html'\">Next</button>");
    let [app, external] = [(); 2].map(|()| crate::support::Server::serve_directory(project.root()));
    let script = format!("open({:?}); ai(\"Give a name\");", app.get_url("/page.html"));
    project.write_page("shop.html", SHOP_PAGE).run_script(&script).assert_passed();
    let redirecting_page =
        project.read_file("page.html").replace("/shop.html", &external.get_url("/shop.html"));
    let run = project.write_file("page.html", redirecting_page).run(&["--offline"]);
    run.assert_failed_with("AIError", "is outside the allowed domains");
}
