//! The scope at the declaration of a `test` block, or at the end of a `describe` block or a file.

use std::collections::HashMap;
use std::rc::Rc;

use rhai::{Dynamic, EvalContext, GlobalRuntimeState, ImmutableString, Module, Position, Scope};

use super::outline::{NamedBlock, Outline};
use super::values;

/// The variables and imports that a test can use. Its block runs after all top-level code, so that
/// hooks and options declared below it apply too.
#[derive(Default)]
pub struct CapturedScope {
    /// Outermost first.
    variables: Vec<CapturedVariable>,
    imports: Vec<(ImmutableString, Rc<Module>)>,
}

struct CapturedVariable {
    name: String,
    is_constant: bool,
    value: Rc<Dynamic>,
}

/// Captures scopes. The iterations of a loop share one copy of each variable that it does not change.
#[derive(Default)]
pub struct ScopeCapturer {
    /// Keyed by the position of the block and the index in the scope.
    invariant_values: HashMap<(Position, usize), Rc<Dynamic>>,
    /// The total size of the copied values.
    pub copied_bytes: usize,
}

impl ScopeCapturer {
    /// Captures the variables that `block` uses.
    pub fn capture_block_scope(
        &mut self,
        outline: &Outline,
        block: &NamedBlock,
        rhai: &mut EvalContext,
    ) -> CapturedScope {
        let scope = rhai.scope_mut();
        let mut variables = Vec::new();
        for (index, (name, is_constant, value)) in scope.iter_raw().enumerate() {
            if !block.uses_variable(name) {
                continue;
            }
            let mut copy_value = || {
                self.copied_bytes += values::measure_size(value);
                Rc::new(value.clone())
            };
            let value = if value.is_shared() {
                Rc::new(value.clone())
            } else if block.varying_variables.contains(name) {
                copy_value()
            } else {
                let create_value = || {
                    let copy = Rc::unwrap_or_clone(copy_value());
                    Rc::new(share_if_unmodified(outline, name, is_constant, copy))
                };
                let key = (block.keyword_position, index);
                self.invariant_values.entry(key).or_insert_with(create_value).clone()
            };
            variables.push(CapturedVariable { name: name.into(), is_constant, value });
        }
        // Unshare loop variables that a closure captured, or the next iteration overwrites them.
        for name in &block.loop_variables {
            if let Some(value) = scope.get_mut(name).filter(|value| value.is_shared()) {
                *value = value.flatten_clone();
            }
        }
        let imports = rhai.global_runtime_state().scan_imports_raw();
        let imports = imports.map(|(name, module)| (name.clone(), module.clone())).collect();
        CapturedScope { variables, imports }
    }
}

impl CapturedScope {
    /// Captures the variables that exist after the top-level code.
    pub fn capture_final_scope(outline: &Outline, scope: &Scope) -> Self {
        let variables = scope.iter_raw().map(|(name, is_constant, value)| {
            let value = Rc::new(share_if_unmodified(outline, name, is_constant, value.clone()));
            CapturedVariable { name: name.into(), is_constant, value }
        });
        Self { variables: variables.collect(), imports: Vec::new() }
    }

    /// Adds the imports, and a copy of each variable whose name `is_used` accepts.
    pub fn restore(
        &self,
        is_used: impl Fn(&str) -> bool,
        scope: &mut Scope,
        global: &mut GlobalRuntimeState,
    ) {
        for variable in self.variables.iter().filter(|variable| is_used(&variable.name)) {
            let (name, value) = (variable.name.as_str(), Dynamic::clone(&variable.value));
            match variable.is_constant {
                true => scope.push_constant_dynamic(name, value),
                false => scope.push_dynamic(name, value),
            };
        }
        for (name, module) in &self.imports {
            global.push_import(name.clone(), module.clone());
        }
        global.always_search_scope = true;
    }
}

/// Converts a collection that no test modifies to a shared value, which is cloned in constant time.
fn share_if_unmodified(
    outline: &Outline,
    name: &str,
    is_constant: bool,
    value: Dynamic,
) -> Dynamic {
    let is_collection = !value.is_shared() && (value.is_array() || value.is_map());
    match is_collection && !outline.test_time_usage.modified.contains(name) {
        true if is_constant => value.into_read_only().into_shared(),
        true => value.into_shared(),
        false => value,
    }
}
