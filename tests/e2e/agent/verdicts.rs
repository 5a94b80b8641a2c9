//! Criteria, oracles and the score, on a first run and on a replay.

use axum::Router;
use axum::routing::get;

use super::*;
use crate::support::Server;

fn build_task_script(options: &str) -> String {
    format!(
        "let result = ai(\"Add the blue T-shirt\", #{{ {options} }}); print(`score ${{result.score}}`);"
    )
}

#[test]
fn every_gating_oracle_must_pass() {
    let model = start_model([build_add_blue_action()], "Cart: Blue");
    let project = create_project(&model, SHOP_PAGE);
    let passing = r##"oracles: [#{ type: "goal-completion" }, #{ type: "url-match", pattern: "/page.*ml" },
        #{ type: "url-match", pattern: "^file://.+/(page|index)\\.html$" },
        #{ type: "step-count", min: 1, max: 1 }, #{ type: "no-console-errors" },
        #{ type: "dom-assert", selector: "#cart" }, #{ type: "dom-assert", description: "Add button" },
        #{ type: "function", run: || holds("'Cart: Blue T-shirt' is visible") }]"##;
    run_on_page(&project, &build_task_script(passing))
        .assert_passed()
        .assert_output_contains("score 1");
    assert_replayed(&run_on_page(&project, &build_task_script(passing)));

    project.write_page(
        "page.html",
        &format!("{SHOP_PAGE}<script>onclick = () => console.error('Oops')</script>"),
    );
    for (oracle, text) in [
        (r#""url-match", pattern: "/cart""#, "does not match \"/cart\""),
        (r#""url-match", pattern: "/page/*.html""#, "does not match"),
        (r#""url-match", pattern: "^/page""#, "does not match"),
        (r#""url-match", pattern: "page(?!s)""#, "is invalid"),
        (r#""step-count", max: 0"#, "Expected an action count of at most 0, but got 1."),
        (r#""no-console-errors""#, "Oops"),
        (r#""dom-assert", description: "Pay button""#, "was not found"),
        (r#""function", run: || "yes""#, "Expected `run` to return true, but got \"yes\"."),
    ] {
        run_on_page(&project, &build_task_script(&format!("oracles: [#{{ type: {oracle} }}]")))
            .assert_failed_with("AIError", text);
    }
    let advisory = r#"oracles: [#{ type: "goal-completion" }, #{ type: "no-console-errors", advisory: true }],
        scoring_weights: #{ "goal-completion": 3, "no-console-errors": 1 }"#;
    run_on_page(&project, &build_task_script(advisory))
        .assert_passed()
        .assert_output_contains("score 0.75")
        .assert_output_contains("advisory oracle");
}

#[test]
fn judge_gates_unless_another_oracle_checks_the_outcome() {
    let model = start_model([], "never");
    let project = create_project(&model, SHOP_PAGE);
    let step_count_oracles = r#"tries: 1, oracles: [#{ type: "step-count", max: 5 }]"#;
    run_on_page(&project, &build_task_script(step_count_oracles))
        .assert_failed_with("AIError", "The judge found the task incomplete.");
    let outcome_oracles = r#"oracles: [#{ type: "goal-completion", advisory: true }, #{ type: "url-match", pattern: "page" }]"#;
    run_on_page(&project, &build_task_script(outcome_oracles))
        .assert_passed()
        .assert_output_contains("score 0.5");
}

#[test]
fn criteria_gate_by_default_and_call_the_model_once() {
    let model = start_model([build_add_blue_action()], "Cart: Blue");
    let project = create_project(&model, SHOP_PAGE);
    let criteria = r#"criteria: ["'Sold' is visible", "the cart looks right"]"#;
    run_on_page(&project, &build_task_script(&format!("{criteria}, gate_inline_verdicts: false")))
        .assert_passed()
        .assert_output_contains("advisory criterion \"'Sold' is visible\"");
    assert_eq!(take_schema_names(&model), "plan plan verdict verdict");
    run_on_page(&project, &build_task_script(criteria))
        .assert_failed_with("AIError", "The criterion \"'Sold' is visible\" failed.")
        .assert_output_contains("gate_inline_verdicts: false");
    assert_replayed(&run_on_page(
        &project,
        &build_task_script(r#"criteria: "the cart looks right""#),
    ));
    assert_eq!(take_schema_names(&model), "");
}

/// Records a click on Go with `handlers[0]` and the `cited` lines as evidence. Asserts that a replay
/// with `handlers[1]` fails with `expected_error`.
#[track_caller]
fn assert_replay_detects(
    page: &str,
    cited: &'static [&str],
    handlers: [&str; 2],
    expected_error: &str,
) {
    let mut actions = vec![build_action("click", "button \"Go\"")];
    let model = ScriptedModel::start(move |request| match request.schema.as_str() {
        "plan" => {
            let next = Vec::from_iter(actions.pop().map(|action| resolve_action(request, action)));
            json!({ "actions": next, "done": next.is_empty(), "reasoning": "" })
        }
        _ => {
            let evidence: Vec<_> =
                cited.iter().filter_map(|line| find_element_number(request, line)).collect();
            json!({ "holds": true, "evidence": evidence, "reasoning": "" })
        }
    });
    let [working, broken] =
        handlers.map(|handler| format!("{page}<button onclick=\"{handler}\">Go</button>"));
    let project = create_project(&model, &working);
    run_on_page(&project, r#"ai("Do it");"#).assert_passed();
    assert_replayed(&run_on_page(&project, r#"ai("Do it");"#));
    run_on_page(project.write_page("page.html", &broken), r#"ai("Do it");"#)
        .assert_failed_with("AIError", expected_error);
}

#[test]
fn replay_detects_an_error_page_a_wrong_column_and_a_wrong_order() {
    let people = "<h1>People</h1><table><tbody id=people><tr id=bob><td>Bob<td>Oslo<tr><td>Alice<td>Lima</table><p id=out></p>";
    let removal = ["bob.remove()", "document.body.textContent = 'Server error'"];
    assert_replay_detects(people, &[], removal, "Expected \"People\" to be visible");
    let sorting = ["people.append(bob); out.textContent = 'Sorted'", "out.textContent = 'Sorted'"];
    assert_replay_detects(people, &["Sorted", "Alice", "Bob"], sorting, "\"Alice\", then \"Bob\"");
    let board = "<div><h2>To do</h2><p id=card>Fix login</div><div id=done><h2>Done</h2></div>
        <div id=trash><h2>Trash</h2></div>";
    let moves = ["done.append(card)", "trash.append(card)"];
    assert_replay_detects(board, &["Done", "Fix login"], moves, "under \"Done\"");
}

#[test]
fn replay_detects_a_doubled_effect() {
    let page = "<p id=out></p><ul id=charges></ul><script>let id = 1000;
        const charge = () => { out.textContent = 'Paid'; charges.innerHTML += `<li>Charge #${++id}` }</script>";
    for (cited, doubled) in [
        (&["Charge"], "charge(); charge()"),
        (&["Charge"], "charge(); setTimeout(charge, 300)"),
        (&["Paid"], "charge(); charge()"),
    ] {
        assert_replay_detects(page, cited, ["charge()", doubled], "but the page has 2");
    }
}

#[test]
fn replay_tolerates_rows_from_earlier_runs() {
    let build_page = |rows: &str| {
        format!(
            "<ul id=charges>{rows}</ul><button onclick=\"charges.innerHTML += '<li>Charged $20'\">Pay</button>"
        )
    };
    let model = start_model([build_action("click", "Pay")], "Charged");
    let project = create_project(&model, &build_page(""));
    run_on_page(&project, r#"ai("Pay once");"#).assert_passed();
    project.write_page("page.html", &build_page("<li>Charged $20<li>Charged $20"));
    assert_replayed(&run_on_page(&project, r#"ai("Pay once");"#));
}

#[test]
fn negative_criterion_fails_while_a_request_is_pending() {
    let server = Server::start(Router::new().route("/", get(std::future::pending::<()>)));
    let url = server.get_url("/");
    let page =
        format!("<button onclick=\"this.textContent = 'Paid'; fetch('{url}')\">Pay</button>");
    let model = start_model([build_action("click", "Pay")], "Paid");
    let project = create_project(&model, &page);
    let script = r#"options(#{ app_profile: #{ settle: #{ max_wait: 200 } } });
        ai("Pay", #{ tries: 1, criteria: "'Declined' is not visible" });"#;
    run_on_page(&project, script).assert_failed_with("AIError", "pending");
    assert!(list_recordings(&project).is_empty());
}

#[test]
fn replay_fails_on_an_alert_that_was_not_recorded() {
    let build_page = |message: &str| {
        format!(
            "{SHOP_PAGE}<script>document.addEventListener('click', () => alert(`{message}`))</script>"
        )
    };
    let model = start_model([build_add_blue_action()], "Cart: Blue");
    let project = create_project(&model, &build_page("Added as order #${Date.now()}"));
    run_on_page(&project, &build_task_script("")).assert_passed();
    let replay = run_on_page(&project, &build_task_script(""));
    assert_eq!(replay.assert_passed().json["model_calls"], 0);

    project.write_page("page.html", &build_page("Out of stock"));
    run_on_page(&project, &build_task_script(""))
        .assert_failed_with("AIError", "an alert that was not recorded: \"Out of stock\"");
}
