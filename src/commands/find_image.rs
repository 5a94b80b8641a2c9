//! `find_image`: template matching against a screenshot.

use std::path::Path;

use image::RgbImage;

use super::capture::capture_unmasked;
use super::command::Command;
use super::context::CallContext;
use super::element::{
    Element, ElementTarget, LocateFailure, NotFoundReport, RegionTemplate, ResolvedElement,
};
use super::session::Session;
use super::waiting::{Poll, SnapshotSource, retry_until};
use crate::config::FindImageOptions;
use crate::deadline::get_instant_after;
use crate::driver::Wait;
use crate::error::{Error, Result};
use crate::event::ResolutionSource;
use crate::vision::{self, TemplateMatch};

const DEFAULT_MIN_CORRELATION: f64 = 0.9;

/// Above JPEG noise, and below one changed digit in small text.
const MAX_PATCH_DIFFERENCE: f64 = 0.08;

const MAX_LISTED_MATCHES: usize = 8;

/// Waits for exactly one region of the viewport to match the PNG or JPEG file at `path`, which is
/// relative to `base_directory`.
pub fn find_image(
    session: &mut Session,
    context: &CallContext,
    base_directory: &Path,
    path: &str,
    options: &FindImageOptions,
) -> Result<Element> {
    session.run_step(context, Command::FindImage, path, |session| {
        let template = vision::read_image(&base_directory.join(path))?;
        if template.pixels().all(|pixel| Some(pixel) == template.pixels().next()) {
            return Err(Error::script(format!(
                "{path} has only one color, so it cannot be matched."
            ))
            .with_help("Crop the image with a margin around the target."));
        }
        let snapshot = session.poll_snapshot(context, Wait::Settled)?;
        let deadline = get_instant_after(options.timeout.unwrap_or(context.find_timeout()));
        let mut previous: Option<(RgbImage, LocateFailure)> = None;
        let result = retry_until(session, context, snapshot, deadline, |session, attempt| {
            let screenshot = capture_unmasked(session, context)?;
            let scale = attempt.snapshot.tree.get_scale_factor(&screenshot);
            let result = match previous.take() {
                Some((unchanged, failure)) if unchanged == screenshot => Err(failure),
                _ => match_template(path, &screenshot, &template, options, scale),
            };
            Ok(match result {
                Ok(resolved) => {
                    let bounds = resolved.target.get_bounds().scale(scale);
                    let region_template =
                        RegionTemplate::crop_from(&screenshot, bounds, session.steps.step_count());
                    Poll::Ready(Ok(ResolvedElement { region_template, ..resolved }))
                }
                Err(failure) if attempt.is_timed_out => {
                    Poll::Ready(Err(failure.account_for_pending_work(&attempt.snapshot)))
                }
                Err(failure) => {
                    previous = Some((screenshot, failure));
                    Poll::Retry(Wait::Change)
                }
            })
        })?;
        Ok(session.deferred_failures.track_element(context, path, result))
    })
}

/// `scale` is the number of screenshot pixels per viewport unit.
fn match_template(
    path: &str,
    screenshot: &RgbImage,
    template: &RgbImage,
    options: &FindImageOptions,
    scale: f64,
) -> Result<ResolvedElement, LocateFailure> {
    let min_correlation = options.confidence.map_or(DEFAULT_MIN_CORRELATION, |fraction| fraction.0);
    let similar = vision::match_template(screenshot, template, min_correlation);
    let is_exact = |candidate: &&TemplateMatch| {
        vision::crop_image(screenshot, candidate.rect).is_some_and(|region| {
            vision::compute_max_patch_difference(&region, template) <= MAX_PATCH_DIFFERENCE
        })
    };
    let exact: Vec<_> = similar.iter().filter(is_exact).copied().collect();
    let accepted = if exact.is_empty() && options.confidence.is_some() { &similar } else { &exact };
    let get_bounds = |candidate: &TemplateMatch| candidate.rect.scale(1.0 / scale);
    let format_matches = |matches: &[TemplateMatch]| -> String {
        let format_line = |candidate: &TemplateMatch| {
            let (bounds, score) = (get_bounds(candidate), candidate.score);
            format!("\n  - at {:.0}, {:.0}, correlation {score:.2}", bounds.x, bounds.y)
        };
        matches.iter().take(MAX_LISTED_MATCHES).map(format_line).collect()
    };
    let build_error =
        |details: String, help| NotFoundReport::new(path).into_error(&details).with_help(help);
    match &accepted[..] {
        [matched] => Ok(ResolvedElement {
            target: ElementTarget::Region(get_bounds(matched)),
            source: ResolutionSource::Local,
            confidence: matched.score,
            reasoning: format!("The image matches with a correlation of {:.2}.", matched.score),
            cache_result: None,
            region_template: None,
        }),
        [] if similar.is_empty() => Err(LocateFailure::from_absence(build_error(
            format!(
                "No screen region has a correlation of {min_correlation} or more with the image."
            ),
            "The target must be in the viewport, at the size that `screenshot` captures.",
        ))),
        [] => Err(LocateFailure::from_inconclusive(build_error(
            format!(
                "These regions are similar, but differ in color or detail:{}",
                format_matches(&similar)
            ),
            "To accept a similar region, pass the `confidence` option.",
        ))),
        matches => Err(LocateFailure::from_inconclusive(build_error(
            format!(
                "The image is ambiguous: {} regions match.{}",
                matches.len(),
                format_matches(matches)
            ),
            "Crop the image to include something that is next to only one of them.",
        ))),
    }
}
