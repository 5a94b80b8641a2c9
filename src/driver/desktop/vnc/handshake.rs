//! The VNC handshake: protocol version, authentication and pixel format.

use std::io::{self, Read, Write};

use des::Des;
use des::cipher::{BlockCipherEncrypt, KeyInit};
use socket2::Socket;

use super::updates::ENCODINGS;
use super::wire::{
    READ_TIMEOUT, describe_error, read_bytes, read_screen_size, read_u32, skip_bytes,
};
use crate::error::{Error, Result};
use crate::geometry::Size;

const SECURITY_NONE: u8 = 1;
const SECURITY_VNC_AUTH: u8 = 2;

/// `SetPixelFormat`: four bytes per pixel, of which the first three are red, green and blue.
const PIXEL_FORMAT: [u8; 20] =
    [0, 0, 0, 0, 32, 24, 0, 1, 0, 255, 0, 255, 0, 255, 0, 8, 16, 0, 0, 0];

/// Performs the handshake and returns the screen size. Errors refer to the server as `machine_name`.
pub(super) fn perform_handshake(
    mut socket: &Socket,
    machine_name: &str,
    password: Option<&str>,
) -> Result<Size> {
    let mut run_handshake = || {
        socket.set_read_timeout(Some(READ_TIMEOUT))?;
        socket.set_write_timeout(Some(READ_TIMEOUT))?;
        let version = negotiate_version(socket)?;
        authenticate(socket, version, password)?;
        const SHARED: u8 = 1;
        socket.write_all(&[SHARED])?;
        let size = read_screen_size(&mut socket)?;
        let _server_format: [u8; 16] = read_bytes(&mut socket)?;
        let name_length = read_u32(&mut socket)?;
        skip_bytes(&mut socket, name_length)?;
        let encodings = ENCODINGS.map(i32::to_be_bytes);
        let header = [2, 0, 0, encodings.len() as u8];
        socket.write_all(&[&PIXEL_FORMAT[..], &header, encodings.as_flattened()].concat())?;
        socket.set_read_timeout(None)?;
        Ok(size)
    };
    run_handshake().map_err(|cause: io::Error| {
        let reason = describe_error(&cause);
        let error = Error::infrastructure(format!(
            "Cannot use the VNC server of {machine_name}: {reason}."
        ));
        match cause.kind() {
            io::ErrorKind::PermissionDenied => {
                error.with_help("Set TD_VNC_PASSWORD in the environment or in .env.")
            }
            _ => error,
        }
    })
}

/// Returns the negotiated minor version: 3, 7 or 8.
fn negotiate_version(mut socket: &Socket) -> io::Result<u8> {
    let banner: [u8; 12] = read_bytes(&mut socket)?;
    let version = match banner.strip_prefix(b"RFB ") {
        Some(number) if number >= b"003.008\n".as_slice() => 8,
        Some(b"003.007\n") => 7,
        Some(_) => 3,
        None => return Err(io::Error::other("the service on that port is not a VNC server")),
    };
    socket.write_all(format!("RFB 003.00{version}\n").as_bytes())?;
    Ok(version)
}

fn authenticate(mut socket: &Socket, version: u8, password: Option<&str>) -> io::Result<()> {
    let permission_error = |reason: &str| io::Error::new(io::ErrorKind::PermissionDenied, reason);
    let offered_types: Vec<u8> = match version {
        3 => read_bytes::<4>(&mut socket)?
            .into_iter()
            .filter(|security_type| *security_type != 0)
            .collect(),
        _ => {
            let mut security_types = vec![0; read_bytes::<1>(&mut socket)?[0].into()];
            socket.read_exact(&mut security_types).map(|()| security_types)?
        }
    };
    if offered_types.is_empty() {
        return Err(read_failure_reason(socket)?);
    }
    let security_type = [SECURITY_NONE, SECURITY_VNC_AUTH]
        .into_iter()
        .find(|security_type| offered_types.contains(security_type));
    let security_type = security_type.ok_or_else(|| {
        io::Error::other(
            "it supports neither the VncAuth nor the None security type; enable one of them",
        )
    })?;
    let password = match security_type {
        SECURITY_VNC_AUTH => {
            Some(password.ok_or_else(|| permission_error("it requires a password"))?)
        }
        _ => None,
    };
    if version > 3 {
        socket.write_all(&[security_type])?;
    }
    if let Some(password) = password {
        let challenge = read_bytes(&mut socket)?;
        socket.write_all(&encrypt_challenge(challenge, password))?;
    }
    if (password.is_some() || version == 8) && read_u32(&mut socket)? != 0 {
        return Err(if password.is_some() {
            permission_error("it rejected the password")
        } else {
            read_failure_reason(socket)?
        });
    }
    Ok(())
}

fn read_failure_reason(mut socket: &Socket) -> io::Result<io::Error> {
    let (length, mut reason) = (read_u32(&mut socket)?, Vec::new());
    socket.take(length.min(500).into()).read_to_end(&mut reason)?;
    Ok(io::Error::other(format!(
        "it refused the connection ({})",
        String::from_utf8_lossy(&reason)
    )))
}

/// Encrypts `challenge` with DES. The key is the first eight bytes of `password`, each bit-reversed.
fn encrypt_challenge(challenge: [u8; 16], password: &str) -> Vec<u8> {
    let key: [u8; 8] = std::array::from_fn(|index| {
        password.as_bytes().get(index).map_or(0, |byte| byte.reverse_bits())
    });
    let cipher = Des::new(&key.into());
    let encrypted = challenge.as_chunks::<8>().0.iter().flat_map(|block| {
        let mut block = (*block).into();
        cipher.encrypt_block(&mut block);
        block
    });
    encrypted.collect()
}
