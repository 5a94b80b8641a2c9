//! Focuses a form field, enters its value and reads it back.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::element::{begin_call_on_node, call_on_node};
use super::execution_context::InjectedCall;
use super::file_transfer::{choose_files, take_file_chooser};
use super::input::{insert_text, send_input};
use super::input_state::InputState;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use crate::driver::{Delivery, Input, Limits};
use crate::error::{ActionFailure, Error, Result};
use crate::tree::NodeId;

/// The length of a year, the longest segment of a date field.
const MAX_SEGMENT_LENGTH: usize = 4;

/// One action on the form field `node_id`.
pub struct Field<'a> {
    pub page: &'a PageSession,
    pub snapshotter: &'a mut Snapshotter,
    pub input_state: &'a mut InputState,
    pub node_id: NodeId,
    pub limits: Limits<'a>,
}

/// The result of a function of `injected/utility/fields.js`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum FieldResult {
    Done,
    Missed,
    NeedsInput,
    NeedsSegments(Vec<String>),
    Rejected(String),
    NoEffect(String),
}

impl Field<'_> {
    pub fn focus(&mut self) -> Result<Delivery> {
        self.update_field("focusField", Value::Null)?.into_delivery()
    }

    pub fn fill(&mut self, text: &str) -> Result<Delivery> {
        let (result, confirmation) = self.set_value("prepareFill", text.into())?;
        let delivery = match result {
            FieldResult::NeedsSegments(parts) => return self.type_segments(parts),
            FieldResult::NeedsInput if text.is_empty() => {
                self.send_keys(&[Input::Press("Delete".parse()?)])?
            }
            FieldResult::NeedsInput => insert_text(self.page, self.snapshotter, text, self.limits)?,
            result => result.into_delivery()?,
        };
        self.confirm_value(delivery, confirmation)
    }

    pub fn select_options(&mut self, indices: &[usize]) -> Result<Delivery> {
        let (result, confirmation) = self.set_value("selectOptions", indices.into())?;
        self.confirm_value(result.into_delivery()?, confirmation)
    }

    /// Selects `files` in the file chooser that `click` opens, or else drops them on the element.
    pub fn upload(&mut self, click: &[Input], files: &[PathBuf]) -> Result<Delivery> {
        let Self { page, limits, .. } = *self;
        page.lock_state().file_chooser = None;
        if send_input(page, self.snapshotter, self.input_state, click, true, limits)?
            == Delivery::Missed
        {
            return Ok(Delivery::Missed);
        }
        let mut finish_function = "findMissingUploadEffect";
        let chooser = match take_file_chooser(page, self.snapshotter, limits)? {
            None if self.call_function("openDropChooser", Value::Null)? == Some(true) => {
                finish_function = "dropFiles";
                None
            }
            chooser => chooser,
        };
        choose_files(page, chooser, files, limits)?;
        match self.call_function::<Option<String>>(finish_function, Value::Null)?.flatten() {
            Some(reason) => Err(Error::action("", reason)),
            None => Ok(Delivery::Delivered),
        }
    }

    pub fn find_missing_effect(&mut self) -> Result<Option<String>> {
        Ok(self.call_function::<Option<String>>("findMissingEffect", Value::Null)?.flatten())
    }

    fn type_segments(&mut self, parts: Vec<String>) -> Result<Delivery> {
        for (index, part) in parts.into_iter().enumerate() {
            if self.update_field("focusSegment", index.into())?.into_delivery()? == Delivery::Missed
            {
                return Ok(Delivery::Missed);
            }
            let keys = match part.is_empty() {
                true => vec![Input::Press("Backspace".parse()?); MAX_SEGMENT_LENGTH],
                false => vec![Input::Text(part)],
            };
            // Keys have no target to miss.
            let _ = self.send_keys(&keys)?;
        }
        self.find_missing_effect()?.map_or(FieldResult::Done, FieldResult::NoEffect).into_delivery()
    }

    fn send_keys(&mut self, keys: &[Input]) -> Result<Delivery> {
        send_input(self.page, self.snapshotter, self.input_state, keys, false, self.limits)
    }

    fn update_field(
        &mut self,
        function_name: &'static str,
        argument: Value,
    ) -> Result<FieldResult> {
        Ok(self.call_function(function_name, argument)?.unwrap_or(FieldResult::Missed))
    }

    /// Calls `function_name` and `confirmValue` in one round trip. The calls are separate, because
    /// the new value may start a navigation that destroys the document before it is read back.
    fn set_value(
        &mut self,
        function_name: &'static str,
        argument: Value,
    ) -> Result<(FieldResult, Option<InjectedCall>)> {
        let Self { page, node_id, limits, .. } = *self;
        let [update, confirmation] = [(function_name, argument), ("confirmValue", Value::Null)]
            .map(|(name, argument)| {
                begin_call_on_node(page, self.snapshotter, node_id, name, argument)
            });
        let result = update.map_or(Ok(None), |call| call.wait(limits.deadline))?;
        Ok((result.unwrap_or(FieldResult::Missed), confirmation))
    }

    fn confirm_value(
        &self,
        delivery: Delivery,
        confirmation: Option<InjectedCall>,
    ) -> Result<Delivery> {
        let (Delivery::Delivered, Some(confirmation)) = (delivery, confirmation) else {
            return Ok(delivery);
        };
        confirmation.wait(self.limits.deadline)?.unwrap_or(FieldResult::Done).into_delivery()
    }

    fn call_function<T: DeserializeOwned>(
        &mut self,
        function_name: &'static str,
        argument: Value,
    ) -> Result<Option<T>> {
        let Self { page, node_id, limits, .. } = *self;
        call_on_node(page, self.snapshotter, node_id, function_name, argument, limits.deadline)
    }
}

impl FieldResult {
    fn into_delivery(self) -> Result<Delivery> {
        match self {
            Self::Done | Self::NeedsInput | Self::NeedsSegments(_) => Ok(Delivery::Delivered),
            Self::Missed => Ok(Delivery::Missed),
            Self::Rejected(reason) => Err(Error::action("", reason)),
            Self::NoEffect(reason) => {
                Err(Error::action("", reason).with_action_failure(ActionFailure::NoEffect))
            }
        }
    }
}
