//! Finds the scripts under the paths of a run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::error::{Error, Result};

pub struct DiscoveredFile {
    /// A canonical path.
    pub path: PathBuf,
    /// The path was an argument, as opposed to an entry of a directory.
    pub is_explicit: bool,
}

/// Returns the scripts in the order of `paths`, sorted by name within a directory. Empty `paths`
/// means `directory`.
pub fn find_scripts(directory: &Path, paths: &[impl AsRef<Path>]) -> Result<Vec<DiscoveredFile>> {
    let (mut files, mut visited_paths) = (Vec::new(), std::collections::HashSet::new());
    for root in resolve_roots(directory, paths)? {
        let is_explicit = !root.is_dir();
        for entry in build_walker(&root).build() {
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) if !may_hide_scripts(&error) => continue,
                Err(error) => return Err(Error::script(format!("Cannot list scripts: {error}."))),
            };
            if is_explicit || is_script(&path) && path.is_file() {
                let path = dunce::canonicalize(&path).unwrap_or(path);
                if visited_paths.insert(path.clone()) {
                    files.push(DiscoveredFile { path, is_explicit });
                }
            }
        }
    }
    Ok(files)
}

pub fn resolve_roots(directory: &Path, paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let canonicalize = |path: &Path| {
        let to_error = |cause| Error::script(format!("Cannot read {}: {cause}.", path.display()));
        dunce::canonicalize(directory.join(path)).map_err(to_error)
    };
    match paths {
        [] => Ok(vec![canonicalize(Path::new("."))?]),
        paths => paths.iter().map(|path| canonicalize(path.as_ref())).collect(),
    }
}

/// Follows links, and skips hidden paths, git-ignored paths and `node_modules`. The user's global
/// ignore file does not apply, so that every machine finds the same scripts.
pub fn build_walker(root: &Path) -> WalkBuilder {
    // `require_git` stops the search for `.gitignore` files at the repository's root.
    let is_in_repository = root.ancestors().any(|directory| directory.join(".git").exists());
    let mut builder = WalkBuilder::new(root);
    builder.ignore(false).git_global(false).require_git(is_in_repository).follow_links(true);
    builder.filter_entry(|entry| !is_ignored_name(entry.file_name()));
    builder.sort_by_file_name(OsStr::cmp);
    builder
}

pub fn is_ignored_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
}

/// False for a link cycle, an invalid ignore pattern, and a broken link that is not a script.
fn may_hide_scripts(error: &ignore::Error) -> bool {
    match error {
        ignore::Error::WithDepth { err, .. } => may_hide_scripts(err),
        ignore::Error::WithPath { path, err } => {
            let is_ignored = path.file_name().is_some_and(is_ignored_name);
            err.is_io() && !is_ignored && (is_script(path) || path.is_dir())
        }
        _ => error.is_io(),
    }
}

/// Excludes `.d.rhai` files, which contain definitions for an editor.
pub fn is_script(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes().to_ascii_lowercase();
    name.ends_with(b".rhai") && !name.ends_with(b".d.rhai")
}
