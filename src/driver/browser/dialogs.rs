//! Decides the response to a page's dialogs.

use super::backend::DialogRequest;
use crate::driver::{Dialog, DialogAction};

/// Bounds the memory used for a page that opens alerts in a loop.
const MAX_ALERTS: usize = 100;

#[derive(Default)]
pub struct DialogHandler {
    /// The action that the test set with `on_dialog`.
    action: Option<DialogAction>,
    last_dialog: Option<Dialog>,
    alerts: Vec<String>,
}

impl DialogHandler {
    pub fn set_action(&mut self, action: DialogAction) {
        self.action = Some(action);
    }

    pub fn last_dialog(&self) -> Option<&Dialog> {
        self.last_dialog.as_ref()
    }

    /// Returns the messages of the `alert` dialogs since the previous call.
    pub fn take_alerts(&mut self) -> Vec<String> {
        std::mem::take(&mut self.alerts)
    }

    /// Returns the action, and a notice if the test did not expect the dialog.
    pub fn handle_dialog(
        &mut self,
        DialogRequest { kind, message }: DialogRequest,
    ) -> (DialogAction, Option<String>) {
        let (action, notice) = match &self.action {
            Some(action) => (action.clone(), None),
            // Dismissing it would cancel the navigation that the test requested.
            None if kind == "beforeunload" => (DialogAction::Accept(None), None),
            None => (
                DialogAction::Dismiss,
                Some(format!("Dismissed an unexpected {kind} dialog: \"{message}\".")),
            ),
        };
        if kind == "alert" && self.alerts.len() < MAX_ALERTS {
            self.alerts.push(message.clone());
        }
        self.last_dialog =
            Some(Dialog { kind, message, accepted: action != DialogAction::Dismiss });
        (action, notice)
    }
}
