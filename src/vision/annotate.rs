//! Draws numbered boxes on a screenshot.

use image::RgbImage;

use super::transform::fill_rect;
use crate::geometry::Rect;

/// A 3x5 bitmap font for the decimal digits, with one octal digit per row.
const DIGIT_GLYPHS: [u16; 10] =
    [0o75557, 0o26227, 0o71747, 0o71317, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717];
const DOT_SIZE: f64 = 2.0;
/// Consecutive numbers have different colors, so that a label is easy to match to its box.
const COLORS: [[u8; 3]; 4] = [[200, 0, 90], [0, 90, 200], [0, 120, 60], [170, 70, 0]];

/// Draws a border around `region`, with `number` at its top left corner.
pub fn draw_numbered_box(image: &mut RgbImage, region: Rect, number: usize) {
    let color = COLORS[number % COLORS.len()];
    for edge in [
        Rect { height: 1.0, ..region },
        Rect { y: region.bottom() - 1.0, height: 1.0, ..region },
        Rect { width: 1.0, ..region },
        Rect { x: region.right() - 1.0, width: 1.0, ..region },
    ] {
        fill_rect(image, edge, color);
    }
    let digits = number.to_string();
    let (width, height) = ((digits.len() * 4 + 1) as f64 * DOT_SIZE, 7.0 * DOT_SIZE);
    let (left, top) = ((region.x - 4.0).round().max(0.0), (region.y - 9.0).round().max(0.0));
    fill_rect(image, Rect::new(left, top, width, height), color);
    for (position, digit) in digits.bytes().enumerate() {
        let glyph = DIGIT_GLYPHS[usize::from(digit - b'0')];
        for dot in (0..15).filter(|dot| glyph >> (14 - dot) & 1 == 1) {
            let (column, row) = ((position * 4 + dot % 3 + 1) as f64, (dot / 3 + 1) as f64);
            fill_rect(
                image,
                Rect::new(left + column * DOT_SIZE, top + row * DOT_SIZE, DOT_SIZE, DOT_SIZE),
                [255; 3],
            );
        }
    }
}
