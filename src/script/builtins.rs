//! Overrides the Rhai functions and operators whose defaults let an assertion pass incorrectly.

use std::any::TypeId;
use std::cell::LazyCell;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use rhai::{Array, Blob, Dynamic, Engine, EvalAltResult, ImmutableString, NativeCallContext};

use super::values::{self, MAX_BYTES};
use crate::commands::Element;
use crate::text::quote_large_integers;

type CallResult = Result<Dynamic, Box<EvalAltResult>>;

const STRING: TypeId = TypeId::of::<ImmutableString>();
const CHAR: TypeId = TypeId::of::<char>();
const INT: TypeId = TypeId::of::<i64>();
const FLOAT: TypeId = TypeId::of::<f64>();
const BOOL: TypeId = TypeId::of::<bool>();
const ARRAY: TypeId = TypeId::of::<Array>();
const MAP: TypeId = TypeId::of::<rhai::Map>();
const ELEMENT: TypeId = TypeId::of::<Element>();

/// In Rhai these mutate in place and return `()`, so `assert_eq(a.trim(), b.trim())` always passes.
/// The overrides also return the new value.
const MUTATING_METHODS: &[(&str, &[TypeId])] = &[
    ("trim", &[STRING]),
    ("make_upper", &[STRING]),
    ("make_lower", &[STRING]),
    ("clear", &[STRING]),
    ("truncate", &[STRING, INT]),
    ("set", &[STRING, INT, CHAR]),
    ("remove", &[STRING, STRING]),
    ("remove", &[STRING, CHAR]),
    ("crop", &[STRING, INT]),
    ("crop", &[STRING, INT, INT]),
    ("crop", &[STRING, TypeId::of::<Range<i64>>()]),
    ("crop", &[STRING, TypeId::of::<RangeInclusive<i64>>()]),
    ("replace", &[STRING, STRING, STRING]),
    ("replace", &[STRING, STRING, CHAR]),
    ("replace", &[STRING, CHAR, STRING]),
    ("replace", &[STRING, CHAR, CHAR]),
    ("pad", &[STRING, INT, CHAR]),
    ("pad", &[STRING, INT, STRING]),
    ("sort", &[ARRAY]),
    ("sort_desc", &[ARRAY]),
    ("reverse", &[ARRAY]),
    ("dedup", &[ARRAY]),
    ("truncate", &[ARRAY, INT]),
    ("chop", &[ARRAY, INT]),
    ("pad", &[ARRAY, INT, TypeId::of::<Dynamic>()]),
    ("pad", &[TypeId::of::<Blob>(), INT, INT]),
];

pub fn install(engine: &mut Engine) {
    // An engine with Rhai's original functions, and size limits that bound one call's memory use.
    let default_engine = Rc::new(LazyCell::new(|| {
        let mut engine = Engine::new();
        engine.set_max_string_size(MAX_BYTES).set_max_array_size(MAX_BYTES / size_of::<Dynamic>());
        engine
    }));
    for (name, types) in MUTATING_METHODS {
        let default_engine = default_engine.clone();
        engine.register_raw_fn(*name, types, move |call, args| {
            call_mutating_method(&default_engine, &call, args)
        });
    }
    for types in [&[INT][..], &[INT, INT]] {
        let default_engine = default_engine.clone();
        engine.register_raw_fn("blob", types, move |call, args| {
            call_original(&default_engine, &call, args)
        });
    }
    engine.register_raw_fn("parse_json", [STRING], move |call, args| {
        let json = args[0].flatten_clone().to_string();
        let mut json = Dynamic::from(quote_large_integers(&json).into_owned());
        call_original(&default_engine, &call, &mut [&mut json])
    });
    reject_mixed_comparisons(engine);
}

fn call_mutating_method(
    default_engine: &Engine,
    call: &NativeCallContext,
    args: &mut [&mut Dynamic],
) -> CallResult {
    let mut copies: Vec<_> = args.iter().map(|arg| arg.flatten_clone()).collect();
    if let ("replace", [text, from, to]) = (call.fn_name(), &copies[..]) {
        let match_count = text.to_string().matches(&from.to_string()).count();
        if match_count.saturating_mul(to.to_string().len()) > MAX_BYTES {
            return Err(
                EvalAltResult::ErrorDataTooLarge(String::new(), call.call_position()).into()
            );
        }
    }
    call_original(default_engine, call, &mut copies.iter_mut().collect::<Vec<_>>()).map(drop)?;
    Ok(assign_unless_constant(args[0], copies.swap_remove(0)))
}

/// Assigns `value` to `target` unless `target` is a constant, and returns `value`.
fn assign_unless_constant(target: &mut Dynamic, value: Dynamic) -> Dynamic {
    if !target.is_read_only()
        && let Some(mut target) = target.write_lock::<Dynamic>()
    {
        *target = value.clone();
    }
    value
}

fn call_original(
    default_engine: &Engine,
    call: &NativeCallContext,
    args: &mut [&mut Dynamic],
) -> CallResult {
    let (name, global) = (call.fn_name(), default_engine.new_global_runtime_state());
    NativeCallContext::new_with_all_fields(
        default_engine,
        name,
        None,
        &global,
        call.call_position(),
    )
    .call_native_fn_raw(name, true, args)
}

/// Makes a comparison of different types an error. In Rhai, `"0" != 0` is true.
fn reject_mixed_comparisons(engine: &mut Engine) {
    engine.set_fast_operators(false);
    let reject = |_: NativeCallContext, args: &mut [&mut Dynamic]| -> CallResult {
        let (left, right) = (values::describe_type(args[0]), values::describe_type(args[1]));
        let hint = if args.iter().any(|arg| arg.is::<Element>()) {
            "read the element with `.text()`, `.value()` or `.found()`"
        } else if args.iter().any(|arg| arg.is_array() || arg.is_map()) {
            "compare its `.len()`, or one of its items"
        } else {
            "convert one with `parse_int`, `parse_float` or `to_string`"
        };
        let message = format!("Cannot compare {left} with {right}: {hint}");
        Err(EvalAltResult::ErrorArithmetic(message, rhai::Position::NONE).into())
    };
    let type_groups: [&[TypeId]; _] =
        [&[STRING, CHAR], &[INT, FLOAT], &[BOOL], &[ELEMENT], &[ARRAY], &[MAP]];
    let types = || type_groups.iter().flat_map(|group| group.iter().map(move |id| (group, *id)));
    for ((left_group, left), (right_group, right)) in
        types().flat_map(|left| types().map(move |right| (left, right)))
    {
        for operator in
            ["==", "!=", "<", "<=", ">", ">="].iter().filter(|_| left_group != right_group)
        {
            engine.register_raw_fn(*operator, [left, right], reject);
        }
    }
}
