//! Converts between the editor's URIs and canonical paths.

use std::path::{Path, PathBuf};

use gen_lsp_types::{Location, Position, Range, Uri};

pub struct UriMapper {
    /// The workspace directory as the editor spells it, which may be through a symbolic link.
    client_directory: PathBuf,
    canonical_directory: PathBuf,
}

impl UriMapper {
    pub fn new(client_directory: PathBuf, canonical_directory: PathBuf) -> Self {
        Self { client_directory, canonical_directory }
    }

    /// `path` is canonical, or relative to the workspace directory.
    pub fn to_uri(&self, path: impl AsRef<Path>) -> Option<Uri> {
        let relative_path = path.as_ref().strip_prefix(&self.canonical_directory);
        Uri::from_file_path(self.client_directory.join(relative_path.unwrap_or(path.as_ref()))).ok()
    }

    /// Returns the start of the line of `location`, or `None` if it is in a `std/` module.
    pub fn to_line_location(&self, location: &crate::event::Location) -> Option<Location> {
        let is_file = self.canonical_directory.join(&location.file).is_file();
        let start = Position { line: location.line.saturating_sub(1), character: 0 };
        let uri = self.to_uri(&location.file).filter(|_| is_file)?;
        Some(Location { uri, range: Range { start, end: start } })
    }
}

/// Returns the canonical path of a `file:` URI. The file need not exist yet.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?;
    let from_parent = || Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
    Some(dunce::canonicalize(&path).ok().or_else(from_parent).unwrap_or(path))
}
