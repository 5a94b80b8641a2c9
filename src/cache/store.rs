//! The cache's files: `<directory>/<key hash>/<content digest>-<entry digest>.json`. Each is written
//! atomically and is immutable, so concurrent runs can share a directory and caches merge by copying.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::entry::CacheEntry;
use super::hasher::compute_sha256;
use crate::error::{Error, Result};
use crate::files;

const FORMAT_VERSION: u32 = 1;

const KEY_HASH_CHARS: usize = 64;

/// The length of each digest prefix in a file name.
const DIGEST_PREFIX_CHARS: usize = 16;

// Above any of these limits, the least recently used entries are evicted.
const MAX_TOTAL_BYTES: u64 = 512 << 20;
const MAX_ENTRIES_PER_KEY: usize = 256;
const MAX_ENTRIES_PER_CONTENT_DIGEST: usize = 32;

/// An older temporary file was left by a killed process.
const MAX_TEMPORARY_FILE_AGE: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CacheStore {
    directory: PathBuf,
}

/// Why an entry file is unusable. The message completes "The cache missed because ...".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadError {
    Corrupt,
    UnsupportedVersion(u32),
}

#[derive(Serialize, Deserialize)]
struct EntryFile<'a> {
    version: u32,
    /// The checksum of `entry`, which detects corruption that leaves the JSON valid.
    sha256: String,
    #[serde(borrow)]
    entry: &'a RawValue,
}

/// Ordered by access time first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileStats {
    /// The modification time, which [`update_access_time`] sets on each hit.
    access_time: SystemTime,
    size_bytes: u64,
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Corrupt => formatter.write_str("its entry is corrupt"),
            Self::UnsupportedVersion(version) => write!(
                formatter,
                "its entry has format version {version}, but this tdscript supports version \
                 {FORMAT_VERSION}"
            ),
        }
    }
}

impl From<ReadError> for String {
    fn from(error: ReadError) -> Self {
        error.to_string()
    }
}

impl CacheStore {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory }
    }

    /// Whether `path` or its parent has the name of a key directory.
    pub fn is_cache_path(path: &Path) -> bool {
        path.ancestors().take(2).any(is_key_directory)
    }

    /// Returns the path of every entry.
    pub fn list_entries(&self) -> Vec<PathBuf> {
        self.list_key_directories().flat_map(|directory| list_entry_files(&directory)).collect()
    }

    pub fn read_entry(path: &Path) -> Result<CacheEntry, ReadError> {
        let bytes = std::fs::read(path).map_err(|_| ReadError::Corrupt)?;
        let file: EntryFile = serde_json::from_slice(&bytes).map_err(|_| ReadError::Corrupt)?;
        if file.version != FORMAT_VERSION {
            return Err(ReadError::UnsupportedVersion(file.version));
        }
        let json = file.entry.get();
        serde_json::from_str(json)
            .ok()
            .filter(|_| compute_sha256(json) == file.sha256)
            .ok_or(ReadError::Corrupt)
    }

    /// Removes the files at `paths`, and each parent directory that becomes empty.
    pub fn remove_entries(paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            match std::fs::remove_file(path) {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                    let path = path.display();
                    return Err(Error::infrastructure(format!("Cannot remove {path}: {cause}.")));
                }
                _ => drop(path.parent().map(std::fs::remove_dir)),
            }
        }
        Ok(())
    }

    /// Returns the paths of the entries under `key_hash`, most recently used first.
    pub(super) fn list_entries_for_key(&self, key_hash: &str) -> Vec<PathBuf> {
        let mut paths = list_entry_files(&self.directory.join(key_hash));
        paths.sort_by_cached_key(|path| std::cmp::Reverse(read_stats(path).access_time));
        paths
    }

    /// Writes `entry`, and evicts the entries under `key_hash` that exceed the count limits.
    pub(super) fn write_entry(&self, key_hash: &str, entry: &CacheEntry) -> Result<()> {
        let json = serde_json::value::to_raw_value(entry).expect("an entry is serializable");
        let (content_digest, sha256) = (&entry.digests.content, compute_sha256(json.get()));
        let file_name = format!(
            "{}-{}.json",
            &content_digest[..DIGEST_PREFIX_CHARS],
            &sha256[..DIGEST_PREFIX_CHARS]
        );
        let file = EntryFile { version: FORMAT_VERSION, sha256, entry: &json };
        let mut bytes = serde_json::to_vec(&file).expect("an entry is serializable");
        bytes.push(b'\n');
        files::write_atomically(&self.directory.join(key_hash).join(file_name), &bytes)?;

        let paths = self.list_entries_for_key(key_hash);
        let same_content = paths.iter().filter(|path| has_content_digest(path, content_digest));
        let evicted = same_content
            .skip(MAX_ENTRIES_PER_CONTENT_DIGEST)
            .chain(paths.iter().skip(MAX_ENTRIES_PER_KEY));
        Self::remove_entries(&evicted.cloned().collect::<Vec<_>>())
    }

    pub(super) fn prune(&self) -> Result<()> {
        self.prune_to_size(MAX_TOTAL_BYTES)
    }

    /// Evicts the least recently used entries above `max_bytes`, and removes stale temporary files.
    pub(super) fn prune_to_size(&self, max_bytes: u64) -> Result<()> {
        let mut entries: Vec<_> =
            self.list_entries().into_iter().map(|path| (read_stats(&path), path)).collect();
        entries.sort_by(|left, right| right.cmp(left));
        let mut total_bytes = 0;
        let evicted = entries.into_iter().filter_map(|(stats, path)| {
            total_bytes += stats.size_bytes;
            (total_bytes > max_bytes).then_some(path)
        });
        let is_stale = |path: &PathBuf| {
            get_file_name(path).starts_with(".tmp")
                && read_stats(path).access_time + MAX_TEMPORARY_FILE_AGE < SystemTime::now()
        };
        let stale_files = (self.list_key_directories())
            .flat_map(|directory| list_directory(&directory))
            .filter(is_stale);
        Self::remove_entries(&evicted.chain(stale_files).collect::<Vec<_>>())
    }

    /// `cache_dir` may contain unrelated files, which are never modified.
    fn list_key_directories(&self) -> impl Iterator<Item = PathBuf> {
        list_directory(&self.directory).into_iter().filter(|path| is_key_directory(path))
    }
}

/// Whether the file name of `path` starts with the prefix of `content_digest`.
pub(super) fn has_content_digest(path: &Path, content_digest: &str) -> bool {
    get_file_name(path).get(..DIGEST_PREFIX_CHARS) == content_digest.get(..DIGEST_PREFIX_CHARS)
}

/// Errors are ignored: only the eviction order depends on it, and a read-only cache must still work.
pub(super) fn update_access_time(path: &Path) {
    drop(std::fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now())));
}

fn read_stats(path: &Path) -> FileStats {
    let stats = path.metadata().and_then(|metadata| {
        Ok(FileStats { access_time: metadata.modified()?, size_bytes: metadata.len() })
    });
    stats.unwrap_or(FileStats { access_time: SystemTime::UNIX_EPOCH, size_bytes: 0 })
}

fn list_entry_files(directory: &Path) -> Vec<PathBuf> {
    let mut paths = list_directory(directory);
    paths.retain(|path| {
        let stem = get_file_name(path).strip_suffix(".json");
        stem.and_then(|stem| stem.split_once('-')).is_some_and(|(content_digest, entry_digest)| {
            is_hex(content_digest, DIGEST_PREFIX_CHARS) && is_hex(entry_digest, DIGEST_PREFIX_CHARS)
        })
    });
    paths
}

fn list_directory(directory: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(directory).into_iter().flatten().flatten().map(|child| child.path()).collect()
}

fn get_file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_key_directory(path: &Path) -> bool {
    is_hex(get_file_name(path), KEY_HASH_CHARS)
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
