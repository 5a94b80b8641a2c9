//! Image comparison, template matching, drawing and encoding. All rectangles are in image pixels.

mod annotate;
mod codec;
mod difference;
mod similarity;
mod template_match;
mod transform;

pub use annotate::draw_numbered_box;
pub use codec::{decode_image, encode_jpeg, encode_png, read_image};
pub use difference::{Difference, ImageComparison};
pub use similarity::{compute_correlation, compute_max_patch_difference};
pub use template_match::{TemplateMatch, match_template};
pub use transform::{crop_image, draw_outline, fill_rect, get_bounds, scale_image};

#[cfg(test)]
pub(crate) mod samples {
    use image::{Rgb, RgbImage};

    pub fn create_blank_image(width: u32, height: u32) -> RgbImage {
        RgbImage::from_pixel(width, height, Rgb([255; 3]))
    }

    /// Returns a blue 40x20 button whose white label pattern depends on `seed`.
    pub fn create_button_image(seed: u32) -> RgbImage {
        RgbImage::from_fn(40, 20, |x, y| {
            let in_label = (6..34).contains(&x) && (5..15).contains(&y);
            let is_text = in_label && (x * 7 + y * 13 + x * y * seed) % 5 < 2;
            Rgb(if is_text { [255; 3] } else { [30, 90, 200] })
        })
    }

    pub fn compose_screen(parts: &[(&RgbImage, i64, i64)]) -> RgbImage {
        let mut screen = create_blank_image(200, 120);
        for (part, x, y) in parts {
            image::imageops::replace(&mut screen, *part, *x, *y);
        }
        screen
    }
}
