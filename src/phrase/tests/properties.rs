//! Properties of every phrase on every page.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::outline::parse_outline;
use crate::phrase::{
    Assertion, AssertionResult, AssertionScope, LocateResult, Locator, describe_nodes,
};
use crate::tree::Tree;

const LABELS: &[&str] = &[
    "",
    "Save",
    "save",
    "Don't save",
    "Sign in",
    "Log in",
    "First name",
    "Name:",
    "2 items",
    "-5",
    "$1,200.50",
    "Delete button",
    "in the row",
    "Bob's",
    "×",
    "...",
    "保存",
    "é",
    "Total: 5",
    "1.",
];
const ROLES: &[&str] = &[
    "button",
    "link",
    "textbox",
    "checkbox",
    "radio",
    "combobox",
    "heading",
    "generic",
    "text",
    "label",
    "table",
    "row",
    "cell",
    "columnheader",
    "list",
    "listitem",
    "dialog",
    "image",
    "tab",
];
const FLAGS: &[&str] = &["", "", "", "inline", "boxed", "clickable", "inert", "graphic", "checked"];
const WORDS: &str = "the a no not and is are has shows says there in for of with next to below \
    left first last 2nd 0th 18446744073709551615 more than button field row cell card page column \
    's ' \" “ - . , visible checked red top corner items icon labelled it İ ß \u{301}";

fn build_config() -> ProptestConfig {
    let seeded = ProptestConfig { rng_seed: RngSeed::Fixed(5), ..ProptestConfig::with_cases(300) };
    ProptestConfig { failure_persistence: None, ..seeded }
}

fn generate_trees() -> impl Strategy<Value = Tree> {
    let line = (0..4_usize, select(ROLES), select(LABELS), select(FLAGS));
    let line = line.prop_map(|(depth, role, label, flag)| {
        format!("{}{role} \"{label}\" {flag}\n", " ".repeat(depth))
    });
    prop::collection::vec(line, 0..16).prop_map(|lines| parse_outline(&lines.concat()))
}

fn generate_phrases() -> impl Strategy<Value = String> {
    let words: Vec<&str> = WORDS.split(' ').chain(LABELS.iter().copied()).collect();
    let sentence = prop::collection::vec(select(words), 0..10).prop_map(|words| words.join(" "));
    prop_oneof![4 => sentence, 1 => "\\PC{0,30}"]
}

proptest! {
    #![proptest_config(build_config())]

    #[test]
    fn no_phrase_panics(text in generate_phrases(), tree in generate_trees(), within in any::<prop::sample::Index>()) {
        let within = Some(within.index(tree.nodes().len()));
        let locator = Locator::parse(&text);
        for within in [None, within] {
            if let LocateResult::Matches(nodes) = locator.locate(&tree, within) {
                prop_assert!(nodes.iter().all(|node| tree.get_node_range(within).contains(node)));
            }
            locator.locate_all(&tree, within);
            locator.locate_value(&tree, within);
            locator.suggest_locators(&tree, within);
            Assertion::parse(&text).evaluate(&tree, AssertionScope { within, ..Default::default() });
        }
    }

    #[test]
    fn description_resolves_to_its_element(tree in generate_trees()) {
        let nodes: Vec<usize> = tree.get_node_range(None).filter(|&node| tree[node].role.is_control()).collect();
        for (&node, text) in nodes.iter().zip(describe_nodes(&tree, &nodes)) {
            if let Some(text) = text {
                let result = Locator::parse(&text).locate(&tree, None);
                prop_assert_eq!(result, LocateResult::Matches(vec![node]), "{}", text);
            }
        }
    }

    #[test]
    fn every_control_of_a_flat_page_has_a_description(
        controls in prop::collection::vec((select(&ROLES[..6]), select(LABELS)), 1..8),
    ) {
        let lines = controls.iter().map(|(role, label)| format!("{role} name=\"{label}\"\n"));
        let tree = parse_outline(&lines.collect::<String>());
        let descriptions = describe_nodes(&tree, &(1..=controls.len()).collect::<Vec<_>>());
        prop_assert!(descriptions.iter().all(Option::is_some), "{:?}", descriptions);
    }

    #[test]
    fn found_element_is_never_absent(
        label in select(&["Sign in", "Add to cart", "Turn on", "Out of stock", "All settings"][..]),
        wording in select(&["_", "the _ button", "_ link", "the button labelled _", "'_'"][..]),
    ) {
        let tree = parse_outline(&format!("button \"{label}\""));
        let subject = wording.replace('_', label);
        let result = Locator::parse(&subject).locate(&tree, None);
        prop_assert_eq!(result, LocateResult::Matches(vec![1]));
        let is_true = |assertion: String| {
            matches!(Assertion::parse(&assertion).evaluate(&tree, AssertionScope::default()), AssertionResult::True { .. })
        };
        let (assertion, negation) = (format!("{subject} is visible"), format!("{subject} is not visible"));
        prop_assert!(is_true(assertion) && !is_true(negation), "{}", subject);
    }

    #[test]
    fn assertion_and_its_negation_are_never_both_true(
        subject in select(LABELS),
        kind in select(&["", "button", "field", "row", "checkbox"][..]),
        complement in select(&["visible", "checked", "empty", "'Save'", "5", "in the dialog"][..]),
        tree in generate_trees(),
    ) {
        let is_true = |verb| {
            let assertion = Assertion::parse(&format!("{subject} {kind} {verb} {complement}"));
            matches!(assertion.evaluate(&tree, AssertionScope::default()), AssertionResult::True { .. })
        };
        prop_assert!(!(is_true("is") && is_true("is not")));
    }
}

#[test]
fn long_phrases_terminate_without_a_match() {
    let tree = parse_outline("button \"Save\"");
    for fragment in ["in ", "row for ", "a is ", "x's ", "and a has 2 ", "' ", "first red "] {
        for repeat_count in [7, 15, 31, 5000] {
            let text = fragment.repeat(repeat_count);
            let result = Locator::parse(&text).locate(&tree, None);
            assert!(!matches!(result, LocateResult::Matches(_)), "{text}");
            assert!(!matches!(
                Assertion::parse(&text).evaluate(&tree, AssertionScope::default()),
                AssertionResult::True { .. }
            ));
        }
    }
}
