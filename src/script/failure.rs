//! Converts the error that stopped a script into a diagnostic with source frames.

use rhai::{Dynamic, EvalAltResult, Map, Position};

use super::ast::find_chain_start;
use super::context::ScriptContext;
use super::syntax::MAX_NESTING_DEPTH;
use super::values;
use crate::error::{Error, ErrorKind, FailureClass};
use crate::event::Diagnostic;

/// Returns the diagnostic for an error that propagated out of a block or a closure.
pub fn diagnose_thrown(context: &ScriptContext, thrown: &EvalAltResult) -> Diagnostic {
    let mut positions = collect_stack_positions(thrown);
    let diagnostic = match thrown.unwrap_inner() {
        EvalAltResult::ErrorRuntime(value, _) => {
            let index = usize::try_from(value.tag() - 1).ok().filter(|_| value.is_map());
            let raised = index.and_then(|index| context.thrown_errors.borrow().get(index).cloned());
            let original_error = raised.map(|(error, position)| {
                positions[0] = position;
                error
            });
            convert_thrown_value(value, original_error)
        }
        error @ EvalAltResult::ErrorVariableNotFound(name, _)
            if (context.program.outline.hooks.values())
                .any(|hooks| hooks.before_all_usage.declared.contains(name.as_str())) =>
        {
            let help = "`before_all` passes a variable only to the tests of its own file or group, \
                and only if its value contains no element and no closure.";
            convert_rhai_error(error).with_help(help).into()
        }
        rhai_error => convert_rhai_error(rhai_error).into(),
    };
    attach_frames(context, diagnostic, &positions)
}

/// Returns the diagnostic for `error`, which aborted the test at `position`. `thrown` is the error
/// that then propagated out of the block; it supplies the call stack.
pub fn diagnose_fatal(
    context: &ScriptContext,
    error: Error,
    position: Position,
    thrown: Option<&EvalAltResult>,
) -> Diagnostic {
    let stack_positions = thrown.map(collect_stack_positions).unwrap_or_default();
    match position.is_none() || stack_positions.first() == Some(&position) {
        true => attach_frames(context, error.into(), &stack_positions),
        false => attach_frames(context, error.into(), &[position]),
    }
}

/// Adds a frame for each of `positions` (innermost first) and redacts `diagnostic`. Frames in `std/`
/// modules are omitted, because the user's call is the code to fix.
pub fn attach_frames(
    context: &ScriptContext,
    diagnostic: Diagnostic,
    positions: &[Position],
) -> Diagnostic {
    let (sources, asts) = (&context.program.sources, &context.program.asts);
    let is_user_code = |position: &Position| {
        sources.find_source(*position).is_some_and(|source| source.path.is_some())
    };
    let mut positions = positions.to_vec();
    positions.dedup();
    if positions.iter().any(is_user_code) {
        positions.retain(is_user_code);
    }
    let frames = positions.into_iter().filter_map(|position| {
        sources.build_excerpt_from(find_chain_start(asts, position).unwrap_or(position), position)
    });
    diagnostic.with_frames(frames).into_redacted(context.emitter.secrets())
}

/// Returns the position of the `throw`, followed by the position of each enclosing call.
fn collect_stack_positions(thrown: &EvalAltResult) -> Vec<Position> {
    let mut positions = match thrown {
        EvalAltResult::ErrorInFunctionCall(.., inner, _)
        | EvalAltResult::ErrorInModule(_, inner, _) => collect_stack_positions(inner),
        _ => Vec::new(),
    };
    positions.push(thrown.position());
    positions
}

/// A script's `throw` fails the test like an assertion. `original_error` is set if `value` is a
/// rethrown error, whose `name` and `message` the script may have modified.
fn convert_thrown_value(value: &Dynamic, original_error: Option<Error>) -> Diagnostic {
    let mut diagnostic = original_error.map(Diagnostic::from).unwrap_or_else(|| {
        let message = match value.is_unit() {
            true => "The script called `throw` without a value.".into(),
            false => value.to_string(),
        };
        let error = Error::new(ErrorKind::Assertion { claim: None }, message);
        Diagnostic { name: "Error".into(), ..error.into() }
    });
    if let Some(map) = value.read_lock::<Map>() {
        for (key, field) in [("name", &mut diagnostic.name), ("message", &mut diagnostic.message)] {
            if let Some(text) = map.get(key) {
                *field = text.to_string();
            }
        }
        if diagnostic.name == "ScriptError" {
            diagnostic.class = FailureClass::Script;
        }
    }
    diagnostic
}

fn convert_rhai_error(error: &EvalAltResult) -> Error {
    match error {
        EvalAltResult::ErrorStackOverflow(_) => {
            Error::script(format!("The call depth exceeds the limit of {MAX_NESTING_DEPTH}."))
                .with_help("Check for infinite recursion.")
        }
        EvalAltResult::ErrorDataTooLarge(..) => values::build_size_error(),
        EvalAltResult::ErrorPropertyNotFound(key, _) => {
            Error::script(format!("The map has no key `{key}`."))
                .with_help(format!("`.get(\"{key}\")` returns `()` if the key is missing."))
        }
        EvalAltResult::ErrorFunctionNotFound(signature, _) => {
            let signature = signature.replace("&str | ImmutableString | String", "string");
            Error::script(format!("No function matches these argument types: {signature}."))
        }
        EvalAltResult::LoopBreak(..) => {
            Error::script("`break` and `continue` cannot exit a `test` block.")
                .with_help("End the test with `return` or `skip(reason)`.")
        }
        _ => {
            let text = error.to_string();
            let position_suffix = format!(" ({})", error.position());
            Error::script(format!("{}.", text.strip_suffix(&position_suffix).unwrap_or(&text)))
        }
    }
}
