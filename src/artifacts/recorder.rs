//! Coordinates the video, screenshot, trace and preview recorders of one attempt.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use super::capture::Capture;
use super::context::RecorderContext;
use super::frame::Frame;
use super::preview_feed::PreviewFeed;
use super::screenshot::MaskableScreenshot;
use super::step_screenshots::{CapturedStep, StepKind, StepScreenshots};
use super::trace::{RawTrace, Tracer};
use super::video::{self, VideoRecorder};
use crate::config::{PreviewMode, TraceMode};
use crate::driver::{Detail, Wait};
use crate::error::{Error, ErrorKind, Result};

const MAX_AUTO_SCREENSHOTS: usize = 999;
/// How often [`ArtifactRecorder::record_during`] checks whether a frame is due.
const BACKGROUND_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Reading a tree recurses to the depth of the page.
const BACKGROUND_STACK_BYTES: usize = 16 << 20;

/// Returns the attempt's feed for the live page, starting the preview server if necessary.
pub type OpenPreview = Box<dyn FnOnce(PreviewMode) -> Option<Arc<PreviewFeed>> + Send>;

pub struct ArtifactRecorder {
    video: VideoRecorder,
    tracer: Tracer,
    auto_screenshots: Vec<AutoScreenshot>,
    step_screenshots: StepScreenshots,
    /// Whether a reporter shows the screenshot of each step.
    is_step_report_requested: bool,
    /// The screen at the first failure that ended a block.
    failure_screenshot: Option<Arc<MaskableScreenshot>>,
    /// The screen at the first soft assertion that failed.
    soft_failure_screenshot: Option<Arc<MaskableScreenshot>>,
    /// The last screenshot, until a step that may change the screen begins or ends.
    reusable_screenshot: Option<Arc<MaskableScreenshot>>,
    /// Each has the screenshot that was taken at its start, if any.
    open_steps: Vec<(StepInfo, Option<Arc<MaskableScreenshot>>)>,
    open_preview: Option<OpenPreview>,
    preview: Option<Arc<PreviewFeed>>,
    /// An app error that a recorder's snapshot returned. A driver reports each error only once, so
    /// it is returned from the test's next snapshot.
    deferred_error: Option<Error>,
}

/// The artifacts of an attempt that are to be written. They are not masked.
pub struct RawArtifacts {
    pub(super) failure_screenshot: Option<Arc<MaskableScreenshot>>,
    pub(super) frames: Vec<Frame>,
    pub(super) retains_video: bool,
    pub(super) auto_screenshots: Vec<AutoScreenshot>,
    /// By step index.
    pub(super) step_screenshots: BTreeMap<usize, CapturedStep>,
    pub(super) final_screenshot: Option<Arc<MaskableScreenshot>>,
    pub(super) trace: Option<RawTrace>,
}

#[derive(Clone)]
pub struct StepInfo {
    /// The index among the attempt's steps.
    pub index: usize,
    pub kind: StepKind,
    pub action: &'static str,
    pub description: String,
    pub line: u32,
}

/// One screenshot of `auto_screenshots`.
pub(super) struct AutoScreenshot {
    pub step: StepInfo,
    pub phase: &'static str,
    pub screenshot: Arc<MaskableScreenshot>,
}

impl ArtifactRecorder {
    pub fn new(open_preview: OpenPreview, is_step_report_requested: bool) -> Self {
        Self {
            video: VideoRecorder::default(),
            tracer: Tracer::default(),
            auto_screenshots: Vec::new(),
            step_screenshots: StepScreenshots::default(),
            is_step_report_requested,
            failure_screenshot: None,
            soft_failure_screenshot: None,
            reusable_screenshot: None,
            open_steps: Vec::new(),
            open_preview: Some(open_preview),
            preview: None,
            deferred_error: None,
        }
    }

    /// Updates the recorders to match the current options, secrets and driver.
    pub fn reconfigure(&mut self, context: &mut RecorderContext) {
        let options = &context.options.artifacts;
        if options.preview != PreviewMode::None
            && let Some(open) = self.open_preview.take()
        {
            self.preview = open(options.preview);
        }
        self.video.reconfigure(context, self.preview.as_ref());
        self.tracer.reconfigure(context);
    }

    /// Follows the test to the browser context `name`, or to the default one.
    pub fn switch_context(&mut self, context: &mut RecorderContext, name: Option<&str>) {
        self.video.detach_driver();
        self.tracer.switch_context(name);
        self.reconfigure(context);
    }

    pub fn begin_step(&mut self, context: &mut RecorderContext, step: StepInfo) {
        self.reconfigure(context);
        self.deferred_error.take_if(|_| step.action == "open");
        self.step_screenshots.clear_failed_steps();
        // Input starts with the same wait, so this is the screen that receives it.
        let screenshot = (step.kind == StepKind::Input && self.captures_steps(context))
            .then(|| self.capture_screen(context, Wait::Ready));
        self.record_step_boundary(context, &step, "before");
        self.reusable_screenshot.take_if(|_| step.kind != StepKind::Read);
        self.open_steps.push((step, screenshot.flatten()));
    }

    /// `index` supersedes that of `begin_step`, during which a mock's handler may have run steps.
    pub fn end_step(&mut self, context: &mut RecorderContext, index: usize, failed: bool) {
        let Some((step, screenshot_before)) = self.open_steps.pop() else { return };
        self.reusable_screenshot.take_if(|_| step.kind != StepKind::Read);
        self.record_step_boundary(context, &step, if failed { "error" } else { "after" });
        match failed {
            true => self.step_screenshots.add_failed_step(index),
            false => self.step_screenshots.clear_failed_steps(),
        }
        if let Some(screenshot) = screenshot_before.filter(|_| !failed) {
            self.add_step_screenshot(index, CapturedStep { screenshot, is_before: true });
        } else if self.captures_steps(context)
            && let Some(screenshot) = self.capture_screen(context, Wait::Nothing)
            && (!failed || screenshot.is_maskable(context.secrets))
        {
            self.add_step_screenshot(index, CapturedStep { screenshot, is_before: false });
        }
    }

    /// Records a failed statement that reports list as the step `index`.
    pub fn add_failed_statement(&mut self, index: usize) {
        self.step_screenshots.clear_failed_steps();
        self.step_screenshots.add_failed_step(index);
    }

    /// Call it before each of the test's own snapshots. Returns what that snapshot must wait for.
    pub fn prepare_snapshot(&mut self, context: &mut RecorderContext, wait: Wait) -> Result<Wait> {
        let has_changed = self.capture_due_frame(context);
        match self.deferred_error.take() {
            Some(error) => Err(error),
            None if has_changed && wait == Wait::Change => Ok(Wait::Nothing),
            None => Ok(wait),
        }
    }

    /// Runs `operation`, which blocks without the driver, while another thread captures the frames
    /// that a screencast cannot provide.
    pub fn record_during<T>(
        &mut self,
        context: &mut RecorderContext,
        operation: impl FnOnce() -> T,
    ) -> T {
        if !self.video.may_need_screenshots() {
            return operation();
        }
        std::thread::scope(|scope| {
            let (_stop_sender, stop_receiver) = channel::<()>();
            let is_running = move || {
                stop_receiver.recv_timeout(BACKGROUND_POLL_INTERVAL)
                    == Err(RecvTimeoutError::Timeout)
            };
            let builder = std::thread::Builder::new().stack_size(BACKGROUND_STACK_BYTES);
            // If the thread cannot be created, the video has no frames of `operation`.
            let _ = builder.name("tdscript-frames".into()).spawn_scoped(scope, move || {
                while is_running() {
                    self.capture_due_frame(context);
                }
            });
            operation()
        })
    }

    /// Takes a screenshot for the steps that have just failed the test, before the test or its
    /// `after_each` can change the page.
    pub fn record_step_failure(&mut self, context: &mut RecorderContext, is_soft: bool) {
        let indices = self.step_screenshots.take_failed_steps();
        let is_first = self.get_failure_slot(is_soft).is_none();
        if (is_first || !indices.is_empty())
            && let Some(screenshot) = self.capture_maskable_screen(context)
        {
            self.get_failure_slot(is_soft).get_or_insert_with(|| screenshot.clone());
            for index in indices {
                let screenshot = screenshot.clone();
                self.add_step_screenshot(index, CapturedStep { screenshot, is_before: false });
            }
        }
    }

    /// Takes the failure screenshot, unless an earlier failure has taken it.
    pub fn record_failure(&mut self, context: &mut RecorderContext) {
        self.step_screenshots.clear_failed_steps();
        self.record_step_failure(context, false);
    }

    /// Stops recording. Returns `None` if no artifact is to be written.
    pub fn finish(mut self, context: &mut RecorderContext, failed: bool) -> Option<RawArtifacts> {
        let options = &context.options.artifacts;
        let retains_trace =
            options.trace == TraceMode::On || failed && options.trace != TraceMode::Off;
        let retains_video = video::is_retained(options.dashcam, failed);
        let captures_steps = self.captures_steps(context);
        let needs_final_screenshot = match failed {
            true => self.failure_screenshot.is_none(),
            false => retains_video || retains_trace || captures_steps,
        };
        let final_screenshot =
            needs_final_screenshot.then(|| self.capture_maskable_screen(context)).flatten();
        let failure_screenshot = (self.failure_screenshot)
            .or(self.soft_failure_screenshot)
            .or_else(|| final_screenshot.clone());
        let artifacts = RawArtifacts {
            failure_screenshot: failure_screenshot.filter(|_| failed),
            frames: self.video.finish(),
            retains_video,
            auto_screenshots: self.auto_screenshots,
            step_screenshots: match failed || captures_steps {
                true => self.step_screenshots.into_map(),
                false => BTreeMap::new(),
            },
            final_screenshot: final_screenshot.filter(|_| captures_steps),
            trace: retains_trace.then(|| self.tracer.finish(context)),
        };
        let has_screenshots = captures_steps || !artifacts.auto_screenshots.is_empty();
        (failed || retains_video || retains_trace || has_screenshots).then_some(artifacts)
    }

    fn get_failure_slot(&mut self, is_soft: bool) -> &mut Option<Arc<MaskableScreenshot>> {
        if is_soft { &mut self.soft_failure_screenshot } else { &mut self.failure_screenshot }
    }

    /// Whether every step gets a screenshot, rather than only one that fails the test.
    fn captures_steps(&self, context: &RecorderContext) -> bool {
        context.options.artifacts.step_screenshots
            && (self.is_step_report_requested
                || self.preview.as_ref().is_some_and(|preview| preview.has_viewer()))
    }

    fn add_step_screenshot(&mut self, index: usize, captured: CapturedStep) {
        self.preview.iter().for_each(|preview| preview.add_step(index, captured.clone()));
        self.step_screenshots.insert(index, captured);
    }

    /// Returns whether it took a screenshot.
    fn capture_due_frame(&mut self, context: &mut RecorderContext) -> bool {
        self.reconfigure(context);
        let result = self.video.capture_due_frame(context);
        self.defer_app_error(result).is_some_and(|has_changed| has_changed)
    }

    fn record_step_boundary(
        &mut self,
        context: &mut RecorderContext,
        step: &StepInfo,
        phase: &'static str,
    ) {
        if context.options.artifacts.auto_screenshots
            && self.auto_screenshots.len() < MAX_AUTO_SCREENSHOTS
        {
            let reusable = self.reusable_screenshot.clone();
            let reusable = reusable.filter(|screenshot| phase == "before" && screenshot.is_fresh());
            if let Some(screenshot) = reusable.or_else(|| self.take_screenshot(context)) {
                self.auto_screenshots.push(AutoScreenshot {
                    step: step.clone(),
                    phase,
                    screenshot,
                });
            }
        }
        self.tracer.take_snapshot(context, step.index, phase == "before");
    }

    /// Returns a screenshot of the screen after `wait`. It never retries, because waiting for the
    /// page to settle could hide a transient state from the next step.
    fn capture_screen(
        &mut self,
        context: &mut RecorderContext,
        wait: Wait,
    ) -> Option<Arc<MaskableScreenshot>> {
        if !self.step_screenshots.has_capacity() {
            return None;
        }
        self.find_current_screenshot(context, wait).or_else(|| {
            let result = context.with_driver(|driver, limits| Capture::take(driver, wait, limits));
            self.store_capture(result?)
        })
    }

    fn capture_maskable_screen(
        &mut self,
        context: &mut RecorderContext,
    ) -> Option<Arc<MaskableScreenshot>> {
        let current = self.find_current_screenshot(context, Wait::Nothing);
        let current = current.filter(|screenshot| screenshot.is_maskable(context.secrets));
        current.or_else(|| self.take_screenshot(context))
    }

    /// Returns the last screenshot if it is recent, and the page after `wait` has the same tree.
    fn find_current_screenshot(
        &mut self,
        context: &mut RecorderContext,
        wait: Wait,
    ) -> Option<Arc<MaskableScreenshot>> {
        let screenshot = self.reusable_screenshot.clone().filter(|last| last.is_recent())?;
        let result =
            context.with_driver(|driver, limits| driver.observe(wait, Detail::Plain, limits))?;
        let tree = self.defer_app_error(result)?.tree;
        (screenshot.is_recent() && screenshot.matches_tree(&tree)).then_some(screenshot)
    }

    fn take_screenshot(
        &mut self,
        context: &mut RecorderContext,
    ) -> Option<Arc<MaskableScreenshot>> {
        let secrets = context.secrets;
        let result = context
            .with_driver(|driver, limits| Capture::take_with_retry(driver, limits, secrets))?;
        self.store_capture(result)
    }

    /// Encodes the capture, and also adds it to the video.
    fn store_capture(&mut self, result: Result<Capture>) -> Option<Arc<MaskableScreenshot>> {
        let screenshot = Arc::new(self.defer_app_error(result.and_then(MaskableScreenshot::new))?);
        self.video.add_screenshot(screenshot.clone());
        self.reusable_screenshot = Some(screenshot.clone());
        Some(screenshot)
    }

    /// Discards an error in `result`, but defers an app error to the test's next snapshot.
    fn defer_app_error<T>(&mut self, result: Result<T>) -> Option<T> {
        let defer = |error: Error| {
            if matches!(error.kind(), ErrorKind::App) {
                self.deferred_error.get_or_insert(error);
            }
        };
        result.map_err(defer).ok()
    }
}
