//! Restricts the files that scripts read and write to one directory.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use url::Url;

use crate::error::{Error, Result};

/// The default allows every path.
#[derive(Debug, Clone, Default)]
pub struct Confinement {
    /// A canonical path.
    root: Option<Arc<Path>>,
}

impl Confinement {
    /// `root` must be a canonical path.
    pub fn new(root: &Path) -> Self {
        Self { root: Some(root.into()) }
    }

    pub fn is_enabled(&self) -> bool {
        self.root.is_some()
    }

    /// Fails if the absolute `path`, which need not exist, resolves to a location outside the root.
    pub fn check_path(&self, path: &Path) -> Result<()> {
        let Some(root) = &self.root else { return Ok(()) };
        if resolve_links(path).is_some_and(|resolved| resolved.starts_with(root)) {
            return Ok(());
        }
        let name = path.strip_prefix(root).unwrap_or(path).display();
        Err(Error::script(format!("Access to {name} is denied: it is outside the project."))
            .with_help(format!("Use a path inside {}. Links are followed.", root.display())))
    }

    /// Fails if `url` is a file outside the root, or has a scheme that can read local files.
    pub fn check_url(&self, url: &Url) -> Result<()> {
        if !self.is_enabled() || matches!(url.scheme(), "http" | "https" | "data" | "about") {
            return Ok(());
        }
        match url.to_file_path().ok().filter(|_| url.scheme() == "file") {
            Some(path) => self.check_path(&path),
            None => Err(Error::script(format!("Access to {url} is denied."))
                .with_help("Use an http or https URL, or a file inside the project.")),
        }
    }
}

/// Canonicalizes the longest existing prefix of `path`, and appends the rest. Returns `None` if that
/// prefix is a broken link, or if the rest contains `..`.
pub fn resolve_links(path: &Path) -> Option<PathBuf> {
    let prefix = path.ancestors().find(|prefix| prefix.symlink_metadata().is_ok())?;
    let suffix = path.strip_prefix(prefix).ok()?;
    let is_plain = suffix.components().all(|component| component != Component::ParentDir);
    let mut resolved = dunce::canonicalize(prefix).ok().filter(|_| is_plain)?;
    resolved.extend(suffix);
    Some(resolved)
}
