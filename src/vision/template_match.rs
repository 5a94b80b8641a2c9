//! Template matching. The correlation at all positions is computed from one product of Fourier
//! transforms, so the running time is independent of the template's size.

use image::{GrayImage, Luma, RgbImage};
use imageproc::integral_image::{integral_image, integral_squared_image, sum_image_pixels};
use rustfft::num_complex::Complex32;
use rustfft::{FftDirection, FftPlanner};

use super::similarity::compute_correlation;
use super::transform::crop_image;
use crate::geometry::Rect;

/// More matches than this indicate a repeating pattern rather than an element.
const MAX_MATCHES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TemplateMatch {
    pub rect: Rect,
    /// The result of `compute_correlation`.
    pub score: f64,
}

/// Returns the non-overlapping matches of `template` that score at least `min_score`, best first.
pub fn match_template(frame: &RgbImage, template: &RgbImage, min_score: f64) -> Vec<TemplateMatch> {
    if template.is_empty() || template.width() > frame.width() || template.height() > frame.height()
    {
        return Vec::new();
    }
    // Candidates are found in one channel, so lower the threshold to allow for the other two.
    let channel = find_highest_variance_channel(template);
    let mut candidates = find_candidates(
        &extract_channel(frame, channel),
        &extract_channel(template, channel),
        min_score - 0.05,
    );
    candidates.sort_by(|left, right| right.score.total_cmp(&left.score));
    let mut positions: Vec<Rect> = Vec::new();
    for TemplateMatch { rect, .. } in candidates {
        if positions.len() == MAX_MATCHES {
            break;
        }
        if positions.iter().all(|better| better.intersection(rect).is_none()) {
            positions.push(rect);
        }
    }
    let score_position = |rect| {
        Some(TemplateMatch {
            rect,
            score: compute_correlation(&crop_image(frame, rect)?, template),
        })
    };
    let mut matches: Vec<_> = positions
        .into_iter()
        .filter_map(score_position)
        .filter(|candidate| candidate.score >= min_score)
        .collect();
    matches.sort_by(|left, right| right.score.total_cmp(&left.score));
    matches
}

fn extract_channel(image: &RgbImage, channel: usize) -> GrayImage {
    imageproc::map::map_pixels(image, |pixel| Luma([pixel[channel]]))
}

/// A single channel is used because grayscale would lose red on a green of the same luminance.
fn find_highest_variance_channel(template: &RgbImage) -> usize {
    let variance =
        |channel: &usize| sum_squares(&subtract_mean(&extract_channel(template, *channel))) as u64;
    (0..3).max_by_key(variance).unwrap_or(0)
}

fn subtract_mean(plane: &GrayImage) -> Vec<f32> {
    let mean = plane.iter().map(|&value| u64::from(value)).sum::<u64>() as f64 / plane.len() as f64;
    plane.iter().map(|&value| f32::from(value) - mean as f32).collect()
}

fn sum_squares(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value * value)).sum()
}

fn find_candidates(frame: &GrayImage, template: &GrayImage, min_score: f64) -> Vec<TemplateMatch> {
    let (width, height) = template.dimensions();
    let pattern = subtract_mean(template);
    let pattern_energy = sum_squares(&pattern);
    let mut fft = Fft2d::for_image(frame);
    let mut products = fft.transform_forward(&subtract_mean(frame), frame.width());
    for (product, factor) in products.iter_mut().zip(fft.transform_forward(&pattern, width)) {
        *product *= factor.conj();
    }
    let products = fft.transform_inverse(products);

    let sums = integral_image::<_, u64>(frame);
    let squares = integral_squared_image::<_, u64>(frame);
    let pixel_count = f64::from(width * height);
    let mut candidates = Vec::new();
    for y in 0..=frame.height() - height {
        for x in 0..=frame.width() - width {
            let product = products[y as usize * fft.width + x as usize].re;
            let covariance = f64::from(product) / products.len() as f64;
            let sum_window = |table| {
                sum_image_pixels::<Luma<u64>>(table, x, y, x + width - 1, y + height - 1)[0]
            };
            let variance =
                sum_window(&squares) as f64 - (sum_window(&sums) as f64).powi(2) / pixel_count;
            // In a uniform window, the product is only rounding error.
            if variance < 1.0 || pattern_energy < 1.0 {
                continue;
            }
            let score = covariance / (variance * pattern_energy).sqrt();
            if score >= min_score {
                let rect = Rect::new(x.into(), y.into(), width.into(), height.into());
                candidates.push(TemplateMatch { rect, score });
            }
        }
    }
    candidates
}

/// Two-dimensional FFTs of one size. Spectra are stored transposed, which saves a pass.
struct Fft2d {
    width: usize,
    height: usize,
    planner: FftPlanner<f32>,
}

impl Fft2d {
    fn for_image(frame: &GrayImage) -> Self {
        // Lengths with a large prime factor, such as 1366, transform several times slower.
        let pad_length = |pad_length: u32| (pad_length as usize).next_multiple_of(64);
        Self {
            width: pad_length(frame.width()),
            height: pad_length(frame.height()),
            planner: FftPlanner::new(),
        }
    }

    fn transform_forward(&mut self, values: &[f32], stride: u32) -> Vec<Complex32> {
        let mut cells = vec![Complex32::ZERO; self.width * self.height];
        let lines = values.chunks_exact(stride as usize);
        let filled_length = lines.len() * self.width;
        for (row, line) in cells.chunks_exact_mut(self.width).zip(lines) {
            row.iter_mut().zip(line).for_each(|(cell, value)| cell.re = *value);
        }
        self.planner
            .plan_fft(self.width, FftDirection::Forward)
            .process(&mut cells[..filled_length]);
        let mut cells = transpose(&cells, self.width);
        self.planner.plan_fft(self.height, FftDirection::Forward).process(&mut cells);
        cells
    }

    fn transform_inverse(&mut self, mut spectrum: Vec<Complex32>) -> Vec<Complex32> {
        self.planner.plan_fft(self.height, FftDirection::Inverse).process(&mut spectrum);
        let mut cells = transpose(&spectrum, self.height);
        self.planner.plan_fft(self.width, FftDirection::Inverse).process(&mut cells);
        cells
    }
}

fn transpose(cells: &[Complex32], width: usize) -> Vec<Complex32> {
    /// The number of rows per block, chosen so that each write fills whole cache lines.
    const BLOCK_ROWS: usize = 16;
    let height = cells.len() / width;
    let mut result = vec![Complex32::ZERO; cells.len()];
    for (block, rows) in cells.chunks_exact(width * BLOCK_ROWS).enumerate() {
        for (x, column) in result.chunks_exact_mut(height).enumerate() {
            for (row, cell) in column[block * BLOCK_ROWS..][..BLOCK_ROWS].iter_mut().enumerate() {
                *cell = rows[row * width + x];
            }
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vision::samples::{compose_screen, create_blank_image, create_button_image};

    fn get_sorted_origins(matches: &[TemplateMatch]) -> Vec<(f64, f64)> {
        let mut origins: Vec<_> =
            matches.iter().map(|candidate| (candidate.rect.x, candidate.rect.y)).collect();
        origins.sort_by(|left, right| left.0.total_cmp(&right.0));
        origins
    }

    #[test]
    fn finds_every_copy_including_at_corners_and_no_similar_image() {
        let (expected, similar) = (create_button_image(1), create_button_image(2));
        let screen =
            compose_screen(&[(&expected, 0, 0), (&similar, 70, 40), (&expected, 160, 100)]);
        let matches = match_template(&screen, &expected, 0.9);
        assert_eq!(get_sorted_origins(&matches), [(0.0, 0.0), (160.0, 100.0)]);
        assert!(matches.iter().all(|candidate| candidate.score == 1.0));
    }

    #[test]
    fn finds_nothing_in_a_blank_or_smaller_image() {
        assert_eq!(match_template(&create_blank_image(200, 120), &create_button_image(1), 0.5), []);
        assert_eq!(match_template(&create_blank_image(30, 120), &create_button_image(1), 0.5), []);
    }
}
