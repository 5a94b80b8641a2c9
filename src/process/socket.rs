//! Unix domain sockets, which Windows has too.

use std::io;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use socket2::{Domain, SockAddr, Socket, Type};

const LISTEN_BACKLOG: i32 = 4096;

/// Creates a socket at `path`, and listens on it.
pub fn bind_local_socket(path: &Path) -> io::Result<Socket> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.bind(&SockAddr::unix(path)?)?;
    socket.listen(LISTEN_BACKLOG).map(|()| socket)
}

pub fn connect_local_socket(path: &Path) -> io::Result<Socket> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.connect(&SockAddr::unix(path)?).map(|()| socket)
}

/// Returns whether `socket` has data, EOF or a pending connection within `timeout`.
pub fn wait_until_readable(socket: &Socket, timeout: Duration) -> bool {
    let mut descriptors = [PollFd::new(socket, PollFlags::IN)];
    let timeout = Timespec::try_from(timeout).ok();
    let ready_count = rustix::io::retry_on_intr(|| poll(&mut descriptors, timeout.as_ref()));
    ready_count.is_ok_and(|count| count > 0)
}
