//! A connection to one X screen: its events, properties and synthetic input.

use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use x11rb::connection::Connection;
use x11rb::cookie::Cookie;
use x11rb::errors::{ConnectionError, ReplyError};
use x11rb::protocol::xproto::{
    self, Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt, EventMask, GetPropertyReply,
};
use x11rb::protocol::{Event, damage, xkb, xtest};

use super::connection::{self, X11Connection};
use crate::config::Environment;
use crate::deadline::get_instant_after;
use crate::error::{Error, Result};
use crate::geometry::{Point, Rect, Size};

x11rb::atom_manager! {
    pub(super) Atoms: AtomsCookie {
        WM_PROTOCOLS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_FRAME_EXTENTS,
        _NET_REQUEST_FRAME_EXTENTS,
        _NET_SUPPORTED,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DIALOG,
        _NET_WM_WINDOW_TYPE_DND,
        _NET_WM_WINDOW_TYPE_DROPDOWN_MENU,
        _NET_WM_WINDOW_TYPE_POPUP_MENU,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
    }
}

pub(super) struct XServer {
    connection: X11Connection,
    root: u32,
    screen_size: Size,
    atoms: Atoms,
    /// The bounding box of the DAMAGE events since the last `take_damage` call.
    damage: Option<Rect>,
    event_count: u64,
}

impl XServer {
    pub fn connect(environment: &Environment) -> Result<Self> {
        let (connection, screen_index) = connection::connect(environment)?;
        let screen = &connection.setup().roots[screen_index];
        let (root, width, height) = (screen.root, screen.width_in_pixels, screen.height_in_pixels);
        let screen_size = Size { width: width.into(), height: height.into() };
        if screen.root_depth != 24 || screen_size.width.max(screen_size.height) > Size::MAX_SIDE {
            return Err(Error::infrastructure(format!(
                "The X display is {width}x{height} with {}-bit color. Expected 24-bit color and at most {} pixels per side.",
                screen.root_depth,
                Size::MAX_SIDE
            )));
        }
        let atoms = Atoms::new(&connection)?.reply()?;
        xkb::use_extension(&connection, 1, 0)?.reply()?;
        damage::query_version(&connection, 1, 1)?.reply()?;
        damage::create(
            &connection,
            connection.generate_id()?,
            root,
            damage::ReportLevel::RAW_RECTANGLES,
        )?
        .check()?;
        // GTK sends ping replies with SUBSTRUCTURE_NOTIFY, and Qt with STRUCTURE_NOTIFY.
        let event_mask = EventMask::SUBSTRUCTURE_NOTIFY
            | EventMask::STRUCTURE_NOTIFY
            | EventMask::PROPERTY_CHANGE;
        connection.change_window_attributes(
            root,
            &ChangeWindowAttributesAux::new().event_mask(event_mask),
        )?;
        Ok(Self { connection, root, screen_size, atoms, damage: None, event_count: 0 })
    }

    pub fn connection(&self) -> &X11Connection {
        &self.connection
    }

    pub fn root(&self) -> u32 {
        self.root
    }

    pub fn screen_size(&self) -> Size {
        self.screen_size
    }

    pub fn atoms(&self) -> &Atoms {
        &self.atoms
    }

    /// The number of events received so far.
    pub fn event_count(&self) -> u64 {
        self.event_count
    }

    /// Processes events until one satisfies `is_expected`. Returns `false` after `timeout`.
    pub fn wait_for_event(
        &mut self,
        timeout: Duration,
        is_expected: impl Fn(&Event) -> bool,
    ) -> Result<bool> {
        let (expires_at, mut is_received) = (get_instant_after(timeout), false);
        self.connection.flush()?;
        loop {
            while let Some(event) = self.connection.poll_for_event()? {
                is_received |= is_expected(&event);
                self.event_count += 1;
                if let Event::DamageNotify(notification) = event {
                    let xproto::Rectangle { x, y, width, height } = notification.area;
                    let region = Rect::new(x.into(), y.into(), width.into(), height.into());
                    self.damage = Some(self.damage.map_or(region, |bounds| bounds.union(region)));
                }
            }
            let remaining = expires_at.saturating_duration_since(Instant::now());
            if is_received || remaining.is_zero() {
                return Ok(is_received);
            }
            let mut poll_fds = [PollFd::new(&self.connection.stream().0, PollFlags::IN)];
            // The next read reports any socket error.
            let _ = poll(&mut poll_fds, Timespec::try_from(remaining).ok().as_ref());
        }
    }

    /// Returns the bounding box of everything redrawn since the last call, waiting up to `timeout`
    /// if there is nothing yet.
    pub fn take_damage(&mut self, timeout: Duration) -> Result<Option<Rect>> {
        let timeout = if self.damage.is_none() { timeout } else { Duration::ZERO };
        self.wait_for_event(timeout, |event| matches!(event, Event::DamageNotify(_)))?;
        Ok(self.damage.take())
    }

    /// Blocks until the server has processed all requests sent so far.
    pub fn sync_requests(&self) -> Result<()> {
        self.connection.get_input_focus()?.reply()?;
        Ok(())
    }

    pub fn move_pointer(&self, position: Point) -> Result<()> {
        self.send_fake_input(xproto::MOTION_NOTIFY_EVENT, 0, position)
    }

    pub fn send_button(&self, button_number: u8, is_down: bool) -> Result<()> {
        let event_type =
            if is_down { xproto::BUTTON_PRESS_EVENT } else { xproto::BUTTON_RELEASE_EVENT };
        self.send_fake_input(event_type, button_number, Point::default())
    }

    pub fn send_key(&self, keycode: u8, is_down: bool) -> Result<()> {
        let event_type = if is_down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
        self.send_fake_input(event_type, keycode, Point::default())
    }

    fn send_fake_input(&self, event_type: u8, detail: u8, position: Point) -> Result<()> {
        let (x, y) = (position.x as i16, position.y as i16);
        xtest::fake_input(&self.connection, event_type, detail, 0, self.root, x, y, 0)?;
        Ok(())
    }

    pub fn request_property(
        &self,
        window: u32,
        property: Atom,
    ) -> Result<Cookie<'_, X11Connection, GetPropertyReply>, ConnectionError> {
        self.connection.get_property(false, window, property, AtomEnum::ANY, 0, 4096)
    }

    /// Reads a property of 32-bit values. Returns an empty list if `window` no longer exists.
    pub fn get_u32_list(&self, window: u32, property: Atom) -> Result<Vec<u32>> {
        match self.request_property(window, property)?.reply() {
            Err(ReplyError::X11Error(_)) => Ok(Vec::new()),
            reply => Ok(parse_u32_list(&reply?)),
        }
    }

    pub fn get_active_window(&self) -> Result<Option<u32>> {
        Ok(self.get_u32_list(self.root, self.atoms._NET_ACTIVE_WINDOW)?.pop().filter(|&id| id != 0))
    }
}

pub(super) fn parse_u32_list(property: &GetPropertyReply) -> Vec<u32> {
    property.value32().into_iter().flatten().collect()
}
