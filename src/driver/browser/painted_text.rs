//! Merges the text that each frame painted during a screenshot, in the coordinates of the tab.

use std::collections::HashMap;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use serde::Deserialize;

use super::backend::{FrameId, PageBackend};
use super::execution_context::ExecutionContext;
use super::snapshot::Snapshotter;
use crate::deadline::Deadline;
use crate::geometry::{Point, Rect};
use crate::secret::PaintedText;

/// The tags of an XML document, and the delimiters of a CDATA section.
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)<!\[CDATA\[|\]\]>|<[^<>]*>").expect("the pattern is valid"));

/// What one node paints, from `injected/utility/painted_text.js`.
#[derive(Deserialize)]
pub struct PaintedItem {
    #[serde(flatten)]
    content: PaintedText,
    image_url: Option<String>,
    frame: Option<PaintedFrame>,
}

#[derive(Deserialize)]
struct PaintedFrame {
    /// The injected script's id of the element that embeds the frame.
    id: u32,
    /// The position of the frame's viewport, or `None` if the frame is scaled or rotated.
    origin: Option<Point>,
}

/// The distinct states of one document during a screenshot.
pub struct DocumentSamples {
    pub frame_id: FrameId,
    pub context: ExecutionContext,
    pub samples: Vec<Vec<PaintedItem>>,
}

/// Sets the text of each item that is an SVG image.
pub fn read_images(
    backend: &dyn PageBackend,
    documents: &mut [DocumentSamples],
    deadline: &Deadline,
) {
    let mut requests = HashMap::new();
    for DocumentSamples { frame_id, context, samples } in &*documents {
        let urls = samples.iter().flatten().filter_map(|item| item.image_url.as_ref());
        for url in urls.filter(|url| !url.starts_with("data:")) {
            let request = || backend.get_resource_content(&context.id, frame_id, url);
            requests.entry(url.clone()).or_insert_with(request);
        }
    }
    let responses = requests.into_iter().filter_map(|(url, request)| {
        Some((url, extract_svg_text(&request.wait_for_response(deadline).ok()?.ok()?)))
    });
    let texts: HashMap<_, _> = responses.collect();
    for item in documents.iter_mut().flat_map(|document| &mut document.samples).flatten() {
        let Some(url) = &item.image_url else { continue };
        let text = decode_data_url(url).map(|content| extract_svg_text(&content));
        if let Some(text) = text.or_else(|| texts.get(url).cloned()) {
            (item.content.text, item.content.is_unreadable) = (text, false);
        }
    }
}

/// Returns the samples of `document`, with those of its descendant frames among `documents`.
pub fn merge_frames(
    document: &DocumentSamples,
    documents: &[DocumentSamples],
    snapshotter: &Snapshotter,
) -> Vec<Vec<PaintedText>> {
    let mut samples: Vec<Vec<_>> = (document.samples.iter())
        .map(|sample| sample.iter().map(|item| item.content.clone()).collect())
        .collect();
    for PaintedItem { content: owner, frame, .. } in document.samples.iter().flatten() {
        let Some(frame) = frame else { continue };
        let is_child = |candidate: &&DocumentSamples| {
            let tree = snapshotter.frame_trees().get(&candidate.frame_id);
            tree.and_then(|tree| tree.owner).is_some_and(|element| {
                (element.context_serial, element.id) == (document.context.serial, frame.id)
            })
        };
        let Some(child) = documents.iter().find(is_child) else {
            samples.push(vec![PaintedText { is_unreadable: true, ..owner.clone() }]);
            continue;
        };
        for mut sample in merge_frames(child, documents, snapshotter) {
            for text in &mut sample {
                text.is_moving |= owner.is_moving;
                text.boxes = map_to_owner(&text.boxes, &owner.boxes, frame.origin);
            }
            samples.push(sample);
        }
    }
    samples
}

/// Converts `boxes` in a frame to the coordinates of its parent, where it covers `owner_boxes`.
fn map_to_owner(boxes: &[Rect], owner_boxes: &[Rect], origin: Option<Point>) -> Vec<Rect> {
    let pairs = boxes.iter().flat_map(|rect| owner_boxes.iter().map(move |owner| (rect, *owner)));
    let map_pair = |(rect, owner): (&Rect, Rect)| {
        origin.map_or(Some(owner), |origin| rect.translate(origin).intersection(owner))
    };
    pairs.filter_map(map_pair).collect()
}

fn decode_data_url(url: &str) -> Option<Vec<u8>> {
    let (media_type, data) = url.strip_prefix("data:")?.split_once(',')?;
    let mut bytes: Vec<u8> = percent_decode_str(data).collect();
    if !media_type.to_ascii_lowercase().ends_with("base64") {
        return Some(bytes);
    }
    bytes.retain(|byte| *byte != b'=' && !byte.is_ascii_whitespace());
    BASE64_STANDARD_NO_PAD.decode(bytes).ok()
}

/// Returns the character data of an SVG document, or an empty string for a raster image.
fn extract_svg_text(content: &[u8]) -> String {
    match content.trim_ascii_start() {
        [b'<', ..] | [0xEF, 0xBB, 0xBF, ..] => {
            String::from_utf8_lossy(&MARKUP.replace_all(content, b"")).into()
        }
        _ => String::new(),
    }
}
