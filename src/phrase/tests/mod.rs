//! Each file in `cases/` holds pages as outlines, each followed by phrases and expected results:
//!
//! - `find LOCATOR => RESULT`, and likewise `all` and `value`. The result is the `$marks` of the
//!   nodes, `absent` or `unresolved`.
//! - `assert ASSERTION => true`, `false` or `unresolved`.

mod outline;
mod properties;
mod scale;

use super::{Assertion, AssertionResult, AssertionScope, LocateResult, Locator};
use crate::tree::Tree;
use outline::parse_outline;

const CASES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/phrase/tests/cases");

fn evaluate(text: &str, tree: &Tree, scope: AssertionScope) -> Option<bool> {
    match Assertion::parse(text).evaluate(tree, scope) {
        AssertionResult::True { .. } => Some(true),
        AssertionResult::False { .. } => Some(false),
        AssertionResult::Undetermined(_) | AssertionResult::Unparsable(_) => None,
    }
}

/// Returns the checks of one page whose results differ from the expected ones.
fn find_failures(case: &str) -> Vec<String> {
    let (checks, outline): (Vec<&str>, Vec<&str>) = (case.lines())
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
        .partition(|line| line.contains(" => "));
    let split_mark = |line: &&str| match line.rsplit_once(" $") {
        Some((node, mark)) if mark.chars().all(char::is_alphanumeric) => {
            (node.to_owned(), Some(format!("${mark}")))
        }
        _ => (line.to_string(), None),
    };
    let (lines, marks): (Vec<String>, Vec<Option<String>>) = outline.iter().map(split_mark).unzip();
    let tree = parse_outline(&lines.join("\n"));
    let format_node = |&node: &usize| {
        let mark = node.checked_sub(1).and_then(|line| marks[line].clone());
        mark.unwrap_or_else(|| tree.format_node(node))
    };
    let format_result = |result| match result {
        LocateResult::Matches(nodes) => nodes.iter().map(format_node).collect::<Vec<_>>().join(" "),
        LocateResult::Absent => "absent".to_owned(),
        LocateResult::Unmatched(_) | LocateResult::Unparsable(_) => "unresolved".to_owned(),
    };
    let run_check = |line: &&str| {
        let (query, expected) = line.split_once(" => ").unwrap();
        let (command, text) = query.split_once(' ').unwrap();
        let actual = match command {
            "find" => format_result(Locator::parse(text).locate(&tree, None)),
            "all" => format_result(Locator::parse(text).locate_all(&tree, None)),
            "value" => format_result(Locator::parse(text).locate_value(&tree, None)),
            "assert" => evaluate(text, &tree, AssertionScope::default())
                .map_or("unresolved".to_owned(), |value| value.to_string()),
            _ => panic!("unknown command in {line}"),
        };
        (actual != expected).then(|| format!("{line}, but got {actual}"))
    };
    checks.iter().filter_map(run_check).collect()
}

#[test]
fn every_case_has_its_expected_result() {
    let read = |entry: std::io::Result<std::fs::DirEntry>| std::fs::read_to_string(entry?.path());
    let files: Vec<String> =
        std::fs::read_dir(CASES_DIRECTORY).unwrap().map(|entry| read(entry).unwrap()).collect();
    let failures: Vec<String> =
        files.iter().flat_map(|file| file.split("\n---\n")).flat_map(find_failures).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn documented_synonyms_match_the_grammar() {
    let groups = super::grammar::synonyms::SYNONYMS.iter();
    let list: String = groups.map(|group| format!("- {}\n", group.replace('|', ", "))).collect();
    let manual = include_str!("../../../grammar-docs/phrases.md");
    assert!(manual.contains(&format!("<!-- synonyms -->\n{list}\n")), "expected list:\n{list}");
}

#[test]
fn color_in_a_name_needs_no_styles() {
    let tree =
        parse_outline("link \"Blue T-shirt\"\nparagraph \"Press the red button\"\nbutton \"Go\"");
    let needs_styles = |text| Locator::parse(text).needs_styles(&tree);
    assert!(!needs_styles("Blue T-shirt link") && !needs_styles("Go button"));
    for text in ["the red button", "the blue link", "Blue T-shirt checkbox"] {
        assert!(needs_styles(text), "{text}");
    }
}

#[test]
fn it_refers_to_the_bound_subject() {
    let tree =
        parse_outline("button \"Save\" disabled\ntextbox name=Email value=ada\nparagraph \"Hi\"");
    let evaluate_on =
        |text, node| evaluate(text, &tree, AssertionScope { subject: node, ..Default::default() });
    assert_eq!(evaluate_on("it is disabled", Some(1)), Some(true));
    assert_eq!(evaluate_on("it is disabled", Some(2)), Some(false));
    assert_eq!(evaluate_on("it has the value 'ada'", Some(2)), Some(true));
    assert_eq!(evaluate_on("it says 'Hi'", Some(1)), Some(false));
    assert_eq!(evaluate_on("it says 'Hi'", None), Some(true));
}

#[test]
fn text_of_a_native_dialog_is_not_absent() {
    let tree = parse_outline("button \"Pay\"");
    let dialog_texts = ["Payment failed".to_owned()];
    let scope = AssertionScope { dialog_texts: &dialog_texts, ..Default::default() };
    assert_eq!(evaluate("'failed' is not visible", &tree, scope), None);
    assert_eq!(evaluate("'declined' is not visible", &tree, scope), Some(true));
    assert_eq!(evaluate("the alert says 'Payment failed'", &tree, scope), Some(true));
}

#[test]
fn unparsable_phrase_is_known_without_a_page() {
    for text in ["the layout feels calm", "the purchase went through", ""] {
        assert!(Assertion::parse(text).get_parse_error().is_some(), "{text}");
    }
    for text in ["the cheapest plan", "the thing that settles the bill", "whatever removes Bob"] {
        assert!(Locator::parse(text).get_parse_error().is_some(), "{text}");
    }
    for text in ["Welcome back", "1 item left", "the Save button", "no orders yet"] {
        assert_eq!(Assertion::parse(text).get_parse_error(), None, "{text}");
    }
    assert_eq!(Locator::parse("the button that says Save").get_parse_error(), None);
}

#[test]
fn query_prints_without_a_page() {
    let locator = Locator::parse("second Delete button in the row for Bob");
    assert_eq!(locator.to_string(), r#"#2 button named "Delete" in (row for ("Bob"))"#);
    let assertion = Assertion::parse("both Delete buttons are disabled");
    assert_eq!(assertion.to_string(), r#"all 2 of (button named "Delete") is disabled"#);
}

#[test]
fn unresolved_phrase_names_its_words_and_offers_replacements() {
    let tree = parse_outline(
        "button \"Save changes\" disabled\nbutton \"Cancel\"\nparagraph \"Draft kept\"",
    );
    let LocateResult::Unmatched(reason) =
        Locator::parse("Cancel button in the wizard").locate(&tree, None)
    else {
        panic!("expected an unmatched locator");
    };
    assert_eq!(reason.words, "wizard");
    assert_eq!(
        Locator::parse("Save button").suggest_locators(&tree, None)[0],
        "Save changes button"
    );
    let suggest =
        |text| Assertion::parse(text).suggest_assertions(&tree, AssertionScope::default());
    assert_eq!(suggest("the Save button is disabled"), ["the Save changes button is disabled"]);
    assert_eq!(
        suggest("the hint bubble says 'Draft kept'").last().unwrap(),
        "'Draft kept' is visible"
    );
}

#[test]
fn absence_beside_a_canvas_is_offered_in_the_focused_region() {
    let tree = parse_outline(
        "region name=Files\n  searchbox name=Filter focused\n  paragraph \"fruit.csv\"\ncanvas opaque",
    );
    let suggestions = Assertion::parse("'notes.txt' is not visible")
        .suggest_assertions(&tree, AssertionScope::default());
    assert_eq!(suggestions, ["Files section does not contain 'notes.txt'"]);
}

#[test]
fn order_dependence_ignores_ordinals_in_labels() {
    let tree = parse_outline("textbox name=\"First name\"\nbutton \"Edit\"\nbutton \"Edit\"");
    let depends_on_order = |text| Locator::parse(text).depends_on_order(&tree, None);
    assert!(depends_on_order("last Edit button") && !depends_on_order("First name field"));
}
