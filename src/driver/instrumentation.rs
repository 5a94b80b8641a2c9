//! Data that a driver can provide for artifacts, in addition to snapshots and screenshots.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use image::RgbImage;
use jiff::Timestamp;
use serde_json::value::RawValue;

use crate::deadline::Deadline;
use crate::error::Result;
use crate::secret::PaintedText;

pub struct ScreencastOptions {
    /// The delay before the first frame.
    pub delay: Duration,
    /// The pause after each frame. Zero captures every rendered frame.
    pub interval: Duration,
    /// Receives each frame as an unmasked JPEG, on any thread.
    pub sink: Arc<dyn Fn(Vec<u8>) + Send + Sync>,
}

/// A DOM snapshot of one frame.
pub struct FrameSnapshot {
    pub frame_id: String,
    pub is_main: bool,
    /// `{ url, doctype, viewport, html }`. In `html`, a node is a string or `[name, attributes, ...children]`.
    pub content: Box<RawValue>,
}

/// A request and its response.
#[derive(Clone, Default)]
pub struct NetworkEntry {
    pub started: Timestamp,
    pub duration_ms: f64,
    pub method: String,
    pub url: String,
    /// Such as `document`, `stylesheet` or `fetch`.
    pub resource_type: String,
    pub request: HttpMessage,
    /// `None` if there was no response.
    pub status: Option<u16>,
    pub status_text: String,
    pub response: HttpMessage,
    pub failure: Option<String>,
}

#[derive(Clone, Default)]
pub struct HttpMessage {
    pub headers: BTreeMap<String, String>,
    pub media_type: String,
    pub body: Vec<u8>,
}

/// Records a page's requests until it is finished or dropped.
pub trait NetworkRecording: Send {
    fn finish(self: Box<Self>, deadline: &Deadline) -> Vec<NetworkEntry>;
}

/// Recording must never fail a test, so only a screenshot returns an error.
pub trait Instrumentation {
    /// Captures frames in the background, until the returned guard is dropped.
    fn start_screencast(&mut self, options: ScreencastOptions) -> Box<dyn Send>;

    /// Takes a screenshot, and returns it with the text of each state that each frame had
    /// meanwhile. The text is `None` if a state may have been missed.
    fn take_screenshot_with_text(
        &mut self,
        deadline: &Deadline,
    ) -> Result<(RgbImage, Option<Vec<Vec<PaintedText>>>)>;

    /// A DOM snapshot of each frame. Empty during a navigation.
    fn capture_frame_snapshots(&mut self, deadline: &Deadline) -> Vec<FrameSnapshot>;

    fn start_network_recording(&mut self, deadline: &Deadline) -> Box<dyn NetworkRecording>;
}
