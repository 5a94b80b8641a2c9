//! A display backend for a VNC server (RFC 6143). It supports pixels and input, but no window list.

mod connection;
pub mod framebuffer;
mod handshake;
mod updates;
mod wire;
pub mod zrle;

use std::sync::Arc;
use std::time::Duration;

use connection::Connection;
use framebuffer::Region;
use image::RgbImage;
use socket2::Socket;

use super::backend::{DisplayBackend, get_button_number, get_wheel_buttons};
use super::keysym;
use crate::deadline::Deadline;
use crate::driver::{Input, KeyCombination};
use crate::error::Result;
use crate::geometry::{Point, Rect, Size};

pub struct VncBackend {
    connection: Arc<Connection>,
    /// Has no time limit; it only propagates the run's cancellation.
    cancellation: Deadline,
    pointer: Point,
    /// One bit per pressed button.
    button_mask: u8,
}

impl VncBackend {
    /// Performs the handshake on `socket`. Errors refer to the server as `machine_name`.
    pub fn connect(
        socket: Socket,
        machine_name: &str,
        password: Option<&str>,
        deadline: &Deadline,
    ) -> Result<Self> {
        let size = handshake::perform_handshake(&socket, machine_name, password)?;
        let connection = Arc::new(Connection::new(socket, machine_name, size));
        let backend = Self {
            connection: connection.clone(),
            cancellation: deadline.with_timeout(Duration::MAX),
            pointer: Point::default(),
            button_mask: 0,
        };
        std::thread::spawn(move || {
            let Err(cause) = updates::receive_messages(&connection);
            connection.mark_closed(&cause);
        });
        backend.fetch_region(size)?;
        Ok(backend)
    }

    /// Requests the region of `size` at the origin and waits for it.
    fn fetch_region(&self, size: Size) -> Result<()> {
        self.connection
            .send_and_wait(&updates::encode_update_request(size, false), &self.cancellation)
    }

    /// The server responds in order, so afterwards it has received all input, and the framebuffer
    /// is not that of a connection that was lost unnoticed.
    fn sync_with_server(&self) -> Result<()> {
        self.fetch_region(Size { width: 1, height: 1 })
    }

    fn send_input_messages(&self, messages: &[u8]) -> Result<()> {
        self.connection
            .send_message(messages)
            .map_err(|cause| self.connection.convert_error(&cause))?;
        self.sync_with_server()
    }

    fn encode_pointer_event(&self) -> Vec<u8> {
        let (x, y) = (self.pointer.x as u16, self.pointer.y as u16);
        [[5, self.button_mask], x.to_be_bytes(), y.to_be_bytes()].concat()
    }

    fn encode_button_event(&mut self, button_number: u8, is_down: bool) -> Vec<u8> {
        let bit = 1 << (button_number - 1);
        self.button_mask = if is_down { self.button_mask | bit } else { self.button_mask & !bit };
        self.encode_pointer_event()
    }
}

impl DisplayBackend for VncBackend {
    fn size(&self) -> Size {
        self.connection.with_framebuffer(|framebuffer| framebuffer.size())
    }

    fn capture_region(&mut self, region: Rect) -> Result<RgbImage> {
        self.sync_with_server()?;
        let [x, y, width, height] =
            [region.x, region.y, region.width, region.height].map(|value| value as u32);
        let region = Region { x, y, width, height };
        Ok(self.connection.with_framebuffer(|framebuffer| framebuffer.read_region(region)))
    }

    fn take_damage(&mut self, timeout: Duration) -> Result<Vec<Rect>> {
        self.connection.take_damage(timeout)
    }

    fn send_input(&mut self, input: &[Input], deadline: &Deadline) -> Result<()> {
        let mut messages = Vec::new();
        for event in input {
            match event {
                Input::Move(point) => {
                    self.pointer = *point;
                    messages.extend(self.encode_pointer_event());
                }
                Input::Down { button, .. } | Input::Up { button, .. } => {
                    let is_down = matches!(event, Input::Down { .. });
                    messages.extend(self.encode_button_event(get_button_number(*button), is_down));
                }
                Input::Wheel(delta) => {
                    for button_number in get_wheel_buttons(delta.x, delta.y) {
                        messages.extend(self.encode_button_event(button_number, true));
                        messages.extend(self.encode_button_event(button_number, false));
                    }
                }
                Input::Press(combination) => {
                    messages.extend(encode_keystroke(&keysym::from_combination(*combination)));
                }
                Input::Text(text) => {
                    messages.extend(
                        keysym::from_text(text).iter().flat_map(|key| encode_keystroke(&[*key])),
                    );
                }
            }
        }
        deadline.check()?;
        self.send_input_messages(&messages)
    }

    fn set_keys(&mut self, keys: KeyCombination, is_down: bool, _: &Deadline) -> Result<()> {
        self.send_input_messages(&encode_key_events(&keysym::from_combination(keys), is_down))
    }
}

impl Drop for VncBackend {
    fn drop(&mut self) {
        self.connection.shut_down();
    }
}

fn encode_keystroke(keysyms: &[u32]) -> Vec<u8> {
    [true, false].map(|is_down| encode_key_events(keysyms, is_down)).concat()
}

/// Encodes key-down events for `keysyms` in order, or key-up events in reverse order.
fn encode_key_events(keysyms: &[u32], is_down: bool) -> Vec<u8> {
    let encode_event = |keysym: &u32| [[4, is_down.into(), 0, 0], keysym.to_be_bytes()].concat();
    let mut events: Vec<_> = keysyms.iter().map(encode_event).collect();
    if !is_down {
        events.reverse();
    }
    events.concat()
}
