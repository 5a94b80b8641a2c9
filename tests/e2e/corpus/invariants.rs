//! Soundness invariants of the resolver, checked on seeded mutations of a page's tree. Each
//! function returns its violations.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tdscript::internals::phrase::{
    Assertion, AssertionResult, AssertionScope, LocateResult, Locator, fold_text,
};
use tdscript::tree::{Facts, Node, Tree};

const SEED: u64 = 13;
const INSERTION_COUNT: u64 = 12;
const INSERTED_TEXT: &str = "Qzvx";

/// Returns a pseudo-random number that depends only on [`SEED`] and `key`.
fn generate_number(key: impl Hash) -> usize {
    let mut hasher = DefaultHasher::new();
    (SEED, key).hash(&mut hasher);
    hasher.finish() as usize
}

pub fn evaluate(assertion: &str, tree: &Tree) -> Option<bool> {
    match Assertion::parse(assertion).evaluate(tree, AssertionScope::default()) {
        AssertionResult::True { .. } => Some(true),
        AssertionResult::False { .. } => Some(false),
        AssertionResult::Undetermined(_) | AssertionResult::Unparsable(_) => None,
    }
}

fn find_one(locator: &Locator, tree: &Tree) -> Option<usize> {
    match locator.locate(tree, None) {
        LocateResult::Matches(nodes) if nodes.len() == 1 => Some(nodes[0]),
        _ => None,
    }
}

fn rebuild_tree(tree: &Tree, nodes: Vec<Node>) -> Tree {
    let mut rebuilt = Tree::new(nodes, tree.viewport).unwrap();
    (rebuilt.url, rebuilt.title) = (tree.url.clone(), tree.title.clone());
    rebuilt
}

fn mutate_facts(tree: &Tree, mutate: impl Fn(usize, &mut Facts)) -> Tree {
    let mut nodes = tree.nodes().to_vec();
    for (index, node) in nodes.iter_mut().enumerate() {
        mutate(index, Arc::make_mut(&mut node.facts));
    }
    rebuild_tree(tree, nodes)
}

fn delete_subtree(tree: &Tree, root: usize) -> Tree {
    let deleted = tree.subtree(root);
    let mut nodes = tree.nodes().to_vec();
    nodes.drain(deleted.clone());
    for parent in nodes.iter_mut().filter_map(|node| node.parent.as_mut()) {
        *parent -= if *parent >= deleted.end { deleted.len() } else { 0 };
    }
    rebuild_tree(tree, nodes)
}

/// With its target deleted, a locator finds nothing else, other than an element with the same
/// label or a wrapper of the target. A locator by order or position is exempt: it refers to
/// whichever element is there.
pub fn check_deleted_target(tree: &Tree, text: &str) -> Option<String> {
    let locator = Locator::parse(text);
    let target = find_one(&locator, tree).filter(|_| !locator.depends_on_order(tree, None))?;
    let mutated = delete_subtree(tree, target);
    let found = find_one(&locator, &mutated)?;
    let get_words = |label: &str| fold_text(label).replace(|c: char| !c.is_alphanumeric(), "");
    let label = get_words(&mutated.get_label(found));
    let is_duplicate = !label.is_empty()
        && (label == get_words(&tree.get_label(target)) || get_words(text).contains(&label));
    let is_wrapper = found < target && tree.subtree(found).contains(&target);
    (!is_duplicate && !is_wrapper).then(|| {
        format!(
            "without {}, \"{text}\" finds {}",
            tree.format_node(target),
            mutated.format_node(found)
        )
    })
}

/// A locator that has a target is never absent, which would make its negative assertion pass.
pub fn check_present_target(tree: &Tree, text: &str) -> Option<String> {
    let is_absent = Locator::parse(text).locate(tree, None) == LocateResult::Absent;
    is_absent.then(|| format!("\"{text}\" is absent although it has a target"))
}

/// With a text inserted anywhere, also inside a word, "is not visible" does not pass for it.
pub fn check_inserted_text(tree: &Tree) -> Vec<String> {
    let has_text = |facts: &Facts| {
        !facts.text.trim().is_empty() || facts.role.is_control() && facts.value.is_some()
    };
    let hosts: Vec<usize> =
        tree.get_node_range(None).filter(|&node| has_text(&tree[node])).collect();
    let check_insertion = |round: u64| {
        let host = hosts[generate_number((round, &tree.title)) % hosts.len()];
        let mutated = mutate_facts(tree, |node, facts| {
            let text = match &mut facts.value {
                Some(value) if facts.text.trim().is_empty() => value,
                _ => &mut facts.text,
            };
            if node == host {
                let offset = generate_number((round, host)) % (text.len() + 1);
                text.insert_str(text.floor_char_boundary(offset), INSERTED_TEXT);
            }
        });
        let assertions = [
            format!("'{INSERTED_TEXT}' is not visible"),
            format!("the page does not contain '{INSERTED_TEXT}'"),
            format!("there is no text '{INSERTED_TEXT}'"),
        ];
        let passed = assertions.into_iter().find(|text| evaluate(text, &mutated) == Some(true))?;
        Some(format!("\"{passed}\" passes with {}", mutated.format_node(host)))
    };
    (0..INSERTION_COUNT).filter_map(check_insertion).collect()
}

/// With every class and id renamed, no assertion flips, and no locator finds another element.
pub fn check_renamed_identifiers(
    tree: &Tree,
    locators: &[&str],
    assertions: &[&str],
) -> Vec<String> {
    let rename = |identifiers: &mut String| {
        let to_letters = |identifier| {
            let digits = generate_number(identifier).to_string();
            digits
                .bytes()
                .take(8)
                .map(|digit| char::from(b"bcdfghjkqz"[usize::from(digit - b'0')]))
                .collect()
        };
        *identifiers =
            identifiers.split_whitespace().map(to_letters).collect::<Vec<String>>().join(" ");
    };
    let renamed = mutate_facts(tree, |_, facts| {
        let identifiers = &mut facts.identifiers;
        [&mut facts.hints, &mut identifiers.id, &mut identifiers.classes]
            .into_iter()
            .for_each(rename);
    });
    let flipped = assertions.iter().filter(|text| {
        evaluate(text, tree)
            .zip(evaluate(text, &renamed))
            .is_some_and(|(before, after)| before != after)
    });
    let moved = locators.iter().filter(|text| {
        let locator = Locator::parse(text);
        find_one(&locator, tree).zip(find_one(&locator, &renamed)).is_some_and(|(before, after)| {
            !tree.subtree(before).contains(&after) && !tree.subtree(after).contains(&before)
        })
    });
    flipped
        .chain(moved)
        .map(|text| format!("\"{text}\" changes with renamed identifiers"))
        .collect()
}
