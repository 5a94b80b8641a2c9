//! A differential test: a snapshot that reuses earlier walks equals one that rereads every element.

use tdscript::driver::{Input, Wait};
use tdscript::geometry::Point;
use tdscript::tree::Tree;

use super::Site;
use super::page_driver::PageDriver;

const ROUNDS_PER_SEED: u64 = 12;

fn format_nodes(tree: &Tree) -> impl Iterator<Item = String> {
    tree.nodes().iter().map(|node| format!("{node:?}")).chain(["the end of the tree".into()])
}

/// Reads the tree after the page has rendered, which updates the hovered element.
fn read_rendered_tree(page: &mut PageDriver) -> std::sync::Arc<Tree> {
    page.evaluate(
        "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))",
    );
    page.read_tree(Wait::Nothing)
}

/// `SNAPSHOT_SEEDS` raises the number of pages.
#[test]
fn incremental_snapshot_equals_full_read_after_random_changes() {
    let seed_count = std::env::var("SNAPSHOT_SEEDS").map_or(6, |count| count.parse().unwrap());
    let site = Site::new(&[("page.html", "<body><script src=random_page.js></script>")]);
    site.project.write_file("random_page.js", include_str!("random_page.js"));
    let mut page = PageDriver::launch();
    for seed in 0..seed_count {
        let mut random = fastrand::Rng::with_seed(seed);
        page.open(&site.server.get_url(&format!("/page.html?seed={seed}")));
        for round in 0..ROUNDS_PER_SEED {
            let mut changes = Vec::new();
            for _ in 0..random.u8(1..=4) {
                if random.u8(..4) == 0 {
                    let point = Point { x: random.f64() * 500.0, y: random.f64() * 760.0 };
                    page.send_input(Input::Move(point));
                    changes.push("hover".into());
                } else {
                    changes.push(page.evaluate("mutatePage()"));
                    page.read_tree(Wait::Nothing);
                }
            }
            let actual = read_rendered_tree(&mut page);
            page.evaluate("editStyleSheet()");
            let expected = page.read_tree(Wait::Nothing);
            for (actual, expected) in format_nodes(&actual).zip(format_nodes(&expected)) {
                assert_eq!(actual, expected, "seed {seed}, round {round}, after {changes:?}");
            }
        }
    }
}
