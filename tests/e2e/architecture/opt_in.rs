//! `scripts/test --all` runs every ignored test.

use std::path::Path;
use std::process::Command;

use regex::Regex;

use crate::support::get_repository_path;

#[test]
fn every_ignored_test_is_run_by_an_opt_in_script() {
    let output = Command::new(get_repository_path("scripts/test")).arg("--list").output().unwrap();
    let script_list = String::from_utf8(output.stdout).unwrap();
    let ignored_tests = list_ignored_tests();
    assert!(ignored_tests.iter().any(|(name, _)| name.starts_with("e2e::model::real::")));
    let is_run = |name: &str, reason: &str| {
        reason.strip_prefix("run by ").is_some_and(|script| {
            script_list.lines().any(|line| line == script)
                && selects_test(
                    &std::fs::read_to_string(get_repository_path(script)).unwrap(),
                    name,
                )
        })
    };
    let violations: Vec<_> =
        ignored_tests.iter().filter(|(name, reason)| !is_run(name, reason)).collect();
    assert!(
        violations.is_empty(),
        "Each needs the reason \"run by scripts/NAME\", where `scripts/test --list` prints that \
         script, and its `cargo test` command selects the test: {violations:#?}"
    );
}

#[test]
fn command_selects_a_test_only_with_a_matching_filter_and_flag() {
    for (script, expected) in [
        ("cargo test --test e2e -- --ignored model::", true),
        ("A=1 cargo test --test e2e browser:: \\\n  real -- --include-ignored", true),
        ("cargo test --test e2e -- --ignored --test-threads 1", true),
        ("cargo test --test e2e -- --ignored browser::", false),
        ("cargo test --test e2e model::", false),
        ("# cargo test -- --ignored model::", false),
    ] {
        assert_eq!(selects_test(script, "e2e::model::real::finds"), expected, "{script}");
    }
}

/// Returns each ignored test's path, such as `e2e::model::real::finds`, and its reason.
fn list_ignored_tests() -> Vec<(String, String)> {
    let pattern = Regex::new(r#"(?m)^\s*#\[ignore(?: = "(.*)")?\][\s\S]*?\bfn (\w+)"#).unwrap();
    let mut tests = Vec::new();
    for root in ["src", "tests"].map(get_repository_path) {
        let paths =
            walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().path().to_owned());
        for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        {
            let module = get_module_path(path.strip_prefix(&root).unwrap());
            for captures in pattern.captures_iter(&std::fs::read_to_string(&path).unwrap()) {
                let reason = captures.get(1).map_or("", |reason| reason.as_str());
                tests.push((format!("{module}::{}", &captures[2]), reason.into()));
            }
        }
    }
    tests
}

fn get_module_path(relative_path: &Path) -> String {
    let path = relative_path.with_extension("");
    let names = path.iter().map(|name| name.to_str().unwrap());
    names.filter(|name| !["mod", "main"].contains(name)).collect::<Vec<_>>().join("::")
}

/// Whether a `cargo test` command in `script` runs the ignored test `name`.
fn selects_test(script: &str, name: &str) -> bool {
    let script = script.replace("\\\n", " ");
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.filter_map(|line| line.split_once("cargo test ")).any(|(_, arguments)| {
        let (mut words, mut filters) = (arguments.split_whitespace(), Vec::new());
        while let Some(word) = words.next() {
            if ["--test", "--test-threads", "--skip"].contains(&word) {
                words.next();
            } else if !word.starts_with('-') && !word.contains('$') {
                filters.push(word);
            }
        }
        arguments.contains("-ignored")
            && (filters.is_empty() || filters.iter().any(|filter| name.contains(filter)))
    })
}
