//! SHA-256 digests for cache keys and entries. The encoding is part of the stored format.

use sha2::{Digest, Sha256};

/// Hashes a sequence of values, with the same result on every platform.
#[derive(Default)]
pub struct StableHasher(Sha256);

impl StableHasher {
    /// Writes `bytes` with a length prefix.
    pub fn write_bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.write_number(bytes.as_ref().len());
        self.0.update(bytes);
    }

    /// Writes the low 32 bits of `number`, little-endian.
    pub fn write_number(&mut self, number: usize) {
        self.0.update((number as u32).to_le_bytes());
    }

    /// Returns the digest in hexadecimal.
    pub fn finish(self) -> String {
        hex::encode(self.0.finalize())
    }
}

/// Returns the SHA-256 digest of `bytes` in hexadecimal.
pub fn compute_sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
