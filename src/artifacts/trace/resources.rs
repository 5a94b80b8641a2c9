//! The files of a trace that its events refer to.

use std::collections::BTreeMap;

use sha1::{Digest, Sha1};

/// The viewer shows one filmstrip per page. A test has one active page or desktop at a time.
pub const PAGE_ID: &str = "page@test";

/// File contents by name.
#[derive(Default)]
pub struct Resources(BTreeMap<String, Vec<u8>>);

impl Resources {
    /// Stores `bytes` under their SHA-1 digest, and returns that name.
    pub fn add(&mut self, bytes: Vec<u8>) -> String {
        let name = hex::encode(Sha1::digest(&bytes));
        self.insert(name.clone(), bytes);
        name
    }

    pub fn insert(&mut self, name: String, bytes: Vec<u8>) {
        self.0.insert(name, bytes);
    }

    /// Returns each file with its path in the archive.
    pub fn into_files(self) -> impl Iterator<Item = (String, Vec<u8>)> {
        self.0.into_iter().map(|(name, bytes)| (format!("resources/{name}"), bytes))
    }
}
