//! The element list and screenshot of a prompt, and the mapping from a response's element numbers
//! and boxes back to the tree.

use image::RgbImage;
use serde_json::Value;

use super::input::PromptInput;
use super::interface::{BoxFormat, Part};
use super::tree_serializer::ElementList;
use crate::error::Result;
use crate::geometry::{Point, Rect};
use crate::vision;

// Above any of these limits, providers downscale an image, and coordinates then refer to an unknown size.
const MAX_SIDE_PIXELS: f64 = 1568.0;
const MAX_SHORT_SIDE_PIXELS: f64 = 768.0;
const MAX_TOTAL_PIXELS: f64 = 1_150_000.0;

const MAX_ZOOM_FACTOR: f64 = 3.0;

/// Maximum length of the title and of the URL.
const MAX_HEADER_VALUE_CHARS: usize = 500;

pub struct PromptContext {
    element_list: ElementList,
    header: String,
    /// `None` if the queried element is outside the viewport.
    screenshot: Option<Part>,
    transform: CoordinateTransform,
}

/// Converts between the tree's coordinates and the model's.
#[derive(Clone, Copy)]
struct CoordinateTransform {
    /// The region that the screenshot covers, in tree coordinates.
    region: Rect,
    /// The screenshot's width and height, in model coordinates.
    extent: Point,
    format: BoxFormat,
}

impl PromptContext {
    pub fn new(input: &PromptInput, format: BoxFormat) -> Result<Self> {
        let viewport = Rect::from(input.tree.viewport);
        let requested_region =
            input.zoom.or(input.within.map(|node| input.tree[node].rect)).unwrap_or(viewport);
        let region = requested_region.intersection(viewport).unwrap_or(viewport);
        let scale_factor = input.tree.get_scale_factor(input.frame);
        let screenshot = vision::crop_image(input.frame, requested_region.scale(scale_factor)).map(
            |screenshot| {
                scale_to_fit(screenshot, if input.zoom.is_some() { MAX_ZOOM_FACTOR } else { 1.0 })
            },
        );
        let size = screenshot.as_ref().map_or(region, vision::get_bounds);
        let extent = match format {
            BoxFormat::Pixels => Point { x: size.width, y: size.height },
            _ => Point { x: 1000.0, y: 1000.0 },
        };
        let transform = CoordinateTransform { region, extent, format };
        let png = screenshot.as_ref().map(vision::encode_png).transpose()?;
        Ok(Self {
            element_list: ElementList::new(input, |rect| transform.to_model(rect)),
            header: format_header(input, transform),
            screenshot: png.map(|png| Part::Png(png.into())),
            transform,
        })
    }

    /// Returns the element list and the screenshot as message parts.
    pub(super) fn build_parts(&self) -> Vec<Part> {
        let mut text = format!("{}\nElements:\n{}", self.header, self.element_list.text());
        if self.element_list.nodes().is_empty() {
            text += "None are known. Go by the picture.\n";
        }
        if self.element_list.omitted_count() > 0 {
            let count = self.element_list.omitted_count();
            text += &format!("The list is incomplete: {count} more elements are left out.\n");
        }
        std::iter::once(Part::Text(text)).chain(self.screenshot.clone()).collect()
    }

    pub fn screenshot(&self) -> Option<&Part> {
        self.screenshot.as_ref()
    }

    /// Returns the tree index for an element `number` from a response.
    pub fn resolve_element_number(&self, number: &Value) -> Result<usize, String> {
        let node = number
            .as_u64()
            .and_then(|index| self.element_list.nodes().get(usize::try_from(index).ok()?));
        node.copied().ok_or_else(|| format!("there is no element {number} in the list"))
    }

    /// Returns the element number of `node`, if it is listed.
    pub fn find_element_number(&self, node: usize) -> Option<usize> {
        self.element_list.nodes().binary_search(&node).ok()
    }

    /// Converts the `bounds` from a response to tree coordinates.
    pub(super) fn parse_box(&self, bounds: &Value) -> Result<Rect, String> {
        let corners = match bounds {
            Value::Object(_) => serde_json::from_value::<Rect>(bounds.clone())
                .map(|rect| [rect.x, rect.y, rect.right(), rect.bottom()]),
            _ => serde_json::from_value(bounds.clone())
                .map(|corners| self.transform.reorder_axes(corners)),
        };
        let [left, top, right, bottom] = corners.map_err(|_| "a box must be four numbers")?;
        let (top_left, bottom_right) =
            (self.to_tree_point(left, top)?, self.to_tree_point(right, bottom)?);
        if bottom_right.x <= top_left.x || bottom_right.y <= top_left.y {
            return Err(format!("the box {bounds} has no area"));
        }
        Ok(Rect::new(
            top_left.x,
            top_left.y,
            bottom_right.x - top_left.x,
            bottom_right.y - top_left.y,
        ))
    }

    /// Converts a point from a response to tree coordinates.
    pub fn to_tree_point(&self, x: f64, y: f64) -> Result<Point, String> {
        let CoordinateTransform { region, extent, .. } = self.transform;
        if self.screenshot.is_none()
            || !(0.0..=extent.x).contains(&x)
            || !(0.0..=extent.y).contains(&y)
        {
            return Err(format!("x {x}, y {y} is outside the picture"));
        }
        Ok(Point {
            x: region.x + x * region.width / extent.x,
            y: region.y + y * region.height / extent.y,
        })
    }
}

impl CoordinateTransform {
    fn to_model(self, rect: Rect) -> [i64; 4] {
        let convert_x = |x: f64| (x - self.region.x) * self.extent.x / self.region.width;
        let convert_y = |y: f64| (y - self.region.y) * self.extent.y / self.region.height;
        let corners = [
            convert_x(rect.x),
            convert_y(rect.y),
            convert_x(rect.right()),
            convert_y(rect.bottom()),
        ];
        self.reorder_axes(corners).map(|number| number.round() as i64)
    }

    /// Converts between x-first order and that of `format`, in either direction.
    fn reorder_axes(self, corners @ [left, top, right, bottom]: [f64; 4]) -> [f64; 4] {
        match self.format {
            BoxFormat::ThousandthsTopFirst => [top, left, bottom, right],
            _ => corners,
        }
    }
}

/// Scales `screenshot` by at most `max_scale`, within the limits on its sides and area.
fn scale_to_fit(screenshot: RgbImage, max_scale: f64) -> RgbImage {
    let size = vision::get_bounds(&screenshot);
    let scale_limit = (MAX_SIDE_PIXELS / size.width.max(size.height))
        .min(MAX_SHORT_SIDE_PIXELS / size.width.min(size.height))
        .min((MAX_TOTAL_PIXELS / size.area()).sqrt());
    match max_scale.min(scale_limit) {
        1.0 => screenshot,
        factor => vision::scale_image(&screenshot, factor),
    }
}

fn format_header(input: &PromptInput, transform: CoordinateTransform) -> String {
    let Point { x: width, y: height } = transform.extent;
    let box_description = match transform.format {
        BoxFormat::Pixels => {
            format!("left,top,right,bottom in pixels of the {width}x{height} picture")
        }
        BoxFormat::Thousandths => "left,top,right,bottom from 0 to 1000 across the picture".into(),
        BoxFormat::ThousandthsTopFirst => {
            "ymin,xmin,ymax,xmax from 0 to 1000 across the picture".into()
        }
    };
    let mut header = format!("Boxes are {box_description}.");
    let title = ("Title", &input.tree.title, input.within.is_none());
    for (name, text, is_included) in [title, ("Address", &input.tree.url, input.include_url)] {
        if is_included && !text.is_empty() {
            let text: String = input
                .secrets
                .insert_placeholders(text)
                .chars()
                .take(MAX_HEADER_VALUE_CHARS)
                .collect();
            header += &format!("\n{name}: {}", Value::from(text));
        }
    }
    header
}
