//! Runs the cases in `tests/cases`, whose README describes the format.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use parking_lot::Mutex;
use serde::Deserialize;

use crate::support::{Project, Server, create_store_router, get_repository_path, is_firefox};

const HTML_PREFIX: &str = r#"<!doctype html><meta charset=utf-8><link rel=icon href="data:,">"#;

/// Defines one test for each named file.
macro_rules! case_files {
    ($($name:ident),* $(,)?) => {
        $(#[test] fn $name() { check_file(stringify!($name)); })*

        #[test]
        fn every_file_has_a_test() {
            for entry in std::fs::read_dir(get_repository_path("tests/cases")).unwrap() {
                let name = entry.unwrap().file_name().into_string().unwrap();
                assert!(["README.md", $(concat!(stringify!($name), ".toml")),*].contains(&&*name), "{name}");
            }
        }
    };
}

case_files! {
    app_errors,
    clock,
    element_assertions,
    contexts,
    data,
    elements,
    emulation,
    fields,
    firefox,
    input,
    fixtures,
    groups,
    isolation,
    matched_elements,
    visible_text,
    mocks,
    navigation,
    network_ports,
    requests,
    waiting,
    phrases,
    ported_input,
    ported_fixtures,
    scripts,
    secrets,
    snapshots,
    widgets,
}

#[derive(Deserialize)]
struct CaseFile {
    case: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    page: String,
    pages: BTreeMap<String, String>,
    script: String,
    opens_page: Option<bool>,
    files: BTreeMap<String, String>,
    config: String,
    command: Option<Vec<String>>,
    timeout: Option<u32>,
    exit: Option<i32>,
    effects: Vec<String>,
    output_contains: Vec<String>,
    output_excludes: Vec<String>,
    firefox_lacks: Option<String>,
}

#[derive(Deserialize)]
struct ResponseOptions {
    ms: Option<u64>,
    status: Option<u16>,
}

fn check_file(name: &str) {
    let path = get_repository_path("tests/cases").join(name).with_extension("toml");
    let file: CaseFile = toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let filter = std::env::var("CASE").unwrap_or_default();
    let repeat_count = std::env::var("CASE_REPEATS").map_or(1, |count| count.parse().unwrap());
    let cases = file.case.iter().filter(|case| case.name.contains(&filter) && is_supported(case));
    let failures: Vec<_> =
        cases.flat_map(|case| (0..repeat_count).filter_map(|_| run_case(case))).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// A case is omitted in Firefox only for a feature that docs/firefox.md lists.
fn is_supported(case: &Case) -> bool {
    let Some(feature) = &case.firefox_lacks else { return true };
    let limits = std::fs::read_to_string(get_repository_path("docs/firefox.md")).unwrap();
    let mut features = limits.lines().filter_map(|line| line.split('|').nth(1));
    assert!(
        features.any(|cell| cell.contains(feature)),
        "docs/firefox.md has no row for {feature}"
    );
    if is_firefox() {
        eprintln!("omitted in Firefox, which lacks {feature}: {}", case.name);
    }
    !is_firefox()
}

/// Returns the mismatches and the output, or `None` if the case has its expected result.
fn run_case(case: &Case) -> Option<String> {
    let effects = Arc::new(Mutex::new(Vec::new()));
    let server = start_server(case, effects.clone());
    let expected_exit = case.exit.expect("`exit` is required");
    let timeout = case.timeout.unwrap_or(if expected_exit == 0 { 10_000 } else { 2500 });
    let origin = server.get_url("");
    let config =
        format!("base_url = '{origin}'\nfind_timeout = {timeout}\nassert_timeout = {timeout}\n");
    let prelude = if case.opens_page.unwrap_or(true) { "open(\"/\");\n" } else { "" };
    let project = Project::default();
    project.write_file("case.rhai", format!("{prelude}{}", case.script));
    project.write_file("tdscript.toml", format!("{config}{}", case.config));
    for (name, content) in &case.files {
        project.write_file(name, content);
    }
    let run = match &case.command {
        Some(arguments) => {
            project.run_cli(&arguments.iter().map(String::as_str).collect::<Vec<_>>())
        }
        None => project.run_cli(&["run", "--workers", "1"]),
    };
    let (output, effects) = (run.get_output(), effects.lock().clone());
    let missing = case.output_contains.iter().filter(|text| !output.contains(*text));
    let unexpected = case.output_excludes.iter().filter(|text| output.contains(*text));
    let mut mismatches: Vec<_> = (missing.map(|text| format!("the output lacks {text:?}")))
        .chain(unexpected.map(|text| format!("the output contains {text:?}")))
        .collect();
    if run.status != Some(expected_exit) {
        mismatches.push(format!("exit status {:?}, expected {expected_exit}", run.status));
    }
    if effects != case.effects {
        mismatches.push(format!("effects {effects:?}, expected {:?}", case.effects));
    }
    (!mismatches.is_empty())
        .then(|| format!("CASE {}: {}\n{output}", case.name, mismatches.join("; ")))
}

/// Serves the pages of `case`, and appends NAME to `effects` for each request to `/did/NAME`.
fn start_server(case: &Case, effects: Arc<Mutex<Vec<String>>>) -> Server {
    let mut pages = case.pages.clone();
    pages.entry("/".into()).or_insert_with(|| case.page.clone());
    let respond = move |uri: Uri, Query(options): Query<ResponseOptions>, headers: HeaderMap| async move {
        tokio::time::sleep(Duration::from_millis(options.ms.unwrap_or(0))).await;
        if let Some(name) = uri.path().strip_prefix("/did/") {
            effects
                .lock()
                .push(percent_encoding::percent_decode_str(name).decode_utf8_lossy().into());
        }
        let port = headers[header::HOST].to_str().unwrap().rsplit(':').next().unwrap();
        let content = pages.get(uri.path()).map_or("", String::as_str).replace("{PORT}", port);
        let (content_type, body) = match uri.path().rsplit_once('.') {
            Some((_, "js")) => ("text/javascript", content),
            Some((_, "css")) => ("text/css", content),
            _ => ("text/html; charset=utf-8", format!("{HTML_PREFIX}{content}")),
        };
        let status = StatusCode::from_u16(options.status.unwrap_or(200)).unwrap();
        (status, [(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "no-store")], body)
    };
    Server::start(create_store_router().fallback(respond))
}
