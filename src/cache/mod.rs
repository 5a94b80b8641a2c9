//! Model responses from passing tests, and the rules that decide whether one is still valid.
//!
//! A `CacheTransaction` holds one test's cache reads and pending writes. It opens a `CacheBucket`
//! for each `CacheKey`. The bucket has one `CacheEntry` for each page state on which that query was
//! answered.

mod bucket;
mod dependencies;
mod entry;
mod fingerprint;
mod hasher;
mod key;
mod response;
mod screenshot;
mod store;
#[cfg(test)]
mod tests;
mod thresholds;
pub mod timestamps;
mod transaction;
mod urls;
mod validation;

pub use bucket::{CacheBucket, HitDetails};
pub use entry::CacheEntry;
pub use fingerprint::TreeFingerprint;
pub use key::{CacheKey, QueryKind};
pub use response::QueryResponse;
pub use screenshot::QueryScreenshot;
pub use store::{CacheStore, ReadError};
pub use thresholds::Thresholds;
pub use transaction::CacheTransaction;
pub use urls::mentions_url;
