//! Gives the agent access to the session and to the script's functions.

use std::cell::RefMut;

use rhai::{Dynamic, FnPtr};
use serde_json::Value;

use super::call::Call;
use crate::agent::{AgentHost, RecordingStore};
use crate::commands::{CallContext, Session};
use crate::config::{Callback, ScalarSetting};
use crate::error::{Error, FailureClass, Result};
use crate::script::context::{AbortReason, ScriptContext};
use crate::script::failure::diagnose_thrown;
use crate::script::values;

/// Borrows the script's state on demand, and releases it while a script function runs.
pub struct ScriptHost<'a, 'b> {
    call: &'a Call<'b>,
    session: Option<RefMut<'b, Session>>,
    replays: Option<RefMut<'b, RecordingStore>>,
}

impl<'a, 'b> ScriptHost<'a, 'b> {
    pub fn new(call: &'a Call<'b>) -> Self {
        Self { call, session: None, replays: None }
    }
}

impl AgentHost for ScriptHost<'_, '_> {
    fn session(&mut self) -> &mut Session {
        self.session.get_or_insert_with(|| self.call.borrow_session())
    }

    fn replays(&mut self) -> &mut RecordingStore {
        self.replays.get_or_insert_with(|| self.call.script.replays.borrow_mut())
    }

    fn create_context(&mut self) -> CallContext {
        let location = self.call.get_location();
        self.session().create_context(location)
    }

    fn call_function(&mut self, callback: &Callback, arguments: &Value) -> Result<Value> {
        (self.session, self.replays) = (None, None);
        let script = self.call.script;
        let function = match callback {
            Callback::Named(name) => FnPtr::new(name).ok(),
            Callback::Closure(index) => script.closures.borrow().get(*index).cloned(),
        };
        let definition =
            function.and_then(|function| Some((get_parameters(script, &function)?, function)));
        let (parameters, function) = definition.ok_or_else(|| {
            let name = ScalarSetting::format_value(callback);
            Error::script(format!(
                "An option names the function {name}, which the script does not define."
            ))
        })?;
        let result =
            function.call_raw(&self.call.rhai, None, bind_arguments(arguments, &parameters));
        match (&*script.abort_reason.borrow(), result) {
            (Some(AbortReason::Failed(error, _)), _) if error.is_fatal() => Err(error.clone()),
            (Some(_), _) => Err(Error::infrastructure("The test ended inside a callback.")),
            // An action such as `click` returns its element, which has no JSON form.
            (None, Ok(value)) => Ok(values::to_json(&value).unwrap_or_default()),
            (None, Err(thrown)) => {
                let diagnostic = diagnose_thrown(script, &thrown);
                Err(match diagnostic.class {
                    FailureClass::Script => Error::script(diagnostic.message),
                    _ => Error::app(diagnostic.message),
                })
            }
        }
    }
}

/// Returns the parameter names of `function`, without the variables that a closure captures.
pub fn get_parameters(script: &ScriptContext, function: &FnPtr) -> Option<Vec<String>> {
    let mut definitions = script.program.asts.iter().flat_map(|tree| tree.iter_functions());
    let definition = definitions.find(|definition| definition.name == function.fn_name())?;
    Some(
        definition
            .params
            .iter()
            .skip(function.curry().len())
            .map(|name| name.to_string())
            .collect(),
    )
}

/// A model passes `arguments` by name, by position, or as a single value.
fn bind_arguments(arguments: &Value, parameters: &[String]) -> Vec<Dynamic> {
    let is_by_name = parameters.iter().any(|name| arguments.get(name).is_some());
    let get_argument = |(index, name): (usize, &String)| match arguments {
        _ if is_by_name => &arguments[name],
        Value::Array(items) if parameters.len() > 1 || items.len() == 1 => &arguments[index],
        _ if index == 0 => arguments,
        _ => &Value::Null,
    };
    parameters.iter().enumerate().map(get_argument).map(values::from_json).collect()
}
