//! The `--html` report: one page that opens from disk, with a directory of artifacts. The live page
//! has the same markup and scripts, apart from the one that loads the results.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::json::JsonReporter;
use crate::error::{Error, Result};
use crate::event::{Event, Reporter, RunResult};
use crate::files::{normalize_line_endings, slugify, write_atomically};

const PAGE_FILE: &str = "index.html";
pub(super) const RESULTS_FILE: &str = "tdscript-results.json";
pub(super) const ARTIFACT_DIRECTORY: &str = "tdscript-files";

const PAGE_TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SHARED_SCRIPT: &str = concat!(
    include_str!("common.js"),
    include_str!("dom.js"),
    include_str!("route.js"),
    include_str!("screens.js"),
    include_str!("player.js"),
    include_str!("failures.js"),
    include_str!("steps.js"),
    include_str!("detail.js"),
    include_str!("overview.js"),
);
/// Distinguishes a report from another `index.html`.
const SIGNATURE: &str = r#"<meta name="generator" content="tdscript">"#;

/// Writes the report when a run finishes. The directory is self-contained and can be moved.
pub struct HtmlReporter {
    output_directory: PathBuf,
}

impl HtmlReporter {
    /// Returns an error if the report would overwrite a file that is not a report.
    pub fn new(output_directory: impl Into<PathBuf>) -> Result<Self> {
        let reporter = Self { output_directory: output_directory.into() };
        if reporter.output_directory.is_file() || reporter.page().exists() && !reporter.is_written()
        {
            let conflicting_path = if reporter.output_directory.is_file() {
                reporter.output_directory
            } else {
                reporter.page()
            };
            return Err(Error::script(format!(
                "The report would replace {}.",
                conflicting_path.display()
            ))
            .with_help("Pass a separate directory to `--html`."));
        }
        Ok(reporter)
    }

    /// Returns the path of the report's `index.html`.
    pub fn page(&self) -> PathBuf {
        self.output_directory.join(PAGE_FILE)
    }

    /// Returns whether the directory contains a report.
    pub fn is_written(&self) -> bool {
        std::fs::read_to_string(self.page()).is_ok_and(|page| page.contains(SIGNATURE))
    }

    /// Copies `file` into the report under a content-addressed name. Returns its path relative to
    /// the report directory, or an empty path if `file` is unreadable.
    fn copy_artifact(&self, file: &Path) -> Result<PathBuf> {
        let Ok(bytes) = std::fs::read(file) else { return Ok(PathBuf::new()) };
        let extension = slugify(&file.extension().unwrap_or("bin".as_ref()).to_string_lossy());
        let name = format!("{}.{extension}", hex::encode(&Sha256::digest(&bytes)[..12]));
        // The page uses the path as a URL, so its separator is `/` on Windows too.
        let path = PathBuf::from(format!("{ARTIFACT_DIRECTORY}/{name}"));
        if !self.output_directory.join(&path).exists() {
            write_atomically(&self.output_directory.join(&path), &bytes)?;
        }
        Ok(path)
    }

    fn delete_unreferenced_artifacts(&self, referenced_paths: &HashSet<PathBuf>) {
        for entry in std::fs::read_dir(self.output_directory.join(ARTIFACT_DIRECTORY))
            .into_iter()
            .flatten()
            .flatten()
        {
            if !referenced_paths.contains(&Path::new(ARTIFACT_DIRECTORY).join(entry.file_name())) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}

impl Reporter for HtmlReporter {
    fn report(&mut self, event: &Event) -> Result<()> {
        let Event::RunFinished(run) = event else { return Ok(()) };
        let (mut run, mut referenced_paths) = (run.clone(), HashSet::new());
        for file in run.artifact_paths_mut() {
            *file = self.copy_artifact(file)?;
            referenced_paths.insert(file.clone());
        }
        self.delete_unreferenced_artifacts(&referenced_paths);
        write_atomically(&self.page(), render_report(&run).as_bytes())?;
        JsonReporter::new(self.output_directory.join(RESULTS_FILE)).report(&Event::RunFinished(run))
    }

    fn needs_step_screenshots(&self) -> bool {
        true
    }
}

/// The results are embedded as JSON. The page's script inserts them only as text nodes.
fn render_report(run: &RunResult) -> String {
    let data = serde_json::to_string(run).expect("results serialize to JSON");
    render_page(include_str!("report.js"), &data.replace('<', "\\u003c"))
}

/// Returns the page of the `preview` option, which fetches its results.
pub fn render_live_page() -> String {
    render_page(include_str!("live.js"), "null")
}

fn render_page(entry_script: &str, results_json: &str) -> String {
    // An HTML parser normalizes line endings before the script's hash is checked.
    let script = normalize_line_endings(&format!("{SHARED_SCRIPT}{entry_script}"));
    PAGE_TEMPLATE
        .replace("/* style */", STYLE)
        .replace("SCRIPT_HASH", &BASE64_STANDARD.encode(Sha256::digest(&script)))
        .replace("/* script */", &script)
        .replace("\"RESULTS\"", results_json)
}
