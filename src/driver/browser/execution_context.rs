//! A JavaScript execution context of one document, and calls to the API of `injected/utility/api.js`.

use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::backend::{
    COMMAND_TIMEOUT, Evaluation, NodeReference, PageBackend, Pending, parse_response,
    unresponsive_error,
};
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result};
use crate::tree::NodeId;

#[derive(Debug, Clone, PartialEq)]
pub struct ExecutionContext {
    pub id: String,
    /// The high 32 bits of this document's node ids, which makes them unique across documents.
    pub serial: u32,
}

/// An in-flight call to the injected API.
pub struct InjectedCall {
    function_name: &'static str,
    pending: Pending<Evaluation>,
}

impl ExecutionContext {
    pub fn to_node_id(&self, local_id: u32) -> NodeId {
        NodeId(u64::from(self.serial) << 32 | u64::from(local_id))
    }

    /// The injected script's id for `node_id`, if the node belongs to this document.
    pub fn to_local_id(&self, node_id: NodeId) -> Option<u32> {
        (node_id.0 >> 32 == u64::from(self.serial)).then_some(node_id.0 as u32)
    }

    /// `arguments` is a JSON array.
    pub fn call_api(
        &self,
        backend: &dyn PageBackend,
        function_name: &'static str,
        arguments: Value,
    ) -> InjectedCall {
        let function = "(name, args) => tdscript.call(name, args)";
        let pending = backend.call_function(&self.id, function, &[function_name.into(), arguments]);
        InjectedCall { function_name, pending }
    }

    /// Evaluates `expression`, whose value must be JSON text. Unlike a function call, it may compile
    /// code regardless of the page's Content Security Policy.
    pub fn evaluate_json(&self, backend: &dyn PageBackend, expression: &str) -> InjectedCall {
        InjectedCall {
            function_name: "an expression",
            pending: backend.evaluate(&self.id, expression),
        }
    }

    /// Passes `node` as the only argument. Returns `None` if the node no longer exists.
    pub fn call_api_with_node(
        &self,
        backend: &dyn PageBackend,
        function_name: &'static str,
        node: &NodeReference,
        deadline: &Deadline,
    ) -> Result<Option<InjectedCall>> {
        let function =
            format!("function () {{ return tdscript.call({function_name:?}, [this]); }}");
        let pending = backend.call_function_on_node(&self.id, node, &function, deadline)?;
        Ok(pending.map(|pending| InjectedCall { function_name, pending }))
    }
}

impl InjectedCall {
    pub fn is_ready_by(&mut self, expiry: Instant) -> bool {
        self.pending.is_ready_by(expiry)
    }

    /// Returns `None` if the execution context was destroyed first.
    pub fn wait<T: DeserializeOwned>(self, deadline: &Deadline) -> Result<Option<T>> {
        self.wait_until(get_instant_after(COMMAND_TIMEOUT), deadline)?
            .ok_or_else(unresponsive_error)
    }

    /// The outer `None` means that no response arrived before `expiry`.
    pub fn wait_until<T: DeserializeOwned>(
        self,
        expiry: Instant,
        deadline: &Deadline,
    ) -> Result<Option<Option<T>>> {
        match self.pending.wait_until(expiry, deadline)? {
            None => Ok(None),
            Some(Err(_)) => Ok(Some(None)),
            Some(Ok(Evaluation::Threw(exception))) => Err(convert_exception(&exception)),
            Some(Ok(Evaluation::Returned(json))) => {
                Ok(Some(Some(parse_return_value(self.function_name, json)?)))
            }
        }
    }
}

/// Injected functions return one JSON string, which crosses the protocol faster than an object.
pub fn parse_return_value<T: DeserializeOwned>(
    function_name: &str,
    json: Option<String>,
) -> Result<T> {
    let json = json.ok_or_else(|| {
        Error::infrastructure(format!(
            "The browser's response to {function_name} is not a JSON string."
        ))
    })?;
    parse_response(function_name, &json)
}

fn convert_exception(exception: &str) -> Error {
    // A CSS selector is the only user-written source that the injected scripts parse.
    let line = exception.lines().next().unwrap_or_default().trim_end_matches('.');
    // In Chromium the name of the method is quoted, and in Firefox it is not.
    let parts = line.split_once("': ").or_else(|| line.split_once("querySelectorAll: "));
    match parts.filter(|_| line.ends_with("is not a valid selector")) {
        Some((_, message)) => Error::script(format!("{message}.")),
        None => Error::infrastructure(format!("Cannot read the page: {exception}")),
    }
}
