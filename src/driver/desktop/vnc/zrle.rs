//! ZRLE, the lossless encoding that every current VNC server supports (RFC 6143, section 7.7.6).

use std::io::{self, Read};

use flate2::{Decompress, FlushDecompress};

use super::framebuffer::Region;
use super::wire::{protocol_error, read_bytes, read_u32};

const TILE_SIZE: u32 = 64;

type Rgb = [u8; 3];

/// The decoder state: one zlib stream spans the whole connection.
pub struct ZrleDecoder(Decompress);

impl Default for ZrleDecoder {
    fn default() -> Self {
        Self(Decompress::new(true))
    }
}

impl ZrleDecoder {
    /// Decodes `region` from `reader` and passes each tile's RGB pixels to `write_tile`.
    pub fn decode_region(
        &mut self,
        reader: &mut impl Read,
        region: Region,
        write_tile: impl Fn(Region, &[u8]),
    ) -> io::Result<()> {
        // Worst case: each pixel is its own run, and each tile has a full palette.
        let max_length = region.pixel_count() * 5 + (1 << 16);
        let (length, mut compressed) = (read_u32(reader)?, Vec::new());
        reader.take(u64::from(length).min(max_length as u64)).read_to_end(&mut compressed)?;
        if compressed.len() < (length as usize).min(max_length) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut decompressed = Vec::with_capacity(max_length);
        self.0
            .decompress_vec(&compressed, &mut decompressed, FlushDecompress::Sync)
            .map_err(|_| invalid_data_error())?;
        let mut decompressed = decompressed.as_slice();
        let (right, bottom) = (region.x + region.width, region.y + region.height);
        for y in (region.y..bottom).step_by(TILE_SIZE as usize) {
            for x in (region.x..right).step_by(TILE_SIZE as usize) {
                let (width, height) = (TILE_SIZE.min(right - x), TILE_SIZE.min(bottom - y));
                let tile = Region { x, y, width, height };
                write_tile(
                    tile,
                    &decode_tile(&mut decompressed, tile).map_err(|_| invalid_data_error())?,
                );
            }
        }
        Ok(())
    }
}

fn decode_tile(reader: &mut &[u8], tile: Region) -> io::Result<Vec<u8>> {
    let [subencoding] = read_bytes(reader)?;
    let (has_runs, palette_size) = (subencoding >= 128, subencoding & 127);
    let palette: Vec<Rgb> =
        (0..palette_size).map(|_| read_bytes(reader)).collect::<io::Result<_>>()?;
    let get_color =
        |index: u8| palette.get(usize::from(index)).copied().ok_or_else(invalid_data_error);
    let length = tile.pixel_count() * 3;
    let mut rgb = Vec::with_capacity(length);
    while rgb.len() < length {
        match (has_runs, palette_size) {
            (false, 0) => rgb.extend(reader.split_off(..length).ok_or_else(invalid_data_error)?),
            (false, 1) => rgb = get_color(0)?.repeat(tile.pixel_count()),
            (false, 2..=16) => {
                let bits_per_pixel = ((palette_size - 1).ilog2() + 1).next_power_of_two();
                let row = reader.split_off(..(tile.width * bits_per_pixel).div_ceil(8) as usize);
                let row = row.ok_or_else(invalid_data_error)?;
                for bit_offset in (0..tile.width).map(|x| x * bits_per_pixel) {
                    rgb.extend(get_color(
                        (row[bit_offset as usize / 8] << (bit_offset % 8)) >> (8 - bits_per_pixel),
                    )?);
                }
            }
            (true, 0) => {
                rgb.extend(read_bytes::<3>(reader)?.repeat(read_run_length(reader, tile)?))
            }
            (true, 2..) => {
                let [index] = read_bytes(reader)?;
                let count = if index >= 128 { read_run_length(reader, tile)? } else { 1 };
                rgb.extend(get_color(index & 127)?.repeat(count));
            }
            _ => return Err(invalid_data_error()),
        }
    }
    if rgb.len() == length { Ok(rgb) } else { Err(invalid_data_error()) }
}

fn read_run_length(reader: &mut &[u8], tile: Region) -> io::Result<usize> {
    let mut count = 1;
    while count <= tile.pixel_count() {
        let [increment] = read_bytes(reader)?;
        count += usize::from(increment);
        if increment < 255 {
            return Ok(count);
        }
    }
    Err(invalid_data_error())
}

fn invalid_data_error() -> io::Error {
    protocol_error("invalid ZRLE data")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Decodes a 3x2 tile and returns the red channel of each pixel.
    fn decode_red_channel(mut encoded: &[u8]) -> Option<Vec<u8>> {
        let rgb = decode_tile(&mut encoded, Region { x: 0, y: 0, width: 3, height: 2 }).ok()?;
        Some(rgb.into_iter().step_by(3).collect())
    }

    #[test]
    fn decodes_each_subencoding() {
        assert_eq!(decode_red_channel(&[1, 7, 0, 0]).unwrap(), [7; 6]);
        let two_colors = [2, 7, 0, 0, 9, 0, 0, 0b1010_0000, 0b0100_0000];
        assert_eq!(decode_red_channel(&two_colors).unwrap(), [9, 7, 9, 7, 9, 7]);
        let three_colors = [3, 7, 0, 0, 8, 0, 0, 9, 0, 0, 0b1001_0000, 0b0000_1000];
        assert_eq!(decode_red_channel(&three_colors).unwrap(), [9, 8, 7, 7, 7, 9]);
        assert_eq!(decode_red_channel(&[128, 7, 0, 0, 3, 9, 0, 0, 1]).unwrap(), [7, 7, 7, 7, 9, 9]);
        assert_eq!(
            decode_red_channel(&[130, 7, 0, 0, 9, 0, 0, 1, 128, 4]).unwrap(),
            [9, 7, 7, 7, 7, 7]
        );
    }

    #[test]
    fn rejects_invalid_tiles() {
        for encoded in [&[0, 1, 2][..], &[128, 7, 0, 0, 6], &[130, 7, 0, 0, 9, 0, 0, 5], &[17]] {
            assert_eq!(decode_red_channel(encoded), None, "{encoded:?}");
        }
    }
}
