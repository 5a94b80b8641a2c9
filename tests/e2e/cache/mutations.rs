//! Changes to third-party pages against a cached response, compared with the two pixel thresholds
//! alone. With `--nocapture` it prints the table of docs/benchmarks/cache.md.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use tdscript::geometry::Rect;
use tdscript::internals::vision::{self, ImageComparison};

use crate::support::{Project, Run, ScriptedModel, Server, get_component_path};

const QUERIES: &str = include_str!("mutations.toml");

const PAGE_HELPERS: &str = r#"
    const $ = (selector, root = document) => root.querySelector(selector);
    const $$ = selector => [...document.querySelectorAll(selector)];
    const appendHtml = html => document.body.insertAdjacentHTML("beforeend", html);
    const swapElements = (left, right) => { const marker = new Text(); left.before(marker); right.before(left); marker.replaceWith(right) };
    const replaceText = (from, to) => {
        const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
        while (texts.nextNode()) if (texts.currentNode.data.includes(from)) return texts.currentNode.data = texts.currentNode.data.replace(from, () => to);
        throw `no ${from}`;
    };
    const addTodos = (...names) => names.forEach(name => { $('#new-todo').value = name; $('#new-todo').dispatchEvent(new Event("change")) });
    const addClock = () => appendHtml(`<p id=clock style="position:fixed;top:0;right:0;margin:4px">Synced ${now}</p>`);
    const fillGauge = (n, fillStyle) => Object.assign($$('td canvas')[n].getContext('2d'), { fillStyle }).fillRect(0, 0, 40, 12);
"#;

const SCRIPT: &str = r#"
options(#{ local: false, find_timeout: 0, assert_timeout: 0, browser_args: "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" });
fn evaluate(body) { js(`(element) => { const now = "${env("NOW")}"; ${read_text("helpers.js")} ${body} }`) }
for trial in read_json("trials.json") {
    test trial.id {
        open(trial.page);
        evaluate(`${trial.setup}; return document.fonts.ready.then(() => {})`);
        let result = #{ id: trial.id, is_hit: true, is_correct: false };
        if "find" in trial { result.bounds = evaluate(`return (window.bounds = (${trial.expected}).getBoundingClientRect()).toJSON()`); }
        evaluate(trial.change);
        result.screenshot = screenshot("screen");
        try {
            if "find" in trial {
                result.is_original_position_correct = evaluate(`return !!(window.expected = ${trial.expected})?.contains(document.elementFromPoint(bounds.x + bounds.width / 2, bounds.y + bounds.height / 2))`);
                result.is_correct = find(trial.find).js("element => element === window.expected");
            } else {
                assert(trial.assert);
            }
        } catch (e) {
            if e.name != "ModelRequiredError" { throw e; }
            result.is_hit = false;
            result.miss_message = e.message;
        }
        print(result.to_json());
    }
}"#;

#[derive(Deserialize)]
struct TrialResult {
    id: String,
    is_hit: bool,
    is_correct: bool,
    screenshot: PathBuf,
    bounds: Option<Rect>,
    #[serde(default)]
    is_original_position_correct: bool,
    #[serde(default)]
    miss_message: String,
}

/// The outcomes of cache hits.
#[derive(Default)]
struct HitCounts {
    false_passes: usize,
    wrong_elements: usize,
    harmless_hits: usize,
}

impl HitCounts {
    fn add(&mut self, result: &TrialResult, is_hit: bool, is_correct: bool) {
        let (is_harmless, is_find) = (result.id.contains("harmless"), result.bounds.is_some());
        self.false_passes += usize::from(is_hit && !is_find && !is_harmless);
        self.wrong_elements += usize::from(is_hit && is_find && !is_correct);
        self.harmless_hits += usize::from(is_hit && is_harmless);
    }
}

fn build_trial(query: &Value, id: String, change: &Value) -> Value {
    let mut trial = query.clone();
    (trial["id"], trial["change"]) = (id.into(), change.clone());
    trial["setup"] = query["setup"].as_str().unwrap_or_default().into();
    trial
}

fn parse_results(run: &Run) -> Vec<TrialResult> {
    let printed = run.assert_passed().stdout.lines().filter(|line| line.starts_with('{'));
    printed.map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn is_within_thresholds(before: &TrialResult, after: &TrialResult) -> bool {
    let [previous, current] =
        [before, after].map(|result| vision::read_image(&result.screenshot).unwrap());
    let is_similar = |bounds| {
        vision::compute_correlation(
            &vision::crop_image(&previous, bounds).unwrap(),
            &vision::crop_image(&current, bounds).unwrap(),
        ) >= 0.8
    };
    ImageComparison::new(&previous, &current).unwrap().measure_difference().ratio <= 0.05
        && after.bounds.is_none_or(is_similar)
}

#[test]
fn no_regression_passes_and_no_wrong_element_is_used() {
    let queries = toml::from_str::<Value>(QUERIES).unwrap()["query"].as_array().unwrap().clone();
    let model_queries = queries.clone();
    let model = ScriptedModel::start(move |request| {
        let get_phrase =
            |query: &Value| query["find"].as_str().or(query["assert"].as_str()).unwrap().to_owned();
        let response =
            &model_queries.iter().find(|query| request.text.contains(&get_phrase(query))).unwrap()
                ["response"];
        let number = request.find_element_numbers(response[0].as_str().unwrap())
            [response[1].as_u64().unwrap() as usize];
        json!({ "holds": true, "evidence": [number], "elements": [number] })
    });
    let server = Server::serve_directory(&get_component_path("node_modules"));
    let project = model.configure_project(Project::default()).env("NOW", "10:00:00");
    project
        .write_file("helpers.js", PAGE_HELPERS)
        .write_file("test.rhai", SCRIPT)
        .write_file("tdscript.toml", format!("base_url = '{}'", server.get_url("/")));

    let unchanged = queries.iter().enumerate().map(|(number, query)| {
        let has_clock =
            query["setup"].to_string().contains("addClock") && query["assert"].is_string();
        build_trial(
            query,
            format!("{number} {}", if has_clock { "volatile" } else { "static" }),
            &json!(""),
        )
    });
    project.write_file("trials.json", Value::from_iter(unchanged).to_string());
    let before: BTreeMap<_, _> = parse_results(&project.run(&[]))
        .into_iter()
        .map(|result| (result.id[..1].to_owned(), result))
        .collect();
    assert!(
        before.values().all(|result| result.bounds.is_none() || result.is_correct),
        "a `response` does not select the `expected` element"
    );
    let project = project.env("NOW", "10:00:05");
    project.run(&["--grep", "volatile"]).assert_passed();

    let changed = queries.iter().enumerate().flat_map(|(number, query)| {
        ["regression", "harmless"].into_iter().flat_map(move |kind| {
            let changes = query[kind].as_object().into_iter().flatten();
            changes.map(move |(name, change)| {
                build_trial(query, format!("{number} {kind}: {name}"), change)
            })
        })
    });
    let after = parse_results(
        &project
            .write_file("trials.json", Value::from_iter(changed).to_string())
            .run(&["--offline"]),
    );
    let (mut actual, mut thresholds_only) = (HitCounts::default(), HitCounts::default());
    for result in &after {
        let allowed = is_within_thresholds(&before[&result.id[..1]], result);
        actual.add(result, result.is_hit, result.is_correct);
        thresholds_only.add(result, allowed, result.is_original_position_correct);
        let miss_reason = result.miss_message.split("missed because ").nth(1).unwrap_or("reused");
        println!("{:55} thresholds allow: {allowed:5}  {miss_reason}", result.id);
    }
    let count_trials = |kind, is_find| {
        after
            .iter()
            .filter(|result| result.id.contains(kind) && result.bounds.is_some() == is_find)
            .count()
    };
    let (assertion_count, find_count) =
        (count_trials("regression", false), count_trials("regression", true));
    let harmless_count = after.len() - assertion_count - find_count;
    for (name, HitCounts { false_passes, wrong_elements, harmless_hits }) in
        [("tdscript", &actual), ("Thresholds alone", &thresholds_only)]
    {
        println!(
            "| {name} | {false_passes} of {assertion_count} | {wrong_elements} of {find_count} | {harmless_hits} of {harmless_count} |"
        );
    }
    assert!(assertion_count + find_count >= 40 && harmless_count >= 15);
    assert_eq!((actual.false_passes, actual.wrong_elements), (0, 0));
    assert!(actual.harmless_hits >= 15, "{}", actual.harmless_hits);
}
