//! PNG and JPEG encoding and decoding, with a limit on image dimensions.

use std::io::Cursor;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageError, ImageReader, Limits, Rgb, RgbImage};

use crate::error::{Error, Result};
use crate::geometry::Size;

/// Composites transparent pixels onto white, as on a blank page.
pub fn decode_image(bytes: &[u8]) -> Result<RgbImage> {
    decode_with_name(bytes, "The image")
}

pub fn read_image(path: &Path) -> Result<RgbImage> {
    let name = path.display().to_string();
    let bytes = std::fs::read(path)
        .map_err(|cause| Error::script(format!("Cannot read {name}: {cause}.")))?;
    decode_with_name(&bytes, &name)
}

fn decode_with_name(bytes: &[u8], name: &str) -> Result<RgbImage> {
    let mut limits = Limits::default();
    limits.max_image_width = Some(Size::MAX_SIDE);
    limits.max_image_height = Some(Size::MAX_SIDE);
    let mut reader = ImageReader::new(Cursor::new(bytes));
    reader.limits(limits);
    let decoded = reader.with_guessed_format().map_err(Into::into).and_then(ImageReader::decode);
    let image = decoded.map_err(|cause| match cause {
        ImageError::Limits(_) => {
            Error::script(format!("{name} exceeds the limit of 8,192 pixels per side."))
        }
        cause => Error::script(format!("{name} is not a readable PNG or JPEG: {cause}.")),
    })?;
    if !image.has_alpha() {
        return Ok(image.into_rgb8());
    }
    Ok(imageproc::map::map_pixels(&image.into_rgba8(), |image::Rgba([r, g, b, alpha])| {
        Rgb([r, g, b]
            .map(|channel| 255 - (u16::from(255 - channel) * u16::from(alpha) / 255) as u8))
    }))
}

pub fn encode_png(image: &RgbImage) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Screenshots consist mostly of repeated rows, which the `Up` filter turns into zeros.
    let encoder =
        PngEncoder::new_with_quality(&mut bytes, CompressionType::Level(2), FilterType::Up);
    image.write_with_encoder(encoder).map_err(convert_encode_error)?;
    Ok(bytes)
}

/// `quality` ranges from 1 to 100.
pub fn encode_jpeg(image: &RgbImage, quality: u8) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let encoder = JpegEncoder::new_with_quality(&mut bytes, quality);
    image.write_with_encoder(encoder).map_err(convert_encode_error)?;
    Ok(bytes)
}

fn convert_encode_error(cause: ImageError) -> Error {
    Error::infrastructure(format!("Cannot encode an image: {cause}."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vision::samples::{create_blank_image, create_button_image};

    #[test]
    fn png_is_lossless_and_jpeg_is_similar() {
        let image = create_button_image(1);
        assert_eq!(decode_image(&encode_png(&image).unwrap()).unwrap(), image);
        let lossy = decode_image(&encode_jpeg(&image, 90).unwrap()).unwrap();
        assert!(crate::vision::compute_correlation(&lossy, &image) > 0.95);
    }

    #[test]
    fn composites_transparency_onto_white() {
        let pixels = vec![0, 0, 0, 0, 10, 20, 30, 255];
        let mut bytes = Vec::new();
        let image = image::RgbaImage::from_raw(2, 1, pixels).unwrap();
        image.write_with_encoder(PngEncoder::new(&mut bytes)).unwrap();
        assert_eq!(decode_image(&bytes).unwrap().into_raw(), [255, 255, 255, 10, 20, 30]);
    }

    #[test]
    fn rejects_oversized_and_invalid_images() {
        let wide = encode_png(&create_blank_image(Size::MAX_SIDE + 1, 1)).unwrap();
        assert!(decode_image(&wide).unwrap_err().message().contains("8,192 pixels"));
        assert!(
            decode_image(b"GIF?").unwrap_err().message().contains("not a readable PNG or JPEG")
        );
    }
}
