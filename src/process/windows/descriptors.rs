//! Windows has no numbered file descriptors and no socket pairs. Only the transports of remote
//! machines need them, and those are rejected before they are created.

use std::io;
use std::process::Command;

use socket2::Socket;

pub type AsyncSocket = tokio::net::TcpStream;

pub fn pass_descriptors(_: &mut Command, _: impl IntoIterator) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn connect_stdio(_: &mut Command) -> io::Result<Socket> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn create_async_socket_pair() -> io::Result<(AsyncSocket, Socket)> {
    Err(io::ErrorKind::Unsupported.into())
}
