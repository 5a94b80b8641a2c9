//! The interface between the desktop driver and a display. Only pixels and input are required; a
//! backend that also lists windows and accessibility nodes makes steps faster and more reliable.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use image::RgbImage;

use crate::deadline::Deadline;
use crate::driver::{Button, Input, KeyCombination};
use crate::error::Result;
use crate::geometry::{Rect, Size};
use crate::tree::{Node, NodeId};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct WindowId(pub u32);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Window {
    pub id: WindowId,
    pub kind: WindowKind,
    pub title: String,
    /// The instance and class names of the application.
    pub application_names: Vec<String>,
    pub pid: Option<u32>,
    /// The client area.
    pub rect: Rect,
    /// The client area plus the title bar and borders.
    pub frame: Rect,
    pub active: bool,
    pub modal: bool,
    pub minimized: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only X11 lists windows"))]
pub enum WindowKind {
    #[default]
    Normal,
    Dialog,
    Menu,
    /// Any other transient window above its owner, such as a completion list.
    Popup,
    Tooltip,
}

impl Window {
    /// Whether the user can switch to this window.
    pub fn is_top_level(&self) -> bool {
        matches!(self.kind, WindowKind::Normal | WindowKind::Dialog)
    }
}

/// Whether the foreground application has processed the input sent so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only X11 has pings"))]
pub enum InputStatus {
    Processed,
    /// The application forwarded the input to a web page, which cannot be pinged.
    Forwarded,
    /// The application supports pings but did not reply before the timeout.
    Busy,
    /// The application or the display does not support pings.
    Unknown,
}

/// The nodes of each window that has an accessibility tree, in document order. `Node::parent` is an
/// index into the same list.
pub type WindowNodes = HashMap<WindowId, Vec<Node>>;

pub trait DisplayBackend: Send {
    fn size(&self) -> Size;

    /// Captures `region`, which must have integer coordinates and lie within the screen.
    fn capture_region(&mut self, region: Rect) -> Result<RgbImage>;

    fn capture_screen(&mut self) -> Result<RgbImage> {
        self.capture_region(self.size().into())
    }

    /// Returns the regions that changed since the last call. If there are none, waits up to
    /// `timeout` for the first.
    fn take_damage(&mut self, timeout: Duration) -> Result<Vec<Rect>>;

    fn send_input(&mut self, input: &[Input], deadline: &Deadline) -> Result<()>;

    /// Presses `keys` in order, or releases them in reverse order.
    fn set_keys(&mut self, keys: KeyCombination, is_down: bool, deadline: &Deadline) -> Result<()>;

    /// Waits until the foreground application has processed all input, or until `expires_at`.
    fn sync_input(&mut self, _expires_at: Instant, _deadline: &Deadline) -> Result<InputStatus> {
        Ok(InputStatus::Unknown)
    }

    /// Lists the windows from back to front. The default is one placeholder for the whole screen.
    fn list_windows(&mut self) -> Result<Vec<Window>> {
        let rect = self.size().into();
        Ok(vec![Window { rect, frame: rect, active: true, ..Window::default() }])
    }

    /// Requests that a window be raised and given the keyboard focus.
    fn activate_window(&mut self, _window: WindowId) -> Result<()> {
        Ok(())
    }

    /// Reads the accessibility nodes of `windows`. `damage` lists the regions that changed since the
    /// last successful call. Returns `None` if an application did not respond by `expires_at`.
    fn read_nodes(
        &mut self,
        _windows: &[Window],
        _damage: &[Rect],
        _expires_at: Instant,
        _deadline: &Deadline,
    ) -> Result<Option<WindowNodes>> {
        Ok(Some(WindowNodes::new()))
    }

    /// Performs `action` on `node` through its application. Returns `false` if that is unsupported.
    fn perform_action(
        &mut self,
        _node: NodeId,
        _action: NodeAction,
        _deadline: &Deadline,
    ) -> Result<bool> {
        Ok(false)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeAction {
    Focus,
    ScrollIntoView,
}

/// Whether `windows` is the default result of [`DisplayBackend::list_windows`].
pub fn is_placeholder_list(windows: &[Window]) -> bool {
    windows.iter().any(|window| window.id == WindowId::default())
}

/// Returns the number of `button` in X11 and VNC.
pub fn get_button_number(button: Button) -> u8 {
    if button == Button::Left { 1 } else { 3 }
}

const PIXELS_PER_WHEEL_NOTCH: f64 = 60.0;

/// Returns the X11 and VNC button numbers to click, in order, to scroll by the given pixels.
pub fn get_wheel_buttons(delta_x: f64, delta_y: f64) -> impl Iterator<Item = u8> {
    let to_notches = |pixels: f64, backward_button: u8| {
        let count = (pixels.abs() / PIXELS_PER_WHEEL_NOTCH).ceil().min(1000.0) as usize;
        std::iter::repeat_n(backward_button + u8::from(pixels > 0.0), count)
    };
    to_notches(delta_y, 4).chain(to_notches(delta_x, 6))
}
