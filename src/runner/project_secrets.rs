//! Registers the secrets of the scripts that a run does not load. The app may show one of them to
//! any test.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::discover::{build_walker, is_script};
use super::loaded_script::LoadedScript;
use crate::config::{CONFIG_FILE, Project};
use crate::secret::{Secrets, register_script_secrets};

/// Without a configuration file, the root is the working directory, which may be a home directory.
const MAX_DEPTH_WITHOUT_CONFIG: usize = 4;
const MAX_SCRIPT_BYTES: u64 = 16 << 20;

/// Registers the secrets of the other scripts in the projects of `scripts`.
pub fn register_project_secrets(scripts: &[Arc<LoadedScript>], secrets: &Secrets) {
    let loaded_paths = scripts.iter().flat_map(|script| &script.source_paths).collect();
    let mut roots = HashSet::new();
    for script in scripts.iter().filter(|script| roots.insert(&script.project.root)) {
        scan_project(&script.project, &loaded_paths, secrets);
    }
}

fn scan_project(project: &Project, loaded_paths: &HashSet<&PathBuf>, secrets: &Secrets) {
    let has_config = project.root.join(CONFIG_FILE).is_file();
    let entries = build_walker(&project.root)
        .max_depth((!has_config).then_some(MAX_DEPTH_WITHOUT_CONFIG))
        .build();
    let paths = entries.flatten().map(ignore::DirEntry::into_path);
    for path in paths.filter(|path| is_script(path) && !loaded_paths.contains(path)) {
        // An unreadable script must not fail a run that does not include it.
        let Ok(source) = crate::files::read_text(&path, MAX_SCRIPT_BYTES) else { continue };
        register_script_secrets(&source, |name| project.environment.get(name), secrets);
    }
}
