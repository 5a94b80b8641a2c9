//! The examples in grammar-docs/phrases.md give the results that it states.

use serde_json::json;

use crate::support::{Project, get_repository_path};

const CHECKS: &str = r#"
    fn finds(phrase) {
        let element = find(phrase, #{ timeout: 0 });
        element.js("node => node.ariaLabel || node.title || node.placeholder || node.labels?.[0]?.innerText.trim() || node.value || node.innerText")
    }
    fn extracts(phrase) { extract(phrase, #{ timeout: 0 }) }
    fn result(phrase) {
        try { return `${holds(phrase)}`; } catch (error) {
            if error.name != "ModelRequiredError" { throw error; }
        }
        "unresolved"
    }
    open("example.html");
"#;

#[test]
fn documented_examples_have_their_stated_results() {
    let read = |path| std::fs::read_to_string(get_repository_path(path)).unwrap();
    let (page, mut script, mut check) = (read("grammar-docs/phrases.md"), CHECKS.to_owned(), None);
    for line in page.lines() {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        match (cells.iter().position(|&cell| cell == "Example"), &check) {
            (Some(column), _) => check = Some((column, cells[column + 1].to_lowercase())),
            _ if !line.starts_with('|') => check = None,
            (None, Some((column, function))) if !line.starts_with("|-") => {
                let (phrase, expected) =
                    (json!(cells[*column].trim_matches('`')), json!(cells[column + 1]));
                script += &format!(
                    "assert({function}({phrase}) == {expected}, {phrase}, #{{ soft: true }});\n"
                );
            }
            _ => {}
        }
    }
    assert!(script.matches("soft").count() > 40);
    Project::default()
        .write_file("example.html", read("tests/corpus/example.html"))
        .run_script(&script)
        .assert_passed();
}
