//! Decides whether an entry is valid for the current page. Each error is a miss reason that
//! completes "The cache missed because ...".
//!
//! The pixel thresholds alone would miss most regressions: a count that goes from 2 to 3 changes
//! 0.005% of a screenshot, and swapping two rows does not change the pixels of their buttons.

use image::RgbImage;

use super::dependencies::LocationDependencies;
use super::entry::{CacheEntry, CachedLocation, NodeReference};
use super::fingerprint::TreeFingerprint;
use super::response::QueryResponse;
use super::screenshot::QueryScreenshot;
use super::store::ReadError;
use super::thresholds::Thresholds;
use super::timestamps;
use crate::geometry::Rect;
use crate::vision::ImageComparison;

/// Returns the response of a location `entry` if the tree alone shows that none of its dependencies
/// has changed.
pub fn validate_by_tree(
    entry: &CacheEntry,
    fingerprint: &TreeFingerprint,
) -> Option<QueryResponse> {
    let location = entry.location.as_ref()?;
    let (stored, current) = (&entry.digests, fingerprint.digests());
    let stored_timestamps = entry.timestamps.iter().map(|timestamp| &timestamp.digest);
    let is_unchanged = location.exact_match_regions.is_empty()
        && entry.response.region.is_none()
        && stored.content == current.content
        && stored.order == current.order
        && stored_timestamps.eq(fingerprint.iter_timestamp_digests())
        && fingerprint.has_styles();
    let reference = location.node.as_ref().filter(|_| is_unchanged)?;
    let node = resolve_reference(reference, fingerprint).ok()?;
    Some(QueryResponse { nodes: vec![node], ..entry.response.clone() })
}

/// Returns the response of `entry` for the current tree, and the fraction of pixels that differ.
pub fn validate_by_pixels(
    entry: &CacheEntry,
    fingerprint: &TreeFingerprint,
    screenshot: &QueryScreenshot,
    thresholds: Thresholds,
) -> Result<(QueryResponse, f64), String> {
    match &entry.location {
        Some(location) => validate_location(entry, location, fingerprint, screenshot, thresholds),
        None => validate_whole_page(entry, fingerprint, screenshot, thresholds),
    }
}

fn validate_location(
    entry: &CacheEntry,
    location: &CachedLocation,
    fingerprint: &TreeFingerprint,
    screenshot: &QueryScreenshot,
    thresholds: Thresholds,
) -> Result<(QueryResponse, f64), String> {
    let reference = location.node.as_ref();
    let node = reference.map(|reference| resolve_reference(reference, fingerprint)).transpose()?;
    let stored_image = entry.decode_screenshot().ok_or(ReadError::Corrupt)?;
    let diff_ratio = check_diff_ratio(entry, &stored_image, screenshot, thresholds)?;
    let target = node.filter(|_| entry.response.region.is_none());
    let bounds = match target {
        Some(node) => fingerprint.tree[node].rect,
        None => screenshot.transform().to_tree(location.rect),
    };
    let similarity = screenshot.compute_similarity(bounds, &stored_image, location.rect);
    let min_similarity = thresholds.get_min_similarity();
    if similarity < min_similarity {
        return Err(format!(
            "the element's similarity is {similarity:.2} (below threshold {min_similarity})"
        ));
    }
    if !location.exact_match_regions.is_empty() {
        check_exact_match_regions(entry, location, &stored_image, screenshot)?;
    }
    let response = QueryResponse {
        nodes: target.into_iter().collect(),
        region: target.is_none().then_some(bounds),
        ..entry.response.clone()
    };
    Ok((response, diff_ratio))
}

/// Fails if a pixel differs in an exact-match region, except in timestamps outside the target.
fn check_exact_match_regions(
    entry: &CacheEntry,
    location: &CachedLocation,
    stored_image: &RgbImage,
    screenshot: &QueryScreenshot,
) -> Result<(), String> {
    let overlaps = |left: Rect, right: Rect| left.intersection(right).is_some();
    let current_regions = screenshot.timestamp_regions();
    let ignored_regions = (entry.timestamps.iter())
        .filter(|_| !timestamps::mentions_time(&entry.phrase))
        .filter_map(|timestamp| timestamp.rect)
        .filter(|&stored| !overlaps(stored, location.rect))
        // A timestamp that was replaced by other text has no current region, and is not ignored.
        .filter(|&stored| {
            current_regions.iter().flatten().any(|&current| overlaps(current, stored))
        });
    let changes = find_changed_regions(entry, stored_image, screenshot, ignored_regions);
    let is_disallowed = |change: &Rect| {
        location.exact_match_regions.iter().any(|&region| overlaps(region, *change))
    };
    match changes.into_iter().find(is_disallowed) {
        Some(change) => Err(format_pixel_change(change, screenshot)),
        None => Ok(()),
    }
}

/// Validates a verdict, a value, a not-found result or an element list. Any change to the page can
/// invalidate those.
fn validate_whole_page(
    entry: &CacheEntry,
    fingerprint: &TreeFingerprint,
    screenshot: &QueryScreenshot,
    thresholds: Thresholds,
) -> Result<(QueryResponse, f64), String> {
    let (stored, current) = (&entry.digests, fingerprint.digests());
    for (is_equal, reason) in [
        (stored.content == current.content, "the page's text, values or states differ"),
        (stored.metadata == current.metadata, "the page's title or URL differs"),
        (stored.order == current.order, "the order of the elements differs"),
        (stored.style == current.style, "an element's color, size or image differs"),
        (
            !fingerprint.has_unreadable_offscreen_pixels(),
            "a video, a WebGL canvas or a cross-origin image outside the viewport cannot be \
             compared (exclude it with `within` or `ignore`)",
        ),
        (
            stored.offscreen_pixels == current.offscreen_pixels,
            "a canvas or an image outside the viewport differs",
        ),
    ] {
        is_equal.then_some(()).ok_or(reason)?;
    }
    let mut volatile_regions = Vec::new();
    let current_timestamps =
        fingerprint.iter_timestamp_digests().zip(screenshot.timestamp_regions());
    for (timestamp, (digest, region)) in entry.timestamps.iter().zip(current_timestamps) {
        if timestamp.is_volatile {
            volatile_regions.extend(timestamp.rect.iter().chain(region));
        } else if timestamp.digest != *digest {
            return Err("a time or date differs, and is not known to be volatile".into());
        }
    }
    let stored_image = entry.decode_screenshot().ok_or(ReadError::Corrupt)?;
    let diff_ratio = check_diff_ratio(entry, &stored_image, screenshot, thresholds)?;
    if diff_ratio > 0.0
        && let Some(change) =
            find_changed_regions(entry, &stored_image, screenshot, volatile_regions).first()
    {
        return Err(format_pixel_change(*change, screenshot));
    }
    let positions = entry.response.nodes.iter();
    let nodes = positions.map(|&position| fingerprint.included_nodes().get(position).copied());
    let nodes = nodes.collect::<Option<_>>().ok_or(ReadError::Corrupt)?;
    let region = entry.response.region.map(|region| screenshot.transform().to_tree(region));
    Ok((QueryResponse { nodes, region, ..entry.response.clone() }, diff_ratio))
}

/// Returns the index of the referenced node, if its dependencies are unchanged.
fn resolve_reference(
    reference: &NodeReference,
    fingerprint: &TreeFingerprint,
) -> Result<usize, &'static str> {
    let is_unchanged = |&node: &usize| {
        LocationDependencies::new(fingerprint, node).compute_digest() == reference.dependency_digest
    };
    let node = fingerprint.find_nodes_by_role(reference.role).nth(reference.ordinal);
    node.filter(is_unchanged)
        .ok_or("the element, another element with its role, or the row or card of either changed")
}

/// Returns the regions that differ, outside `ignored_regions` and the masks of both images.
fn find_changed_regions(
    entry: &CacheEntry,
    stored_image: &RgbImage,
    screenshot: &QueryScreenshot,
    ignored_regions: impl IntoIterator<Item = Rect>,
) -> Vec<Rect> {
    let masked_regions = entry.masked_regions.iter().chain(screenshot.masked_regions()).copied();
    let ignored_regions: Vec<_> = ignored_regions.into_iter().chain(masked_regions).collect();
    let comparison = ImageComparison::new(stored_image, screenshot.image());
    comparison
        .map(|comparison| comparison.ignoring(&ignored_regions).find_changed_regions())
        .unwrap_or_default()
}

/// Returns the fraction of pixels that differ, if it is within the `screen` threshold.
fn check_diff_ratio(
    entry: &CacheEntry,
    stored_image: &RgbImage,
    screenshot: &QueryScreenshot,
    thresholds: Thresholds,
) -> Result<f64, String> {
    let image = screenshot.image();
    if stored_image.is_empty() && image.is_empty() {
        return Ok(0.0);
    }
    let comparison = ImageComparison::new(stored_image, image).ok_or_else(|| {
        let [actual, expected] =
            [image, stored_image].map(|image| format!("{}x{}", image.width(), image.height()));
        format!("the screenshot is {actual}, but the stored one is {expected}")
    })?;
    let diff_ratio = comparison.ignoring(&entry.masked_regions).measure_difference().ratio;
    let max_diff_ratio = thresholds.get_max_diff_ratio();
    if diff_ratio <= max_diff_ratio {
        return Ok(diff_ratio);
    }
    Err(format!(
        "{:.3}% of the pixels differ, above the threshold of {:.3}%",
        diff_ratio * 100.0,
        max_diff_ratio * 100.0
    ))
}

/// `change` is in the pixels of `screenshot`. The message uses tree coordinates.
fn format_pixel_change(change: Rect, screenshot: &QueryScreenshot) -> String {
    let Rect { x, y, width, height } = screenshot.transform().to_tree(change);
    format!("pixels differ in the {width:.0}x{height:.0} region at {x:.0}, {y:.0}")
}
