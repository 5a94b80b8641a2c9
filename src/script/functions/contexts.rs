use rhai::{Array, Dynamic, Map};

use super::call::{Call, CallResult};
use super::declaration::Function;
use crate::commands::{self, Element};
use crate::config::BrowserOptions;
use crate::error::{Error, Result};

/// The methods of an element that do not access its page.
const LOCAL_METHODS: [&str; 2] = ["found", "to_json"];

pub const FUNCTIONS: &[Function] = &[Function::command(
    "use_context(name: String, options?: Map)",
    "Switches to an isolated browser context, and opens it on first use. A test starts in `\"default\"`, whose options a new context inherits, apart from `state`.",
    use_context,
)
.with_options::<BrowserOptions>(&[])];

fn use_context(call: &Call) -> CallResult {
    let (name, map) = (call.get_string(0)?, call.get_json_options()?);
    let mut old_options = call.borrow_session().options().clone();
    old_options.browser = commands::get_context_options(&call.borrow_session(), &name);
    let mut options = old_options.clone();
    // Rejects the keys of other groups, which `apply_layer` accepts.
    call.parse_options::<BrowserOptions>()?;
    options.apply_layer(&map, &call.get_base_directory()).map_err(Error::from)?;
    call.script.extensions.check_options_allowed(&old_options, &options)?;
    call.run_command(|session, context| {
        commands::use_context(session, context, &name, options.browser)
    })
}

/// Fails if `call` would use an element of another context on the current page.
pub fn check_element_contexts(call: &Call, function: &Function) -> Result<()> {
    if function.is_pure || !call.borrow_session().contexts.has_switched() {
        return Ok(());
    }
    let signature = function.signature();
    let uses_receiver =
        signature.is_method && !signature.is_property && !LOCAL_METHODS.contains(&signature.name);
    let mut elements = Vec::from_iter(uses_receiver.then(|| call.receiver().clone()));
    for argument in &call.arguments {
        collect_elements(argument, &mut elements);
        // `within` and `ignore` are in the options.
        for value in argument.read_lock::<Map>().iter().flat_map(|map| map.values()) {
            collect_elements(value, &mut elements);
        }
    }
    elements
        .iter()
        .try_for_each(|element| commands::require_current_context(&call.borrow_session(), element))
}

/// Assigns the new elements in `value`, the result of `call`, to the current context.
pub fn assign_element_contexts(call: &Call, value: &Dynamic) {
    let mut elements = Vec::new();
    collect_elements(value, &mut elements);
    for element in elements {
        element.assign_context(call.borrow_session().contexts.current_name());
    }
}

/// Appends `value` if it is an element, and its elements if it is an array.
fn collect_elements(value: &Dynamic, elements: &mut Vec<Element>) {
    let copy_element =
        |value: &Dynamic| value.read_lock::<Element>().map(|element| element.clone());
    match value.read_lock::<Array>() {
        Some(items) => elements.extend(items.iter().filter_map(copy_element)),
        None => elements.extend(copy_element(value)),
    }
}
