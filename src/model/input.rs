//! The page data from which a prompt is built.

use image::RgbImage;

use crate::geometry::Rect;
use crate::secret::Secrets;
use crate::tree::Tree;

/// A snapshot, a screenshot, and the part of them that a query covers.
#[derive(Clone, Copy)]
pub struct PromptInput<'a> {
    pub tree: &'a Tree,
    /// The whole viewport, with secrets and ignored elements masked.
    pub frame: &'a RgbImage,
    /// Restricts the element list and the screenshot to this node.
    pub within: Option<usize>,
    /// Subtrees to omit from the element list.
    pub ignore: &'a [usize],
    /// Crops the screenshot to this region, and enlarges it.
    pub zoom: Option<Rect>,
    /// The text that ranks the elements when the tree exceeds the size limit.
    pub query: &'a str,
    /// Whether to send the page's URL. If not, the cached response is also valid at other URLs.
    pub include_url: bool,
    pub secrets: &'a Secrets,
}
