//! EWMH client messages to the window manager and to applications.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, ClientMessageEvent, ConnectionExt, CreateWindowAux, EventMask, WindowClass,
};

use super::server::XServer;
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::desktop::backend::{InputStatus, WindowId};
use crate::error::Result;

/// Timeout for the window manager to handle a request.
const WINDOW_MANAGER_TIMEOUT: Duration = Duration::from_secs(2);

/// How often the active window is checked while a ping is pending.
const PING_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Waits until the window manager and the active application have processed earlier input.
pub(super) struct InputSynchronizer {
    /// An unmapped window on which the window manager sets a property as its reply.
    reply_window: u32,
    ping_count: u32,
}

impl InputSynchronizer {
    pub fn new(server: &XServer) -> Result<Self> {
        let (connection, class) = (server.connection(), WindowClass::INPUT_OUTPUT);
        let reply_window = connection.generate_id()?;
        let attributes = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        connection.create_window(
            0,
            reply_window,
            server.root(),
            0,
            0,
            1,
            1,
            0,
            class,
            0,
            &attributes,
        )?;
        Ok(Self { reply_window, ping_count: 0 })
    }

    pub fn sync_input(
        &mut self,
        server: &mut XServer,
        expires_at: Instant,
        deadline: &Deadline,
    ) -> Result<InputStatus> {
        self.sync_window_manager(server, deadline)?;
        let status = self.ping_active_window(server, expires_at, deadline)?;
        // The application may have requested a new window.
        self.sync_window_manager(server, deadline)?;
        Ok(status)
    }

    /// Sends the window manager a request with no side effects and waits for the reply, which
    /// implies that it has processed all earlier events.
    pub fn sync_window_manager(&self, server: &mut XServer, deadline: &Deadline) -> Result<()> {
        let request = server.atoms()._NET_REQUEST_FRAME_EXTENTS;
        if !server.get_u32_list(server.root(), server.atoms()._NET_SUPPORTED)?.contains(&request) {
            return Ok(());
        }
        send_to_window_manager(server, self.reply_window, request, 0)?;
        let is_reply = |event: &Event| matches!(event, Event::PropertyNotify(change) if change.window == self.reply_window);
        let expires_at = get_instant_after(WINDOW_MANAGER_TIMEOUT);
        while let Some(interval) = deadline.get_poll_interval(expires_at)? {
            if server.wait_for_event(interval, is_reply)? {
                break;
            }
        }
        Ok(())
    }

    /// An application handles events in order, so it replies to a ping only after earlier input.
    fn ping_active_window(
        &mut self,
        server: &mut XServer,
        expires_at: Instant,
        deadline: &Deadline,
    ) -> Result<InputStatus> {
        let (ping, protocols) = (server.atoms()._NET_WM_PING, server.atoms().WM_PROTOCOLS);
        let mut pinged_window = None;
        loop {
            // A closing window never replies, so ping whichever window becomes active.
            let Some(window) = server.get_active_window()? else { return Ok(InputStatus::Unknown) };
            if pinged_window.replace(window) != Some(window) {
                if !server.get_u32_list(window, protocols)?.contains(&ping) {
                    return Ok(InputStatus::Unknown);
                }
                self.ping_count += 1;
                let message = ClientMessageEvent::new(
                    32,
                    window,
                    protocols,
                    [ping, self.ping_count, window, 0, 0],
                );
                server.connection().send_event(false, window, EventMask::NO_EVENT, message)?;
            }
            let expected = [ping, self.ping_count, window];
            let is_reply = |event: &Event| matches!(event, Event::ClientMessage(message) if message.data.as_data32()[..3] == expected);
            if server.wait_for_event(PING_POLL_INTERVAL, is_reply)? {
                return Ok(InputStatus::Processed);
            }
            if deadline.get_poll_interval(expires_at)?.is_none() {
                return Ok(InputStatus::Busy);
            }
        }
    }
}

pub(super) fn activate_window(server: &XServer, window: WindowId) -> Result<()> {
    const SOURCE_PAGER: u32 = 2;
    send_to_window_manager(server, window.0, server.atoms()._NET_ACTIVE_WINDOW, SOURCE_PAGER)
}

fn send_to_window_manager(
    server: &XServer,
    window: u32,
    message_type: Atom,
    data: u32,
) -> Result<()> {
    let message = ClientMessageEvent::new(32, window, message_type, [data, 0, 0, 0, 0]);
    let event_mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
    server.connection().send_event(false, server.root(), event_mask, message)?;
    Ok(())
}
