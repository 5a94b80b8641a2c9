//! The response to a page's dialog.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DialogAction {
    /// With the text to enter in a `prompt()`.
    Accept(Option<String>),
    Dismiss,
}
