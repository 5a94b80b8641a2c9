//! The scripts in tests/golden, grouped by outcome. Each has a `.txt` file with its expected
//! output, which `UPDATE=1` regenerates.

use crate::support::{Project, get_repository_path};

#[test]
fn passing_scripts_exit_with_0() {
    check_directory("passes", 0);
}

#[test]
fn failing_scripts_exit_with_1() {
    check_directory("fails", 1);
}

#[test]
fn invalid_scripts_exit_with_2() {
    check_directory("refused", 2);
}

#[test]
fn scripts_without_a_browser_exit_with_3() {
    check_directory("unavailable", 3);
}

#[test]
fn scripts_without_tests_exit_with_4() {
    check_directory("empty", 4);
}

fn check_directory(outcome: &str, status: i32) {
    let project = Project::default().env("PASSWORD", "hunter2 & co");
    let golden = get_repository_path("tests/golden");
    let mut scripts = Vec::new();
    for file in walkdir::WalkDir::new(&golden).sort_by_file_name() {
        let path = file.unwrap().into_path();
        let name = path.strip_prefix(&golden).unwrap().to_str().unwrap().to_owned();
        if name.ends_with(".rhai") {
            project.write_file(&name, std::fs::read(&path).unwrap());
            scripts.extend(name.starts_with(outcome).then_some((name, path.with_extension("txt"))));
        }
    }
    assert!(!scripts.is_empty());
    for (name, expected_path) in scripts {
        let run = project.run_cli(&["run", "--workers", "1", &name]);
        let output = mask_durations(&format!("{}--- stdout\n{}", run.stderr, run.stdout));
        if std::env::var_os("UPDATE").is_some() {
            std::fs::write(&expected_path, &output).unwrap();
        }
        assert_eq!(run.status, Some(status), "{name}:\n{output}");
        let expected = std::fs::read_to_string(&expected_path).unwrap_or_default();
        assert!(output == expected, "{name} printed:\n{output}\nexpected:\n{expected}");
    }
}

/// Replaces a trailing duration on each line, such as `12 ms` or `1.2 s`, with `[time]`.
fn mask_durations(output: &str) -> String {
    let masked = output.lines().map(|line| {
        let number = line.strip_suffix(" ms").or(line.strip_suffix(" s"));
        match number.map(|text| {
            text.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.')
        }) {
            Some(start) => format!("{start}[time]\n"),
            None => format!("{}\n", line.trim_end()),
        }
    });
    masked.collect()
}
