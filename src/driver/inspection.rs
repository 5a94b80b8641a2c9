//! What a test reads from a page, other than the element tree.

use serde::{Deserialize, Serialize};

use super::limits::Limits;
use crate::error::Result;
use crate::tree::NodeId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ConsoleLevel {
    Debug,
    Log,
    Info,
    Warning,
    Error,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ConsoleMessage {
    pub level: ConsoleLevel,
    pub text: String,
}

/// The computed value of a CSS property.
#[derive(Debug, Clone, Deserialize)]
pub struct StyleValue {
    pub value: String,
    /// Whether it equals the expected value. `None` if the two cannot be compared.
    pub is_expected: Option<bool>,
    /// A transition is still changing the value.
    pub is_changing: bool,
}

/// One run of axe-core.
#[derive(Debug, Clone, Copy)]
pub struct AccessibilityQuery<'a> {
    /// The content of `axe.min.js`.
    pub axe_source: &'a str,
    pub within: Option<NodeId>,
    pub ignored: &'a [NodeId],
    /// If `tags` and `rules` are both empty, axe-core's default rules run.
    pub tags: &'a [String],
    pub rules: &'a [String],
    pub disabled_rules: &'a [String],
}

/// An accessibility rule that some elements violate.
#[derive(Debug, Clone, Deserialize)]
pub struct AccessibilityViolation {
    pub rule: String,
    pub impact: String,
    pub description: String,
    pub help_url: String,
    /// A CSS selector for each element.
    pub selectors: Vec<String>,
}

/// Reading never counts as an action.
pub trait Inspection {
    /// The console calls and uncaught exceptions of the test, oldest first.
    fn list_console_messages(&self) -> Vec<ConsoleMessage>;

    /// Whether the page's shortcuts use Command in place of Control.
    fn is_macos(&mut self, limits: Limits) -> Result<bool>;

    /// Returns `Some(None)` if the attribute `name` is absent, and `None` if `element` is detached.
    fn read_attribute(
        &mut self,
        element: NodeId,
        name: &str,
        limits: Limits,
    ) -> Result<Option<Option<String>>>;

    /// Returns `None` if `element` is detached. Fails if `name` or `expected` is not valid CSS.
    fn read_style(
        &mut self,
        element: NodeId,
        name: &str,
        expected: Option<&str>,
        limits: Limits,
    ) -> Result<Option<StyleValue>>;

    /// Returns `None` if the page changed documents during the run.
    fn find_accessibility_violations(
        &mut self,
        query: AccessibilityQuery,
        limits: Limits,
    ) -> Result<Option<Vec<AccessibilityViolation>>>;
}
