//! The interface to a system under test. A driver reports state and sends input; commands decide.

pub(crate) mod browser;
pub(crate) mod desktop;
mod desktop_control;
mod dialog_action;
mod emulation;
mod gesture;
mod input;
mod inspection;
mod instrumentation;
mod limits;
mod network;
mod page;
mod page_status;
mod user_events;

use std::sync::Arc;

pub use desktop_control::DesktopControl;
pub use dialog_action::DialogAction;
pub use emulation::Emulation;
pub use gesture::{Gesture, TouchGesture};
pub use image::RgbImage;
pub use input::{Button, Delivery, Input, Key, KeyCombination, Modifiers};
pub use inspection::{
    AccessibilityQuery, AccessibilityViolation, ConsoleLevel, ConsoleMessage, Inspection,
    StyleValue,
};
pub use instrumentation::{
    FrameSnapshot, HttpMessage, Instrumentation, NetworkEntry, NetworkRecording, ScreencastOptions,
};
pub use limits::Limits;
pub use network::{
    Cookie, LoggedRequest, Mock, MockBody, MockCallback, MockOutcome, MockReply, MockSource,
    Network, RequestFilter,
};
pub use page::{Dialog, HistoryAction, NavigationFilter, Page, PageError, PageErrorKind, Tab};
pub use page_status::{PageStatus, PendingWork};
pub use user_events::{
    HoverDependency, MouseButton, TabEvent, Tool, ToolbarCommand, ToolbarState, UploadedFile,
    UserEvent, UserInput, UserObserver, UserTarget,
};

use crate::error::{Error, Result};
use crate::geometry::Point;
use crate::tree::{NodeId, Tree};

/// What to wait for before taking a snapshot. Each wait times out at `max_wait`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// Only a document that can be read.
    Nothing,
    /// A change since the previous snapshot, or a short timeout.
    Change,
    /// The last action's navigation, requests and short timers, and the readiness beacon.
    Ready,
    /// As `Ready`, and also longer timers, finite animations and busy markers.
    Settled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Plain,
    /// Includes each node's computed colors, which requires a full read.
    Look,
}

pub struct Observation {
    /// The same `Arc` as in the previous observation if nothing changed.
    pub tree: Arc<Tree>,
    /// Nothing that [`Wait::Settled`] waits for is still pending.
    pub settled: bool,
    /// A request or other work of an action is unfinished, so this snapshot cannot prove absence.
    pub request_pending: bool,
    /// The condition that was still pending when the wait timed out at `max_wait`.
    pub gave_up_on: Option<String>,
}

/// The result of a hit test. An element that is not actionable yet is a value, not an error.
#[derive(Debug, Clone, PartialEq)]
pub enum Aim {
    /// The element is in the viewport, stable, and topmost at this point.
    At(Point),
    /// The element is no longer rendered.
    Gone,
    Moving,
    Disabled,
    /// Another element would receive the click. The id is set if that element is in the tree.
    Covered(Option<NodeId>),
    /// The element cannot be scrolled into the viewport.
    OutOfReach,
}

pub trait Driver: Send {
    /// Waits for `wait`, then takes a snapshot of the element tree.
    fn observe(&mut self, wait: Wait, detail: Detail, limits: Limits) -> Result<Observation>;

    /// Captures the viewport, unmasked, with the caret hidden and animations frozen. The image may
    /// have a higher pixel density than the tree: compare its width with the tree's viewport.
    fn screenshot(&mut self, limits: Limits) -> Result<RgbImage>;

    /// Scrolls `target` into view and finds a point at which it receives pointer events.
    fn aim(&mut self, target: NodeId, limits: Limits) -> Result<Aim>;

    /// Like [`aim`](Self::aim), for the point at `offset` from the top left corner of `target`.
    fn aim_at(&mut self, _target: NodeId, _offset: Point, _limits: Limits) -> Result<Aim> {
        Err(Error::script("This driver does not support `position`."))
    }

    /// Sends `input` as one action. `target` is the element last passed to `aim`, if the input is for it.
    fn input(
        &mut self,
        input: &[Input],
        target: Option<NodeId>,
        limits: Limits,
    ) -> Result<Delivery>;

    /// Like [`input`](Self::input), for held keys and touch.
    fn perform_gesture(
        &mut self,
        _gesture: &Gesture,
        _target: Option<NodeId>,
        _limits: Limits,
    ) -> Result<Delivery> {
        Err(Error::script("This driver does not support held keys or touch gestures."))
    }

    /// The position of the last pointer move, if the driver tracks it.
    fn pointer_position(&self) -> Option<Point> {
        None
    }

    /// Focuses `target`. If it was not focused, the caret moves to the end of its text.
    fn focus(&mut self, target: NodeId, limits: Limits) -> Result<Delivery>;

    /// Replaces the value of the field `target` with `text`.
    fn fill(&mut self, target: NodeId, text: &str, limits: Limits) -> Result<Delivery>;

    /// Selects options of `target`, by their indices in its [`options`](crate::tree::Facts::options).
    fn choose(&mut self, _target: NodeId, _options: &[usize], _limits: Limits) -> Result<Delivery> {
        Err(Error::script("This driver does not support selecting options."))
    }

    /// Reads back the last action on `target`, and returns the reason why it has had no effect so
    /// far, if the driver can tell.
    fn find_missing_effect(&mut self, _target: NodeId, _limits: Limits) -> Result<Option<String>> {
        Ok(None)
    }

    /// Called when `target` has its new checked state while the action's work is pending. If that
    /// work restores the state, the driver may report it in [`Page::take_errors`].
    fn watch_checked_state(&mut self, _target: NodeId) {}

    /// Returns the details of the last observation.
    fn take_page_status(&mut self) -> PageStatus {
        PageStatus::default()
    }

    /// Called when the last action has made a positive assertion true. Its work then counts as
    /// pending only if [`Wait::Settled`] covers it.
    fn confirm_action(&mut self) {}

    /// Desktop-only operations.
    fn desktop(&mut self) -> Option<&mut dyn DesktopControl> {
        None
    }

    /// Data sources for artifacts. Without them, recorders use snapshots and screenshots.
    fn instrumentation(&mut self) -> Option<&mut dyn Instrumentation> {
        None
    }

    /// Browser-only operations.
    fn page(&mut self) -> Option<&mut dyn Page> {
        None
    }
}
