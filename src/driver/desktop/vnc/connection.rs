//! The connection state that the receiver thread shares with the test thread.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use socket2::Socket;

use super::framebuffer::Framebuffer;
use super::wire::{READ_TIMEOUT, describe_error};
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result};
use crate::geometry::{Rect, Size};

pub(super) struct Connection {
    machine_name: String,
    socket: Socket,
    /// Held while a message is written, so that messages do not interleave.
    write_lock: Mutex<()>,
    state: Mutex<ConnectionState>,
    state_changed: Condvar,
}

struct ConnectionState {
    framebuffer: Framebuffer,
    /// The number of updates that included the pixel at the origin.
    origin_update_count: u64,
    last_read_at: Instant,
    close_reason: Option<String>,
}

impl Connection {
    pub fn new(socket: Socket, machine_name: &str, screen_size: Size) -> Self {
        let state = ConnectionState {
            framebuffer: Framebuffer::new(screen_size),
            origin_update_count: 0,
            last_read_at: Instant::now(),
            close_reason: None,
        };
        let (write_lock, state_changed) = Default::default();
        Self {
            machine_name: machine_name.into(),
            socket,
            write_lock,
            state: state.into(),
            state_changed,
        }
    }

    pub fn with_framebuffer<T>(&self, access: impl FnOnce(&mut Framebuffer) -> T) -> T {
        access(&mut self.state.lock().framebuffer)
    }

    pub fn send_message(&self, message: &[u8]) -> io::Result<()> {
        let _guard = self.write_lock.lock();
        (&self.socket).write_all(message)
    }

    /// Sends `message`, then blocks until an update includes the pixel at the origin.
    pub fn send_and_wait(&self, message: &[u8], deadline: &Deadline) -> Result<()> {
        let (initial_count, sent_at) = (self.state.lock().origin_update_count, Instant::now());
        self.send_message(message).map_err(|cause| self.convert_error(&cause))?;
        let mut state = self.state.lock();
        while state.origin_update_count == initial_count {
            self.ensure_open(&state)?;
            let expires_at = state.last_read_at.max(sent_at) + READ_TIMEOUT;
            let timeout_error = || self.convert_error(&io::ErrorKind::TimedOut.into());
            let interval = deadline.get_poll_interval(expires_at)?.ok_or_else(timeout_error)?;
            self.state_changed.wait_for(&mut state, interval);
        }
        Ok(())
    }

    /// Returns the changed regions, waiting up to `timeout` for the first.
    pub fn take_damage(&self, timeout: Duration) -> Result<Vec<Rect>> {
        let mut state = self.state.lock();
        let is_idle = |state: &mut ConnectionState| {
            !state.framebuffer.has_damage() && state.close_reason.is_none()
        };
        self.state_changed.wait_while_until(&mut state, is_idle, get_instant_after(timeout));
        self.ensure_open(&state)?;
        Ok(state.framebuffer.take_damage())
    }

    /// Wakes the test thread after a complete `FramebufferUpdate`.
    pub fn finish_update(&self, covers_origin: bool) {
        self.state.lock().origin_update_count += u64::from(covers_origin);
        self.state_changed.notify_all();
    }

    pub fn mark_closed(&self, cause: &io::Error) {
        self.state.lock().close_reason = Some(describe_error(cause));
        self.state_changed.notify_all();
    }

    /// Closes the socket, which stops the receiver thread.
    pub fn shut_down(&self) {
        // The server may have closed it already.
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    pub fn convert_error(&self, cause: &io::Error) -> Error {
        self.build_lost_error(&describe_error(cause))
    }

    fn ensure_open(&self, state: &ConnectionState) -> Result<()> {
        state.close_reason.as_ref().map_or(Ok(()), |reason| Err(self.build_lost_error(reason)))
    }

    fn build_lost_error(&self, reason: &str) -> Error {
        let machine_name = &self.machine_name;
        Error::infrastructure(format!("The VNC connection to {machine_name} was lost: {reason}."))
    }
}

/// Records the time of each read, so that a large update on a slow network does not time out.
impl Read for &Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.socket).read(buffer)?;
        self.state.lock().last_read_at = Instant::now();
        Ok(count)
    }
}
