//! The actions available to the agent. Each built-in action maps to a script command.

use std::sync::Arc;

use serde_json::Value;

use super::vars::Vars;
use crate::commands::{self, CallContext, Element, ElementTarget, Scope, Session};
use crate::config::ScrollOptions;
use crate::driver::HistoryAction;
use crate::error::{Error, Result};
use crate::tree::{State, Tree};

/// Each built-in command, with its usage text for the controller's prompt.
pub const COMMANDS: [(&str, &str); 19] = [
    ("click", "clicks `element`"),
    ("double_click", "double-clicks `element`"),
    ("right_click", "opens the context menu of `element`"),
    ("hover", "moves the pointer over `element`"),
    ("mouse_down", "holds the button down on `element`"),
    ("mouse_up", "lets it go over `element`"),
    ("fill", "replaces the content of the field `element` with `text`"),
    ("clear", "empties the field `element`"),
    ("type", "types `text` key by key, into `element` or the focused one"),
    (
        "press",
        "presses the keys in `text`, such as Enter or ctrl+a, on `element` or the focused one",
    ),
    ("check", "ticks the checkbox, radio button or switch `element`"),
    ("uncheck", "unticks `element`"),
    ("select", "chooses the option `text` in the dropdown `element`"),
    ("drag_to", "drags `element` onto the element whose number is in `args`"),
    ("scroll_into_view", "brings `element` into the picture; no other action needs it first"),
    ("scroll", "scrolls the page, or `element`; `text` is up, down, left or right"),
    ("open", "opens the URL in `text`"),
    ("back", "returns to the previous page"),
    ("assert", "checks the claim in `text`, and tells you whether it holds"),
];

/// An action whose elements are resolved.
#[derive(Clone, Default)]
pub struct Action {
    /// One of [`COMMANDS`], or the name of a tool in the `actions` option.
    pub command: String,
    pub element: Option<Element>,
    /// The destination of `drag_to`.
    pub drop_target: Option<Element>,
    pub text: String,
    pub args: Value,
}

/// Why an action did not complete.
pub enum ActionError {
    /// The agent may not take the action. Nothing was sent to the app.
    Refused(Error),
    /// The command or tool returned an error.
    Failed(Error),
}

/// An action, with the snapshots taken before and after it.
pub struct ExecutedAction {
    pub action: Action,
    /// The index of the action's element in `before`.
    pub node: Option<usize>,
    /// The index of the drop target in `before`.
    pub drop_node: Option<usize>,
    /// The variables defined at that time. A tool's result is a variable only for later actions.
    pub vars: Vars,
    pub before: Arc<Tree>,
    pub after: Arc<Tree>,
}

pub fn is_built_in(command: &str) -> bool {
    COMMANDS.iter().any(|(name, _)| *name == command)
}

/// Whether `command` acts on the UI. `assert` and tools can succeed without changing it.
pub fn is_ui_action(command: &str) -> bool {
    is_built_in(command) && command != "assert"
}

/// Whether a UI change is the only evidence that `command` worked. The other commands verify their
/// own result, or can succeed without a change.
pub fn has_visible_effect(command: &str, text: &str) -> bool {
    matches!(command, "click" | "double_click" | "right_click" | "press" | "drag_to" | "mouse_up")
        || (command == "type" && text.contains('\n'))
}

/// Whether running `command` twice can have a different effect from running it once.
pub fn is_non_idempotent(command: &str) -> bool {
    has_visible_effect(command, "") || command == "type" || !is_built_in(command)
}

/// Whether `command` has a mandatory text argument.
pub fn requires_text(command: &str) -> bool {
    matches!(command, "fill" | "type" | "press" | "select" | "open" | "assert")
}

impl Action {
    /// Runs a built-in command. Returns a boolean for `assert`, and null for the others.
    pub fn execute(&self, session: &mut Session, context: &CallContext) -> Result<Value> {
        let Self { command, text, .. } = self;
        let parse_direction = || if text.is_empty() { "down" } else { text }.parse();
        let scroll_options = ScrollOptions { pages: Some(0.8), ..ScrollOptions::default() };
        match (command.as_str(), &self.element, &self.drop_target) {
            ("assert", ..) => {
                return Ok(commands::evaluate_assertion(
                    session,
                    context,
                    text,
                    &Scope::default(),
                    &Default::default(),
                )?
                .into());
            }
            ("open", ..) => commands::open(session, context, text),
            ("back", ..) => commands::traverse_history(session, context, HistoryAction::Back),
            ("type", None, _) => commands::type_text(session, context, text, &Default::default()),
            ("press", None, _) => commands::press(session, context, text),
            ("scroll", None, _) => {
                commands::scroll(session, context, parse_direction()?, &scroll_options)
            }
            ("scroll", Some(element), _) => {
                commands::scroll_in(session, context, element, parse_direction()?, &scroll_options)
            }
            ("type", Some(element), _) => {
                commands::type_into(session, context, element, text, &Default::default())
            }
            ("press", Some(element), _) => commands::press_on(session, context, element, text),
            ("click", Some(element), _) => commands::click(session, context, element),
            (name, Some(element), _) if let Some(action) = find_mouse_action(name) => {
                commands::use_mouse(session, context, action, element, &Default::default())
            }
            ("fill", Some(element), _) => commands::fill(session, context, element, text),
            ("clear", Some(element), _) => commands::clear(session, context, element),
            ("check", Some(element), _) => commands::set_checked(session, context, element, true),
            ("uncheck", Some(element), _) => {
                commands::set_checked(session, context, element, false)
            }
            ("select", Some(element), _) => {
                commands::select(session, context, element, std::slice::from_ref(text))
            }
            ("scroll_into_view", Some(element), _) => {
                commands::scroll_into_view(session, context, element)
            }
            ("drag_to", Some(element), Some(target)) => {
                commands::drag_to(session, context, element, target, &Default::default())
            }
            _ => Err(Error::script(format!("`{command}` requires a target element."))),
        }?;
        Ok(Value::Null)
    }
}

fn find_mouse_action(command: &str) -> Option<commands::MouseAction> {
    use commands::MouseAction::{DoubleClick, Down, Hover, RightClick, Up};
    [DoubleClick, RightClick, Hover, Down, Up]
        .into_iter()
        .find(|action| action.to_command().as_str() == command)
}

impl std::fmt::Display for Action {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.command)?;
        for element in self.element.iter().chain(&self.drop_target) {
            write!(formatter, " {}", element.description())?;
        }
        if !self.text.is_empty() {
            write!(formatter, " with {}", Value::from(self.text.as_str()))?;
        }
        if self.args.is_null() { Ok(()) } else { write!(formatter, " {}", self.args) }
    }
}

impl ActionError {
    /// A refusal of `subject`. `reason` is a clause without a final period.
    pub fn refuse(subject: &str, reason: &str) -> Self {
        Self::Refused(Error::action(subject, format!("Refused: {reason}.")))
    }

    pub fn into_error(self) -> Error {
        let (Self::Refused(error) | Self::Failed(error)) = self;
        error
    }
}

impl From<Error> for ActionError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl ExecutedAction {
    /// Sets `after` to `before`; the caller replaces it once the action has run. Fails if an element
    /// of `action` is no longer in `before`.
    pub fn new(action: Action, before: &Arc<Tree>, vars: &Vars) -> Result<Self> {
        let find_node = |element: &Option<Element>| match element {
            Some(element)
                if matches!(element.require_resolved()?.target, ElementTarget::Node { .. }) =>
            {
                element.find_index(before).map(Some)
            }
            _ => Ok(None),
        };
        let (mut node, drop_node) = (find_node(&action.element)?, find_node(&action.drop_target)?);
        // Record the focused field, so that a replay does not type into a different one.
        if action.element.is_none() && ["type", "press"].contains(&action.command.as_str()) {
            let is_focused_field =
                |index: &usize| before[*index].state.contains(State::FOCUSED | State::EDITABLE);
            node = before.get_node_range(None).find(is_focused_field);
        }
        let (before, after) = (before.clone(), before.clone());
        Ok(Self { action, node, drop_node, vars: vars.clone(), before, after })
    }
}
