//! The entries stored under one cache key, and the lookup of a valid one.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::entry::CacheEntry;
use super::fingerprint::TreeFingerprint;
use super::key::{CacheKey, QueryKind};
use super::response::QueryResponse;
use super::screenshot::QueryScreenshot;
use super::store::{CacheStore, ReadError, has_content_digest};
use super::thresholds::Thresholds;
use super::validation::{validate_by_pixels, validate_by_tree};

pub struct CacheBucket {
    store: CacheStore,
    key: CacheKey,
    /// The hash of `key` with the current script, under which new entries are written.
    key_hash: String,
    thresholds: Thresholds,
    entries: Vec<LazyEntry>,
    /// Whether an entry was skipped because a failed attempt used it.
    has_suspect_entries: bool,
}

/// An entry file that is read on first use.
struct LazyEntry {
    path: PathBuf,
    /// Whether it is stored under the key of an earlier version of the script.
    is_inherited: bool,
    entry: OnceCell<Result<CacheEntry, ReadError>>,
}

/// A cached response that is valid for the current page.
pub struct CacheHit<'a> {
    pub response: QueryResponse,
    pub details: HitDetails,
    bucket: &'a CacheBucket,
    source: &'a LazyEntry,
}

/// How an entry was validated.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HitDetails {
    pub strategy: Strategy,
    pub age: Duration,
    /// The fraction of pixels that differ. `None` if no pixels were compared.
    pub diff_ratio: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// By the element tree alone, without a screenshot.
    Tree,
    Pixels,
}

impl CacheBucket {
    /// Lists the entries under `key_hashes`. The first hash is that of the current script.
    pub(super) fn open(
        store: CacheStore,
        key: CacheKey,
        key_hashes: &[String],
        thresholds: Thresholds,
    ) -> Self {
        let entries = key_hashes.iter().enumerate().flat_map(|(index, key_hash)| {
            let paths = store.list_entries_for_key(key_hash).into_iter();
            paths.map(move |path| LazyEntry {
                path,
                is_inherited: index > 0,
                entry: OnceCell::new(),
            })
        });
        let (entries, key_hash) = (entries.collect(), key_hashes[0].clone());
        Self { store, key, key_hash, thresholds, entries, has_suspect_entries: false }
    }

    pub(super) fn store(&self) -> &CacheStore {
        &self.store
    }

    pub(super) fn key(&self) -> &CacheKey {
        &self.key
    }

    pub(super) fn key_hash(&self) -> &str {
        &self.key_hash
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn skip_suspect_entries(&mut self, suspect_paths: &BTreeSet<PathBuf>) {
        let initial_count = self.entries.len();
        self.entries.retain(|entry| !suspect_paths.contains(&entry.path));
        self.has_suspect_entries = self.entries.len() < initial_count;
    }

    /// Skips the entries whose confidence is missing or below `min_confidence`.
    pub fn require_confidence(&mut self, min_confidence: f64) {
        let is_confident = |entry: &CacheEntry| {
            entry.response.confidence.is_some_and(|confidence| confidence >= min_confidence)
        };
        self.entries.retain(|entry| entry.load().is_ok_and(is_confident));
    }

    /// Looks up a location that can be validated without a screenshot.
    pub fn lookup_by_tree(&self, fingerprint: &TreeFingerprint) -> Option<CacheHit<'_>> {
        if self.thresholds != Thresholds::default() || self.key.kind != QueryKind::Find {
            return None;
        }
        self.filter_by_content(fingerprint).find_map(|source| {
            let entry = source.load().ok()?;
            Some(self.build_hit(source, entry, validate_by_tree(entry, fingerprint)?, None))
        })
    }

    /// Looks up a valid entry. The error is the miss reason of the closest entry, and completes "The
    /// cache missed because ...".
    pub fn lookup(
        &self,
        fingerprint: &TreeFingerprint,
        screenshot: &QueryScreenshot,
    ) -> Result<CacheHit<'_>, String> {
        // Only a location can remain valid after a content change. For other kinds, one such entry is
        // enough to report the miss reason.
        let max_changed_entries = if self.key.kind == QueryKind::Find { usize::MAX } else { 1 };
        let changed_entries = (self.entries.iter())
            .filter(|entry| !entry.has_same_content(fingerprint))
            .take(max_changed_entries);
        let mut miss_reason = None;
        for source in self.filter_by_content(fingerprint).chain(changed_entries) {
            let result = source.load().map_err(String::from).and_then(|entry| {
                let (response, diff_ratio) =
                    validate_by_pixels(entry, fingerprint, screenshot, self.thresholds)?;
                Ok(self.build_hit(source, entry, response, Some(diff_ratio)))
            });
            match result {
                Ok(hit) => return Ok(hit),
                Err(reason) => {
                    tracing::trace!(path = %source.path.display(), reason, "cache entry rejected");
                    miss_reason.get_or_insert(reason);
                }
            }
        }
        Err(miss_reason.unwrap_or_else(|| self.get_empty_reason().into()))
    }

    /// Returns the miss reason for an empty bucket.
    pub fn get_empty_reason(&self) -> &'static str {
        match self.has_suspect_entries {
            true => "the failed attempt used its entry",
            false => "no passing run of this script has stored a response",
        }
    }

    /// Returns the readable entries whose content digest is that of `fingerprint`.
    pub(super) fn load_entries_with_same_content(
        &self,
        fingerprint: &TreeFingerprint,
    ) -> impl Iterator<Item = &CacheEntry> {
        self.filter_by_content(fingerprint).filter_map(|entry| entry.load().ok())
    }

    /// Returns the paths of the entries that were read and found to be corrupt.
    pub(super) fn list_corrupt_paths(&self) -> impl Iterator<Item = PathBuf> {
        let is_corrupt =
            |source: &&LazyEntry| matches!(source.entry.get(), Some(Err(ReadError::Corrupt)));
        self.entries.iter().filter(is_corrupt).map(|source| source.path.clone())
    }

    fn filter_by_content(&self, fingerprint: &TreeFingerprint) -> impl Iterator<Item = &LazyEntry> {
        self.entries.iter().filter(|entry| entry.has_same_content(fingerprint))
    }

    fn build_hit<'a>(
        &'a self,
        source: &'a LazyEntry,
        entry: &CacheEntry,
        response: QueryResponse,
        diff_ratio: Option<f64>,
    ) -> CacheHit<'a> {
        let strategy = if diff_ratio.is_some() { Strategy::Pixels } else { Strategy::Tree };
        let age = Timestamp::now().duration_since(entry.created).try_into().unwrap_or_default();
        tracing::debug!(path = %source.path.display(), ?strategy, "cache hit");
        let details = HitDetails { strategy, age, diff_ratio };
        CacheHit { response, details, bucket: self, source }
    }
}

impl LazyEntry {
    fn load(&self) -> Result<&CacheEntry, ReadError> {
        self.entry
            .get_or_init(|| CacheStore::read_entry(&self.path))
            .as_ref()
            .map_err(|error| *error)
    }

    /// Compares content digests by file name, without reading the file.
    fn has_same_content(&self, fingerprint: &TreeFingerprint) -> bool {
        has_content_digest(&self.path, &fingerprint.digests().content)
    }
}

impl CacheHit<'_> {
    pub(super) fn bucket(&self) -> &CacheBucket {
        self.bucket
    }

    pub(super) fn path(&self) -> &Path {
        &self.source.path
    }

    /// Returns the entry if it is stored under the key of an earlier version of the script.
    pub(super) fn get_inherited_entry(&self) -> Option<&CacheEntry> {
        self.source.load().ok().filter(|_| self.source.is_inherited)
    }
}
