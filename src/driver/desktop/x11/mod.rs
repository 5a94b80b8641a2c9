//! The X11 display backend: XTEST for input, MIT-SHM for pixels, DAMAGE for changes and AT-SPI for
//! accessibility nodes.

mod connection;
mod ewmh;
mod keyboard;
mod pixels;
mod server;
mod windows;

use std::time::{Duration, Instant};

use ewmh::InputSynchronizer;
use image::RgbImage;
use keyboard::{Keyboard, Keymap};
use pixels::PixelReader;
use server::XServer;

use super::atspi::AccessibilityClient;
use super::backend::{
    DisplayBackend, InputStatus, NodeAction, Window, WindowId, WindowNodes, get_button_number,
    get_wheel_buttons,
};
use super::keysym;
use crate::config::Environment;
use crate::deadline::Deadline;
use crate::driver::{Input, KeyCombination};
use crate::error::Result;
use crate::geometry::{Point, Rect, Size};
use crate::runtime::Runtime;
use crate::tree::NodeId;

pub(super) struct X11Backend {
    server: XServer,
    synchronizer: InputSynchronizer,
    pixel_reader: PixelReader,
    keymap: Keymap,
    accessibility: AccessibilityClient,
    /// The last window list and the server's event count at that time. Any event invalidates it.
    cached_windows: Option<(u64, Vec<Window>)>,
}

impl X11Backend {
    pub fn connect(
        environment: &Environment,
        runtime: &Runtime,
        deadline: &Deadline,
    ) -> Result<Self> {
        let server = XServer::connect(environment)?;
        let size = server.screen_size();
        let backend = Self {
            synchronizer: InputSynchronizer::new(&server)?,
            accessibility: AccessibilityClient::connect(environment, runtime, deadline)?,
            pixel_reader: PixelReader::new(server.connection(), server.root(), size)?,
            server,
            keymap: Keymap::default(),
            cached_windows: None,
        };
        // The pointer starts at the center, where windows open, and would trigger a tooltip there.
        let corner = Point { x: f64::from(size.width) - 1.0, y: f64::from(size.height) - 1.0 };
        backend.server.move_pointer(corner)?;
        Ok(backend)
    }

    fn open_keyboard<'a>(&'a mut self, deadline: &'a Deadline) -> Result<Keyboard<'a>> {
        Keyboard::new(&mut self.keymap, &mut self.server, &mut self.synchronizer, deadline)
    }
}

impl DisplayBackend for X11Backend {
    fn size(&self) -> Size {
        self.server.screen_size()
    }

    fn capture_region(&mut self, region: Rect) -> Result<RgbImage> {
        self.pixel_reader.capture_region(self.server.connection(), region)
    }

    fn take_damage(&mut self, timeout: Duration) -> Result<Vec<Rect>> {
        let Some(damage) = self.server.take_damage(timeout)? else { return Ok(Vec::new()) };
        self.pixel_reader.find_changes(self.server.connection(), damage)
    }

    fn send_input(&mut self, input: &[Input], deadline: &Deadline) -> Result<()> {
        for event in input {
            match event {
                Input::Move(point) => self.server.move_pointer(*point)?,
                Input::Down { button, .. } => {
                    self.server.send_button(get_button_number(*button), true)?;
                    // The window manager grabs the press, and delays later events, to move the focus.
                    self.synchronizer.sync_window_manager(&mut self.server, deadline)?;
                }
                Input::Up { button, .. } => {
                    self.server.send_button(get_button_number(*button), false)?
                }
                Input::Wheel(delta) => {
                    for button_number in get_wheel_buttons(delta.x, delta.y) {
                        self.server.send_button(button_number, true)?;
                        self.server.send_button(button_number, false)?;
                    }
                }
                Input::Press(combination) => {
                    self.open_keyboard(deadline)?.press_combination(*combination)?
                }
                Input::Text(text) => self.open_keyboard(deadline)?.type_text(text)?,
            }
        }
        self.server.sync_requests()
    }

    fn set_keys(&mut self, keys: KeyCombination, is_down: bool, deadline: &Deadline) -> Result<()> {
        self.open_keyboard(deadline)?.set_keys(&keysym::from_combination(keys), is_down)?;
        self.server.sync_requests()
    }

    fn sync_input(&mut self, expires_at: Instant, deadline: &Deadline) -> Result<InputStatus> {
        let status = self.synchronizer.sync_input(&mut self.server, expires_at, deadline)?;
        let active_window = self.server.get_active_window()?;
        let has_web_page =
            active_window.is_some_and(|id| self.accessibility.has_web_page(WindowId(id)));
        Ok(if status == InputStatus::Processed && has_web_page {
            InputStatus::Forwarded
        } else {
            status
        })
    }

    fn list_windows(&mut self) -> Result<Vec<Window>> {
        self.server.wait_for_event(Duration::ZERO, |_| false)?;
        let event_count = self.server.event_count();
        let windows = match self.cached_windows.take() {
            Some((cached_count, windows)) if cached_count == event_count => windows,
            _ => windows::query_windows(&self.server)?,
        };
        Ok(self.cached_windows.insert((event_count, windows)).1.clone())
    }

    fn activate_window(&mut self, window: WindowId) -> Result<()> {
        ewmh::activate_window(&self.server, window)
    }

    fn read_nodes(
        &mut self,
        windows: &[Window],
        damage: &[Rect],
        expires_at: Instant,
        deadline: &Deadline,
    ) -> Result<Option<WindowNodes>> {
        // The bus exits when the X server does, so report an X server error first.
        let result = self.accessibility.read_nodes(windows, damage, expires_at, deadline);
        result.or_else(|error| self.server.sync_requests().and(Err(error)))
    }

    fn perform_action(
        &mut self,
        node: NodeId,
        action: NodeAction,
        deadline: &Deadline,
    ) -> Result<bool> {
        self.accessibility.perform_action(node, action, deadline)
    }
}

impl Drop for X11Backend {
    fn drop(&mut self) {
        // The server may have exited.
        let _ = self.keymap.restore_mapping(&self.server);
    }
}
