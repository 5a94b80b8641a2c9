//! A screenshot that is stored until the test ends, and masked when it is written.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::capture::Capture;
use crate::error::Result;
use crate::geometry::Rect;
use crate::secret::{ScreenText, Secrets};
use crate::tree::Tree;
use crate::vision;

/// Maximum age at which the screenshot after one step is reused as the one before the next.
const MAX_REUSE_AGE: Duration = Duration::from_millis(5);
/// Replaces it if the tree is known to be unchanged.
const MAX_VERIFIED_REUSE_AGE: Duration = Duration::from_millis(100);

pub struct MaskableScreenshot {
    pub timestamp: Timestamp,
    captured: Instant,
    /// Not masked.
    png: Arc<[u8]>,
    text: ScreenText,
    /// Cached, because the video, several steps and the live page share one screenshot.
    last_masked: Mutex<Option<MaskedPng>>,
}

struct MaskedPng {
    regions: Vec<Rect>,
    png: Arc<[u8]>,
}

impl MaskableScreenshot {
    pub fn new(Capture { image, text }: Capture) -> Result<Self> {
        let timestamp = Timestamp::now();
        let png = vision::encode_png(&image)?.into();
        Ok(Self { timestamp, png, text, captured: Instant::now(), last_masked: Mutex::default() })
    }

    pub fn is_fresh(&self) -> bool {
        self.captured.elapsed() < MAX_REUSE_AGE
    }

    pub fn is_recent(&self) -> bool {
        self.captured.elapsed() < MAX_VERIFIED_REUSE_AGE
    }

    pub fn get_age(&self) -> Duration {
        self.captured.elapsed()
    }

    /// Whether the position of every secret is known.
    pub fn is_maskable(&self, secrets: &Secrets) -> bool {
        self.text.find_secret_regions(secrets).is_some()
    }

    pub fn matches_tree(&self, tree: &Arc<Tree>) -> bool {
        self.text.trees.iter().all(|captured_tree| Arc::ptr_eq(captured_tree, tree))
    }

    /// Approximate memory use.
    pub fn byte_count(&self) -> usize {
        self.png.len() + self.text.byte_count()
    }

    /// Returns the PNG with every secret masked, or `None` if their positions are unknown.
    pub fn encode_masked(&self, secrets: &Secrets) -> Option<Arc<[u8]>> {
        let mask = self.text.find_secret_regions(secrets)?.to_mask();
        if mask.regions().is_empty() {
            return Some(self.png.clone());
        }
        let mut last_masked = self.last_masked.lock();
        if let Some(last) = last_masked.as_ref().filter(|last| last.regions == mask.regions()) {
            return Some(last.png.clone());
        }
        let mut image = vision::decode_image(&self.png).ok()?;
        let scale_factor = self.text.trees[0].get_scale_factor(&image);
        mask.apply(&mut image, scale_factor);
        let png = vision::encode_png(&image).ok()?.into();
        Some(last_masked.insert(MaskedPng { regions: mask.regions().into(), png }).png.clone())
    }
}
