//! One recorded step, before it is rendered as a statement.

use crate::driver::{DialogAction, MouseButton, UploadedFile};
use crate::geometry::Point;
use crate::tree::NodeId;

/// The expression that finds an element, or else the description of an element that has no locator.
pub type Expression = Result<String, String>;

pub struct Step {
    pub tab_id: String,
    /// The elements to hover over first.
    pub hovers: Vec<Expression>,
    /// `None` for an operation on the tab, or on the focused element.
    pub element: Option<Expression>,
    pub node_id: Option<NodeId>,
    pub operation: Operation,
    /// The responses to the dialogs that the step opened.
    pub dialog_actions: Vec<DialogAction>,
    pub starts_download: bool,
}

pub enum Operation {
    Click(Click),
    SetChecked(bool),
    DragTo {
        position: Option<Point>,
        target: Expression,
        target_position: Option<Point>,
    },
    Fill {
        value: String,
        is_password: bool,
    },
    Select(Vec<String>),
    Press {
        keys: String,
        is_focus_move: bool,
    },
    Upload(Vec<UploadedFile>),
    /// A whole statement, from a tool.
    Statement(String),
    Open(String),
    /// Moves by this offset in the history. 0 is a reload.
    Traverse(isize),
    CloseTab,
    /// The page opened the tab, which needs no statement.
    PopupOpened,
    PopupClosed,
}

pub struct Click {
    pub button: MouseButton,
    pub modifiers: Vec<String>,
    pub position: Option<Point>,
    pub is_double: bool,
    /// Whether it only puts the caret in a text field, which `fill` also does.
    pub is_focus_only: bool,
}

impl Step {
    pub fn new(tab_id: String, operation: Operation) -> Self {
        let (hovers, element, node_id, dialog_actions, starts_download) = Default::default();
        Self { tab_id, hovers, element, node_id, operation, dialog_actions, starts_download }
    }

    pub fn has_statement(&self) -> bool {
        !matches!(self.operation, Operation::PopupOpened | Operation::PopupClosed)
    }

    /// Whether the step is known to have done more than its operation says.
    pub fn has_side_effect(&self) -> bool {
        !self.dialog_actions.is_empty() || self.starts_download
    }
}
