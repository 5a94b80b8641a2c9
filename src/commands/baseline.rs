//! `assert_screenshot`: compares a screenshot with a baseline stored next to the script.

use std::path::Path;
use std::sync::Arc;

use image::RgbImage;

use super::baseline_path::resolve_baseline_path;
use super::capture::{MaskedScreenshot, get_file_stem, scroll_for_capture, write_screenshot};
use super::command::Command;
use super::context::CallContext;
use super::element::{Element, Scope};
use super::emulation::get_resolution;
use super::failures::defer_soft_failure;
use super::masked_text;
use super::session::Session;
use super::waiting::{Poll, SnapshotSource, retry_until};
use crate::config::AssertScreenshotOptions;
use crate::deadline::get_instant_after;
use crate::driver::{Detail, Wait};
use crate::error::{Error, ErrorKind, Result};
use crate::files::write_atomically;
use crate::geometry::{Point, Rect};
use crate::secret::MASK_COLOR;
use crate::tree::Tree;
use crate::vision::{self, ImageComparison};

/// An update needs two consecutive equal screenshots, so it takes this many whatever its timeout.
const MIN_UPDATE_ATTEMPTS: u32 = 3;

const UNREADABLE_NOTICE: &str = "The baseline masks a region whose text cannot be searched for \
                                 secrets, so its content is not compared.";

struct Baseline {
    pixels: RgbImage,
    masked_text: Vec<String>,
}

struct Screenshot {
    content: Baseline,
    masked_regions: Vec<Rect>,
    has_unreadable_region: bool,
}

/// Waits for the screenshot to match the baseline `name`. With `session.updates_baselines`, writes
/// the baseline instead of failing.
pub fn assert_screenshot(
    session: &mut Session,
    context: &CallContext,
    name: &str,
    scope: &Scope,
    options: &AssertScreenshotOptions,
) -> Result<()> {
    let result = session.run_step(context, Command::AssertScreenshot, name, |session| {
        let size = get_resolution(session, context)?;
        let path = resolve_baseline_path(context, name, size, session.updates_baselines);
        context.config().confinement.check_path(&path)?;
        let (is_updating, threshold) = (session.updates_baselines, options.threshold.0);
        let snapshot = session.poll_snapshot(context, Wait::Settled)?;
        let baseline = match path.exists().then(|| Baseline::read(&path)) {
            Some(Err(error)) if !is_updating => return Err(error),
            baseline => baseline.and_then(Result::ok),
        };
        let deadline = get_instant_after(options.timeout.unwrap_or(context.options().run.assert_timeout));
        let (mut previous, mut attempt_count) = (None, 0);
        retry_until(session, context, snapshot, deadline, |session, attempt| {
            let actual = Screenshot::take(session, context, scope, &attempt.snapshot.tree)?;
            attempt_count += 1;
            if is_updating && actual.find_mismatch(previous.as_ref(), threshold).is_none() {
                actual.content.write(&path)?;
                context.emitter().emit_notice(format!("Wrote the baseline {}.", format_path(context, &path)));
                if actual.has_unreadable_region {
                    context.emitter().emit_notice(UNREADABLE_NOTICE);
                }
                return Ok(Poll::Ready(()));
            }
            let mismatch = match actual.find_mismatch(baseline.as_ref(), threshold) {
                None => return Ok(Poll::Ready(())),
                Some(_) if is_updating => (attempt.is_timed_out
                    && attempt_count >= MIN_UPDATE_ATTEMPTS)
                    .then(|| format!("did not stabilize in {attempt_count} captures")),
                mismatch => mismatch.filter(|_| attempt.is_timed_out || baseline.is_none()),
            };
            if let Some(mismatch) = mismatch {
                let message = format!(
                    "Assertion failed: the screenshot \"{name}\" {mismatch}.\nBaseline: {}{}",
                    format_path(context, &path),
                    actual.write_artifacts(context, name, baseline.as_ref())?
                );
                return Err(Error::new(ErrorKind::Assertion { claim: None }, message).with_help(
                    "If the page is correct, run with `--update`. `ignore` excludes elements that vary.",
                ));
            }
            previous = Some(actual.content);
            Ok(Poll::Retry(Wait::Change))
        })
    });
    defer_soft_failure(session, context, result, options.soft)
}

/// Returns `path` relative to the project, since a report is read on other machines.
fn format_path(context: &CallContext, path: &Path) -> String {
    let project_root = context.config().data_directory.parent();
    crate::files::format_relative_path(path, project_root.unwrap_or(Path::new("")))
}

/// Whether `region` overlaps `image`, and has only the color of a mask there.
fn is_masked(image: &RgbImage, region: Rect) -> bool {
    vision::crop_image(image, region)
        .is_some_and(|crop| crop.pixels().all(|pixel| pixel.0 == MASK_COLOR))
}

/// Extends `region` to the left and right over the columns that are masked in `image`.
fn widen_over_mask(image: &RgbImage, region: Rect) -> Rect {
    let count_columns = |start: f64, step: f64| {
        let columns =
            (0..).map(|index| Rect { x: start + step * f64::from(index), width: 1.0, ..region });
        columns.take_while(|column| is_masked(image, *column)).count() as f64
    };
    let (left, right) = (region.x.floor(), region.right().ceil());
    let (left, right) = (left - count_columns(left - 1.0, -1.0), right + count_columns(right, 1.0));
    Rect { x: left, width: right - left, ..region }
}

impl Baseline {
    fn read(path: &Path) -> Result<Self> {
        Ok(Self { pixels: vision::read_image(path)?, masked_text: masked_text::read(path)? })
    }

    fn write(&self, path: &Path) -> Result<()> {
        masked_text::write(path, &self.masked_text)?;
        write_atomically(path, &vision::encode_png(&self.pixels)?)
    }
}

impl Screenshot {
    fn take(
        session: &mut Session,
        context: &CallContext,
        scope: &Scope,
        tree: &Arc<Tree>,
    ) -> Result<Self> {
        let within = scope.within.as_ref();
        let tree = scroll_for_capture(session, context, within, tree, Detail::Plain)?;
        let secrets = context.secrets().exclude_other_tests();
        let MaskedScreenshot { image: viewport, ignored_regions, unreadable_regions, .. } =
            MaskedScreenshot::take(session, context, &secrets)?.mask_elements(&scope.ignore, &tree);
        let scale = tree.get_scale_factor(&viewport);
        let root = scope.find_root(&tree)?;
        let clip = root.map_or(vision::get_bounds(&viewport), |node| tree[node].rect.scale(scale));
        let pixels = vision::crop_image(&viewport, clip).ok_or_else(|| {
            let locator = within.map(Element::description).unwrap_or_default();
            Error::action(locator, format!("\"{locator}\" cannot be scrolled into view."))
        })?;
        let offset = Point { x: -clip.x.max(0.0).floor(), y: -clip.y.max(0.0).floor() };
        let ignored = scope.find_ignored(&tree);
        let is_captured = |node: usize| {
            tree.is_in_viewport(node)
                && tree[node].rect.scale(scale).intersection(clip).is_some()
                && !ignored.iter().any(|&ancestor| tree.subtree(ancestor).contains(&node))
        };
        let masked_text = masked_text::collect(&tree, &secrets, is_captured);
        let to_clip = |region: &Rect| region.scale(scale).translate(offset);
        Ok(Self {
            content: Baseline { pixels, masked_text },
            masked_regions: ignored_regions.iter().map(to_clip).collect(),
            has_unreadable_region: (unreadable_regions.iter())
                .any(|region| region.scale(scale).intersection(clip).is_some()),
        })
    }

    /// Returns text that completes "the screenshot ...", or `None` if at most the fraction
    /// `threshold` of the pixels differs.
    fn find_mismatch(&self, baseline: Option<&Baseline>, threshold: f64) -> Option<String> {
        let (Some(expected), actual) = (baseline, &self.content) else {
            return Some("has no baseline".into());
        };
        if actual.masked_text != expected.masked_text {
            return Some(format!(
                "has the masked text {:?}, but its baseline has {:?}",
                actual.masked_text, expected.masked_text
            ));
        }
        let Some(comparison) = ImageComparison::new(&expected.pixels, &actual.pixels) else {
            let [actual, expected] = [&actual.pixels, &expected.pixels]
                .map(|image| format!("{}x{}", image.width(), image.height()));
            return Some(format!("is {actual}, but its baseline is {expected}"));
        };
        // A mask may have been larger in the baseline.
        let widen = |region: &Rect| widen_over_mask(&expected.pixels, *region);
        let mut excluded: Vec<_> = self.masked_regions.iter().map(widen).collect();
        let was_masked = |region: &Rect| {
            self.masked_regions.iter().any(|mask| mask.inflate(2.0).intersection(*region).is_some())
                && is_masked(&expected.pixels, *region)
        };
        if !excluded.is_empty() {
            let changed_regions = comparison.ignoring(&excluded).find_changed_regions();
            excluded.extend(changed_regions.into_iter().filter(was_masked));
        }
        let difference = comparison.ignoring(&excluded).measure_difference();
        (difference.ratio > threshold).then(|| {
            let (pixel_count, percent) = (difference.pixel_count, difference.ratio * 100.0);
            format!("differs from its baseline in {pixel_count} pixels ({percent:.3}%)")
        })
    }

    /// Writes and attaches the expected, actual and diff images. Returns one message line for each.
    fn write_artifacts(
        &self,
        context: &CallContext,
        name: &str,
        baseline: Option<&Baseline>,
    ) -> Result<String> {
        let diff = baseline
            .and_then(|baseline| ImageComparison::new(&baseline.pixels, &self.content.pixels))
            .map(|comparison| comparison.ignoring(&self.masked_regions).render_diff());
        let mut lines = String::new();
        for (label, image) in [
            ("expected", baseline.map(|baseline| &baseline.pixels)),
            ("actual", Some(&self.content.pixels)),
            ("diff", diff.as_ref()),
        ] {
            let Some(image) = image else { continue };
            let file_stem = format!("{}-{label}", get_file_stem(context, name));
            let path = write_screenshot(context, &file_stem, image)?;
            lines += &format!("\nThe {label} image: {}", format_path(context, &path));
            context.attach_file(format!("{name} ({label})"), path);
        }
        Ok(lines)
    }
}
