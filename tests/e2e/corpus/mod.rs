//! Scores the phrase resolver on the labeled pages of `tests/corpus`, checks its invariants there,
//! and compares the pages' roles and names with Chromium's. `scripts/phrases` prints the tables.

mod examples;
mod inspect;
mod invariants;
mod site;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use site::{OpenPage, Site};
use tdscript::internals::phrase::{LocateResult, Locator, describe_nodes, fold_text};
use tdscript::tree::{Node, Role, Tree};

use crate::support::is_firefox;

const TARGET_TIMEOUT: Duration = Duration::from_secs(60);
const ASSERTIONS: &str = "assertions";
const NAMES: &str = "roles and names, against Chromium";

/// Returns the elements that a selector matches. ` >>> ` enters a shadow root.
const SELECT_TARGETS: &str = "(selector) => selector.split(' >>> ').reduce(
    (hosts, part) => hosts.flatMap((host) => [...(host.shadowRoot ?? host).querySelectorAll(part)]),
    [document])";

#[derive(Deserialize)]
struct LocatorLine {
    page: String,
    find: String,
    target: Option<String>,
    kind: String,
}

#[derive(Deserialize)]
struct AssertionLine {
    page: String,
    claim: String,
    #[serde(rename = "true")]
    expected: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Score {
    Right,
    Unresolved,
    Wrong,
}

/// How many lines of each kind got each score.
#[derive(Default)]
struct ScoreTable(BTreeMap<String, [u32; 3]>);

impl ScoreTable {
    fn add(&mut self, kind: &str, score: Score, describe_line: impl FnOnce() -> String) {
        self.0.entry(kind.into()).or_default()[score as usize] += 1;
        if score != Score::Right {
            println!("{score:?} ({kind}): {}", describe_line());
        }
    }

    fn get_right_share(&self, kind: &str) -> f64 {
        f64::from(self.0[kind][0]) / f64::from(self.0[kind].iter().sum::<u32>())
    }

    fn print(&self, set: &str) {
        println!(
            "\n| {set} set | right | unresolved | wrong | share right |\n|---|---|---|---|---|"
        );
        for (kind, [right, unresolved, wrong]) in &self.0 {
            let percent = self.get_right_share(kind) * 100.0;
            println!("| {kind} | {right} | {unresolved} | {wrong} | {percent:.1}% |");
        }
    }
}

/// Whether `node` is in an element that `selector` matches, or has its center on one.
fn is_on_target(page: &mut OpenPage, tree: &Tree, node: usize, selector: &str) -> bool {
    let function = format!(
        "(element, {{ selector, x, y }}) => ({SELECT_TARGETS})(selector).some((target) => {{
            for (let node = element; node; node = node.parentNode ?? node.host) {{
                if (node === target) return true;
            }}
            const box = target.getBoundingClientRect();
            return x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
        }})"
    );
    let center = tree[node].rect.center();
    let argument = json!({ "selector": selector, "x": center.x, "y": center.y });
    page.call(&function, Some(tree[node].id), argument) == true
}

/// Waits until `selector` matches an element: an app may render long after its page has loaded.
fn wait_for_target(page: &mut OpenPage, selector: &str) {
    let function = format!("(selector) => ({SELECT_TARGETS})(selector).length > 0");
    let start = Instant::now();
    while page.call(&function, None, json!(selector)) != true {
        assert!(start.elapsed() < TARGET_TIMEOUT, "no element matches {selector}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn score_locator(page: &mut OpenPage, tree: &Tree, line: &LocatorLine, table: &mut ScoreTable) {
    let result = Locator::parse(&line.find).locate(tree, None);
    let nodes = if let LocateResult::Matches(nodes) = &result { &nodes[..] } else { &[] };
    let score = match (nodes, &line.target) {
        (&[node], Some(selector)) if is_on_target(page, tree, node, selector) => Score::Right,
        ([_], _) => Score::Wrong,
        (_, Some(_)) => Score::Unresolved,
        (_, None) => Score::Right,
    };
    table.add(&line.kind, score, || {
        let found: Vec<String> = nodes.iter().take(4).map(|&node| tree.format_node(node)).collect();
        let absence = if result == LocateResult::Absent { "absent" } else { "" };
        format!("{}: {} => {absence}{found:?}", line.page, line.find)
    });
}

fn score_assertion(tree: &Tree, line: &AssertionLine, table: &mut ScoreTable) {
    let score = match invariants::evaluate(&line.claim, tree) {
        None => Score::Unresolved,
        Some(actual) if actual == line.expected => Score::Right,
        Some(_) => Score::Wrong,
    };
    table.add(ASSERTIONS, score, || format!("{}: {} ({})", line.page, line.claim, line.expected));
}

/// Every interactive element that Chromium names must have that role and name in the tree.
fn score_names(page: &mut OpenPage, tree: &Tree, table: &mut ScoreTable) {
    let is_wrapper =
        |node: &Node| node.role == Role::Generic && matches!(&*node.tag, "div" | "span" | "slot");
    for node in tree.nodes().iter().filter(|node| node.role != Role::Text && !is_wrapper(node)) {
        let function = "(element) => [element.computedRole, element.computedName]";
        let expected = page.call(function, Some(node.id), Value::Null);
        let role: Role = serde_json::from_value(expected[0].clone()).unwrap_or_default();
        let name = fold_text(expected[1].as_str().unwrap_or_default());
        if role.is_control() && !name.is_empty() {
            let is_equal = role == node.role && name == fold_text(&node.name);
            let score = if is_equal { Score::Right } else { Score::Wrong };
            table.add(NAMES, score, || format!("{expected} is {:?} {:?}", node.role, node.name));
        }
    }
}

fn score_descriptions(tree: &Tree, table: &mut ScoreTable) {
    let controls: Vec<usize> =
        tree.get_node_range(None).filter(|&node| tree[node].role.is_control()).collect();
    for (&node, text) in controls.iter().zip(describe_nodes(tree, &controls)) {
        let score = match text.map(|text| Locator::parse(&text).locate(tree, None)) {
            Some(result) if result == LocateResult::Matches(vec![node]) => Score::Right,
            Some(_) => Score::Wrong,
            None => Score::Unresolved,
        };
        table.add("controls that inspect describes", score, || tree.format_node(node));
    }
}

/// `min_shares` has the lowest accepted share of right results for each kind of line.
fn check_set(site: &Site, min_shares: [(&str, f64); 4]) {
    let locator_lines: Vec<LocatorLine> = site.read_lines("finds.jsonl");
    let assertion_lines: Vec<AssertionLine> = site.read_lines("claims.jsonl");
    let mut paths: Vec<&str> = locator_lines.iter().map(|line| line.page.as_str()).collect();
    paths.dedup();
    let (mut table, mut violations) = (ScoreTable::default(), Vec::new());
    for (path, mut page) in paths.iter().zip(site.open_pages(&paths)) {
        let page_lines = locator_lines.iter().filter(|line| line.page == *path);
        for selector in page_lines.clone().filter_map(|line| line.target.as_ref()) {
            wait_for_target(&mut page, selector);
        }
        let tree = page.take_snapshot();
        let (mut locators, mut assertions) = (Vec::new(), Vec::new());
        for line in page_lines {
            score_locator(&mut page, &tree, line, &mut table);
            violations.extend(invariants::check_deleted_target(&tree, &line.find));
            if line.target.is_some() {
                violations.extend(invariants::check_present_target(&tree, &line.find));
            }
            locators.push(line.find.as_str());
        }
        for line in assertion_lines.iter().filter(|line| line.page == *path) {
            score_assertion(&tree, line, &mut table);
            assertions.push(line.claim.as_str());
        }
        violations.extend(invariants::check_inserted_text(&tree));
        violations.extend(invariants::check_renamed_identifiers(&tree, &locators, &assertions));
        // Only Chromium exposes its own roles and names to a script.
        if !is_firefox() {
            score_names(&mut page, &tree, &mut table);
        }
        score_descriptions(&tree, &mut table);
    }
    table.print(site.set);
    assert!(violations.is_empty(), "{}", violations.join("\n"));
    assert!(table.0.iter().all(|(kind, [.., wrong_count])| *wrong_count == 0 || kind == NAMES));
    for (kind, min_share) in
        min_shares.into_iter().filter(|(kind, _)| *kind != NAMES || !is_firefox())
    {
        assert!(table.get_right_share(kind) >= min_share, "{kind} is under {min_share}");
    }
}

/// Checks a set that was written for unseen pages against the targets for such pages.
fn check_set_with_apps(set: &'static str, app_names: &[&'static str]) {
    let min_shares = [("named", 0.92), ("relational", 0.75), (ASSERTIONS, 0.72), (NAMES, 0.9)];
    check_set(&Site::serve_with_apps(set, app_names), min_shares);
}

#[test]
fn first_set_resolves() {
    let min_shares = [("named", 0.95), ("relational", 0.85), (ASSERTIONS, 0.65), (NAMES, 0.99)];
    check_set(&Site::serve_first_set(), min_shares);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn second_set_resolves() {
    let min_shares = [("named", 0.95), ("relational", 0.85), (ASSERTIONS, 0.8), (NAMES, 0.99)];
    check_set(&Site::serve_second_set(), min_shares);
}

#[test]
fn third_set_resolves() {
    let min_shares = [("named", 0.94), ("relational", 0.85), (ASSERTIONS, 0.8), (NAMES, 0.99)];
    check_set(&Site::serve_third_set(), min_shares);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn fourth_set_resolves() {
    let min_shares = [("named", 0.95), ("relational", 0.85), (ASSERTIONS, 0.8), (NAMES, 0.9)];
    check_set(&Site::serve_fourth_set(), min_shares);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn fifth_set_resolves() {
    check_set_with_apps("fifth", &["datasette", "verdaccio"]);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn sixth_set_resolves() {
    check_set_with_apps("sixth", &["mailpit", "streamlit"]);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn seventh_set_resolves() {
    check_set_with_apps("seventh", &["gradio", "marimo"]);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn eighth_set_resolves() {
    check_set_with_apps("eighth", &["code-server", "mlflow"]);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn ninth_set_resolves() {
    check_set_with_apps("ninth", &["minio", "trace-viewer"]);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn tenth_set_resolves() {
    check_set_with_apps("tenth", &["locust", "wagtail"]);
}

#[test]
#[ignore = "run by scripts/phrases"]
fn eleventh_set_resolves() {
    check_set_with_apps("eleventh", &["temporal", "traefik"]);
}
