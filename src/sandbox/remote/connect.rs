//! Connects to a TCP port of a remote machine.

use std::mem::MaybeUninit;
use std::net::{TcpStream, ToSocketAddrs};

use socket2::Socket;

use super::transport::RESPONSE_TIMEOUT;
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Result, map_to_infrastructure_error};
use crate::process::wait_until_readable;

pub fn connect_tcp(host: &str, port: u16) -> Result<Socket> {
    let connected = (host, port).to_socket_addrs().and_then(|addresses| {
        let mut result = Err(std::io::ErrorKind::AddrNotAvailable.into());
        for address in addresses.take(2) {
            result = result.or_else(|_| TcpStream::connect_timeout(&address, RESPONSE_TIMEOUT / 2));
        }
        result.and_then(|stream| stream.set_nodelay(true).map(|()| stream))
    });
    (connected.map(Socket::from))
        .map_err(map_to_infrastructure_error(&format!("connect to port {port} of {host}")))
}

/// Whether the peer sends data within `RESPONSE_TIMEOUT`, rather than closing the connection.
pub fn wait_for_data(socket: &Socket, deadline: &Deadline) -> Result<bool> {
    let expires_at = get_instant_after(RESPONSE_TIMEOUT);
    while let Some(poll_interval) = deadline.get_poll_interval(expires_at)? {
        if wait_until_readable(socket, poll_interval) {
            return Ok(socket.peek(&mut [MaybeUninit::uninit()]).is_ok_and(|count| count > 0));
        }
    }
    Ok(false)
}
