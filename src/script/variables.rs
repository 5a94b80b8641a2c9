//! The callback that runs when a script reads a variable.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rhai::{Dynamic, Engine, EvalContext, Map, Position, Scope};

use super::context::{AbortReason, ActiveContext};
use super::values;
use crate::error::{Error, Result};

pub fn install(engine: &mut Engine, current: &ActiveContext) {
    let (current, next_deep_check) = (current.clone(), Cell::new(Instant::now()));
    engine.on_var(move |name, _, mut rhai| {
        let context = current.get();
        if context.program.outline.catch_variables.contains(name) {
            add_missing_error_fields(rhai.scope_mut().get_mut(name));
        }
        if let Some(undo_log) = &mut *context.undo_log.borrow_mut()
            && context.program.outline.test_time_usage.modified.contains(name)
        {
            rhai.scope().get(name).inspect(|variable| undo_log.record_variable(variable));
        }
        if let Err(error) = check_sizes(name, rhai.scope(), &next_deep_check) {
            context.abort_block(AbortReason::Failed(error, Position::NONE));
        }
        Ok(get_top_level_constant(name, &rhai))
    });
}

/// Rhai's size limits traverse an array on every `push`, which is quadratic. This checks the shallow
/// size of the variable `name` on every read, and the deep size of all variables periodically, in at
/// most a fixed fraction of the run time.
fn check_sizes(name: &str, scope: &Scope, next_deep_check: &Cell<Instant>) -> Result<()> {
    scope.get(name).map_or(Ok(()), values::check_shallow_size)?;
    let now = Instant::now();
    if now >= next_deep_check.get() {
        scope.iter_raw().try_for_each(|(_, _, value)| values::check_deep_size(value))?;
        next_deep_check.set(now + Duration::from_millis(1).max(now.elapsed() * 2));
    }
    Ok(())
}

/// Resolves `name` as a top-level `const`, which plain Rhai hides from functions.
fn get_top_level_constant(name: &str, rhai: &EvalContext) -> Option<Dynamic> {
    let constants = rhai.global_runtime_state().constants.as_ref()?.borrow();
    constants.get(name).filter(|_| !rhai.scope().contains(name)).cloned()
}

/// Adds the fields that every tdscript error has to a caught Rhai error.
fn add_missing_error_fields(value: Option<&mut Dynamic>) {
    let Some(mut map) = value.and_then(|value| value.write_lock::<Map>()) else { return };
    if ["error", "message", "line"].iter().all(|key| map.contains_key(*key)) {
        for (key, value) in Error::script("").fields() {
            map.entry(key.into()).or_insert_with(|| values::from_json(&value));
        }
    }
}
