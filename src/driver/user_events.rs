//! What a user does in a headed browser, and the toolbar that is shown meanwhile.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::dialog_action::DialogAction;
use crate::geometry::Point;
use crate::tree::Tree;

/// Reports a user's events in order. Dropping it removes the toolbar.
pub trait UserObserver: Send {
    /// Returns `None` if there is no event within `timeout`.
    fn receive_event(&self, timeout: Duration) -> Option<UserEvent>;

    fn set_toolbar(&self, state: &ToolbarState);

    /// Writes `text` to the system's clipboard, if the page of `tab_id` may do so.
    fn copy_text(&self, tab_id: &str, text: &str);
}

pub enum UserEvent {
    /// The first event. It lists the tabs in the order of opening.
    Started {
        tab_ids: Vec<String>,
        current_tab_id: String,
    },
    Input {
        tab_id: String,
        input: UserInput,
        target: Option<UserTarget>,
    },
    Tab {
        tab_id: String,
        event: TabEvent,
    },
    /// The user responded to an `alert`, `confirm`, `prompt` or `beforeunload` dialog.
    Dialog {
        kind: String,
        action: DialogAction,
    },
    DownloadStarted,
    /// The last tab or the browser has closed.
    Closed,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum UserInput {
    /// A button went down. `modifiers` are named as in the options of `click`.
    Click {
        button: MouseButton,
        modifiers: Vec<String>,
    },
    /// The last two clicks were a double click.
    DoubleClick,
    /// The last click only selected text.
    CancelClick,
    /// The last click was the start of a drag, which ended on the target.
    Drop,
    /// Reported after each edit, with the whole value.
    Fill {
        value: String,
        is_password: bool,
    },
    Select {
        labels: Vec<String>,
    },
    /// `is_focus_move` is true for a Tab key that the page did not handle.
    Press {
        keys: String,
        is_focus_move: bool,
    },
    Upload {
        files: Vec<UploadedFile>,
        is_drop: bool,
    },
    /// Follows `Upload` for each file, unless it is too large or its document has unloaded.
    FileContent {
        name: String,
        base64: String,
    },
    Command {
        command: ToolbarCommand,
    },
    /// The pointer rests on the target while a tool is active.
    PreviewTool,
    UseTool,
    /// The user wrote an assertion about the target's page.
    Assert {
        text: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseButton {
    Left,
    Middle,
    Right,
}

#[derive(Clone, Deserialize)]
pub struct UploadedFile {
    pub name: String,
    pub size: u64,
}

pub enum TabEvent {
    /// `is_popup` is true if a page opened it.
    Opened {
        is_popup: bool,
    },
    Closed {
        is_by_page: bool,
    },
    /// The user entered this URL in the address bar. A page's own navigations are not reported.
    Navigated(String),
    /// The user moved by this offset in the history. 0 is a reload.
    Traversed(isize),
}

/// An element, in the tree of its tab as it was before the page handled the input.
pub struct UserTarget {
    pub tree: Arc<Tree>,
    pub index: usize,
    /// The pointer's position in the tab's viewport.
    pub point: Option<Point>,
    /// Outermost first.
    pub hovers: Vec<HoverDependency>,
}

/// A target or its ancestor that is rendered only while the pointer is over another element.
pub struct HoverDependency {
    pub revealed_index: usize,
    /// Elements that reveal it, best first.
    pub trigger_indices: Vec<usize>,
}

/// What a click on the page does in place of reaching it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    AssertText,
    AssertState,
    Hover,
    Pick,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolbarCommand {
    Undo,
    Finish,
    Move,
    #[serde(untagged)]
    ToggleTool(Tool),
}

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct ToolbarState {
    /// If false, the toolbar only picks locators, and the driver keeps handling dialogs.
    pub is_recording: bool,
    pub is_hidden: bool,
    pub is_at_top: bool,
    pub tool: Option<Tool>,
    pub step_count: usize,
    pub status: String,
    pub is_warning: bool,
}
