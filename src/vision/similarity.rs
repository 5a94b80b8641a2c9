//! Similarity measures for two images of the same size.

use image::RgbImage;

/// Computes the zero-mean normalized correlation over the color channels, from -1 to 1, or 0 if the
/// sizes differ. Without subtracting the means, a button scores 0.96 against plain white.
pub fn compute_correlation(left: &RgbImage, right: &RgbImage) -> f64 {
    if left.dimensions() != right.dimensions() {
        return 0.0;
    }
    if left == right {
        return 1.0;
    }
    let mut sums = [[0u64; 5]; 3];
    for (left, right) in left.as_chunks::<3>().0.iter().zip(right.as_chunks::<3>().0) {
        for (sums, (a, b)) in sums.iter_mut().zip(left.iter().zip(right)) {
            let (a, b) = (u64::from(*a), u64::from(*b));
            *sums = [sums[0] + a, sums[1] + b, sums[2] + a * a, sums[3] + b * b, sums[4] + a * b];
        }
    }
    let pixel_count = (left.len() / 3) as f64;
    let (mut left_variance, mut right_variance, mut covariance) = (0.0, 0.0, 0.0);
    for [a, b, aa, bb, ab] in sums.map(|sums| sums.map(|sum| sum as f64)) {
        left_variance += aa - a * a / pixel_count;
        right_variance += bb - b * b / pixel_count;
        covariance += ab - a * b / pixel_count;
    }
    // The correlation of a uniform image is undefined.
    if left_variance.min(right_variance) < 1.0 {
        return 0.0;
    }
    (covariance / (left_variance * right_variance).sqrt()).clamp(-1.0, 1.0)
}

/// Computes the mean difference in the most different patch, from 0 to 1. Unlike correlation, this
/// detects one changed digit on a large button, and a change of color.
pub fn compute_max_patch_difference(left: &RgbImage, right: &RgbImage) -> f64 {
    const PATCH_SIZE: u32 = 6;
    if left.dimensions() != right.dimensions() {
        return 1.0;
    }
    let patches_per_row = left.width().div_ceil(PATCH_SIZE);
    let mut patches = vec![0u32; (patches_per_row * left.height().div_ceil(PATCH_SIZE)) as usize];
    for ((x, y, a), b) in left.enumerate_pixels().zip(right.pixels()) {
        let delta = a.0.iter().zip(b.0).map(|(a, b)| a.abs_diff(b)).max().unwrap_or(0);
        patches[(y / PATCH_SIZE * patches_per_row + x / PATCH_SIZE) as usize] += u32::from(delta);
    }
    f64::from(patches.into_iter().max().unwrap_or(0)) / f64::from(PATCH_SIZE * PATCH_SIZE * 255)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vision::samples::{create_blank_image, create_button_image};

    #[test]
    fn button_does_not_correlate_with_plain_white() {
        assert_eq!(compute_correlation(&create_button_image(1), &create_blank_image(40, 20)), 0.0);
        assert_eq!(compute_correlation(&create_button_image(1), &create_button_image(1)), 1.0);
        assert!(compute_correlation(&create_button_image(1), &create_button_image(2)) < 0.8);
    }

    #[test]
    fn patch_difference_detects_fading_that_correlation_misses() {
        let mut faded = create_button_image(1);
        faded.iter_mut().for_each(|channel| *channel = 128 + *channel / 2);
        assert!(compute_correlation(&create_button_image(1), &faded) > 0.99);
        assert!(compute_max_patch_difference(&create_button_image(1), &faded) > 0.3);
    }
}
