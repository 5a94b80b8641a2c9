//! The layering of `src/`: imports go down only and form no cycle.

mod imports;
mod opt_in;

use std::collections::{BTreeMap, BTreeSet};

use imports::SourceTree;
use regex::Regex;

/// From the lowest layer up. A module may import its own layer, except for `INDEPENDENT_MODULES`.
const LAYERS: [&[&str]; 8] = [
    &[
        "confinement",
        "deadline",
        "diff",
        "error",
        "files",
        "geometry",
        "http_retry",
        "runtime",
        "text",
        "url_pattern",
        "wait_hook",
    ],
    &["config", "event", "ocr", "process", "secret", "tree", "vision"],
    &["cache", "driver", "model", "phrase", "sandbox"],
    &["artifacts", "commands"],
    &["agent"],
    &["script"],
    &["daemon", "report", "runner"],
    &["cli", "harness", "internals", "lib", "lsp", "main", "mcp"],
];
const INDEPENDENT_MODULES: &[&str] = LAYERS[2];

/// Each pattern may occur only in files under these paths.
const RESTRICTED_PATTERNS: [(&str, &[&str]); 8] = [
    ("rhai::", &["script/"]),
    ("env::(var|args)", &["cli/", "harness"]),
    ("process::exit", &["cli/"]),
    ("println!", &["cli/"]),
    ("driver::browser", &["driver/", "daemon/", "runner/", "cli/", "internals"]),
    ("os::(unix|windows|fd)|rustix::", &["process/", "files", "driver/desktop/x11/"]),
    // On Windows, its result has a `\\?\` prefix. `dunce::canonicalize` omits it.
    (r"\.canonicalize\(\)|(fs|Path)::canonicalize", &[]),
    // A CDP method or event, such as "Page.navigate".
    (r#""[A-Z][A-Za-z]+\.[a-z][A-Za-z]+""#, &["driver/browser/backend/cdp/"]),
];

type Graph = BTreeMap<String, BTreeSet<String>>;

#[test]
fn imports_go_down_only() {
    let mut violations = Vec::new();
    for (file, imported_files) in SourceTree::read().build_import_graph() {
        let module = get_top_module(&file);
        for imported in imported_files.iter().map(|file| get_top_module(file)) {
            let max_layer = if module == "report" { 1 } else { get_layer(module) };
            let are_independent =
                [module, imported].iter().all(|module| INDEPENDENT_MODULES.contains(module));
            if imported != module && (get_layer(imported) > max_layer || are_independent) {
                violations.push(format!("{file} imports {imported}"));
            }
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn files_have_no_import_cycle() {
    let graph = SourceTree::read().build_import_graph();
    assert!(graph["secret/mask.rs"].contains("tree/nodes.rs"), "re-exports were not resolved");
    let cycles = find_cycles(&graph);
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn top_level_modules_have_no_import_cycle() {
    let mut graph = Graph::new();
    for (file, imported_files) in SourceTree::read().build_import_graph() {
        let module = get_top_module(&file);
        let imported = imported_files.iter().map(|file| get_top_module(file).to_owned());
        graph.entry(module.into()).or_default().extend(imported.filter(|other| other != module));
    }
    let cycles = find_cycles(&graph);
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn restricted_names_occur_only_in_their_modules() {
    let (sources, mut violations) = (SourceTree::read(), Vec::new());
    for (pattern, allowed_paths) in RESTRICTED_PATTERNS {
        let pattern = Regex::new(pattern).unwrap();
        for (file, code) in sources.list_files() {
            let is_allowed = allowed_paths.iter().any(|path| file.starts_with(path));
            let found = pattern.find(code).filter(|_| !is_allowed);
            violations.extend(found.map(|found| format!("{file} contains {}", found.as_str())));
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn cycle_detection_reports_only_the_cycle() {
    let edges = [("a", "b"), ("b", "c"), ("c", "b"), ("d", "a")];
    let graph = edges.map(|(from, to)| (from.to_owned(), BTreeSet::from([to.to_owned()]))).into();
    assert_eq!(find_cycles(&graph), ["b -> c -> b"]);
}

fn get_top_module(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

fn get_layer(module: &str) -> usize {
    let layer = LAYERS.iter().position(|layer| layer.contains(&module));
    layer.unwrap_or_else(|| panic!("add `{module}` to LAYERS"))
}

/// Returns one cycle for each back edge of a depth-first search.
fn find_cycles(graph: &Graph) -> Vec<String> {
    fn visit_node<'a>(
        graph: &'a Graph,
        path: &[&'a str],
        visited: &mut BTreeSet<&'a str>,
    ) -> Vec<String> {
        let (node, ancestors) = path.split_last().unwrap();
        if let Some(start) = ancestors.iter().position(|ancestor| ancestor == node) {
            return vec![path[start..].join(" -> ")];
        }
        let successors = graph.get(*node).filter(|_| visited.insert(node)).into_iter().flatten();
        successors.flat_map(|next| visit_node(graph, &[path, &[next]].concat(), visited)).collect()
    }
    let mut visited = BTreeSet::new();
    graph.keys().flat_map(|node| visit_node(graph, &[node], &mut visited)).collect()
}
