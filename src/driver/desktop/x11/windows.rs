//! Lists windows and reads their ICCCM and EWMH properties.

use x11rb::errors::ReplyError;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt, MapState, WindowClass};

use super::server::{XServer, parse_u32_list};
use crate::driver::desktop::backend::{Window, WindowId, WindowKind};
use crate::error::Result;
use crate::geometry::Rect;

/// Smaller pop-ups are ignored: toolkits map tiny windows for internal purposes, such as grabs.
const MIN_POPUP_SIZE: f64 = 12.0;

/// Returns the managed windows from back to front, followed by the pop-ups.
pub(super) fn query_windows(server: &XServer) -> Result<Vec<Window>> {
    let connection = server.connection();
    let active_id = server.get_active_window()?;
    let managed_ids =
        server.get_u32_list(server.root(), server.atoms()._NET_CLIENT_LIST_STACKING)?;
    let children = connection.query_tree(server.root())?.reply()?.children;
    let cookies: Result<Vec<_>, _> =
        children.iter().map(|&id| connection.get_window_attributes(id)).collect();
    let popup_ids = children.iter().zip(cookies?).filter_map(|(&id, cookie)| {
        let attributes = cookie.reply().ok()?;
        let is_visible = attributes.map_state == MapState::VIEWABLE
            && attributes.class == WindowClass::INPUT_OUTPUT;
        (is_visible && attributes.override_redirect).then_some(id)
    });
    let mut windows = Vec::new();
    for id in managed_ids.iter().copied().chain(popup_ids.collect::<Vec<_>>()) {
        match read_window(server, id, managed_ids.contains(&id)) {
            Ok(window) => windows.push(Window { active: Some(id) == active_id, ..window }),
            // The window was destroyed after it was listed.
            Err(ReplyError::X11Error(_)) => {}
            Err(cause) => return Err(cause.into()),
        }
    }
    // The window manager's frames are also override-redirect windows, and have no pid.
    windows.retain(|window| {
        let is_on_screen = window
            .rect
            .intersection(server.screen_size().into())
            .is_some_and(|visible| visible.width.min(visible.height) >= MIN_POPUP_SIZE);
        let is_frame =
            || window.pid.is_none() && is_parent_of_any(server, window.id.0, &managed_ids);
        window.is_top_level() || is_on_screen && !is_frame()
    });
    Ok(windows)
}

fn is_parent_of_any(server: &XServer, id: u32, candidates: &[u32]) -> bool {
    let tree = server.connection().query_tree(id).ok().and_then(|cookie| cookie.reply().ok());
    tree.is_none_or(|tree| tree.children.iter().any(|child| candidates.contains(child)))
}

fn read_window(server: &XServer, id: u32, is_managed: bool) -> Result<Window, ReplyError> {
    let (connection, atoms) = (server.connection(), server.atoms());
    let request = |property: Atom| server.request_property(id, property);
    let (size, origin) =
        (connection.get_geometry(id)?, connection.translate_coordinates(id, server.root(), 0, 0)?);
    let attributes = connection.get_window_attributes(id)?;
    let (title, legacy_title) = (request(atoms._NET_WM_NAME)?, request(AtomEnum::WM_NAME.into())?);
    let (class, pid) = (request(AtomEnum::WM_CLASS.into())?, request(atoms._NET_WM_PID)?);
    let (types, states) = (request(atoms._NET_WM_WINDOW_TYPE)?, request(atoms._NET_WM_STATE)?);
    let frame_extents = request(atoms._NET_FRAME_EXTENTS)?;

    let (size, origin) = (size.reply()?, origin.reply()?);
    let rect =
        Rect::new(origin.dst_x.into(), origin.dst_y.into(), size.width.into(), size.height.into());
    let [left, right, top, bottom] = <[u32; 4]>::try_from(parse_u32_list(&frame_extents.reply()?))
        .unwrap_or_default()
        .map(f64::from);
    let types = parse_u32_list(&types.reply()?);
    let tooltip_types = [atoms._NET_WM_WINDOW_TYPE_TOOLTIP, atoms._NET_WM_WINDOW_TYPE_DND];
    let menu_types =
        [atoms._NET_WM_WINDOW_TYPE_DROPDOWN_MENU, atoms._NET_WM_WINDOW_TYPE_POPUP_MENU];
    let kind = match is_managed {
        true if types.contains(&atoms._NET_WM_WINDOW_TYPE_DIALOG) => WindowKind::Dialog,
        true => WindowKind::Normal,
        false if tooltip_types.iter().any(|atom| types.contains(atom)) => WindowKind::Tooltip,
        false if menu_types.iter().any(|atom| types.contains(atom)) => WindowKind::Menu,
        false => WindowKind::Popup,
    };
    let title = Some(title.reply()?.value)
        .filter(|title| !title.is_empty())
        .unwrap_or(legacy_title.reply()?.value);
    let class = class.reply()?.value;
    Ok(Window {
        id: WindowId(id),
        kind,
        title: String::from_utf8_lossy(&title).into(),
        application_names: String::from_utf8_lossy(&class)
            .split_terminator('\0')
            .map(Into::into)
            .collect(),
        pid: parse_u32_list(&pid.reply()?).first().copied(),
        rect,
        frame: Rect::new(
            rect.x - left,
            rect.y - top,
            rect.width + left + right,
            rect.height + top + bottom,
        ),
        active: false,
        modal: parse_u32_list(&states.reply()?).contains(&atoms._NET_WM_STATE_MODAL),
        minimized: attributes.reply()?.map_state != MapState::VIEWABLE,
    })
}
