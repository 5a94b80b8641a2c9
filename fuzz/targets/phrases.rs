//! The first input line is a phrase. The other lines are the node texts of a small page.
#![no_main]

use tdscript::internals::phrase::{Assertion, AssertionScope, Locator, describe_nodes};
use tdscript::tree::Role::*;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines =
        input.lines().chain(["Save", "Bob", "2 items", "Total: $5"].into_iter().cycle());
    let phrase = lines.next().unwrap_or_default();
    let parents_and_roles = [
        (None, Heading),
        (None, Button),
        (None, Checkbox),
        (None, Table),
        (Some(3), Row),
        (Some(4), ColumnHeader),
        (Some(3), Row),
        (Some(6), Cell),
        (Some(6), Link),
        (None, Dialog),
        (Some(9), Text),
        (Some(9), Textbox),
    ];
    let rows =
        parents_and_roles.into_iter().zip(lines).map(|((parent, role), text)| (parent, role, text));
    let tree = tdscript_fuzz::build_tree(rows).unwrap();
    let locator = Locator::parse(phrase);
    locator.locate(&tree, None);
    locator.locate_all(&tree, None);
    locator.locate_value(&tree, None);
    locator.strip_label(&tree[0].text);
    locator.find_near_nodes(&tree, None, 3);
    Assertion::parse(phrase).evaluate(&tree, AssertionScope::default());
    describe_nodes(&tree, &[1]);
});
