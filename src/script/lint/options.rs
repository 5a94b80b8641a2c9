//! Finds invalid keys and values in a map literal that is passed as a call's options.

use std::path::Path;

use rhai::{Dynamic, Expr, Position};
use serde_json::{Map, Value};

use super::calls::resolve_binding;
use super::finding::Finding;
use crate::script::ast::CallSite;
use crate::script::source::Source;
use crate::script::{span, values};

pub fn find_invalid_option(site: &CallSite, source: &Source) -> Option<Finding> {
    let function = resolve_binding(site)?;
    let (signature, args) = (function.signature(), &site.call.args);
    let (min_count, max_count) = signature.arity().into_inner();
    let has_options =
        signature.is_method == site.is_method && (args.len() > min_count || min_count == max_count);
    let (mut group, map) = (function.options?(), args.last().filter(|_| has_options)?);
    let Value::Object(entries) = evaluate_literal(map) else { return None };
    let is_handle_option = |key: &str| function.handle_options.iter().any(|(name, _)| *name == key);
    let error =
        entries.into_iter().filter(|(key, _)| !is_handle_option(key)).find_map(|entry| {
            let error = group.apply(&Map::from_iter([entry]), Path::new("")).err()?;
            // A computed value is validated at run time.
            (error.is_unknown_key || is_constant_at(map, &error.path)).then_some(error)
        })?;
    let map_start = map.position();
    let relative_position = span::find_key_position(source.get_text_from(map_start), &error.path);
    let key_position = relative_position.and_then(|position| {
        let (line_delta, column) = (position.line()? - 1, position.position()?);
        let column = if line_delta == 0 { map_start.position()? + column - 1 } else { column };
        Some(Position::new((map_start.line()? + line_delta) as u16, column.try_into().ok()?))
    });
    Some((error.into(), key_position.unwrap_or(map_start)))
}

/// Converts `expr` to JSON, with `null` for each value that is computed at run time.
fn evaluate_literal(expr: &Expr) -> Value {
    let to_json = |value: &Dynamic| values::to_json(value).unwrap_or_default();
    let Expr::Map(map, _) = expr else {
        return expr.get_literal_value(None).as_ref().map(to_json).unwrap_or_default();
    };
    // Rhai stores a map's constant entries separately from its computed entries.
    let constants = map.1.iter().map(|(key, value)| (key.to_string(), to_json(value)));
    let computed = map.0.iter().map(|(key, value)| (key.name.to_string(), evaluate_literal(value)));
    constants.chain(computed).collect()
}

/// Whether the value under the nested keys `path` is a constant.
fn is_constant_at(expr: &Expr, path: &[String]) -> bool {
    match (expr, path) {
        (Expr::Map(map, _), [name, rest @ ..]) => {
            let entry = map.0.iter().find(|(key, _)| key.name == *name);
            entry.is_none_or(|(_, value)| is_constant_at(value, rest))
        }
        _ => expr.is_constant(),
    }
}
