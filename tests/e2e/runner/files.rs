//! Linked scripts, and the user's files that a command must not overwrite.

use std::os::unix::fs::symlink;

use crate::support::Project;

#[test]
fn discovery_follows_links_once() {
    let (project, shared) = (Project::default(), Project::default());
    shared.write_file("linked.rhai", "assert(false);");
    project.write_file("t.rhai", "assert(true);");
    for (target, link) in [(shared.root(), "a"), (shared.root(), "b"), (project.root(), "cycle")] {
        symlink(target, project.get_path(link)).unwrap();
    }
    for link in ["broken", ".#t.rhai"] {
        symlink("missing", project.get_path(link)).unwrap();
    }
    project.run(&[]).assert_exit_code(1).assert_output_contains("1 failed, 1 passed");
    symlink("missing", project.get_path("broken.rhai")).unwrap();
    project.run(&[]).assert_exit_code(2).assert_output_contains("broken.rhai");
}

#[test]
fn report_replaces_only_a_report() {
    let project = Project::default();
    project.write_file("t.rhai", "assert(true);");
    for (flag, path, file) in [
        ("--json", "package.json", "package.json"),
        ("--junit", "pom.xml", "pom.xml"),
        ("--html", "site", "site/index.html"),
    ] {
        let content = r#"{ "version": 1, "tests": [] }"#;
        project.write_file(file, content).run_cli(&["run", flag, path]).assert_exit_code(2);
        assert_eq!(project.read_file(file), content);
        for _ in 0..2 {
            project.run_cli(&["run", flag, &format!("output/{path}")]).assert_passed();
        }
    }
}

#[test]
fn init_keeps_edited_definitions() {
    let (project, path) = (Project::default(), "scenarios/tdscript.d.rhai");
    let run = project.write_file(path, "// Edited.").run_cli(&["init"]);
    run.assert_passed().assert_output_contains("delete it");
    assert_eq!(project.read_file(path), "// Edited.");
}

#[test]
fn definitions_have_a_type_for_every_parameter() {
    let project = Project::default();
    project.run_cli(&["init"]).assert_passed();
    let definitions = project.read_file("scenarios/tdscript.d.rhai");
    for expected in [
        "fn find(description: String, options: Map) -> Element;",
        "fn find_all(element: Element, description: String) -> [Element];",
        "fn switch_tab(which: int) -> ();",
        "fn switch_tab(which: String) -> ();",
        "fn exec(command: String) -> String;",
        "fn js(source: String, arg: ?) -> ?;",
        "fn get description(element: Element) -> String;",
    ] {
        assert!(definitions.contains(expected), "{expected} is not in:\n{definitions}");
    }
    let value_type = r"(String|int|float|bool|Map|FnPtr|Element|\?|\(\)|\[(String|Map|Element)\])";
    let pattern = format!(r"^fn (get )?\w+\((\w+: {value_type}(, )?)*\) -> {value_type};$");
    let pattern = regex::Regex::new(&pattern).unwrap();
    for line in definitions.lines().filter(|line| line.starts_with("fn ")) {
        assert!(pattern.is_match(line), "a type is missing or unknown in {line}");
    }
}

#[test]
fn names_with_the_same_slug_have_separate_baselines() {
    let project = Project::default();
    let script = r#"for name in ["total +1", "total -1", "Cart", "cart"] {
        open(`data:text/html,${name}`);
        assert_screenshot(name);
    }"#;
    project.write_file("t.rhai", script).run(&["--update"]).assert_passed();
    project.run(&[]).assert_passed();
    assert_eq!(std::fs::read_dir(project.get_path("baselines/t")).unwrap().count(), 4);
}

#[test]
fn baseline_without_a_suffix_keeps_its_name() {
    let project = Project::default();
    let build_script =
        |name: &str| format!(r#"open("data:text/html,1"); assert_screenshot("{name}");"#);
    project.write_file("t.rhai", build_script("total-1")).run(&["--update"]).assert_passed();
    project.write_file("t.rhai", build_script("total +1")).run(&[]).assert_passed();
    project.run(&["--update"]).assert_passed();
    assert_eq!(std::fs::read_dir(project.get_path("baselines/t")).unwrap().count(), 1);
}
