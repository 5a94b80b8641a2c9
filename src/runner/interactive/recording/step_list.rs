//! Converts a user's events to steps, and merges those that one statement covers.

use super::step::{Click, Expression, Operation, Step};
use crate::driver::{
    DialogAction, MouseButton, TabEvent, UploadedFile, UserEvent, UserInput, UserTarget,
};
use crate::runner::interactive::element_locator::{
    LocatorResult, build_locator, find_clicked_node, locate_hover_trigger, locate_pointer_target,
};
use crate::tree::structure::index::TreeIndex;
use crate::tree::{Role, State};

const UNREADABLE_ELEMENT: &str = "an element that is not in the page's tree";

#[derive(Default)]
pub struct StepList {
    pub steps: Vec<Step>,
    /// The tabs that were open when the recording began, in the order of opening.
    pub initial_tab_ids: Vec<String>,
    pub initial_tab_id: String,
    /// Whether the last click was recorded, so that a later event may amend it.
    has_open_click: bool,
}

impl StepList {
    pub fn add_event(&mut self, event: UserEvent) {
        match event {
            UserEvent::Started { tab_ids, current_tab_id } => {
                (self.initial_tab_ids, self.initial_tab_id) = (tab_ids, current_tab_id);
            }
            UserEvent::Input { tab_id, input, target } => self.add_input(tab_id, input, target),
            UserEvent::Tab { tab_id, event } => {
                let operation = match event {
                    TabEvent::Opened { is_popup: false } => return,
                    TabEvent::Opened { is_popup: true } => Operation::PopupOpened,
                    TabEvent::Closed { is_by_page: true } => Operation::PopupClosed,
                    TabEvent::Closed { is_by_page: false } => Operation::CloseTab,
                    TabEvent::Navigated(url) => Operation::Open(url),
                    TabEvent::Traversed(offset) => Operation::Traverse(offset),
                };
                self.steps.push(Step::new(tab_id, operation));
            }
            UserEvent::Dialog { kind, action } => {
                let action = match action {
                    DialogAction::Accept(text) => {
                        DialogAction::Accept(text.filter(|_| kind == "prompt"))
                    }
                    DialogAction::Dismiss if kind == "alert" => DialogAction::Accept(None),
                    DialogAction::Dismiss => DialogAction::Dismiss,
                };
                self.find_last_action()
                    .into_iter()
                    .for_each(|step| step.dialog_actions.push(action.clone()));
            }
            UserEvent::DownloadStarted => {
                self.find_last_action().into_iter().for_each(|step| step.starts_download = true);
            }
            // Closing the window closes each of its tabs.
            UserEvent::Closed => {
                let is_close = |step: &mut Step| {
                    matches!(step.operation, Operation::CloseTab | Operation::PopupClosed)
                };
                while self.steps.pop_if(is_close).is_some() {}
            }
        }
    }

    pub fn add_statement(&mut self, tab_id: String, text: String, target: &UserTarget) {
        let hovers = self.list_hovers(target);
        self.steps.push(Step { hovers, ..Step::new(tab_id, Operation::Statement(text)) });
    }

    pub fn remove_last_step(&mut self) {
        if let Some(index) = self.steps.iter().rposition(Step::has_statement) {
            self.steps.remove(index);
        }
    }

    fn find_last_action(&mut self) -> Option<&mut Step> {
        self.steps.iter_mut().rfind(|step| step.has_statement())
    }

    fn add_input(&mut self, tab_id: String, input: UserInput, target: Option<UserTarget>) {
        let target = target.as_ref();
        match input {
            UserInput::Click { button, modifiers } => {
                self.add_click(tab_id, button, modifiers, target)
            }
            UserInput::DoubleClick => self.merge_double_click(),
            UserInput::CancelClick => drop(self.take_open_click()),
            UserInput::Drop => self.convert_click_to_drag(target),
            UserInput::Fill { value, is_password } => {
                self.add_field_input(tab_id, Operation::Fill { value, is_password }, target);
            }
            UserInput::Select { labels } => {
                self.add_field_input(tab_id, Operation::Select(labels), target)
            }
            UserInput::Press { keys, is_focus_move } => {
                self.add_key(tab_id, keys, is_focus_move, target)
            }
            UserInput::Upload { files, is_drop } => self.add_upload(tab_id, files, is_drop, target),
            UserInput::FileContent { .. }
            | UserInput::Command { .. }
            | UserInput::PreviewTool
            | UserInput::UseTool
            | UserInput::Assert { .. } => {}
        }
    }

    fn add_click(
        &mut self,
        tab_id: String,
        button: MouseButton,
        modifiers: Vec<String>,
        target: Option<&UserTarget>,
    ) {
        let node = target.map(|target| {
            &target.tree[find_clicked_node(&TreeIndex::new(&target.tree, &[]), target.index)]
        });
        let (role, state) = node.map(|node| (node.role, node.state)).unwrap_or_default();
        // `click` would wait for the element to become enabled.
        self.has_open_click = !state.intersects(State::DISABLED);
        if !self.has_open_click {
            return;
        }
        let (locator, position) = target.map(locate_pointer_target).unzip();
        let (is_plain, is_checked) =
            (button == MouseButton::Left && modifiers.is_empty(), state.contains(State::CHECKED));
        let is_toggle = matches!(role, Role::Checkbox | Role::Switch)
            && !state.contains(State::MIXED)
            || role == Role::Radio && !is_checked;
        let is_focus_only = is_plain
            && state.contains(State::EDITABLE)
            && role != Role::Combobox
            && !state.intersects(State::HAS_POPUP | State::READ_ONLY);
        let operation = match is_plain && is_toggle {
            true => Operation::SetChecked(!is_checked),
            false => Operation::Click(Click {
                button,
                modifiers,
                position: position.flatten(),
                is_double: false,
                is_focus_only,
            }),
        };
        let step = self.build_step(tab_id, operation, target, locator);
        self.steps.push(Step { node_id: node.map(|node| node.id), ..step });
    }

    fn take_open_click(&mut self) -> Option<Step> {
        let has_open_click = std::mem::take(&mut self.has_open_click);
        self.steps.pop_if(|step| {
            has_open_click
                && matches!(step.operation, Operation::Click(_) | Operation::SetChecked(_))
        })
    }

    fn merge_double_click(&mut self) {
        if let [.., first, second] = &mut self.steps[..]
            && first.node_id == second.node_id
            && !second.has_side_effect()
            && let (Operation::Click(click), Operation::Click(_)) =
                (&mut first.operation, &second.operation)
        {
            click.is_double = true;
            self.steps.pop();
        }
    }

    fn convert_click_to_drag(&mut self, target: Option<&UserTarget>) {
        let Some(step) = self.take_open_click() else { return };
        let position = match &step.operation {
            Operation::Click(click) => click.position,
            _ => None,
        };
        let (locator, target_position) = target.map(locate_pointer_target).unzip();
        let (target, target_position) = (to_expression(locator), target_position.flatten());
        self.steps.push(Step {
            operation: Operation::DragTo { position, target, target_position },
            ..step
        });
    }

    fn add_field_input(
        &mut self,
        tab_id: String,
        operation: Operation,
        target: Option<&UserTarget>,
    ) {
        let node_id = target.map(|target| target.tree[target.index].id);
        if let Some(step) = self.steps.last_mut()
            && step.node_id == node_id
            && !step.has_side_effect()
            && matches!(
                step.operation,
                Operation::Fill { .. }
                    | Operation::Select(_)
                    | Operation::Click(Click { is_focus_only: true, .. })
            )
        {
            step.operation = operation;
            return;
        }
        self.remove_focus_moves();
        let locator = target.map(|target| build_locator(&target.tree, target.index));
        self.steps.push(self.build_step(tab_id, operation, target, locator));
    }

    /// A key on a control names it, so that it does not depend on the steps that moved the focus.
    fn add_key(
        &mut self,
        tab_id: String,
        keys: String,
        is_focus_move: bool,
        target: Option<&UserTarget>,
    ) {
        let node_id = target.map(|target| target.tree[target.index].id);
        let is_focused_by_last_step = self.steps.last().is_some_and(|step| step.node_id == node_id);
        let control = target.filter(|target| {
            !is_focus_move
                && !is_focused_by_last_step
                && target.tree[target.index].role.is_control()
        });
        let locator = control.and_then(|target| build_locator(&target.tree, target.index).ok());
        if locator.is_some() {
            self.remove_focus_moves();
        }
        let step = Step::new(tab_id, Operation::Press { keys, is_focus_move });
        let element = locator.map(|locator| Ok(locator.expression));
        self.steps.push(Step { element, node_id: node_id.filter(|_| !is_focus_move), ..step });
    }

    /// `upload` itself clicks the element that opens the file chooser.
    fn add_upload(
        &mut self,
        tab_id: String,
        files: Vec<UploadedFile>,
        is_drop: bool,
        target: Option<&UserTarget>,
    ) {
        let opens_chooser = |step: &&mut Step| {
            !is_drop
                && step.element.is_some()
                && matches!(step.operation, Operation::Click(_) | Operation::Press { .. })
        };
        match self.steps.last_mut().filter(opens_chooser) {
            Some(step) => step.operation = Operation::Upload(files),
            None => {
                let locator = target.map(|target| locate_pointer_target(target).0);
                self.steps.push(self.build_step(tab_id, Operation::Upload(files), target, locator));
            }
        }
    }

    fn remove_focus_moves(&mut self) {
        let is_focus_move = |step: &mut Step| {
            matches!(step.operation, Operation::Press { is_focus_move: true, .. })
                && !step.has_side_effect()
        };
        while self.steps.pop_if(is_focus_move).is_some() {}
    }

    fn build_step(
        &self,
        tab_id: String,
        operation: Operation,
        target: Option<&UserTarget>,
        locator: Option<LocatorResult>,
    ) -> Step {
        Step {
            hovers: target.map(|target| self.list_hovers(target)).unwrap_or_default(),
            element: Some(to_expression(locator)),
            node_id: target.map(|target| target.tree[target.index].id),
            ..Step::new(tab_id, operation)
        }
    }

    /// Omits the hover that the previous step has already performed.
    fn list_hovers(&self, target: &UserTarget) -> Vec<Expression> {
        let is_hovered = |expression: &Expression| match (self.steps.last(), expression) {
            (Some(Step { operation: Operation::Statement(text), .. }), Ok(expression)) => {
                text.strip_suffix(".hover();") == Some(expression)
            }
            (Some(Step { operation: Operation::Click(_), element: Some(element), .. }), _) => {
                element == expression
            }
            _ => false,
        };
        let locators = target.hovers.iter().map(|hover| locate_hover_trigger(&target.tree, hover));
        locators.map(|locator| to_expression(Some(locator))).skip_while(is_hovered).collect()
    }
}

fn to_expression(locator: Option<LocatorResult>) -> Expression {
    locator.unwrap_or_else(|| Err(UNREADABLE_ELEMENT.into())).map(|locator| locator.expression)
}
