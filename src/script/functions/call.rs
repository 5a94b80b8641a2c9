//! One call from a script: its arguments, and the test that it runs in.

use std::cell::RefMut;
use std::path::PathBuf;
use std::time::Duration;

use rhai::{Array, Dynamic, EvalAltResult, FnPtr, Map, NativeCallContext};
use serde::Serialize;
use serde_json::Value;

use super::signature::{HandleOption, Signature};
use crate::commands::{CallContext, Element, Scope, Session};
use crate::config::{Callback, OptionGroup, Setting};
use crate::error::{Error, Result};
use crate::event::Location;
use crate::script::context::ScriptContext;
use crate::script::extensions::Capability;
use crate::script::values;

pub const WITHIN: HandleOption = ("within", "An element to search inside.");
pub const IGNORE: HandleOption = ("ignore", "An element, or an array of elements, to exclude.");

/// The options whose values may contain closures.
const CALLBACK_OPTIONS: [&str; 3] = ["actions", "oracles", "app_profile"];

pub type CallResult = Result<Dynamic, CallError>;

pub enum CallError {
    Native(Error),
    /// Thrown by a closure of the script.
    Thrown(Box<EvalAltResult>),
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::Native(error)
    }
}

/// Converts a serializable value to a script value.
pub fn to_script_value(value: impl Serialize) -> CallResult {
    let json = serde_json::to_value(value).map_err(|cause| Error::script(cause.to_string()))?;
    Ok(values::from_json(&json))
}

/// Argument indices start at 0, and exclude the receiver of a method.
pub struct Call<'a> {
    pub script: &'a ScriptContext,
    pub rhai: NativeCallContext<'a>,
    pub arguments: Vec<Dynamic>,
    receiver: Option<Element>,
    signature: Signature,
    handle_options: &'static [HandleOption],
}

impl<'a> Call<'a> {
    pub fn new(
        script: &'a ScriptContext,
        rhai: NativeCallContext<'a>,
        signature: Signature,
        handle_options: &'static [HandleOption],
        arguments: &[&mut Dynamic],
    ) -> Self {
        let mut arguments = arguments.iter().map(|argument| argument.flatten_clone());
        let receiver = signature.is_method.then(|| arguments.next()?.try_cast()).flatten();
        Self { script, rhai, arguments: arguments.collect(), receiver, signature, handle_options }
    }

    /// Release the borrow before running a closure.
    pub fn borrow_session(&self) -> RefMut<'a, Session> {
        self.script.borrow_session()
    }

    pub fn get_location(&self) -> Location {
        self.script.program.sources.to_location(self.rhai.call_position())
    }

    /// Calls `command` with the session and the context of this call.
    pub fn with_session<T>(&self, command: impl FnOnce(&mut Session, &CallContext) -> T) -> T {
        let mut session = self.borrow_session();
        let context = session.create_context(self.get_location());
        command(&mut session, &context)
    }

    /// [`with_session`](Self::with_session), with the result converted to a script value.
    pub fn run_command<T: Serialize>(
        &self,
        command: impl FnOnce(&mut Session, &CallContext) -> Result<T>,
    ) -> CallResult {
        to_script_value(self.with_session(command)?)
    }

    pub fn run_closure(&self, closure: &FnPtr) -> CallResult {
        closure.call_raw(&self.rhai, None, []).map_err(CallError::Thrown)
    }

    /// The element that a method is called on.
    pub fn receiver(&self) -> &Element {
        self.receiver.as_ref().expect("Rhai calls a method only on an element")
    }

    /// Returns `()` for an omitted argument.
    pub fn get_argument(&self, index: usize) -> Dynamic {
        self.arguments.get(index).cloned().unwrap_or_default()
    }

    /// Converts the argument at `index`. `expected` completes "must be ...".
    pub fn convert_argument<T>(
        &self,
        index: usize,
        expected: &str,
        convert: impl FnOnce(Dynamic) -> Option<T>,
    ) -> Result<T> {
        convert(self.get_argument(index)).ok_or_else(|| {
            let signature @ Signature { name, .. } = self.signature;
            let parameter =
                signature.parameters().nth(index).map_or("", |parameter| parameter.name);
            let actual = match self.get_argument(index) {
                value if value.is_int() || value.is_float() => value.to_string(),
                value => values::describe_type(&value).into(),
            };
            Error::script(format!(
                "The `{parameter}` of `{name}` must be {expected}, not {actual}."
            ))
            .with_help(format!("Write `{signature}`."))
        })
    }

    pub fn get_string(&self, index: usize) -> Result<String> {
        self.convert_argument(index, "a string", |value| value.into_string().ok())
    }

    /// Returns `None` for an omitted argument.
    pub fn get_optional_string(&self, index: usize) -> Result<Option<String>> {
        (!self.get_argument(index).is_unit()).then(|| self.get_string(index)).transpose()
    }

    /// Accepts a string, a character or a number.
    pub fn get_text(&self, index: usize) -> Result<String> {
        self.convert_argument(index, "a string or a number", convert_to_text)
    }

    /// Accepts one text or an array of texts.
    pub fn get_texts(&self, index: usize) -> Result<Vec<String>> {
        self.convert_argument(index, "a string or an array of strings", |value| {
            convert_to_list(value, convert_to_text)
        })
    }

    pub fn get_number(&self, index: usize) -> Result<f64> {
        self.convert_argument(index, "a number", convert_to_number)
    }

    pub fn get_duration(&self, index: usize) -> Result<Duration> {
        self.convert_argument(index, "milliseconds", |value| {
            Duration::try_from_secs_f64(convert_to_number(value)? / 1000.0).ok()
        })
    }

    pub fn get_element(&self, index: usize) -> Result<Element> {
        self.convert_argument(index, "an element", Dynamic::try_cast)
    }

    pub fn get_closure(&self, index: usize) -> Result<FnPtr> {
        self.convert_argument(index, "a closure such as `|| { ... }`", Dynamic::try_cast)
    }

    pub fn get_json(&self, index: usize) -> Result<Value> {
        values::to_json(&self.get_argument(index))
    }

    /// Returns the base of this call's relative paths: the directory of the calling file.
    pub fn get_base_directory(&self) -> PathBuf {
        let sources = &self.script.program.sources;
        let file = sources
            .find_source(self.rhai.call_position())
            .and_then(|source| source.path.as_deref());
        file.or(sources.paths().next()).and_then(|file| file.parent()).unwrap_or("".as_ref()).into()
    }

    /// Resolves a script's `path` against the calling file. Fails if the script may not access it.
    pub fn resolve_path(&self, path: &str) -> Result<PathBuf> {
        let (extensions, path) = (&self.script.extensions, self.get_base_directory().join(path));
        extensions.check_allowed(Capability::Files, &format!("`{}`", self.signature.name))?;
        extensions.confinement.check_path(&path).map(|()| path)
    }

    /// Returns the options as JSON, without the handle options.
    pub fn get_json_options(&self) -> Result<serde_json::Map<String, Value>> {
        let is_handle = |key: &str| self.handle_options.iter().any(|(name, _)| *name == key);
        let entries = self.get_option_map()?.into_iter().filter(|(key, _)| !is_handle(key));
        entries
            .map(|(key, mut value)| {
                if CALLBACK_OPTIONS.contains(&key.as_str()) {
                    value = self.register_closures(value);
                }
                Ok((key.into(), values::to_json(&value)?))
            })
            .collect()
    }

    pub fn parse_options<T: OptionGroup + Setting + Default>(&self) -> Result<T> {
        let mut options = T::default();
        options.apply(&self.get_json_options()?, &self.get_base_directory())?;
        self.script.extensions.check_paths_confined(&T::default(), &options)?;
        Ok(options)
    }

    /// Returns the `within` and `ignore` options. The receiver of a method replaces `within`.
    pub fn get_scope(&self) -> Result<Scope> {
        let within = self.convert_handle_option(WITHIN, "an element", Dynamic::try_cast)?;
        let ignore = self.convert_handle_option(IGNORE, "elements", |value| {
            convert_to_list(value, Dynamic::try_cast)
        })?;
        Ok(Scope { within: self.receiver.clone().or(within), ignore: ignore.unwrap_or_default() })
    }

    /// Returns `None` if `option` is omitted, or is not declared for this function. `expected`
    /// completes "must be ...".
    fn convert_handle_option<T>(
        &self,
        option @ (key, _): HandleOption,
        expected: &str,
        convert: impl FnOnce(Dynamic) -> Option<T>,
    ) -> Result<Option<T>> {
        if !self.handle_options.contains(&option) {
            return Ok(None);
        }
        let Some(value) = self.get_option_map()?.remove(key) else { return Ok(None) };
        let actual = values::describe_type(&value);
        let build_error =
            || Error::script(format!("Option `{key}` must be {expected}, not {actual}."));
        convert(value).map(Some).ok_or_else(build_error)
    }

    /// Returns the last argument if it is a map, and an empty map if the options are omitted.
    fn get_option_map(&self) -> Result<Map> {
        let argument_count = self.arguments.len();
        match self.arguments.last() {
            Some(last) if last.is_map() => Ok(last.clone().cast()),
            Some(last) if !last.is_unit() && argument_count == *self.signature.arity().end() => {
                self.convert_argument(argument_count - 1, "a map such as `#{ }`", |_| None)
            }
            _ => Ok(Map::new()),
        }
    }

    /// Stores each closure of `value` in the script context, and replaces it with its index there.
    fn register_closures(&self, value: Dynamic) -> Dynamic {
        let register = |item| self.register_closures(item);
        let value = value.flatten();
        if value.is::<FnPtr>() {
            let mut closures = self.script.closures.borrow_mut();
            closures.push(value.cast());
            values::from_json(&Callback::encode_closure(closures.len() - 1))
        } else if value.is_array() {
            value.cast::<Array>().into_iter().map(register).collect::<Array>().into()
        } else if value.is_map() {
            let entries = value.cast::<Map>().into_iter();
            entries.map(|(key, item)| (key, register(item))).collect::<Map>().into()
        } else {
            value
        }
    }
}

/// Accepts one item or an array of items.
fn convert_to_list<T>(value: Dynamic, convert: impl Fn(Dynamic) -> Option<T>) -> Option<Vec<T>> {
    let items = value.try_cast_result::<Array>().unwrap_or_else(|item| vec![item]);
    items.into_iter().map(convert).collect()
}

fn convert_to_text(value: Dynamic) -> Option<String> {
    let is_text = value.is_string() || value.is_char() || value.is_int() || value.is_float();
    is_text.then(|| value.to_string())
}

fn convert_to_number(value: Dynamic) -> Option<f64> {
    let number = value.as_float().or(value.as_int().map(|integer| integer as f64));
    number.ok().filter(|number| number.is_finite())
}
