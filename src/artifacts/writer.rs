//! Masks the recorded artifacts and writes them to files.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use super::frame::{Frame, MaskedFrame, get_offset_ms};
use super::recorder::{AutoScreenshot, RawArtifacts};
use super::step_screenshots::CapturedStep;
use super::trace::{TraceMetadata, build_archive};
use super::webm::encode_webm;
use crate::config::Environment;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::event::{Attempt, LogEntry, LogMessage, Screenshot, TestId, VideoFrame};
use crate::files::{slugify, write_atomically};
use crate::secret::Secrets;

const FAILURE_SCREENSHOT_FILE: &str = "failure.png";
const NO_FRAME_REASON: &str =
    "No frame was captured before the failure. `--set dashcam=true` records from the start.";
const UNMASKABLE_REASON: &str =
    "Its frames were discarded: they may show a secret at an unknown position.";

/// The path of each PNG that has been written, by content.
type WrittenImages = HashMap<Arc<[u8]>, PathBuf>;

pub struct ArtifactWriter<'a> {
    pub test: &'a TestId,
    /// The directory for the screenshots of the failure and the steps, the video and the trace.
    pub results_directory: PathBuf,
    /// The directory for `auto_screenshots`.
    pub screenshots_directory: PathBuf,
    /// The name and text of each script.
    pub sources: Vec<(&'a str, &'a str)>,
    pub secrets: &'a Secrets,
    pub environment: &'a Environment,
    pub deadline: Deadline,
}

impl ArtifactWriter<'_> {
    /// Writes the files and attaches them to `attempt`. A write error is only logged there.
    pub fn write_artifacts(&self, artifacts: RawArtifacts, attempt: &mut Attempt) {
        if let Err(error) = self.write_files(artifacts, attempt) {
            append_log(attempt, LogMessage::Notice { text: self.secrets.redact(error.message()) });
        }
    }

    /// Deletes the artifacts of an earlier run of the test.
    pub fn remove_stale_artifacts(&self) {
        let _ = std::fs::remove_dir_all(&self.results_directory);
        let _ = std::fs::remove_dir_all(&self.screenshots_directory);
    }

    fn write_files(&self, artifacts: RawArtifacts, attempt: &mut Attempt) -> Result<()> {
        self.write_auto_screenshots(&artifacts.auto_screenshots, attempt)?;
        let mut written_images = WrittenImages::new();
        match artifacts.failure_screenshot.map(|screenshot| screenshot.encode_masked(self.secrets))
        {
            Some(Some(png)) => {
                self.write_attachment("screenshot", FAILURE_SCREENSHOT_FILE, &png, attempt)?;
                written_images.insert(png, self.results_directory.join(FAILURE_SCREENSHOT_FILE));
            }
            Some(None) => {
                let text = "The failure screenshot was discarded: it may show a secret at an \
                            unknown position.";
                append_log(attempt, LogMessage::Notice { text: text.into() });
            }
            None => {}
        }
        self.write_step_screenshots(&artifacts.step_screenshots, &mut written_images, attempt)?;
        if let Some(screenshot) = artifacts.final_screenshot {
            let captured = CapturedStep { screenshot, is_before: false };
            attempt.final_screenshot =
                self.write_screenshot(&captured, "final", &mut written_images, attempt)?;
        }
        if !artifacts.retains_video && artifacts.trace.is_none() {
            return Ok(());
        }
        let mask_frame = |frame: &Frame| frame.mask(self.secrets, attempt);
        let mut frames: Vec<_> = artifacts.frames.iter().filter_map(mask_frame).collect();
        // The last frame marks the end, so that a page that never changed has a video too.
        let last_frame = frames.pop();
        frames.dedup_by(|next, previous| next.bytes == previous.bytes);
        frames.extend(last_frame);
        if let Some(trace) = artifacts.trace {
            let metadata =
                TraceMetadata { title: self.test.title(), sources: &self.sources, attempt };
            let zip = build_archive(trace, &metadata, &frames, self.secrets)?;
            self.write_attachment("trace", "trace.zip", &zip, attempt)?;
        }
        // The failure screenshot alone is not a video.
        let min_frame_count = 1 + usize::from(!attempt.failures.is_empty());
        if artifacts.retains_video && frames.len() >= min_frame_count {
            self.write_video(&frames, attempt)?;
        } else if artifacts.retains_video && !artifacts.frames.is_empty() {
            let was_discarded = artifacts.frames.len() >= min_frame_count;
            attempt.no_video_reason =
                Some(if was_discarded { UNMASKABLE_REASON } else { NO_FRAME_REASON }.into());
        }
        Ok(())
    }

    fn write_attachment(
        &self,
        label: &str,
        name: &str,
        bytes: &[u8],
        attempt: &mut Attempt,
    ) -> Result<()> {
        let path = self.results_directory.join(name);
        write_atomically(&path, bytes)?;
        append_log(attempt, LogMessage::Attachment { label: label.into(), path });
        Ok(())
    }

    fn write_step_screenshots(
        &self,
        screenshots: &BTreeMap<usize, CapturedStep>,
        written_images: &mut WrittenImages,
        attempt: &mut Attempt,
    ) -> Result<()> {
        for (&index, captured) in screenshots.range(..attempt.steps.len()) {
            let file_stem = format!("{:03}", index + 1);
            attempt.steps[index].screenshot =
                self.write_screenshot(captured, &file_stem, written_images, attempt)?;
        }
        Ok(())
    }

    /// Writes `steps/<file_stem>.png` unless an equal image exists. Returns `None` if the screenshot
    /// cannot be masked.
    fn write_screenshot(
        &self,
        captured: &CapturedStep,
        file_stem: &str,
        written_images: &mut WrittenImages,
        attempt: &Attempt,
    ) -> Result<Option<Screenshot>> {
        let Some(png) = captured.screenshot.encode_masked(self.secrets) else { return Ok(None) };
        let path = match written_images.entry(png) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let path = self.results_directory.join("steps").join(format!("{file_stem}.png"));
                write_atomically(&path, entry.key())?;
                entry.insert(path).clone()
            }
        };
        Ok(Some(captured.to_screenshot(attempt, path)))
    }

    fn write_auto_screenshots(
        &self,
        screenshots: &[AutoScreenshot],
        attempt: &mut Attempt,
    ) -> Result<()> {
        for (number, AutoScreenshot { step, phase, screenshot }) in (1..).zip(screenshots) {
            let Some(png) = screenshot.encode_masked(self.secrets) else { continue };
            let description = match self.secrets.redact(&step.description) {
                description if description.is_empty() => description,
                description => format!("-{}", slugify(&description)),
            };
            let name =
                format!("{number:03}-{}-{phase}-L{}{description}.png", step.action, step.line);
            let path = self.screenshots_directory.join(name);
            write_atomically(&path, &png)?;
            attempt.log.push(LogEntry {
                offset_ms: get_offset_ms(attempt, screenshot.timestamp),
                step_index: Some(step.index),
                message: LogMessage::Attachment { label: (*phase).into(), path },
            });
        }
        Ok(())
    }

    fn write_video(&self, frames: &[MaskedFrame], attempt: &mut Attempt) -> Result<()> {
        let directory = self.results_directory.join("dashcam");
        for (index, frame) in frames.iter().enumerate() {
            let path = directory.join(frame.format_file_name(index));
            write_atomically(&path, &frame.bytes)?;
            attempt.video_frames.push(VideoFrame { offset_ms: frame.offset_ms, path });
        }
        if let Some(ffmpeg) = self.environment.find_program("ffmpeg") {
            let path = self.results_directory.join("dashcam.webm");
            encode_webm(&ffmpeg, frames, &path, &self.deadline)?;
            append_log(attempt, LogMessage::Attachment { label: "dashcam".into(), path });
        }
        Ok(())
    }
}

fn append_log(attempt: &mut Attempt, message: LogMessage) {
    attempt.log.push(LogEntry { offset_ms: attempt.duration_ms, step_index: None, message });
}
