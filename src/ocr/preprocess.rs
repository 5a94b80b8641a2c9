//! Converts a screenshot to the input that Tesseract expects: only black text on a white background.
//!
//! Without this step, Tesseract skips light text on a dark button, reads a block cursor as letters,
//! and drops a character near a border, so that 42 is recognized as 2 with high confidence.

use image::{GrayImage, Luma};

/// Adjacent pixels whose luminance differs by at most this belong to one component, so a gradient is
/// a single component.
const LUMA_TOLERANCE: u8 = 3;

/// A component at least this wide or tall is larger than any glyph.
const MIN_BACKGROUND_SIZE: usize = 64;

/// A foreground component with less contrast is a shadow or noise.
const MIN_CONTRAST: u8 = 32;

/// The label of a pixel that belongs to no background component.
const FOREGROUND: u32 = 0;

/// Makes background components (fills, borders and boxes) white, and whatever is drawn on them dark,
/// regardless of its color.
pub(super) fn extract_foreground(gray: &GrayImage) -> GrayImage {
    let grid = Grid { width: gray.width() as usize, height: gray.height() as usize };
    let luma = gray.as_raw();
    let mut labels = vec![FOREGROUND; luma.len()];
    let mut label_count = FOREGROUND;
    let is_similar =
        |first: usize, second: usize| luma[first].abs_diff(luma[second]) <= LUMA_TOLERANCE;
    grid.for_each_component(is_similar, |component| {
        if grid.is_background(component) {
            label_count += 1;
            component.iter().for_each(|&index| labels[index] = label_count);
        }
    });

    let mut output = GrayImage::from_pixel(gray.width(), gray.height(), Luma([u8::MAX]));
    let output_pixels: &mut [u8] = &mut output;
    let are_foreground =
        |first: usize, second: usize| labels[first] == FOREGROUND && labels[second] == FOREGROUND;
    grid.for_each_component(are_foreground, |component| {
        if labels[component[0]] != FOREGROUND {
            return;
        }
        let Some(background_luma) = find_background_luma(component, grid, &labels, luma) else {
            return;
        };
        let get_contrast = |index: usize| u32::from(luma[index].abs_diff(background_luma));
        let max_contrast =
            component.iter().map(|&index| get_contrast(index)).max().unwrap_or_default();
        if max_contrast >= MIN_CONTRAST.into() {
            component.iter().for_each(|&index| {
                output_pixels[index] = (255 - get_contrast(index) * 255 / max_contrast) as u8
            });
        }
    });
    output
}

/// Returns the luminance of the background around `component`. Returns `None` if it lies between two
/// backgrounds, as the antialiased corner of a button does.
fn find_background_luma(
    component: &[usize],
    grid: Grid,
    labels: &[u32],
    luma: &[u8],
) -> Option<u8> {
    let border = component.iter().flat_map(|&index| grid.get_neighbors(index));
    let mut border: Vec<_> = border.filter(|&index| labels[index] != FOREGROUND).collect();
    if border.is_empty() {
        // There is no uniform background, as in a photograph.
        return Some(u8::MAX);
    }
    border.sort_unstable_by_key(|&index| (labels[index], luma[index]));
    let by_label = border.chunk_by(|&first, &second| labels[first] == labels[second]);
    let dominant = by_label.max_by_key(|pixels| pixels.len())?;
    let is_large = component.len() > MIN_BACKGROUND_SIZE * MIN_BACKGROUND_SIZE;
    (is_large || dominant.len() * 10 >= border.len() * 7)
        .then(|| luma[dominant[dominant.len() / 2]])
}

/// The image dimensions. Pixels are addressed by their row-major index.
#[derive(Clone, Copy)]
struct Grid {
    width: usize,
    height: usize,
}

impl Grid {
    /// At an image edge, `index` itself replaces the missing neighbor.
    fn get_neighbors(self, index: usize) -> [usize; 4] {
        let (x, y) = (index % self.width, index / self.width);
        [
            if x > 0 { index - 1 } else { index },
            if x + 1 < self.width { index + 1 } else { index },
            if y > 0 { index - self.width } else { index },
            if y + 1 < self.height { index + self.width } else { index },
        ]
    }

    /// Calls `visit` for each connected component under the adjacency predicate `are_connected`.
    fn for_each_component(
        self,
        are_connected: impl Fn(usize, usize) -> bool,
        mut visit: impl FnMut(&[usize]),
    ) {
        let mut is_visited = vec![false; self.width * self.height];
        let mut component = Vec::new();
        for start in 0..is_visited.len() {
            if std::mem::replace(&mut is_visited[start], true) {
                continue;
            }
            component.clear();
            component.push(start);
            let mut cursor = 0;
            while let Some(&index) = component.get(cursor) {
                for neighbor in self.get_neighbors(index) {
                    if !is_visited[neighbor] && are_connected(index, neighbor) {
                        is_visited[neighbor] = true;
                        component.push(neighbor);
                    }
                }
                cursor += 1;
            }
            visit(&component);
        }
    }

    /// Whether `component` is larger than a glyph or rectangular: a small button, a frame or a block cursor.
    fn is_background(self, component: &[usize]) -> bool {
        let (mut left, mut right, mut top, mut bottom) = (usize::MAX, 0, usize::MAX, 0);
        for (x, y) in component.iter().map(|index| (index % self.width, index / self.width)) {
            (left, right, top, bottom) = (left.min(x), right.max(x), top.min(y), bottom.max(y));
        }
        let (width, height) = (right - left + 1, bottom - top + 1);
        let covers_side = |length: usize, is_on_side: &dyn Fn(usize) -> bool| {
            component.iter().filter(|&&index| is_on_side(index)).count() * 3 >= length * 2
        };
        let is_pill = height >= 20 && width > height && component.len() * 10 >= width * height * 7;
        is_pill
            || width.max(height) >= MIN_BACKGROUND_SIZE
            || (width >= 7 && height >= 12 && height * 2 <= width * 5)
                && [left, right]
                    .iter()
                    .all(|&x| covers_side(height, &|index| index % self.width == x))
                && [top, bottom]
                    .iter()
                    .all(|&y| covers_side(width, &|index| index / self.width == y))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_the_glyph_of_a_dark_button() {
        let is_glyph =
            |x, y| (x == 30 && (20..30).contains(&y)) || (y == 29 && (30..36).contains(&x));
        let screen = GrayImage::from_fn(200, 60, |x, y| {
            let is_button = (10..60).contains(&x) && (10..40).contains(&y);
            let is_cursor = (100..110).contains(&x) && (10..29).contains(&y);
            let is_drawn = is_button && !is_glyph(x, y) || is_cursor || y == 50;
            Luma([if is_drawn { 40 } else { 240 }])
        });
        let expected =
            GrayImage::from_fn(200, 60, |x, y| Luma([if is_glyph(x, y) { 0 } else { 255 }]));
        assert!(extract_foreground(&screen) == expected);
    }
}
