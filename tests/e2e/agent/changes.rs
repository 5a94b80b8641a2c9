//! One recording, replayed on a changed app under each policy. The page logs every click, so a wrong
//! or repeated click is detected regardless of the outcome.

use serde_json::{Value, json};

use super::*;

const TASK: &str = r#"ai("Order the blue T-shirt for Ada")"#;

/// Each change, and its outcome under `off`, `deterministic` and `llm` with no fallback, and then
/// under the defaults: `r`eplayed, `h`ealed, finished by the `a`gent, or failed.
const CHANGES: &[(&str, &str, &str)] = &[
    ("nothing", "rrrr", ""),
    ("button moved", "rrrr", "document.body.prepend($('#place'))"),
    ("button wrapped", "rrrr", "$('#buttons').outerHTML = `<footer>${$('#buttons').innerHTML}</footer>`"),
    ("restyled", "rrrr", "$('#products').style = 'display: flex; gap: 200px; margin-top: 900px'"),
    ("rows reordered", "rrrr", "$('#products').append($('#blue'))"),
    ("buttons swapped", "rrrr", "$('#buttons').append($('#place'))"),
    ("fields swapped", "rrrr", "$('#fields').append($('#buyer').parentElement)"),
    ("similar row added", "rrrr", "$('#red').id = 'dark'; $('h2').textContent = 'Dark Blue T-shirt'"),
    ("banner added", "rrrr", "$('h1').outerHTML += '<aside>Sale <button id=sale>Shop now</button></aside>'"),
    ("slow effects", "rrrr", "delay = 250"),
    ("slow page", "rrrr", "$('#products').hidden = true; setTimeout(() => $('#products').hidden = false, 300)"),
    ("price changed", "-hhh", "$('#blue p').textContent = '$19.00'"),
    ("button renamed", "--hh", "$('#place').textContent = 'Buy now'"),
    ("field renamed", "--hh", "$('#buyer').previousSibling.data = 'Full name '"),
    ("row's button renamed", "--hh", "$('#blue button').textContent = 'Take'"),
    ("button duplicated", "----", "$('#place').before(Object.assign($('#place').cloneNode(true), { id: 'twin' }))"),
    ("row duplicated", "----", "$('#blue').before(Object.assign($('#blue').cloneNode(true), { id: 'twin' }))"),
    ("row removed", "----", "$('#blue').remove()"),
    ("only another row left", "----", "$('#blue').remove(); $('#green').remove()"),
    ("row's button removed", "----", "$('#blue button').remove()"),
    ("button removed", "----", "$('#place').remove()"),
    ("field removed", "----", "$('#buyer').parentElement.remove()"),
    ("button disabled", "----", "$('#place').disabled = true"),
    ("first button dead", "----", "actions.add = () => {}"),
    ("last button dead", "----", "actions.place = () => {}"),
    ("error shown", "----", "actions.place = () => show('#outcome', 'Payment failed')"),
    ("wrong thing ordered", "----", "actions.place = () => show('#outcome', 'Ordered Red T-shirt for Ada')"),
    (
        "other effect",
        "---a",
        "actions.add = () => { items.push('Blue T-shirt'); show('#outcome', 'Added') }",
    ),
    (
        "modal added",
        "---a",
        "$('h1').outerHTML += '<dialog>Sale <form method=dialog><input type=submit value=Close></form></dialog>';
         $('dialog').showModal()",
    ),
    (
        "step added",
        "---a",
        "$('#place').hidden = true; $('#fields').insertAdjacentHTML('afterend',
         `<label><input type=checkbox onclick=\"$('#place').hidden = false\">I agree</label>`)",
    ),
];

const POLICIES: [&str; 4] = [
    r#"replay_heal: "off", allow_llm_fallback: false"#,
    r#"replay_heal: "deterministic", allow_llm_fallback: false"#,
    r#"replay_heal: "llm", allow_llm_fallback: false"#,
    "",
];

/// A worst-case model: it heals to any element with the same role, and as the controller it restarts
/// the task.
fn respond_naively(request: &ModelRequest) -> Value {
    let find_first =
        |lines: &[&str]| lines.iter().find_map(|line| find_element_number(request, line));
    let has_duplicates = request.find_element_numbers("Place order").len() > 1
        || request.find_element_numbers("\"Blue T-shirt").len() > 1;
    match request.schema.as_str() {
        "verdict" => build_verdict(request, "Ordered Blue T-shirt for Ada"),
        "locate" => {
            let locator = request.text.split("Description:").last().unwrap();
            let lines: &[_] = match locator {
                _ if has_duplicates => &[],
                _ if locator.contains("textbox") => &["textbox"],
                _ if locator.contains("\"Add\"") => &["Blue T-shirt > button", "button"],
                _ => &["Buy now", "Cancel order"],
            };
            json!({ "elements": Vec::from_iter(find_first(lines)) })
        }
        _ => {
            let required_lines =
                ["\"Blue T-shirt\" > button \"Add\"", "textbox \"Name\"", "button \"Place order\""];
            let has_row_button = find_first(&[required_lines[0]]) < find_first(&["Green T-shirt"]);
            let actions = match required_lines.map(|line| find_first(&[line])) {
                _ if find_first(&["\"Close\""]).is_some() => {
                    vec![build_action("click", "button \"Close\"")]
                }
                [.., None] if find_first(&["I agree"]).is_some() => {
                    vec![build_action("check", "checkbox")]
                }
                [Some(_), Some(_), Some(_)] if has_row_button && !has_duplicates => {
                    build_order_actions().into()
                }
                _ => Vec::new(),
            };
            let done = actions.len() != 1;
            let actions: Vec<_> =
                actions.into_iter().map(|action| resolve_action(request, action)).collect();
            json!({ "actions": actions, "done": done })
        }
    }
}

fn assert_policy_outcomes(policy_index: usize) {
    let recording_model = start_model(build_order_actions(), "Ordered Blue T-shirt for Ada");
    let recorded_project = create_project(&recording_model, SHOP_PAGE);
    run_on_page(&recorded_project, TASK).assert_passed();

    let model = ScriptedModel::start(respond_naively);
    let format_change =
        |(name, _, change): &(&str, &str, &str)| format!("{name:?}() {{ {change} }},");
    let changes: String = CHANGES.iter().map(format_change).collect();
    let state_expression = "new URLSearchParams(location.search).get('state')";
    let project = create_project(
        &model,
        &format!("{SHOP_PAGE}<script>({{ {changes} }})[{state_expression}]()</script>"),
    );
    for (name, ..) in CHANGES {
        let script = format!(
            r#"options(#{{ find_timeout: 600, assert_timeout: 600, tries: 1, {} }});
               open("page.html?state={name}");
               let tier = "failed";
               try {{ tier = {TASK}.tier; }} catch (e) {{ assert_eq(e.name, "AIError"); }}
               print(`{name}=${{tier}} ${{js("[...effects, $('#coupon').value].join(' ').trim()")}}`);"#,
            POLICIES[policy_index]
        );
        project.write_file(&format!("{name}.rhai"), script);
        project.write_file(
            &format!("replays/{name}.json"),
            recorded_project.read_file("replays/test.json"),
        );
    }
    let run = project.run(&["--workers", "4"]);
    run.assert_passed();
    let mismatches = CHANGES.iter().filter_map(|(name, outcomes, _)| {
        let actual =
            run.stdout.lines().find_map(|line| line.strip_prefix(&format!("{name}="))).unwrap();
        let expected: &[_] = match outcomes.as_bytes()[policy_index] {
            b'r' => &["replay blue place"],
            b'h' => &["replay-with-heal blue place"],
            b'a' => &["llm blue place"],
            _ => &["failed", "failed blue", "failed blue place"],
        };
        (!expected.contains(&actual.trim())).then(|| format!("{name}: {actual}"))
    });
    assert_eq!(mismatches.collect::<Vec<_>>(), [""; 0], "{}", run.get_output());
    assert_eq!(model.take_requests().is_empty(), policy_index < 2);
}

#[test]
fn replay_outcomes_without_healing() {
    assert_policy_outcomes(0);
}

#[test]
fn replay_outcomes_with_deterministic_healing() {
    assert_policy_outcomes(1);
}

#[test]
fn replay_outcomes_with_model_healing() {
    assert_policy_outcomes(2);
}

#[test]
fn replay_outcomes_with_model_fallback() {
    assert_policy_outcomes(3);
}
