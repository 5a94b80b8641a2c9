//! The functions that scripts call. Each is declared once, and both the static checks and the
//! reference are derived from that. A binding only converts values: the logic is in `commands`.

mod action_options;
mod agent;
mod agent_host;
mod assertions;
mod call;
mod contexts;
mod control;
mod data;
mod declaration;
mod desktop;
mod element;
mod emulation;
mod find;
mod fixtures;
mod images;
mod input;
mod mock_handlers;
mod navigate;
mod network;
mod page;
mod pause;
mod signature;
mod system;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use agent_host::ScriptHost;
use call::{Call, CallError, CallResult, to_script_value};
pub use declaration::{Function, Phrase};
use rhai::{Dynamic, Engine, NativeCallContext};
pub use signature::Signature;

use super::context::ActiveContext;
use super::{Extensions, values};
use crate::agent::recover_from_auth_redirect;
use crate::commands::Element;
use crate::error::{ErrorKind, Result};

/// Each group of functions, with its heading in the reference.
pub const GROUPS: &[(&str, &[Function])] = &[
    ("Navigation", navigate::FUNCTIONS),
    ("Finding", find::FUNCTIONS),
    ("Elements", element::FUNCTIONS),
    ("Assertions", assertions::FUNCTIONS),
    ("The agent", agent::FUNCTIONS),
    ("Images", images::FUNCTIONS),
    ("Keyboard and pointer", input::FUNCTIONS),
    ("The page", page::FUNCTIONS),
    ("The network", network::FUNCTIONS),
    ("Emulation", emulation::FUNCTIONS),
    ("Several users", contexts::FUNCTIONS),
    ("Desktop programs", desktop::FUNCTIONS),
    ("Commands", system::FUNCTIONS),
    ("Data", data::FUNCTIONS),
    ("The test", control::FUNCTIONS),
    ("Fixtures", fixtures::FUNCTIONS),
];

/// The declaration that all of an embedder's functions share. Its handler is never called.
const EXTENSION_FUNCTION: &Function = &Function::command("function()", "", |_| Ok(Dynamic::UNIT));

pub fn list_all() -> impl Iterator<Item = &'static Function> {
    GROUPS.iter().flat_map(|(_, functions)| *functions)
}

/// Returns the function and the method called `name`.
pub fn find_by_name(name: &str) -> impl Iterator<Item = &'static Function> + use<> {
    static BY_NAME: LazyLock<BTreeMap<&str, Vec<&Function>>> = LazyLock::new(|| {
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for function in list_all() {
            by_name.entry(function.signature().name).or_default().push(function);
        }
        by_name
    });
    BY_NAME.get(name).into_iter().flatten().copied()
}

/// Every parameter accepts any type, so that a type error gets our message rather than Rhai's.
pub fn install(engine: &mut Engine, current: &ActiveContext, extensions: &Extensions) {
    const ANY: TypeId = TypeId::of::<Dynamic>();
    engine.register_type_with_name::<Element>("Element");
    for name in ["to_string", "to_debug"] {
        engine
            .register_fn(name, |element: Element| format!("Element({:?})", element.description()));
    }
    for function in list_all() {
        let signature = function.signature();
        let prefix = if signature.is_property { "get$" } else { "" };
        for argument_count in signature.arity() {
            let receiver = signature.is_method.then_some(TypeId::of::<Element>());
            let types: Vec<_> = receiver.into_iter().chain(vec![ANY; argument_count]).collect();
            let (name, current) = (format!("{prefix}{}", signature.name), current.clone());
            engine.register_raw_fn(name, types, move |rhai, arguments| {
                invoke_function(&current, function, rhai, arguments, function.handler)
            });
        }
    }
    for function in extensions.functions.iter().cloned() {
        let (name, types) = (function.name.clone(), vec![ANY; function.parameter_count]);
        let current = current.clone();
        engine.register_raw_fn(name, types, move |rhai, arguments| {
            invoke_function(&current, EXTENSION_FUNCTION, rhai, arguments, |call| {
                let arguments: Result<Vec<_>> =
                    call.arguments.iter().map(values::to_json).collect();
                to_script_value((function.body)(&arguments?)?)
            })
        });
    }
}

/// Runs `handler`, and runs it again after each recovery from an auth redirect.
fn invoke_function(
    current: &ActiveContext,
    function: &Function,
    rhai: NativeCallContext,
    arguments: &[&mut Dynamic],
    handler: impl Fn(&Call) -> CallResult,
) -> Result<Dynamic, Box<rhai::EvalAltResult>> {
    let (script, position) = (current.get(), rhai.call_position());
    let call = Call::new(&script, rhai, function.signature(), function.handle_options, arguments);
    let run_with_recovery = || {
        check_allowed(function, &call)?;
        contexts::check_element_contexts(&call, function)?;
        loop {
            match handler(&call) {
                Err(CallError::Native(error)) if matches!(error.kind(), ErrorKind::AuthDetour) => {
                    recover_from_auth_redirect(&mut ScriptHost::new(&call), error)?;
                }
                result => {
                    return result.inspect(|value| contexts::assign_element_contexts(&call, value));
                }
            }
        }
    };
    mock_handlers::run_with_handlers(&script, &call, run_with_recovery).map_err(|error| match error
    {
        CallError::Native(error) => script.throw_error(error, position),
        CallError::Thrown(thrown) => thrown,
    })
}

fn check_allowed(function: &Function, call: &Call) -> Result<()> {
    let name = call.rhai.fn_name();
    if let Some(capability) = function.required_capability {
        call.script.extensions.check_allowed(capability, &format!("`{name}`"))?;
    }
    if function.is_pure { Ok(()) } else { call.script.begin_command(name) }
}
