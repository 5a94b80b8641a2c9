//! An attempt that is in progress, as the live page reads it.

use std::sync::Arc;

use crate::artifacts::PreviewFeed;
use crate::event::{Attempt, VideoFrame};
use crate::runner::event_log::AttemptLog;
use crate::runner::source_lines::add_source_lines;
use crate::script::Sources;

pub struct RunningAttempt {
    pub log: AttemptLog,
    pub feed: Arc<PreviewFeed>,
    pub sources: Arc<Sources>,
}

/// The fields that only a running attempt has.
#[derive(serde::Serialize)]
pub struct AttemptProgress {
    /// The indices of the steps that have not finished.
    open_steps: Vec<usize>,
    latest_frame: Option<VideoFrame>,
}

impl RunningAttempt {
    /// Increases with each event and each image. It does not block.
    pub fn count_updates(&self) -> usize {
        self.log.count_events() + self.feed.count_updates()
    }

    /// Returns the attempt so far, or `None` if it has just ended. The paths of its attachments are
    /// still those on disk.
    pub fn read_attempt(&self) -> Option<(Attempt, Vec<usize>)> {
        let (mut attempt, open_steps) = self.log.read_partial_attempt()?;
        add_source_lines(&mut attempt, &self.sources, self.log.secrets());
        Some((attempt, open_steps))
    }

    /// Adds the URLs of the feed's images, which start with `base_url`, to `attempt`.
    pub fn attach_images(
        &self,
        attempt: &mut Attempt,
        open_steps: Vec<usize>,
        base_url: &str,
    ) -> AttemptProgress {
        let started = attempt.started;
        let version = started.as_microsecond();
        self.feed
            .attach_screenshots(attempt, |index| format!("{base_url}/steps/{index}?{version}"));
        let latest_frame = self.feed.get_latest_timestamp().map(|timestamp| VideoFrame {
            offset_ms: timestamp.duration_since(started).as_secs_f64() * 1000.0,
            path: format!("{base_url}/screen?{}", timestamp.as_microsecond()).into(),
        });
        AttemptProgress { open_steps, latest_frame }
    }
}
