//! A video frame, before and after masking.

use std::sync::Arc;

use image::ImageFormat;
use jiff::Timestamp;

use super::screenshot::MaskableScreenshot;
use crate::event::Attempt;
use crate::secret::Secrets;

#[derive(Clone)]
pub enum Frame {
    Screencast { timestamp: Timestamp, jpeg: Arc<[u8]> },
    Screenshot(Arc<MaskableScreenshot>),
}

/// A JPEG or PNG frame that shows no secret.
pub struct MaskedFrame {
    /// Milliseconds since the attempt started.
    pub offset_ms: f64,
    pub bytes: Arc<[u8]>,
}

impl Frame {
    pub fn timestamp(&self) -> Timestamp {
        match self {
            Self::Screencast { timestamp, .. } => *timestamp,
            Self::Screenshot(screenshot) => screenshot.timestamp,
        }
    }

    /// Returns `None` if the positions of the secrets in the frame are unknown.
    pub fn encode_masked(&self, secrets: &Secrets) -> Option<Arc<[u8]>> {
        match self {
            Self::Screencast { jpeg, .. } => secrets.is_empty().then(|| jpeg.clone()),
            Self::Screenshot(screenshot) => screenshot.encode_masked(secrets),
        }
    }

    /// [`encode_masked`](Self::encode_masked), with the frame's position in `attempt`.
    pub fn mask(&self, secrets: &Secrets, attempt: &Attempt) -> Option<MaskedFrame> {
        let bytes = self.encode_masked(secrets)?;
        Some(MaskedFrame { offset_ms: get_offset_ms(attempt, self.timestamp()), bytes })
    }

    pub fn byte_count(&self) -> usize {
        match self {
            Self::Screencast { jpeg, .. } => jpeg.len(),
            Self::Screenshot(screenshot) => screenshot.byte_count(),
        }
    }
}

impl MaskedFrame {
    pub fn is_png(&self) -> bool {
        image::guess_format(&self.bytes).is_ok_and(|format| format == ImageFormat::Png)
    }

    pub fn format_file_name(&self, index: usize) -> String {
        format!("{:05}.{}", index + 1, if self.is_png() { "png" } else { "jpeg" })
    }
}

/// Returns the milliseconds from the start of `attempt` to `timestamp`.
pub fn get_offset_ms(attempt: &Attempt, timestamp: Timestamp) -> f64 {
    timestamp.duration_since(attempt.started).as_micros().max(0) as f64 / 1000.0
}
