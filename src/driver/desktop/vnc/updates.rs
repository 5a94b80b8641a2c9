//! Reads and applies the server's messages until the connection closes.

use std::convert::Infallible;
use std::io::{self, BufReader, Read};

use super::connection::Connection;
use super::framebuffer::{Framebuffer, Region};
use super::wire::{
    protocol_error, read_bytes, read_u16, read_u32, skip_bytes, validate_screen_size,
};
use super::zrle::ZrleDecoder;
use crate::geometry::Size;

const RAW: i32 = 0;
const ZRLE: i32 = 16;
const DESKTOP_SIZE: i32 = -223;
/// Requesting the cursor shape stops the server from drawing the cursor into the framebuffer.
const CURSOR: i32 = -239;
pub(super) const ENCODINGS: [i32; 4] = [ZRLE, RAW, DESKTOP_SIZE, CURSOR];

/// Encodes a `FramebufferUpdateRequest` for a region of `size` at the origin.
pub(super) fn encode_update_request(size: Size, is_incremental: bool) -> Vec<u8> {
    let [width, height] = [size.width, size.height].map(|side| (side as u16).to_be_bytes());
    [[3, is_incremental.into()], [0, 0], [0, 0], width, height].concat()
}

pub(super) fn receive_messages(connection: &Connection) -> io::Result<Infallible> {
    let mut reader = BufReader::new(connection);
    let mut decoder = ZrleDecoder::default();
    loop {
        match read_bytes(&mut reader)? {
            [0] => apply_update(&mut reader, &mut decoder, connection)?,
            // Bell.
            [2] => {}
            // ServerCutText.
            [3] => {
                let _padding: [u8; 3] = read_bytes(&mut reader)?;
                let length = read_u32(&mut reader)?;
                skip_bytes(&mut reader, length)?;
            }
            [message_type] => {
                return Err(protocol_error(&format!("an unknown message type {message_type}")));
            }
        }
    }
}

fn apply_update(
    reader: &mut impl Read,
    decoder: &mut ZrleDecoder,
    connection: &Connection,
) -> io::Result<()> {
    let _padding: [u8; 1] = read_bytes(reader)?;
    let mut size = connection.with_framebuffer(|framebuffer| framebuffer.size());
    let (mut covers_origin, mut is_resized) = (false, false);
    for _ in 0..read_u16(reader)? {
        let region = Region {
            x: read_u16(reader)?,
            y: read_u16(reader)?,
            width: read_u16(reader)?,
            height: read_u16(reader)?,
        };
        let write_region = |region, rgb: &[u8]| {
            connection.with_framebuffer(|framebuffer| framebuffer.write_region(region, rgb))
        };
        let encoding = read_bytes(reader).map(i32::from_be_bytes)?;
        match encoding {
            DESKTOP_SIZE => {
                (size, is_resized) = (validate_screen_size(region.width, region.height)?, true);
                connection.with_framebuffer(|framebuffer| *framebuffer = Framebuffer::new(size));
            }
            CURSOR => {
                skip_bytes(
                    reader,
                    (region.width * 4 + region.width.div_ceil(8)).saturating_mul(region.height),
                )?;
            }
            RAW | ZRLE if !region.is_within(size) => {
                return Err(protocol_error("a region outside the screen"));
            }
            RAW => {
                let mut pixels = vec![[0; 4]; region.pixel_count()];
                reader.read_exact(pixels.as_flattened_mut())?;
                let rgb: Vec<_> = pixels.into_iter().map(|[r, g, b, _]| [r, g, b]).collect();
                write_region(region, rgb.as_flattened());
            }
            ZRLE => decoder.decode_region(reader, region, write_region)?,
            _ => return Err(protocol_error(&format!("the unrequested encoding {encoding}"))),
        }
        covers_origin |= matches!(encoding, RAW | ZRLE) && (region.x, region.y) == (0, 0);
    }
    connection.send_message(&encode_update_request(size, !is_resized))?;
    connection.finish_update(covers_origin);
    Ok(())
}
