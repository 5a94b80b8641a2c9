//! Calls functions in the realms of one test's documents.
//!
//! A command that names a realm makes Firefox query every open frame, and one that names a frame
//! may run in its next document. So each call names the frame and passes a handle that only the
//! realm has. That handle is the id of the execution context.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::commands::{CallFunction, Target};
use super::connection::Connection;
use super::values::EvaluationResult;
use crate::driver::browser::backend::wire::Command;
use crate::driver::browser::backend::{FrameId, NodeReference, Pending, World};
use crate::driver::browser::scripts::UTILITY_WORLD_NAME;

pub struct RealmManager {
    connection: Arc<Connection>,
    /// By handle.
    realms: Mutex<HashMap<String, (FrameId, World)>>,
}

impl RealmManager {
    pub fn new(connection: &Arc<Connection>) -> Self {
        Self { connection: connection.clone(), realms: Mutex::default() }
    }

    /// Returns false if the frame has a realm for `world` already.
    pub fn add_realm(&self, handle: &str, frame_id: &str, world: World) -> bool {
        let is_new = self.find_handle(frame_id, world).is_none();
        self.realms.lock().extend(is_new.then(|| (handle.into(), (frame_id.into(), world))));
        is_new
    }

    /// Makes the scripts in `frame_id` adopt its current document, and announce their realms again.
    pub fn request_announcement(&self, frame_id: &str) {
        self.connection.send(CallFunction {
            function_declaration: "() => tdscript.call('adoptDocument', [])".into(),
            target: Target { context: frame_id, sandbox: Some(UTILITY_WORLD_NAME) },
            this: None,
            arguments: Vec::new(),
            await_promise: false,
            user_activation: false,
        });
    }

    /// Returns the handles of the removed realms.
    pub fn remove_realms(&self, frame_id: &str) -> Vec<String> {
        let mut realms = self.realms.lock();
        realms.extract_if(|_, (id, _)| id == frame_id).map(|(handle, _)| handle).collect()
    }

    pub fn get_frame_id(&self, handle: &str) -> Option<FrameId> {
        Some(self.realms.lock().get(handle)?.0.clone())
    }

    pub fn find_handle(&self, frame_id: &str, world: World) -> Option<String> {
        let realms = self.realms.lock();
        let is_match = |realm: &(FrameId, World)| realm.0 == frame_id && realm.1 == world;
        realms.iter().find(|(_, realm)| is_match(realm)).map(|(handle, _)| handle.clone())
    }

    /// Evaluates `source` as a script, with user activation in the main world.
    pub fn evaluate(&self, handle: &str, source: &str) -> Pending<EvaluationResult> {
        // The handle's object is an array whose second item is `eval`.
        let function = "function (source) { return this[1](source); }";
        self.send_call(handle, function.into(), None, build_string(source), true)
    }

    pub fn call_function(
        &self,
        handle: &str,
        function: &str,
        arguments: &[Value],
    ) -> Pending<EvaluationResult> {
        // One JSON string crosses the protocol faster than objects do.
        let function = format!("(json) => ({function})(...JSON.parse(json))");
        self.send_call(handle, function, None, build_string(&json!(arguments).to_string()), false)
    }

    /// Calls `function` with `node` as `this`.
    pub fn call_on_node(
        &self,
        handle: &str,
        node: &NodeReference,
        function: &str,
    ) -> Pending<EvaluationResult> {
        let function = format!("function () {{ return ({function}).call(this); }}");
        self.send_call(handle, function, Some(node), json!({ "handle": handle }), false)
    }

    /// Without a `node`, `this` is the object of `handle`.
    fn send_call(
        &self,
        handle: &str,
        function_declaration: String,
        node: Option<&NodeReference>,
        argument: Value,
        activates_page: bool,
    ) -> Pending<EvaluationResult> {
        let Some((frame_id, world)) = self.realms.lock().get(handle).cloned() else {
            return Pending::rejected(CallFunction::METHOD, "its document was destroyed");
        };
        let is_main = world == World::Main;
        self.connection.send(CallFunction {
            function_declaration,
            target: Target {
                context: &frame_id,
                sandbox: (!is_main).then_some(UTILITY_WORLD_NAME),
            },
            this: Some(
                node.map_or_else(
                    || json!({ "handle": handle }),
                    |node| json!({ "sharedId": node }),
                ),
            ),
            arguments: vec![argument],
            await_promise: true,
            user_activation: activates_page && is_main,
        })
    }
}

fn build_string(text: &str) -> Value {
    json!({ "type": "string", "value": text })
}
