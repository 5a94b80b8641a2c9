//! The primitive types and errors of the VNC wire format.

use std::io::{self, Read};
use std::time::Duration;

use crate::geometry::Size;

/// The longest time without data from the server while a response is pending.
pub(super) const READ_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) fn read_bytes<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

pub(super) fn read_u16(reader: &mut impl Read) -> io::Result<u32> {
    read_bytes(reader).map(u16::from_be_bytes).map(u32::from)
}

pub(super) fn read_u32(reader: &mut impl Read) -> io::Result<u32> {
    read_bytes(reader).map(u32::from_be_bytes)
}

pub(super) fn skip_bytes(reader: &mut impl Read, count: u32) -> io::Result<()> {
    io::copy(&mut reader.take(count.into()), &mut io::sink()).map(drop)
}

pub(super) fn read_screen_size(reader: &mut impl Read) -> io::Result<Size> {
    validate_screen_size(read_u16(reader)?, read_u16(reader)?)
}

pub(super) fn validate_screen_size(width: u32, height: u32) -> io::Result<Size> {
    if width.min(height) == 0 || width.max(height) > Size::MAX_SIDE {
        return Err(io::Error::other(format!(
            "the screen is {width}x{height}, but each side must be 1 to {} pixels",
            Size::MAX_SIDE
        )));
    }
    Ok(Size { width, height })
}

/// `received` describes the invalid data.
pub(super) fn protocol_error(received: &str) -> io::Error {
    io::Error::other(format!("the VNC server sent {received}"))
}

pub(super) fn describe_error(cause: &io::Error) -> String {
    use io::ErrorKind::*;
    match cause.kind() {
        UnexpectedEof | BrokenPipe | ConnectionReset => "the server closed the connection".into(),
        TimedOut | WouldBlock => format!("no response within {} s", READ_TIMEOUT.as_secs()),
        _ => cause.to_string(),
    }
}
