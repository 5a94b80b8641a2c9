//! Connects to the X server that an environment's `DISPLAY` specifies.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use x11rb::errors::{ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::reexports::x11rb_protocol::parse_display::parse_display;
use x11rb::rust_connection::{DefaultStream, PollMode, RustConnection, Stream};
use x11rb::utils::RawFdContainer;

use crate::config::Environment;
use crate::error::{Error, Result};

const AUTH_METHOD: &[u8] = b"MIT-MAGIC-COOKIE-1";

/// Timeout for any socket operation, after which the server is considered hung.
const IO_TIMEOUT: Timespec = Timespec { tv_sec: 20, tv_nsec: 0 };

pub(super) type X11Connection = RustConnection<TimeoutStream>;

/// A stream whose waits end at `IO_TIMEOUT`.
pub(super) struct TimeoutStream(pub DefaultStream);

/// Returns the connection and the index of the default screen.
pub(super) fn connect(environment: &Environment) -> Result<(X11Connection, usize)> {
    let name = environment.get("DISPLAY").unwrap_or_default();
    let connect_error = |cause: &dyn std::fmt::Display| {
        Error::infrastructure(format!("Cannot use the X display {name:?}: {cause}."))
    };
    let display = parse_display(Some(name)).map_err(|cause| connect_error(&cause))?;
    if !["", "unix"].contains(&display.host.as_str()) {
        return Err(connect_error(&"only local displays are supported"));
    }
    let socket = UnixStream::connect(format!("/tmp/.X11-unix/X{}", display.display));
    let (stream, _) =
        socket.and_then(DefaultStream::from_unix_stream).map_err(|cause| connect_error(&cause))?;
    let get_default_path = || Some(Path::new(environment.get("HOME")?).join(".Xauthority"));
    let file = environment.get("XAUTHORITY").map(PathBuf::from).or_else(get_default_path);
    let authority = file.and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
    let cookie = find_cookie(display.display, &authority);
    let (method, cookie) = cookie.map_or((&[][..], &[][..]), |cookie| (AUTH_METHOD, cookie));
    let screen = display.screen.into();
    let connection = X11Connection::connect_to_stream_with_auth_info(
        TimeoutStream(stream),
        screen,
        method.into(),
        cookie.into(),
    );
    Ok((connection.map_err(|cause| connect_error(&cause))?, screen))
}

/// Finds the cookie for `display` in the contents of an Xauthority file. x11rb's own lookup reads the
/// file's path from this process's environment, but each sandbox has a separate environment.
fn find_cookie(display: u16, mut authority: &[u8]) -> Option<&[u8]> {
    loop {
        let _family = authority.split_off(..2)?;
        let mut read_field = || {
            let length = u16::from_be_bytes(authority.split_off(..2)?.try_into().ok()?);
            authority.split_off(..usize::from(length))
        };
        let (_host, number, method, cookie) =
            (read_field()?, read_field()?, read_field()?, read_field()?);
        if method == AUTH_METHOD && (number.is_empty() || number == display.to_string().as_bytes())
        {
            return Some(cookie);
        }
    }
}

impl Stream for TimeoutStream {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        let mut flags = PollFlags::empty();
        flags.set(PollFlags::IN, mode.readable());
        flags.set(PollFlags::OUT, mode.writable());
        match poll(&mut [PollFd::new(&self.0, flags)], Some(&IO_TIMEOUT)) {
            Ok(0) => Err(io::ErrorKind::TimedOut.into()),
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(cause) => Err(cause.into()),
        }
    }

    fn read(&self, buffer: &mut [u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.read(buffer, fds)
    }

    fn write(&self, buffer: &[u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.write(buffer, fds)
    }
}

impl From<ConnectionError> for Error {
    fn from(cause: ConnectionError) -> Self {
        Self::infrastructure(match cause {
            ConnectionError::UnsupportedExtension => {
                "The X server lacks a required extension: XTEST, DAMAGE, MIT-SHM or XKEYBOARD."
                    .into()
            }
            cause => format!("The connection to the X server was lost: {cause}."),
        })
    }
}

impl From<ReplyError> for Error {
    fn from(cause: ReplyError) -> Self {
        ReplyOrIdError::from(cause).into()
    }
}

impl From<ReplyOrIdError> for Error {
    fn from(cause: ReplyOrIdError) -> Self {
        match cause {
            ReplyOrIdError::ConnectionError(cause) => cause.into(),
            cause => Self::infrastructure(format!("The X server rejected a request: {cause}.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_cookie_by_display_number() {
        let format_entry = |number: &str, cookie: &str| {
            format!("\x01\0\0\x01h\0\x01{number}\0\x12MIT-MAGIC-COOKIE-1\0\x02{cookie}")
        };
        let file = format_entry("0", "aa") + format_entry("1", "bb").as_str();
        assert_eq!(find_cookie(1, file.as_bytes()), Some(&b"bb"[..]));
        assert_eq!(find_cookie(2, file.as_bytes()), None);
        assert_eq!(find_cookie(1, &file.as_bytes()[..40]), None);
    }
}
