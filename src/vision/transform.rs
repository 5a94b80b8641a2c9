//! Crops, scales and draws on images.

use std::ops::Range;

use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};

use crate::geometry::{Rect, Size};

pub fn get_bounds(image: &RgbImage) -> Rect {
    Size { width: image.width(), height: image.height() }.into()
}

/// Returns the columns and rows of `image` that `region` overlaps, if any.
pub(super) fn get_pixel_ranges(image: &RgbImage, region: Rect) -> Option<(Range<u32>, Range<u32>)> {
    let region = region.intersection(get_bounds(image))?;
    let columns = region.x as u32..(region.right().ceil() as u32).min(image.width());
    Some((columns, region.y as u32..(region.bottom().ceil() as u32).min(image.height())))
}

/// Returns `None` if `region` lies outside `image`.
pub fn crop_image(image: &RgbImage, region: Rect) -> Option<RgbImage> {
    let (columns, rows) = get_pixel_ranges(image, region)?;
    let lines = image.chunks_exact(image.width() as usize * 3).skip(rows.start as usize);
    let bytes = columns.start as usize * 3..columns.end as usize * 3;
    let parts: Vec<_> = lines.take(rows.len()).map(|line| &line[bytes.clone()]).collect();
    RgbImage::from_raw(columns.len() as u32, rows.len() as u32, parts.concat())
}

pub fn scale_image(image: &RgbImage, factor: f64) -> RgbImage {
    let scale_side = |length: u32| ((f64::from(length) * factor).round() as u32).max(1);
    imageops::resize(
        image,
        scale_side(image.width()),
        scale_side(image.height()),
        FilterType::Triangle,
    )
}

pub fn fill_rect(image: &mut RgbImage, region: Rect, color: [u8; 3]) {
    if let Some((columns, rows)) = get_pixel_ranges(image, region) {
        let region = imageproc::rect::Rect::at(columns.start as i32, rows.start as i32)
            .of_size(columns.len() as u32, rows.len() as u32);
        imageproc::drawing::draw_filled_rect_mut(image, region, Rgb(color));
    }
}

/// Draws a border just outside `region`.
pub fn draw_outline(image: &mut RgbImage, region: Rect, color: [u8; 3]) {
    const WIDTH: f64 = 3.0;
    let outer = region.inflate(WIDTH);
    for edge in [
        Rect { height: WIDTH, ..outer },
        Rect { y: region.bottom(), height: WIDTH, ..outer },
        Rect { width: WIDTH, ..outer },
        Rect { x: region.right(), width: WIDTH, ..outer },
    ] {
        fill_rect(image, edge, color);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vision::samples::{compose_screen, create_button_image};

    #[test]
    fn crop_includes_partial_pixels_and_clamps_to_the_image() {
        let screen = compose_screen(&[(&create_button_image(1), 160, 100)]);
        assert_eq!(
            crop_image(&screen, Rect::new(160.5, 100.9, 500.0, 18.2)),
            Some(create_button_image(1))
        );
        assert_eq!(crop_image(&screen, Rect::new(-50.0, 0.0, 50.0, 10.0)), None);
    }
}
