//! The variables that a `before_all` hook passes to its tests. Script values are not `Send`, so
//! each test, on any worker, gets a copy.

use std::collections::BTreeMap;

use rhai::{Array, Blob, Dynamic, GlobalRuntimeState, Map, Scope};

use super::undo_log::UndoLog;
use super::values;
use super::variable_usage::VariableUsage;

#[derive(Default)]
pub struct SharedVariables {
    /// The number of groups that enclose the hook.
    depth: usize,
    variables: BTreeMap<String, SharedVariable>,
    /// The constants that functions can read.
    global_constants: Vec<(String, SharedValue)>,
}

struct SharedVariable {
    is_constant: bool,
    value: SharedValue,
}

/// A script value without an element or a closure. Unlike JSON, it preserves each type.
enum SharedValue {
    Unit,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Character(char),
    Text(String),
    Bytes(Blob),
    Array(Vec<Self>),
    Map(Vec<(String, Self)>),
}

impl SharedVariables {
    /// Copies the variables that `usage`, the hook's code, may have set. Unless the top-level code
    /// `is_deterministic`, also copies those that it may have read, which a test would recompute.
    pub(super) fn capture(
        depth: usize,
        usage: &VariableUsage,
        is_deterministic: bool,
        scope: &Scope,
        global: &GlobalRuntimeState,
    ) -> Self {
        let is_shared = |name: &str, is_constant: bool| {
            usage.declared.contains(name)
                || usage.modified.contains(name)
                || !is_deterministic && (is_constant || usage.referenced.contains(name))
        };
        // A later entry replaces the one that it shadows.
        let entries: BTreeMap<_, _> = scope
            .iter_raw()
            .map(|(name, is_constant, value)| (name, (is_constant, value)))
            .collect();
        let variables = entries.into_iter().filter_map(|(name, (is_constant, value))| {
            let value = is_shared(name, is_constant).then(|| SharedValue::try_copy(value))??;
            Some((name.into(), SharedVariable { is_constant, value }))
        });
        let constants = global.constants.as_ref().map(|constants| constants.borrow());
        let global_constants = (constants.iter().flat_map(|constants| constants.iter()))
            .filter(|(name, _)| is_shared(name, true))
            .filter_map(|(name, value)| Some((name.to_string(), SharedValue::try_copy(value)?)));
        Self { depth, variables: variables.collect(), global_constants: global_constants.collect() }
    }

    /// Sets each variable that `is_visible` accepts, given its name and the hook's depth.
    pub(super) fn restore(
        &self,
        is_visible: impl Fn(&str, usize) -> bool,
        scope: &mut Scope,
        global: &mut GlobalRuntimeState,
        undo_log: &mut UndoLog,
    ) {
        for (name, value) in &self.global_constants {
            let mut constants = global.constants.get_or_insert_default().borrow_mut();
            constants.insert(name.into(), value.to_dynamic().into_read_only());
        }
        let variables = self.variables.iter().filter(|(name, _)| is_visible(name, self.depth));
        for (name, SharedVariable { is_constant, value }) in variables {
            let value = value.to_dynamic();
            if *is_constant {
                scope.push_constant_dynamic(name.as_str(), value);
            } else if let Some(cell) = scope.get_mut(name).filter(|cell| cell.is_shared()) {
                // A closure has captured the variable, and must see the new value too.
                undo_log.record_variable(cell);
                if let Some(mut content) = cell.write_lock::<Dynamic>() {
                    *content = value;
                }
            } else {
                scope.push_dynamic(name.as_str(), value);
            }
        }
    }
}

impl SharedValue {
    /// Returns `None` if `value` contains an element, a closure or a cycle.
    fn try_copy(value: &Dynamic) -> Option<Self> {
        values::check_deep_size(value).ok()?;
        Self::from_dynamic(value)
    }

    fn from_dynamic(value: &Dynamic) -> Option<Self> {
        if let Some(items) = value.read_lock::<Array>() {
            return items.iter().map(Self::from_dynamic).collect::<Option<_>>().map(Self::Array);
        }
        if let Some(map) = value.read_lock::<Map>() {
            let entries =
                map.iter().map(|(key, item)| Some((key.to_string(), Self::from_dynamic(item)?)));
            return entries.collect::<Option<_>>().map(Self::Map);
        }
        (value.as_unit().map(|()| Self::Unit))
            .or(value.as_bool().map(Self::Bool))
            .or(value.as_int().map(Self::Integer))
            .or(value.as_float().map(Self::Float))
            .or(value.as_char().map(Self::Character))
            .or_else(|_| value.flatten_clone().into_string().map(Self::Text))
            .or_else(|_| value.flatten_clone().into_blob().map(Self::Bytes))
            .ok()
    }

    fn to_dynamic(&self) -> Dynamic {
        match self {
            Self::Unit => Dynamic::UNIT,
            Self::Bool(flag) => (*flag).into(),
            Self::Integer(integer) => (*integer).into(),
            Self::Float(number) => (*number).into(),
            Self::Character(character) => (*character).into(),
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => Dynamic::from_blob(bytes.clone()),
            Self::Array(items) => items.iter().map(Self::to_dynamic).collect::<Array>().into(),
            Self::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| (key.into(), item.to_dynamic()));
                entries.collect::<Map>().into()
            }
        }
    }
}
