//! One test's cache reads and pending writes. The writes are committed only if the test passes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::bucket::{CacheBucket, CacheHit};
use super::entry::CacheEntry;
use super::fingerprint::TreeFingerprint;
use super::hasher::compute_sha256;
use super::key::CacheKey;
use super::response::QueryResponse;
use super::screenshot::{PixelTransform, QueryScreenshot};
use super::store::{CacheStore, update_access_time};
use super::thresholds::Thresholds;
use crate::error::Result;
use crate::secret::{ScreenText, Secrets};

#[derive(Default)]
pub struct CacheTransaction {
    /// The hash of the script, then those of its earlier versions in this `watch` session.
    script_hashes: Vec<String>,
    is_disabled: bool,
    used_entries: BTreeSet<PathBuf>,
    /// The entries that failed attempts of this test used.
    suspect_entries: BTreeSet<PathBuf>,
    /// The entries to remove on commit.
    obsolete_entries: Vec<PathBuf>,
    pending_writes: Vec<PendingWrite>,
}

struct PendingWrite {
    store: CacheStore,
    key_hash: String,
    entry: CacheEntry,
    /// The entry's text and pixel transform, to mask secrets that the test registers later. `None`
    /// for an inherited entry.
    source: Option<(Arc<ScreenText>, PixelTransform)>,
}

impl CacheTransaction {
    /// Each of `script_hashes` covers a script and its imports. The first is the current version;
    /// the entries of the others are inherited.
    pub fn new(script_hashes: Vec<String>) -> Self {
        Self { script_hashes, ..Self::default() }
    }

    /// A transaction that neither reads nor writes, regardless of the options.
    pub fn disabled() -> Self {
        Self { is_disabled: true, ..Self::default() }
    }

    pub fn is_disabled(&self) -> bool {
        self.is_disabled
    }

    /// Returns the transaction for the next attempt of a failed test. Pending writes are discarded,
    /// and the entries that were used become suspect.
    #[must_use]
    pub fn into_retry(mut self) -> Self {
        self.suspect_entries.append(&mut self.used_entries);
        Self { pending_writes: Vec::new(), obsolete_entries: Vec::new(), ..self }
    }

    /// Opens the entries for `key`. `namespace` is the `cache_key` option, which replaces the script
    /// hash. Suspect entries are skipped only if `has_model`, because otherwise nothing can replace
    /// them.
    pub fn open_bucket(
        &self,
        store: CacheStore,
        namespace: Option<&str>,
        key: CacheKey,
        thresholds: Thresholds,
        has_model: bool,
    ) -> CacheBucket {
        let hash_key = |scope: Value| compute_sha256(json!([scope, key]).to_string());
        let key_hashes: Vec<_> = match (namespace, &self.script_hashes[..]) {
            (None, hashes @ [_, ..]) => hashes.iter().map(|hash| hash_key(json!(hash))).collect(),
            (name, _) => vec![hash_key(json!({ "name": name }))],
        };
        let mut bucket = CacheBucket::open(store, key, &key_hashes, thresholds);
        if has_model {
            bucket.skip_suspect_entries(&self.suspect_entries);
        }
        bucket
    }

    /// Marks the entry of `hit` as used. An inherited entry is also queued under the current key.
    pub fn record_hit(&mut self, hit: &CacheHit) {
        if self.used_entries.insert(hit.path().into()) {
            update_access_time(hit.path());
            if let Some(entry) = hit.get_inherited_entry() {
                self.queue_write(hit.bucket(), entry.clone(), None);
            }
        }
    }

    /// Queues a new entry for `response`, and the removal of the corrupt and suspect entries that it
    /// replaces.
    pub fn queue_response(
        &mut self,
        bucket: &CacheBucket,
        response: &QueryResponse,
        fingerprint: &TreeFingerprint,
        screenshot: &QueryScreenshot,
    ) -> Result<()> {
        let mut entry = CacheEntry::new(bucket.key(), response, fingerprint, screenshot)?;
        for previous in bucket.load_entries_with_same_content(fingerprint) {
            entry.mark_volatile_timestamps(previous);
        }
        self.obsolete_entries.extend(bucket.list_corrupt_paths());
        let is_in_bucket = |path: &&PathBuf| {
            path.parent().is_some_and(|directory| directory.ends_with(bucket.key_hash()))
        };
        self.obsolete_entries.extend(self.suspect_entries.iter().filter(is_in_bucket).cloned());
        let source = screenshot.text.clone().map(|text| (text, screenshot.transform()));
        self.queue_write(bucket, entry, source);
        Ok(())
    }

    fn queue_write(
        &mut self,
        bucket: &CacheBucket,
        entry: CacheEntry,
        source: Option<(Arc<ScreenText>, PixelTransform)>,
    ) {
        let (store, key_hash) = (bucket.store().clone(), bucket.key_hash().into());
        self.pending_writes.push(PendingWrite { store, key_hash, entry, source });
    }

    /// Redacts and writes the pending entries. Call it only after the test has passed.
    pub fn commit(&mut self, secrets: &Secrets) -> Result<()> {
        let mut stores = BTreeSet::new();
        for PendingWrite { store, key_hash, mut entry, source } in self.pending_writes.drain(..) {
            if let Some((text, transform)) = source {
                let Some(regions) = text.find_secret_regions(secrets) else { continue };
                let mask = regions.to_mask();
                let regions = mask.regions().iter();
                entry.mask_regions(regions.map(|&region| transform.to_padded_pixels(region)))?;
            }
            entry.phrase = secrets.insert_placeholders(&entry.phrase);
            entry.response.reasoning = secrets.insert_placeholders(&entry.response.reasoning);
            entry.response.value = secrets.insert_json_placeholders(entry.response.value);
            store.write_entry(&key_hash, &entry)?;
            stores.insert(store);
        }
        CacheStore::remove_entries(&std::mem::take(&mut self.obsolete_entries))?;
        stores.iter().try_for_each(CacheStore::prune)
    }
}
