//! Reads the console, attributes and computed styles.

use serde_json::{Value, json};

use super::accessibility::find_violations;
use super::element::call_on_node;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use crate::driver::{
    AccessibilityQuery, AccessibilityViolation, ConsoleMessage, Inspection, Limits, StyleValue,
};
use crate::error::{Error, Result};
use crate::tree::NodeId;

pub struct PageInspection<'a> {
    pub page: &'a PageSession,
    pub snapshotter: &'a mut Snapshotter,
}

impl Inspection for PageInspection<'_> {
    fn list_console_messages(&self) -> Vec<ConsoleMessage> {
        self.page.lock_state().console.messages().to_vec()
    }

    fn is_macos(&mut self, Limits { deadline, .. }: Limits) -> Result<bool> {
        let context =
            self.page.wait_for(deadline, |state| state.frames.get_top_utility_context())?;
        let call = context.call_api(self.page.backend(), "isMacOs", json!([]));
        Ok(call.wait(deadline)? == Some(true))
    }

    fn read_attribute(
        &mut self,
        element: NodeId,
        name: &str,
        limits: Limits,
    ) -> Result<Option<Option<String>>> {
        self.read_property(element, "readAttribute", name.into(), limits)
    }

    fn read_style(
        &mut self,
        element: NodeId,
        name: &str,
        expected: Option<&str>,
        limits: Limits,
    ) -> Result<Option<StyleValue>> {
        self.read_property(element, "readStyleValue", json!([name, expected]), limits)
    }

    fn find_accessibility_violations(
        &mut self,
        query: AccessibilityQuery,
        limits: Limits,
    ) -> Result<Option<Vec<AccessibilityViolation>>> {
        self.snapshotter.invalidate_cache();
        find_violations(self.page, self.snapshotter, query, limits.deadline)
    }
}

impl PageInspection<'_> {
    /// Calls a function of `injected/utility/properties.js`. Returns `None` if `element` is detached.
    fn read_property<T: serde::de::DeserializeOwned>(
        &mut self,
        element: NodeId,
        function_name: &'static str,
        argument: Value,
        Limits { deadline, .. }: Limits,
    ) -> Result<Option<T>> {
        let response: Option<Option<Result<T, String>>> =
            call_on_node(self.page, self.snapshotter, element, function_name, argument, deadline)?;
        response.flatten().transpose().map_err(Error::script)
    }
}
