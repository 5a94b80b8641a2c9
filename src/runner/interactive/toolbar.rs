//! The logic of the toolbar that `tdscript record` and `pause` show.

use std::time::Duration;

use super::element_assertion::{
    build_state_assertion, build_text_assertion, check_written_assertion,
};
use super::element_locator::locate_pointer_target;
use crate::driver::{
    Tool, ToolbarCommand, ToolbarState, UserEvent, UserInput, UserObserver, UserTarget,
};
use crate::secret::Secrets;

pub struct Toolbar {
    observer: Box<dyn UserObserver>,
    state: ToolbarState,
    secrets: Secrets,
    /// An event that was received in order to skip an outdated preview.
    next_event: Option<UserEvent>,
}

pub enum ToolbarOutput {
    /// An event that is not meant for the toolbar.
    Event(UserEvent),
    /// The redacted expression of the element that the user picked.
    Picked(String),
    /// A statement about `target` that the user added with a tool.
    Statement {
        tab_id: String,
        text: String,
        target: UserTarget,
    },
    Undo,
    Finish,
}

impl Toolbar {
    pub fn new(observer: Box<dyn UserObserver>, state: ToolbarState, secrets: Secrets) -> Self {
        Self { observer, state, secrets, next_event: None }
    }

    /// Handles at most one event, for which it waits up to `timeout`.
    pub fn receive_output(&mut self, timeout: Duration) -> Option<ToolbarOutput> {
        let event = self.next_event.take().or_else(|| self.observer.receive_event(timeout))?;
        let UserEvent::Input { tab_id, input, target } = event else {
            return Some(ToolbarOutput::Event(event));
        };
        let result = match (input, target, self.state.tool) {
            (UserInput::Command { command }, ..) => return self.execute_command(command),
            (UserInput::PreviewTool, Some(target), Some(tool)) => {
                self.preview_tool(tool, &target);
                return None;
            }
            (UserInput::UseTool, Some(target), Some(tool)) => {
                apply_tool(tool, &target).map(|text| (text, target))
            }
            (UserInput::Assert { text }, Some(target), _) => {
                self.state.tool = None;
                check_written_assertion(&target.tree, &text).map(|text| (text, target))
            }
            (UserInput::PreviewTool | UserInput::UseTool | UserInput::Assert { .. }, ..) => {
                return None;
            }
            (input, target, _) => {
                return Some(ToolbarOutput::Event(UserEvent::Input { tab_id, input, target }));
            }
        };
        let (text, target) = result.inspect_err(|reason| self.set_status(reason, true)).ok()?;
        if self.state.tool.take() != Some(Tool::Pick) {
            return Some(ToolbarOutput::Statement { tab_id, text, target });
        }
        let expression = self.secrets.redact(&text);
        self.observer.copy_text(&tab_id, &expression);
        self.set_status(&expression, false);
        Some(ToolbarOutput::Picked(expression))
    }

    pub fn set_status(&mut self, text: &str, is_warning: bool) {
        (self.state.status, self.state.is_warning) = (self.secrets.redact(text), is_warning);
        self.observer.set_toolbar(&self.state);
    }

    /// The next call of [`set_status`](Self::set_status) shows it.
    pub fn set_step_count(&mut self, step_count: usize) {
        self.state.step_count = step_count;
    }

    /// A hidden toolbar covers no element, and is in no screenshot.
    pub fn set_hidden(&mut self, is_hidden: bool) {
        (self.state.is_hidden, self.state.tool) = (is_hidden, None);
        self.observer.set_toolbar(&self.state);
    }

    fn execute_command(&mut self, command: ToolbarCommand) -> Option<ToolbarOutput> {
        match command {
            ToolbarCommand::Undo => return Some(ToolbarOutput::Undo),
            ToolbarCommand::Finish => return Some(ToolbarOutput::Finish),
            ToolbarCommand::Move => {
                self.state.is_at_top ^= true;
                self.observer.set_toolbar(&self.state);
            }
            ToolbarCommand::ToggleTool(tool) if self.state.tool == Some(tool) => {
                self.state.tool = None;
                self.set_status("Canceled.", false);
            }
            ToolbarCommand::ToggleTool(tool) => {
                self.state.tool = Some(tool);
                self.set_status("Click an element, or press Escape.", false);
            }
        }
        None
    }

    fn preview_tool(&mut self, tool: Tool, target: &UserTarget) {
        self.next_event = self.observer.receive_event(Duration::ZERO);
        if self.next_event.is_none() {
            let result = apply_tool(tool, target);
            let (Ok(text) | Err(text)) = &result;
            self.set_status(text, result.is_err());
        }
    }
}

/// Returns an expression for `Tool::Pick`, and otherwise a statement. The error is a sentence.
fn apply_tool(tool: Tool, target: &UserTarget) -> Result<String, String> {
    let build_expression = || match locate_pointer_target(target).0 {
        Ok(locator) => Ok(locator.expression),
        Err(element) => Err(format!("There is no locator for {element}.")),
    };
    match tool {
        Tool::AssertText => build_text_assertion(&target.tree, target.index),
        Tool::AssertState => build_state_assertion(&target.tree, target.index),
        Tool::Hover => Ok(format!("{}.hover();", build_expression()?)),
        Tool::Pick => build_expression(),
    }
}
