//! Reads the outline or the image of the current page, without changing the page.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::builder::{Outline, build_lines};
use super::line::Line;
use super::renderer::{OutputLimits, enclose_content, render_lines};
use crate::commands::capture::{capture_masked, scroll_for_capture, write_screenshot};
use crate::commands::context::CallContext;
use crate::commands::element::{Element, Scope};
use crate::commands::find::find;
use crate::commands::session::Session;
use crate::commands::waiting::{Poll, SnapshotSource, retry_until};
use crate::config::FindOptions;
use crate::deadline::get_instant_after;
use crate::driver::{Detail, Wait};
use crate::error::{Error, Result};
use crate::vision;

/// How long to wait for timers and animations. A longer wait could miss a transient message.
const SETTLE_TIMEOUT: Duration = Duration::from_millis(600);
/// How long to wait for a new page, which may load its code and data after it is first rendered.
const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(3);

/// The part of an outline to format.
pub struct OutlineQuery<'a> {
    /// The locator of a container.
    pub within: Option<&'a str>,
    /// Alternatives separated by `|`. A line must contain one, ignoring case.
    pub filter: Option<&'a str>,
    pub max_bytes: usize,
}

/// Waits for the previous action, and returns the page's outline. Returns `None` if no browser or
/// desktop has been started. `previous` is the outline before that action.
pub fn observe_page(
    session: &mut Session,
    context: &CallContext,
    previous: Option<&Outline>,
) -> Result<Option<Outline>> {
    let drivers = &mut session.drivers;
    if !drivers.has_active_driver() {
        return Ok(None);
    }
    let first_snapshot = drivers.poll_snapshot(context, Wait::Ready)?;
    let settle_deadline = get_instant_after(SETTLE_TIMEOUT);
    let deadline = get_instant_after(NAVIGATION_TIMEOUT);
    let mut outline = retry_until(drivers, context, first_snapshot, deadline, |_, attempt| {
        let (snapshot, tree) = (&attempt.snapshot, attempt.snapshot.tree.clone());
        let has_navigated = ["http", "file"].iter().any(|scheme| tree.url.starts_with(scheme))
            && previous.is_none_or(|previous| previous.tree.url != tree.url);
        let is_idle = snapshot.is_idle() && !(has_navigated && snapshot.has_pending_work());
        let is_expired =
            attempt.is_timed_out || !has_navigated && Instant::now() >= settle_deadline;
        if !is_idle && !is_expired {
            return Ok(Poll::Retry(Wait::Change));
        }
        let outline = Outline { lines: build_lines(&tree, None), tree, tab_count: 1, is_idle };
        Ok(match has_navigated && !is_expired && lacks_new_content(&outline, previous) {
            true => Poll::Retry(Wait::Change),
            false => Poll::Ready(outline),
        })
    })?;
    if let Some(page) = drivers.get_driver(context)?.page() {
        outline.tab_count = page.list_tabs(context.limits())?.len();
    }
    Ok(Some(outline))
}

/// Whether `outline` is blank, or is what remains of `previous` while the next view loads.
fn lacks_new_content(outline: &Outline, previous: Option<&Outline>) -> bool {
    let Some(previous) = previous else { return outline.lines.is_empty() };
    let old_keys: HashSet<_> =
        previous.lines.iter().map(|line| line.get_key(&previous.tree)).collect();
    outline.lines.len() < previous.lines.len().max(1)
        && outline.lines.iter().all(|line| old_keys.contains(line.get_key(&outline.tree)))
}

pub fn format_outline(
    session: &mut Session,
    context: &CallContext,
    outline: &Outline,
    query: &OutlineQuery,
) -> Result<String> {
    let tree = &outline.tree;
    let container = query.within.map(|locator| find_container(session, context, locator));
    let root = container.map(|container| container?.find_index(tree)).transpose()?;
    let scoped_lines = root.map(|root| build_lines(tree, Some(root)));
    let filter = query.filter.map(str::to_lowercase);
    let matches_filter = |line: &&Line| {
        filter.as_ref().is_none_or(|filter| {
            let text = context.secrets().redact(line.get_key(tree)).to_lowercase();
            filter.split('|').any(|alternative| text.contains(alternative.trim()))
        })
    };
    let lines = scoped_lines.as_ref().unwrap_or(&outline.lines).iter().filter(matches_filter);
    let (obscured, lines): (Vec<_>, Vec<_>) = lines.partition(|line| line.is_obscured(tree));
    let lines: Vec<_> = lines.into_iter().map(|line| ("", line)).collect();
    let limits = OutputLimits { max_bytes: query.max_bytes, max_rows: usize::MAX };
    let mut content = render_lines(tree, &lines, limits, context)?;
    if !obscured.is_empty() {
        content +=
            &format!("({} lines are inert, or behind a dialog or overlay)\n", obscured.len());
    } else if lines.is_empty() {
        content += if filter.is_some() { "(no line matches `filter`)\n" } else { "(empty)\n" };
    }
    Ok(enclose_content(outline, None, &content, context.secrets()))
}

/// Saves a masked PNG of the viewport, or of the visible part of the element `within`, and returns
/// its path.
pub fn capture_page(
    session: &mut Session,
    context: &CallContext,
    outline: &Outline,
    within: Option<&str>,
) -> Result<PathBuf> {
    let element = within.map(|locator| find_container(session, context, locator)).transpose()?;
    let tree =
        scroll_for_capture(session, context, element.as_ref(), &outline.tree, Detail::Plain)?;
    let mut image = capture_masked(session, context)?;
    if let Some(element) = element {
        let bounds = tree[element.find_index(&tree)?].rect.scale(tree.get_scale_factor(&image));
        image = vision::crop_image(&image, bounds)
            .ok_or_else(|| Error::script("The `within` element is outside the viewport."))?;
    }
    write_screenshot(context, "screenshot", &image)
}

fn find_container(session: &mut Session, context: &CallContext, locator: &str) -> Result<Element> {
    let options = FindOptions { timeout: Some(Duration::ZERO), ..FindOptions::default() };
    let element = find(session, context, locator, &Scope::default(), &options)?;
    element.require_resolved().map(|_| element)
}
