//! Collects the frames of one attempt, for its video, trace and preview.
//!
//! A driver's screencast is cheap, but the positions of secrets in it are unknown. Once the run has
//! a secret, or if the driver has no screencast, frames are screenshots. They are taken between
//! snapshots, and while a step blocks without the driver.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::capture::Capture;
use super::context::RecorderContext;
use super::frame::Frame;
use super::preview_feed::PreviewFeed;
use super::screenshot::MaskableScreenshot;
use crate::config::{ArtifactOptions, DashcamMode, TraceMode};
use crate::driver::{Detail, Driver, Limits, ScreencastOptions, Wait};
use crate::error::Result;
use crate::secret::Secrets;

/// Above this size, the oldest frames are dropped.
const MAX_BUFFER_BYTES: usize = 64 << 20;
/// The assumed duration of a screenshot, until one has been measured.
const DEFAULT_SCREENSHOT_DURATION: Duration = Duration::from_millis(60);
/// A viewer gets a new screenshot this often even if the tree is unchanged, as with a canvas.
const LIVE_REFRESH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
struct CaptureRate {
    /// The delay before the first screencast frame. A shorter test captures none.
    delay: Duration,
    interval: Duration,
    /// The minimum time between screenshots, as a multiple of the duration of one.
    idle_factor: u32,
}

/// One screencast frame costs the browser as much as two or three actions.
const LOW_RATE: CaptureRate = CaptureRate {
    delay: Duration::from_secs(1),
    interval: Duration::from_secs(1),
    idle_factor: 25,
};
const LIVE_RATE: CaptureRate =
    CaptureRate { delay: Duration::ZERO, interval: Duration::from_millis(100), idle_factor: 3 };
const FULL_RATE: CaptureRate =
    CaptureRate { delay: Duration::ZERO, interval: Duration::ZERO, idle_factor: 0 };

#[derive(Default)]
pub struct VideoRecorder {
    buffer: Arc<Mutex<FrameBuffer>>,
    /// `None` while video recording is off.
    mode: Option<CaptureMode>,
    screencast: Option<Box<dyn Send>>,
    preview: Option<Arc<PreviewFeed>>,
    next_screenshot_time: Option<Instant>,
    last_screenshot: Option<Arc<MaskableScreenshot>>,
}

#[derive(Clone, Copy, PartialEq)]
struct CaptureMode {
    rate: CaptureRate,
    uses_screencast: bool,
}

#[derive(Default)]
struct FrameBuffer {
    frames: VecDeque<Frame>,
    byte_count: usize,
}

pub fn is_retained(dashcam: DashcamMode, failed: bool) -> bool {
    dashcam == DashcamMode::On || failed && dashcam == DashcamMode::Auto
}

fn has_viewer(preview: Option<&Arc<PreviewFeed>>) -> bool {
    preview.is_some_and(|preview| preview.has_viewer())
}

fn select_capture_rate(
    options: &ArtifactOptions,
    preview: Option<&Arc<PreviewFeed>>,
) -> Option<CaptureRate> {
    match options.dashcam {
        DashcamMode::On => Some(FULL_RATE),
        _ if has_viewer(preview) || options.trace != TraceMode::Off => Some(LIVE_RATE),
        DashcamMode::Auto => Some(LOW_RATE),
        // A viewer that connects later still gets a frame.
        DashcamMode::Off => preview.map(|_| LOW_RATE),
    }
}

impl VideoRecorder {
    pub fn reconfigure(
        &mut self,
        context: &mut RecorderContext,
        preview: Option<&Arc<PreviewFeed>>,
    ) {
        let Some(driver) = &mut context.driver else { return };
        let instrumentation = driver.instrumentation().filter(|_| context.secrets.is_empty());
        let rate = select_capture_rate(&context.options.artifacts, preview);
        let mode =
            rate.map(|rate| CaptureMode { rate, uses_screencast: instrumentation.is_some() });
        if mode == self.mode && preview.is_some() == self.preview.is_some() {
            return;
        }
        (self.mode, self.preview, self.screencast) = (mode, preview.cloned(), None);
        self.next_screenshot_time = None;
        match (rate, instrumentation) {
            (None, _) => {}
            (Some(rate), Some(instrumentation)) => {
                self.screencast = Some(instrumentation.start_screencast(
                    self.build_screencast_options(rate, context.secrets.clone()),
                ));
            }
            (Some(rate), None) => {
                let delay = if rate.delay.is_zero() {
                    rate.delay
                } else {
                    DEFAULT_SCREENSHOT_DURATION * rate.idle_factor
                };
                self.next_screenshot_time = Some(Instant::now() + delay);
            }
        }
    }

    /// Whether frames are screenshots, or their rate changes if a viewer connects.
    pub fn may_need_screenshots(&self) -> bool {
        self.mode.is_some_and(|mode| !mode.uses_screencast || self.preview.is_some())
    }

    /// Stops capturing until the next `reconfigure`, which may have another driver.
    pub fn detach_driver(&mut self) {
        (self.mode, self.screencast, self.last_screenshot) = (None, None, None);
    }

    /// Takes a screenshot if one is due and the page changed since the last. Returns whether it did.
    pub fn capture_due_frame(&mut self, context: &mut RecorderContext) -> Result<bool> {
        let started = Instant::now();
        let is_due = self.next_screenshot_time.is_some_and(|due| due <= started);
        let Some(CaptureMode { rate, .. }) = self.mode.filter(|_| is_due) else { return Ok(false) };
        let result = context.with_driver(|driver, limits| self.capture_if_changed(driver, limits));
        self.next_screenshot_time =
            Some(Instant::now() + rate.interval.max(started.elapsed() * rate.idle_factor));
        let screenshot = result.transpose()?.flatten();
        Ok(screenshot.map(|screenshot| self.add_screenshot(Arc::new(screenshot))).is_some())
    }

    pub fn add_screenshot(&mut self, screenshot: Arc<MaskableScreenshot>) {
        // A step's screenshot replaces the frame that was due.
        if let (Some(mode), Some(due)) = (self.mode, &mut self.next_screenshot_time) {
            *due = (*due).max(Instant::now() + mode.rate.interval);
        }
        self.last_screenshot = Some(screenshot.clone());
        let frame = Frame::Screenshot(screenshot);
        self.preview.iter().for_each(|preview| preview.set_latest_frame(frame.clone()));
        self.buffer.lock().push(frame);
    }

    /// Returns the frames, oldest first.
    pub fn finish(self) -> Vec<Frame> {
        let mut frames = Vec::from(std::mem::take(&mut self.buffer.lock().frames));
        frames.sort_by_key(Frame::timestamp);
        frames
    }

    fn capture_if_changed(
        &self,
        driver: &mut dyn Driver,
        limits: Limits,
    ) -> Result<Option<MaskableScreenshot>> {
        let tree = driver.observe(Wait::Nothing, Detail::Plain, limits)?.tree;
        let has_changed = self.last_screenshot.as_ref().is_none_or(|last| {
            !last.matches_tree(&tree)
                || has_viewer(self.preview.as_ref()) && last.get_age() > LIVE_REFRESH_INTERVAL
        });
        has_changed
            .then(|| MaskableScreenshot::new(Capture::take(driver, Wait::Nothing, limits)?))
            .transpose()
    }

    fn build_screencast_options(
        &self,
        CaptureRate { delay, interval, .. }: CaptureRate,
        secrets: Secrets,
    ) -> ScreencastOptions {
        let (buffer, preview) = (Arc::downgrade(&self.buffer), self.preview.clone());
        let sink = move |jpeg: Vec<u8>| {
            let Some(buffer) = buffer.upgrade().filter(|_| secrets.is_empty()) else { return };
            let frame = Frame::Screencast { timestamp: Timestamp::now(), jpeg: jpeg.into() };
            preview.iter().for_each(|preview| preview.set_latest_frame(frame.clone()));
            buffer.lock().push(frame);
        };
        ScreencastOptions { delay, interval, sink: Arc::new(sink) }
    }
}

impl FrameBuffer {
    fn push(&mut self, frame: Frame) {
        if let (Some(Frame::Screencast { jpeg: last, .. }), Frame::Screencast { jpeg, .. }) =
            (self.frames.back(), &frame)
            && last == jpeg
        {
            return;
        }
        self.byte_count += frame.byte_count();
        self.frames.push_back(frame);
        while self.byte_count > MAX_BUFFER_BYTES {
            self.byte_count -=
                self.frames.pop_front().map_or(self.byte_count, |oldest| oldest.byte_count());
        }
    }
}
