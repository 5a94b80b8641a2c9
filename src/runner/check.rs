//! Static checks of scripts, without a browser.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::discover::find_scripts;
use super::load::{LoadPurpose, exclude_modules, load_files};
use super::loaded_script::LoadedScript;
use super::run::Run;
use crate::event::{Diagnostic, Level};

/// The result of [`Runner::check`](crate::runner::Runner::check).
#[derive(Debug)]
pub struct Checked {
    /// Number of files checked, including modules.
    pub files: usize,
    /// Number of tests in those files, counted once for each project.
    pub tests: usize,
    /// Errors, and warnings about phrases that need a model.
    pub diagnostics: Vec<Diagnostic>,
}

impl Checked {
    /// Returns the number of diagnostics at `level`.
    pub fn count(&self, level: Level) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.level == level).count()
    }
}

pub fn check_scripts(
    run: &Arc<Run>,
    paths: &[impl AsRef<Path>],
) -> Result<Checked, Box<Diagnostic>> {
    let files = find_scripts(&run.settings.directory, paths)?;
    let scripts = load_files(run, files.iter().map(|file| &*file.path), LoadPurpose::Check)?;
    let runnable_scripts = exclude_modules(&scripts, &files);
    let test_lists = runnable_scripts.iter().flat_map(|script| &script.test_list);
    let tests = test_lists.map(|list| list.tests.len()).sum();
    Ok(Checked { files: files.len(), tests, diagnostics: collect_diagnostics(&scripts) })
}

/// Returns the diagnostics of the script at the canonical `path`, which may exist only as unsaved text.
pub fn check_file(run: &Arc<Run>, path: &Path) -> Vec<Diagnostic> {
    let scripts = load_files(run, [path], LoadPurpose::Edit);
    scripts.map_or_else(|error| vec![*error], |scripts| collect_diagnostics(&scripts))
}

/// Each importer reports a module's error, so duplicates are removed.
fn collect_diagnostics(scripts: &[Arc<LoadedScript>]) -> Vec<Diagnostic> {
    let mut reported_keys = HashSet::new();
    let diagnostics =
        scripts.iter().flat_map(|script| list_diagnostics(script)).filter(|diagnostic| {
            let location = diagnostic.location().map(ToString::to_string);
            reported_keys.insert((location, &diagnostic.message))
        });
    diagnostics.cloned().collect()
}

/// Returns the errors and warnings of a script that was loaded with [`LoadPurpose::Check`].
pub fn list_diagnostics(script: &LoadedScript) -> impl Iterator<Item = &Diagnostic> {
    let list_diagnostics = script.test_list.as_ref().map(|list| &list.warnings);
    list_diagnostics.unwrap_or_else(|errors| errors).iter().chain(&script.warnings)
}
