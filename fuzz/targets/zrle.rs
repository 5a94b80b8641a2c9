//! Decodes arbitrary bytes as a ZRLE rectangle. Each tile must have exactly its number of pixels.
#![no_main]

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use tdscript::internals::vnc::{Region, ZrleDecoder};

libfuzzer_sys::fuzz_target!(|input: (u8, u8, bool, &[u8])| {
    let (width, height, is_compressed, bytes) = input;
    // Arbitrary bytes are rarely valid zlib, so some inputs are compressed to reach the tile decoder.
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).and_then(|()| encoder.flush()).unwrap();
    let payload = if is_compressed { bytes } else { encoder.get_ref() };
    let message = [&(payload.len() as u32).to_be_bytes(), payload].concat();
    let region =
        Region { x: 0, y: 0, width: u32::from(width) % 70, height: u32::from(height) % 70 };
    let _ = ZrleDecoder::default().decode_region(&mut &*message, region, |tile, rgb| {
        assert_eq!(rgb.len(), tile.pixel_count() * 3);
    });
});
