//! Replaces Rhai's higher-order functions that hide a failed callback. `dedup` discards its
//! callback's error, a predicate's non-bool result counts as `false`, and a comparer's float result
//! counts as "equal".

use std::any::TypeId;

use rhai::{Array, Dynamic, Engine, EvalAltResult, FnPtr, ImmutableString, Map, NativeCallContext};

use super::values;

type RhaiResult<T> = Result<T, Box<EvalAltResult>>;
/// Receives the collection and the callback. The `i64` is the start index of a search.
type Handler<T> = fn(&Callback, &mut T, i64) -> RhaiResult<Dynamic>;

const ARRAY_FUNCTIONS: &[(&str, Handler<Array>)] = &[
    ("filter", |callback, items, _| Ok(callback.partition_items(items)?.0.into())),
    ("some", |callback, items, _| Ok(callback.find_index(items, 0, true)?.is_some().into())),
    ("all", |callback, items, _| Ok(callback.find_index(items, 0, false)?.is_none().into())),
    ("find", |callback, items, start| {
        let index = callback.find_index(items, start, true)?;
        Ok(index.map(|index| items[index].clone()).unwrap_or_default())
    }),
    ("index_of", |callback, items, start| {
        Ok(callback.find_index(items, start, true)?.map_or(-1, |index| index as i64).into())
    }),
    ("drain", |callback, items, _| {
        let (matching, others) = callback.partition_items(items)?;
        *items = others;
        Ok(matching.into())
    }),
    ("retain", |callback, items, _| {
        let (matching, others) = callback.partition_items(items)?;
        *items = matching;
        Ok(others.into())
    }),
    ("dedup", dedup_items),
    ("sort", sort_in_place),
    ("sort_by", sort_in_place),
    ("order", |callback, items, _| Ok(callback.sort_items(items)?.into())),
    ("order_by", |callback, items, _| Ok(callback.sort_items(items)?.into())),
];

const MAP_FUNCTIONS: &[(&str, Handler<Map>)] = &[
    ("filter", |callback, map, _| Ok(callback.partition_entries(map)?.0.into())),
    ("drain", |callback, map, _| {
        let (matching, others) = callback.partition_entries(map)?;
        *map = others;
        Ok(matching.into())
    }),
    ("retain", |callback, map, _| {
        let (matching, others) = callback.partition_entries(map)?;
        *map = matching;
        Ok(others.into())
    }),
];

pub fn install(engine: &mut Engine) {
    register_handlers(engine, ARRAY_FUNCTIONS);
    register_handlers(engine, MAP_FUNCTIONS);
}

fn register_handlers<T: Clone + 'static>(engine: &mut Engine, handlers: &[(&str, Handler<T>)]) {
    let (collection, function) = (TypeId::of::<T>(), TypeId::of::<FnPtr>());
    for &(name, handler) in handlers {
        // A search also takes a start index. The other functions also take a function's name.
        let overload = match name {
            "find" | "index_of" => vec![collection, function, TypeId::of::<i64>()],
            _ => vec![collection, TypeId::of::<ImmutableString>()],
        };
        for types in [vec![collection, function], overload] {
            engine
                .register_raw_fn(name, types, move |call, args| call_handler(handler, call, args));
        }
    }
}

fn call_handler<T: Clone + 'static>(
    handler: Handler<T>,
    call: NativeCallContext,
    args: &mut [&mut Dynamic],
) -> RhaiResult<Dynamic> {
    let function = match args[1].flatten_clone().try_cast_result::<FnPtr>() {
        Ok(function) => function,
        Err(name) => FnPtr::new(name.to_string())?,
    };
    let start = args.get(2).and_then(|start| start.as_int().ok()).unwrap_or(0);
    let (name, position) = (call.fn_name(), call.call_position());
    let mut constant_copy = args[0].is_read_only().then(|| args[0].flatten_clone());
    if constant_copy.is_some() && matches!(name, "drain" | "retain") {
        return Err(EvalAltResult::ErrorNonPureMethodCallOnConstant(name.into(), position).into());
    }
    let collection = constant_copy.as_mut().unwrap_or(&mut *args[0]).write_lock::<T>();
    let mut collection =
        collection.ok_or_else(|| EvalAltResult::ErrorDataRace(String::new(), position))?;
    handler(&Callback { call: &call, function }, &mut *collection, start)
}

fn sort_in_place(callback: &Callback, items: &mut Array, _: i64) -> RhaiResult<Dynamic> {
    *items = callback.sort_items(items)?;
    Ok(items.clone().into())
}

fn dedup_items(callback: &Callback, items: &mut Array, _: i64) -> RhaiResult<Dynamic> {
    let mut unique_items = Array::new();
    for item in items.iter() {
        let result = unique_items.last().map(|previous| callback.call_with_pair(previous, item));
        if !callback.require_bool(result.unwrap_or(Ok(Dynamic::FALSE))?)? {
            unique_items.push(item.clone());
        }
    }
    *items = unique_items;
    Ok(items.clone().into())
}

/// The function that a script passes to a higher-order function.
struct Callback<'a> {
    call: &'a NativeCallContext<'a>,
    function: FnPtr,
}

impl Callback<'_> {
    /// The predicate receives `item` as `this` or as its first argument, and optionally `index`.
    fn test_item(&self, item: &mut Dynamic, index: usize) -> RhaiResult<bool> {
        let (call, extras) = (self.call, [Dynamic::from(index as i64)]);
        let name = call.fn_name();
        let result =
            self.function.call_raw_with_extra_args(name, call, Some(item), [], extras, Some(0));
        self.require_bool(result?)
    }

    /// Returns the first index whose predicate equals `expected`. A negative `start` counts from
    /// the end.
    fn find_index(
        &self,
        items: &mut Array,
        start: i64,
        expected: bool,
    ) -> RhaiResult<Option<usize>> {
        let start = if start < 0 { (items.len() as i64 + start).max(0) } else { start };
        for (index, item) in items.iter_mut().enumerate().skip(start as usize) {
            if self.test_item(item, index)? == expected {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Returns the matching items and the others.
    fn partition_items(&self, items: &mut Array) -> RhaiResult<(Array, Array)> {
        let (mut matching, mut others) = (Array::new(), Array::new());
        for (index, item) in items.iter_mut().enumerate() {
            let target = if self.test_item(item, index)? { &mut matching } else { &mut others };
            target.push(item.clone());
        }
        Ok((matching, others))
    }

    /// Returns the matching entries and the others.
    fn partition_entries(&self, map: &mut Map) -> RhaiResult<(Map, Map)> {
        let (mut matching, mut others) = (Map::new(), Map::new());
        for (key, value) in map.iter_mut() {
            let (call, args) = (self.call, [Dynamic::from(key.to_string())]);
            let name = call.fn_name();
            let result =
                self.function.call_raw_with_extra_args(name, call, Some(value), args, [], Some(1));
            let target = if self.require_bool(result?)? { &mut matching } else { &mut others };
            target.insert(key.clone(), value.clone());
        }
        Ok((matching, others))
    }

    /// A stable merge sort. `slice::sort_by` cannot fail, and may panic on an inconsistent comparer.
    fn sort_items(&self, items: &[Dynamic]) -> RhaiResult<Array> {
        if items.len() < 2 {
            return Ok(items.to_vec());
        }
        let (left, right) = items.split_at(items.len() / 2);
        let mut right = self.sort_items(right)?.into_iter().peekable();
        let mut sorted = Array::with_capacity(items.len());
        for item in self.sort_items(left)? {
            while let Some(other) = right.peek()
                && self.is_less(other, &item)?
            {
                sorted.extend(right.next());
            }
            sorted.push(item);
        }
        sorted.extend(right);
        Ok(sorted)
    }

    fn is_less(&self, left: &Dynamic, right: &Dynamic) -> RhaiResult<bool> {
        let result = self.call_with_pair(left, right)?;
        let is_negative = result.as_int().map(|order| order < 0);
        let is_less = is_negative.or(result.as_float().map(|order| order < 0.0));
        is_less
            .or(result.as_bool())
            .map_err(|_| self.build_type_error("a number or a bool", &result))
    }

    fn call_with_pair(&self, left: &Dynamic, right: &Dynamic) -> RhaiResult<Dynamic> {
        self.function.call_raw(self.call, None, [left.clone(), right.clone()])
    }

    fn require_bool(&self, result: Dynamic) -> RhaiResult<bool> {
        result.as_bool().map_err(|_| self.build_type_error("a bool", &result))
    }

    fn build_type_error(&self, expected: &str, actual: &Dynamic) -> Box<EvalAltResult> {
        let (name, actual) = (self.call.fn_name(), values::describe_type(actual));
        let message = format!("The callback of `{name}` must return {expected}, not {actual}");
        EvalAltResult::ErrorArithmetic(message, self.call.call_position()).into()
    }
}
