//! Where the text of a script or a module comes from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Result;
use crate::files;

pub const MAX_FILE_BYTES: u64 = 2 << 20;

#[derive(Debug, Clone, PartialEq)]
pub enum ModulePath {
    File(PathBuf),
    /// The file name of a `std/` module, such as `forms.rhai`.
    Standard(String),
}

/// The texts of an editor's open files, by canonical path. They replace the files' contents.
#[derive(Clone, Default)]
pub struct UnsavedTexts(Arc<BTreeMap<PathBuf, Arc<str>>>);

impl ModulePath {
    /// Resolves `import_path` in the file `importer`, which is `None` for a `std/` module.
    pub fn from_import(importer: Option<&Path>, import_path: &str) -> Self {
        let file_name = to_file_name(import_path);
        match importer.and_then(Path::parent) {
            Some(directory) if !import_path.starts_with("std/") => {
                Self::File(directory.join(file_name))
            }
            _ => Self::Standard(file_name.trim_start_matches("std/").into()),
        }
    }

    pub fn as_file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Standard(_) => None,
        }
    }
}

impl UnsavedTexts {
    /// Returns the unsaved text of `path`, or else the content of the file.
    pub fn read_text(&self, path: &Path) -> Result<String> {
        let text = self.0.get(path);
        text.map_or_else(|| files::read_text(path, MAX_FILE_BYTES), |text| Ok(text.to_string()))
    }
}

impl FromIterator<(PathBuf, Arc<str>)> for UnsavedTexts {
    fn from_iter<T: IntoIterator<Item = (PathBuf, Arc<str>)>>(entries: T) -> Self {
        Self(Arc::new(entries.into_iter().collect()))
    }
}

/// Appends `.rhai` to `import_path` unless it has that extension.
pub fn to_file_name(import_path: &str) -> String {
    format!("{}.rhai", import_path.strip_suffix(".rhai").unwrap_or(import_path))
}
