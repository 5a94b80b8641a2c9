//! Converts file system events into one change for each save.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use crate::config::CONFIG_FILE;
use crate::error::{Error, Result};
use crate::files::get_inode;
use crate::runner::discover;

/// Limit for one tree, since a script may be in a very large directory such as the home directory.
const MAX_DIRECTORIES: usize = 4096;

#[rustfmt::skip]
const CODE_EXTENSIONS: &[&str] = &[
    "astro", "c", "cjs", "clj", "cpp", "cs", "cshtml", "css", "cts", "dart", "ejs", "elm", "erb", "ex",
    "exs", "go", "graphql", "h", "haml", "hbs", "heex", "htm", "html", "java", "jinja", "js", "jsx", "kt",
    "less", "liquid", "lua", "mjs", "mts", "njk", "php", "pl", "prisma", "pug", "py", "razor", "rb", "rs",
    "sass", "scala", "scss", "sh", "svelte", "swift", "tmpl", "ts", "tsx", "twig", "vue", "wasm",
];
const DATA_EXTENSIONS: &[&str] =
    &["conf", "csv", "ini", "json", "md", "sql", "svg", "toml", "txt", "xml", "yaml", "yml"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    Script,
    /// `tdscript.toml` or `.env`.
    Settings,
    /// A source file of the app.
    Code,
    /// A file that the app or a script may read, and that a run may write.
    Data,
    Directory,
}

pub struct Change {
    pub path: PathBuf,
    pub kind: ChangeKind,
}

/// Watches directories rather than files, so that it detects a save by rename.
pub struct DirectoryWatcher {
    watcher: RecommendedWatcher,
    watched_directories: HashSet<PathBuf>,
    scanned_roots: HashSet<PathBuf>,
    fingerprints: Fingerprints,
}

/// The last reported fingerprint of each path. One save produces several events.
#[derive(Clone, Default)]
struct Fingerprints(Arc<Mutex<HashMap<PathBuf, Option<u64>>>>);

impl Fingerprints {
    /// Returns `None` if this version of `path` has been reported.
    fn detect_change(&self, path: PathBuf, kind: ChangeKind) -> Option<Change> {
        let fingerprint = compute_fingerprint(&path, kind);
        let previous_fingerprint = self.0.lock().insert(path.clone(), fingerprint);
        (previous_fingerprint != Some(fingerprint)).then_some(Change { path, kind })
    }
}

impl DirectoryWatcher {
    pub fn new(mut on_change: impl FnMut(Change) + Send + 'static) -> Result<Self> {
        // Linux reports when a writer closes a file, so no delay is needed to detect the last write.
        let has_close_events = cfg!(target_os = "linux");
        let write_mask =
            if has_close_events { EventKindMask::ACCESS_CLOSE } else { EventKindMask::MODIFY_DATA };
        let kinds =
            write_mask | EventKindMask::MODIFY_NAME | EventKindMask::CREATE | EventKindMask::REMOVE;
        let fingerprints = Fingerprints::default();
        let handler_fingerprints = fingerprints.clone();
        let handle_event = move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            for path in event.paths {
                let Some(kind) = classify_path(&path) else { continue };
                if has_close_events
                    && matches!(event.kind, EventKind::Create(_))
                    && kind != ChangeKind::Directory
                    && !path.is_symlink()
                {
                    continue;
                }
                handler_fingerprints.detect_change(path, kind).into_iter().for_each(&mut on_change);
            }
        };
        let watcher =
            RecommendedWatcher::new(handle_event, Config::default().with_event_kinds(kinds));
        Ok(Self {
            watcher: watcher.map_err(to_watch_error)?,
            watched_directories: HashSet::new(),
            scanned_roots: HashSet::new(),
            fingerprints,
        })
    }

    pub fn watch_directory(&mut self, directory: &Path) -> Result<()> {
        if !self.watched_directories.contains(directory) {
            match self.watcher.watch(directory, RecursiveMode::NonRecursive) {
                Ok(()) => drop(self.watched_directories.insert(directory.into())),
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    return Err(to_watch_error(error));
                }
                // The directory was removed, or is not readable.
                Err(_) => {}
            }
        }
        Ok(())
    }

    pub fn watch_tree(&mut self, root: &Path) -> Result<()> {
        if self.scanned_roots.insert(root.into()) {
            self.watch_subdirectories(root)?;
        }
        Ok(())
    }

    /// Watches a newly created `directory`, which may have replaced a watched one. Returns a change
    /// for each file that was written before the watch began.
    pub fn watch_new_tree(&mut self, directory: &Path) -> Result<Vec<Change>> {
        let siblings = discover::build_walker(directory.parent().unwrap_or(directory))
            .max_depth(Some(1))
            .build();
        let is_ignored = siblings.flatten().all(|entry| entry.path() != directory);
        if is_ignored && !self.watched_directories.contains(directory) {
            return Ok(Vec::new());
        }
        self.watched_directories.retain(|path| !path.starts_with(directory));
        self.watch_subdirectories(directory)?;
        let entries = discover::build_walker(directory).build().flatten();
        let changes = entries.filter_map(|entry| {
            let kind = classify_path(entry.path()).filter(|kind| *kind != ChangeKind::Directory)?;
            self.fingerprints.detect_change(dunce::canonicalize(entry.path()).ok()?, kind)
        });
        Ok(changes.collect())
    }

    /// Paths are canonical, like those of scripts, so that a linked directory's events match them.
    fn watch_subdirectories(&mut self, root: &Path) -> Result<()> {
        let entries = discover::build_walker(root).build().flatten();
        let directories =
            entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
        let directories =
            directories.take(MAX_DIRECTORIES).flat_map(|entry| dunce::canonicalize(entry.path()));
        for directory in directories {
            self.watch_directory(&directory)?;
        }
        Ok(())
    }
}

fn to_watch_error(cause: notify::Error) -> Error {
    Error::infrastructure(format!("Cannot watch for changes: {cause}."))
}

fn classify_path(path: &Path) -> Option<ChangeKind> {
    let name = path.file_name()?;
    let has_extension = |extensions: &[&str]| {
        path.extension().is_some_and(|actual| {
            extensions.iter().any(|expected| actual.eq_ignore_ascii_case(expected))
        })
    };
    if name == CONFIG_FILE || name == ".env" {
        (!path.is_dir()).then_some(ChangeKind::Settings)
    } else if discover::is_ignored_name(name) || crate::cache::CacheStore::is_cache_path(path) {
        None
    } else if path.is_dir() {
        Some(ChangeKind::Directory)
    } else if discover::is_script(path) {
        Some(ChangeKind::Script)
    } else if has_extension(CODE_EXTENSIONS) {
        Some(ChangeKind::Code)
    } else {
        has_extension(DATA_EXTENSIONS).then_some(ChangeKind::Data)
    }
}

/// Returns a hash that changes on each save, or `None` if the file does not exist.
fn compute_fingerprint(path: &Path, kind: ChangeKind) -> Option<u64> {
    let (metadata, mut hash) = (path.metadata().ok()?, DefaultHasher::new());
    (get_inode(&metadata), metadata.len(), metadata.modified().ok()).hash(&mut hash);
    if kind == ChangeKind::Script && metadata.is_file() && metadata.len() <= 2 << 20 {
        // The modification time has a granularity of a few milliseconds.
        std::fs::read(path).ok().hash(&mut hash);
    }
    Some(hash.finish())
}
