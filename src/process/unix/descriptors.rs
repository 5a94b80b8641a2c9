//! Passes files and sockets to a child process.

use std::io;
use std::os::fd::OwnedFd;
use std::process::Command;

use command_fds::{CommandFdExt, FdMapping};
use socket2::{Domain, Socket, Type};

pub type AsyncSocket = tokio::net::UnixStream;

/// Makes `descriptors` the child's file descriptors 3, 4 and so on.
pub fn pass_descriptors(
    command: &mut Command,
    descriptors: impl IntoIterator<Item = impl Into<OwnedFd>>,
) -> io::Result<()> {
    let mappings = (descriptors.into_iter().zip(3..))
        .map(|(descriptor, child_fd)| FdMapping { parent_fd: descriptor.into(), child_fd });
    command.fd_mappings(mappings.collect()).map(drop).map_err(io::Error::other)
}

/// Returns a socket whose peer is the child's standard input and output.
pub fn connect_stdio(command: &mut Command) -> io::Result<Socket> {
    let (local_end, child_end) = Socket::pair(Domain::UNIX, Type::STREAM, None)?;
    command.stdin(OwnedFd::from(child_end.try_clone()?)).stdout(OwnedFd::from(child_end));
    Ok(local_end)
}

/// Returns the async end and the blocking end. Must be called in the context of a tokio runtime.
pub fn create_async_socket_pair() -> io::Result<(AsyncSocket, Socket)> {
    let (async_end, blocking_end) = Socket::pair(Domain::UNIX, Type::STREAM, None)?;
    async_end.set_nonblocking(true)?;
    Ok((AsyncSocket::from_std(async_end.into())?, blocking_end))
}
