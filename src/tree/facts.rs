//! The properties that a driver reports for one element.

use serde::{Deserialize, Deserializer};

use super::role::Role;

/// Fields that don't apply are empty.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub role: Role,
    pub role_source: RoleSource,
    /// The accessible name.
    pub name: String,
    /// Whether `name` is from `aria-label` or `aria-labelledby`.
    pub has_author_name: bool,
    /// The node's own text, with the spaces at its ends. Where text and elements are mixed, each run
    /// of text is a child with [`Role::Text`] instead. See [`Tree::text_of`](super::Tree::text_of).
    pub text: String,
    /// A field's content, a dropdown's chosen labels, or a slider's or progress bar's number. `None`
    /// for a code editor whose text cannot be read whole.
    pub value: Option<String>,
    pub state: State,
    pub placeholder: String,
    /// A field's `maxlength`, in UTF-16 code units.
    pub max_length: Option<usize>,
    /// The `title`, or another tooltip.
    pub tooltip: String,
    /// The HTML tag in lower case, or the toolkit's own name for the role.
    pub tag: String,
    /// The `type` of an `<input>` or `<button>`.
    pub input_type: String,
    /// Its identifiers, separated by spaces: classes, `id`, `name`, test id and icon name.
    pub hints: String,
    pub identifiers: Identifiers,
    /// A link's target or an image's source.
    pub url: String,
    /// A heading's level.
    pub level: u8,
    /// The number of columns that a cell spans, if greater than 1.
    pub column_span: u16,
    /// The number of rows that a cell spans, if greater than 1.
    pub row_span: u16,
    /// A cell's 1-based `aria-colindex`, or 0.
    pub column_index: u16,
    /// A column header's `aria-sort`.
    pub sort: Option<SortDirection>,
    /// The labels of a native select's options, or the suggestions of an input's `<datalist>`.
    pub options: Vec<String>,
    pub editor: Option<EditorKind>,
    /// Whether a short animation is about to hide it.
    pub is_fading_out: bool,
    /// What the element's markup alone declares, where the driver has replaced some of it.
    pub markup: Option<Box<MarkupFacts>>,
    /// The computed style. Present only in a snapshot taken with [`Detail::Look`](crate::driver::Detail::Look).
    pub look: Option<ComputedStyle>,
}

impl Facts {
    /// Whether the node is a `<select>`, whose options the driver chooses directly.
    pub(crate) fn is_native_select(&self) -> bool {
        self.tag == "select"
    }

    pub(crate) fn is_video(&self) -> bool {
        self.tag == "video"
    }

    /// Whether the node displays its name and has no text of its own, as an `<input type=submit>`
    /// and a desktop button do.
    pub(crate) fn displays_name(&self) -> bool {
        self.role == Role::Button && self.tag != "button"
    }

    /// Formats the tag and the identifiers, for a node without a name: `<div backdrop>`.
    pub(crate) fn format_markup(&self) -> String {
        format!("<{}>", format!("{} {}", self.tag, self.hints).trim())
    }

    /// Whether the node paints anything other than text.
    pub fn has_visual_content(&self) -> bool {
        self.role.is_control()
            || matches!(self.role, Role::Image | Role::Canvas | Role::ProgressBar | Role::Meter)
            || self.state.intersects(State::GRAPHIC | State::OPAQUE | State::BOXED)
    }
}

/// The origin of a node's [`Role`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoleSource {
    /// The HTML tag, or the toolkit.
    #[default]
    Implicit,
    /// A `role` attribute, or `ElementInternals`.
    Explicit,
    /// The structure of a custom dropdown or a code editor.
    Inferred,
}

/// The names that a developer gave an element, as written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Identifiers {
    pub id: String,
    /// Separated by whitespace.
    pub classes: String,
    pub name: String,
    /// `data-testid`, `data-test` or `data-cy`.
    pub test_id: String,
    /// `icon`, `data-icon`, or the id of the symbol that an SVG uses.
    pub icon: String,
    /// The text that an icon font draws as one glyph, such as `star_border`. It is not in `text`.
    pub ligature: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SortDirection {
    Ascending,
    Descending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EditorKind {
    /// Monaco, CodeMirror or Ace.
    Code,
    /// A `contenteditable` element or an editable document.
    RichText,
}

/// The [`Facts`] of the same names, without `ElementInternals` and before any widget is recognized.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct MarkupFacts {
    pub role: Role,
    pub name: String,
    pub text: String,
    pub value: Option<String>,
    pub state: State,
}

/// Computed colors and images.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct ComputedStyle {
    pub color: Option<Rgb>,
    /// `None` if it is transparent.
    pub background: Option<Rgb>,
    pub border: Option<Rgb>,
    /// Other painted content, as an uninterpreted string: background images, pseudo-elements, SVG paint.
    pub paint: String,
    /// A digest of the pixels of a canvas or an image. It is empty for other elements, and
    /// [`UNREADABLE_PIXELS`](Self::UNREADABLE_PIXELS) if the driver cannot read them.
    pub pixel_digest: String,
}

impl ComputedStyle {
    pub const UNREADABLE_PIXELS: &str = "unreadable";
}

pub type Rgb = [u8; 3];

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct State: u32 {
        const DISABLED = 1;
        const CHECKED = 1 << 1;
        const MIXED = 1 << 2;
        const SELECTED = 1 << 3;
        const EXPANDED = 1 << 4;
        /// Expandable and not expanded. With neither flag, it is not known to be expandable.
        const COLLAPSED = 1 << 5;
        const FOCUSED = 1 << 6;
        const READ_ONLY = 1 << 7;
        const REQUIRED = 1 << 8;
        const INVALID = 1 << 9;
        const PRESSED = 1 << 10;
        /// `aria-current`.
        const CURRENT = 1 << 11;
        const BUSY = 1 << 12;
        const MODAL = 1 << 13;
        /// Accepts text input.
        const EDITABLE = 1 << 14;
        const PASSWORD = 1 << 15;
        const MULTIPLE = 1 << 16;
        /// Has its own pointer cursor or a click handler, regardless of role.
        const CLICKABLE = 1 << 17;
        /// Has inline layout, so no space separates its text from that of its siblings.
        const INLINE = 1 << 18;
        const SCROLLABLE = 1 << 19;
        /// Has a border, shadow or background of its own, as a card or panel does.
        const BOXED = 1 << 20;
        /// Draws an image or icon: a background image, a mask or a glyph in a pseudo-element.
        const GRAPHIC = 1 << 21;
        /// Is `position: fixed` or `sticky`.
        const PINNED = 1 << 22;
        /// Is visible but not interactive: inert, or behind a modal dialog.
        const INERT = 1 << 23;
        /// Read by OCR with low confidence.
        const UNCERTAIN = 1 << 24;
        /// Shows content that the tree cannot list: a canvas, a video, a window with no
        /// accessibility tree.
        const OPAQUE = 1 << 25;
        /// Scrolled out of a scrolling ancestor's box.
        const SCROLLED_AWAY = 1 << 26;
        /// Follows a `<br>`.
        const AFTER_BREAK = 1 << 27;
        /// Is painted under an opaque element that fills the viewport: neither visible nor absent.
        const COVERED = 1 << 28;
        /// `aria-haspopup`.
        const HAS_POPUP = 1 << 29;
        /// `aria-selected`, `aria-checked`, `aria-pressed` or `aria-current` is explicitly false.
        const UNSELECTED = 1 << 30;
        /// Its text has a line through it.
        const STRUCK = 1 << 31;
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // JavaScript's bitwise operators return signed 32-bit integers.
        i64::deserialize(deserializer).map(|bits| Self::from_bits_truncate(bits as u32))
    }
}

const STATE_LABELS: [(State, &str); 17] = [
    (State::DISABLED, "disabled"),
    (State::CHECKED, "checked"),
    (State::MIXED, "partly-checked"),
    (State::SELECTED, "selected"),
    (State::EXPANDED, "expanded"),
    (State::COLLAPSED, "collapsed"),
    (State::FOCUSED, "focused"),
    (State::READ_ONLY, "read-only"),
    (State::REQUIRED, "required"),
    (State::INVALID, "invalid"),
    (State::PRESSED, "pressed"),
    (State::CURRENT, "current"),
    (State::BUSY, "busy"),
    (State::MODAL, "modal"),
    (State::PASSWORD, "password"),
    (State::INERT, "behind-a-dialog"),
    (State::UNCERTAIN, "hard-to-read"),
];

impl State {
    /// The labels of the flags that are set, for messages and prompts. Layout flags have no label.
    pub fn labels(self) -> impl Iterator<Item = &'static str> {
        STATE_LABELS
            .into_iter()
            .filter(move |(state, _)| self.contains(*state))
            .map(|(_, label)| label)
    }
}
