//! The manual's code samples are valid, and its links resolve.

use std::path::PathBuf;

use crate::support::{Project, get_repository_path};

fn read_pages() -> Vec<(PathBuf, String)> {
    let roots = ["README.md", "CHANGELOG.md", "docs", "grammar-docs"].map(get_repository_path);
    let files =
        roots.into_iter().flat_map(walkdir::WalkDir::new).map(|entry| entry.unwrap().into_path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Returns each fenced code block in `language`, with a name that identifies its page.
fn extract_samples(language: &str) -> Vec<(String, String)> {
    let mut samples = Vec::new();
    for (path, text) in read_pages() {
        let page = path.file_stem().unwrap().to_str().unwrap().to_owned();
        for block in text.split(&format!("```{language}\n")).skip(1) {
            samples.push((
                format!("{page}-{}", samples.len()),
                block.split("```").next().unwrap().into(),
            ));
        }
    }
    assert!(samples.len() > 5, "expected more than 5 {language} samples, found {}", samples.len());
    samples
}

#[test]
fn every_rhai_sample_passes_check() {
    let project = Project::default();
    for (name, sample) in extract_samples("rhai") {
        project.write_file(&format!("{name}/sample.rhai"), sample);
    }
    project.run_cli(&["check"]).assert_passed();
}

#[test]
fn every_toml_sample_passes_check() {
    let project = Project::default();
    for (name, sample) in extract_samples("toml") {
        // A sample that is not a tdscript.toml is a fragment of Cargo.toml.
        if sample.contains("[[test]]") || sample.contains("dependencies]") {
            sample.parse::<toml::Table>().unwrap();
            continue;
        }
        project
            .write_file(&format!("{name}/tdscript.toml"), sample)
            .write_file(&format!("{name}/sign_in.rhai"), "print(1);");
    }
    project.run_cli(&["check"]).assert_passed();
}

#[test]
fn every_link_resolves_to_a_file_and_a_heading() {
    let mut broken_links = Vec::new();
    for (path, text) in read_pages() {
        let prose = text.split('`').step_by(2).collect::<String>();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && to_anchor(line) == anchor)
            };
            if !target.exists() || !(anchor.is_empty() || has_heading()) {
                broken_links.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken_links.is_empty(), "{broken_links:#?}");
}

fn to_anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words
        .chars()
        .filter(|character| character.is_alphanumeric() || "-_".contains(*character))
        .collect()
}
