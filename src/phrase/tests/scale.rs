//! Time grows linearly with the tree.

use std::time::{Duration, Instant};

use super::outline::parse_outline;
use crate::phrase::{Assertion, AssertionScope, Locator};
use crate::tree::Tree;

const LOCATORS: [&str; 5] = [
    "Person 7 link",
    "last Delete",
    "Delete button in the row for Person 7",
    "Delete button for Active",
    "Delete tab",
];
const ASSERTIONS: [&str; 4] = [
    "'Error' is not visible",
    "every row has a Delete button",
    "Active is selected",
    "every Delete button is next to Active",
];

fn build_table(node_count: usize) -> Tree {
    let row = |index: usize| {
        let status = ["Active", "Paused"][index % 2];
        format!(
            " row\n  cell\n   checkbox\n  cell\n   link \"Person {index}\"\n  cell \"{status}\"\n  \
             cell \"${index}.00\"\n  cell \"Oslo\"\n  cell\n   button \"Delete\"\n"
        )
    };
    parse_outline(&format!("table\n{}", (0..node_count / 10).map(row).collect::<String>()))
}

fn measure_fastest(work: impl Fn()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..3).map(time).min().unwrap()
}

#[test]
#[ignore = "run by scripts/test-scale"]
fn ten_times_the_nodes_take_about_ten_times_as_long() {
    let trees = [build_table(10_000), build_table(100_000)];
    let check = |phrase: &str, resolve: &dyn Fn(&Tree)| {
        let [small, large] = trees.each_ref().map(|tree| measure_fastest(|| resolve(tree)));
        let ratio = large.div_duration_f64(small);
        println!("| `{phrase}` | {small:.1?} | {large:.1?} | {ratio:.1} |");
        assert!(ratio < 20.0, "{phrase}");
    };
    for phrase in LOCATORS {
        check(phrase, &|tree| drop(Locator::parse(phrase).locate(tree, None)));
    }
    for phrase in ASSERTIONS {
        check(phrase, &|tree| {
            drop(Assertion::parse(phrase).evaluate(tree, AssertionScope::default()))
        });
    }
}
