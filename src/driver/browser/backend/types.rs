//! Parameters and results of backend commands.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::driver::{Button, KeyCombination, Modifiers};
use crate::error::{Error, Result};
use crate::geometry::Point;

pub type FrameId = String;

/// A tab's id is the id of its main frame.
pub type TabId = FrameId;

/// Identifies the frame or the worker in which code runs.
pub type SourceId = String;

pub type Headers = BTreeMap<String, String>;

/// Identifies a DOM node in every execution context of its document. Only the backend interprets it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NodeReference(Value);

/// Identifies a JavaScript object in one execution context.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ObjectHandle(String);

/// The outcome of a script.
pub enum Evaluation {
    /// The return value, if it is a string.
    Returned(Option<String>),
    /// The exception's description.
    Threw(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ContextLifetime {
    /// The browser disposes of the context when the connection closes.
    Connection,
    Persistent,
}

#[derive(Clone, Copy)]
pub enum DownloadBehavior<'a> {
    Deny,
    BrowserDefault,
    /// Saves each download in this directory, with its id as the file name.
    SaveById(&'a Path),
    /// Saves each download in this directory under its suggested name, replacing an existing file.
    Overwrite(&'a Path),
}

#[derive(Clone, Copy)]
pub enum InputEvent<'a> {
    /// `modifiers` are the keys that are down.
    Mouse {
        action: MouseAction,
        position: Point,
        modifiers: Modifiers,
    },
    /// `held` are the other modifiers that are down.
    Keys {
        combination: KeyCombination,
        transition: KeyTransition,
        held: Modifiers,
    },
    Touch {
        phase: TouchPhase,
        position: Point,
        modifiers: Modifiers,
    },
    /// Replaces the selection in one `input` event, without key events.
    InsertText(&'a str),
}

#[derive(Clone, Copy)]
pub enum MouseAction {
    Move { pressed_button: Option<Button> },
    Down { button: Button, click_count: u8 },
    Up { button: Button, click_count: u8 },
    Wheel { delta: Point },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyTransition {
    /// Presses the modifiers and the key, then releases each of them.
    Press,
    Down,
    /// As `Down`, for a key that is already down.
    Repeat,
    Up,
}

#[derive(Clone, Copy)]
pub enum TouchPhase {
    Start,
    Move,
    End,
    /// `zoom` is the page's pinch zoom.
    LongPressStart {
        zoom: f64,
    },
    LongPressEnd {
        zoom: f64,
    },
    /// Follows each gesture after the page has processed it, so that the next is independent of it.
    Reset,
}

/// A file chooser that the backend intercepted.
pub struct FileChooser {
    /// The backend's routing id for the document that opened it.
    pub target: String,
    /// `None` if it was not opened by an `<input type=file>`.
    pub input: Option<NodeReference>,
    pub allows_multiple: bool,
}

impl FileChooser {
    pub fn require_input(&self) -> Result<&NodeReference> {
        self.input.as_ref().ok_or_else(|| {
            Error::action("", "its file chooser does not belong to an <input type=file>")
        })
    }
}

#[derive(Default)]
pub struct TabInfo {
    pub url: String,
    pub title: String,
}

pub struct SessionHistory {
    pub current_index: usize,
    pub entries: Vec<HistoryEntry>,
}

pub struct HistoryEntry {
    /// Only the backend interprets it.
    pub id: i64,
    pub url: String,
}
