//! Screenshots in which secrets are masked.

use std::path::PathBuf;
use std::sync::Arc;

use image::RgbImage;

use super::command::Command;
use super::context::CallContext;
use super::element::{Element, ElementTarget};
use super::session::Session;
use crate::artifacts::Capture;
use crate::driver::{Detail, Wait};
use crate::error::{Error, Result};
use crate::files::{slugify, write_atomically};
use crate::geometry::Rect;
use crate::secret::{Mask, ScreenText, SecretRegions, Secrets};
use crate::tree::Tree;
use crate::vision;

/// Saves a screenshot of the settled page in `.tdscript/screenshots/<test>/`, and returns its path.
pub fn save_screenshot(
    session: &mut Session,
    context: &CallContext,
    name: &str,
) -> Result<PathBuf> {
    session.run_step(context, Command::Screenshot, name, |session| {
        session.read_tree(context, Wait::Settled)?;
        let screenshot = capture_masked(session, context)?;
        let path = write_screenshot(context, &get_file_stem(context, name), &screenshot)?;
        context.attach_file(name, &path);
        Ok(path)
    })
}

/// A screenshot in which secrets are masked.
pub(super) struct MaskedScreenshot {
    pub image: RgbImage,
    /// The masked secrets and ignored elements, in the coordinates of the tree.
    pub ignored_regions: Vec<Rect>,
    /// The regions that are masked because their text is unknown.
    pub unreadable_regions: Vec<Rect>,
    /// `None` if there was no secret to locate.
    pub text: Option<Arc<ScreenText>>,
}

impl MaskedScreenshot {
    /// Takes a screenshot immediately. Fails if one of `secrets` cannot be located in it.
    pub fn take(session: &mut Session, context: &CallContext, secrets: &Secrets) -> Result<Self> {
        if !secrets.is_empty() {
            return Self::take_with_text(session, context, secrets);
        }
        let (image, (ignored_regions, unreadable_regions)) =
            (capture_unmasked(session, context)?, Default::default());
        Ok(Self { image, ignored_regions, unreadable_regions, text: None })
    }

    /// As [`take`](Self::take), but reads the text even if `secrets` is empty.
    pub fn take_with_text(
        session: &mut Session,
        context: &CallContext,
        secrets: &Secrets,
    ) -> Result<Self> {
        let driver = session.drivers.get_driver(context)?;
        let Capture { mut image, text } =
            Capture::take_with_retry(driver, context.limits(), secrets)?;
        let regions = text.find_secret_regions(secrets).ok_or_else(|| {
            Error::app("Cannot mask the screenshot: it may show a secret at an unknown position.")
                .with_help("Wait until the app has stopped scrolling, animating or loading.")
        })?;
        let scale = text.trees[0].get_scale_factor(&image);
        regions.to_mask().apply(&mut image, scale);
        let SecretRegions { confirmed: ignored_regions, unreadable: unreadable_regions } = regions;
        Ok(Self { image, ignored_regions, unreadable_regions, text: Some(text.into()) })
    }

    /// Masks the elements `ignore` of `tree` too.
    pub fn mask_elements(mut self, ignore: &[Element], tree: &Arc<Tree>) -> Self {
        let scale = tree.get_scale_factor(&self.image);
        let find_bounds = |element: &Element| match element.require_resolved().ok()?.target {
            ElementTarget::Region(bounds) => Some(bounds),
            ElementTarget::Node { .. } => Some(tree[element.find_index(tree).ok()?].rect),
        };
        let mask: Mask =
            ignore.iter().filter_map(find_bounds).map(|bounds| bounds.inflate(1.0)).collect();
        mask.apply(&mut self.image, scale);
        self.ignored_regions.extend(mask.regions());
        self
    }
}

/// Takes a screenshot immediately, with every secret masked.
pub fn capture_masked(session: &mut Session, context: &CallContext) -> Result<RgbImage> {
    Ok(MaskedScreenshot::take(session, context, context.secrets())?.image)
}

/// Takes a screenshot for template matching. It must not reach any output.
pub(super) fn capture_unmasked(session: &mut Session, context: &CallContext) -> Result<RgbImage> {
    session.drivers.get_driver(context)?.screenshot(context.limits())
}

/// Returns `tree` if `element` is in view or is `None`. Otherwise scrolls to it, and returns a new
/// tree.
pub(super) fn scroll_for_capture(
    session: &mut Session,
    context: &CallContext,
    element: Option<&Element>,
    tree: &Arc<Tree>,
    detail: Detail,
) -> Result<Arc<Tree>> {
    let Some(element) = element else { return Ok(tree.clone()) };
    let (node, viewport) = (&tree[element.find_index(tree)?], Rect::from(tree.viewport));
    let visible_height = node.rect.intersection(viewport).map_or(0.0, |visible| visible.height);
    if visible_height + 1.0 >= node.rect.height.min(viewport.height)
        || (visible_height > 0.0 && node.rect.height > viewport.height)
    {
        return Ok(tree.clone());
    }
    session.drivers.get_driver(context)?.aim(node.id, context.limits())?;
    Ok(session.take_snapshot(context, Wait::Settled, detail)?.tree)
}

/// Converts a screenshot's `name` to a redacted file stem.
pub(super) fn get_file_stem(context: &CallContext, name: &str) -> String {
    slugify(&context.secrets().redact(name.strip_suffix(".png").unwrap_or(name)))
}

/// Writes `.tdscript/screenshots/<test>/<file_stem>.png`, and returns that path.
pub(super) fn write_screenshot(
    context: &CallContext,
    file_stem: &str,
    image: &RgbImage,
) -> Result<PathBuf> {
    let path = context.get_artifact_directory("screenshots").join(format!("{file_stem}.png"));
    write_atomically(&path, &vision::encode_png(image)?)?;
    Ok(path)
}
