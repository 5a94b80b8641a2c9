//! A closure that `defer` has scheduled.

use rhai::{Engine, EvalAltResult, FnPtr, GlobalRuntimeState, NativeCallContext, Position};

use super::program::Program;

pub struct DeferredCall {
    closure: FnPtr,
    /// The functions and imports that were visible to the caller, which may be in a module.
    global: GlobalRuntimeState,
    /// The position of the `defer` call.
    position: Position,
}

impl DeferredCall {
    /// Rhai reuses one cell for all iterations of a loop variable, so `closure` gets a copy of each
    /// loop variable that it has captured.
    pub fn new(mut closure: FnPtr, call: &NativeCallContext, program: &Program) -> Self {
        let mut functions = program.asts.iter().flat_map(|ast| ast.iter_fn_def());
        if let Some(function) = functions.find(|function| function.name == closure.fn_name()) {
            for (name, value) in function.params.iter().zip(closure.iter_curry_mut()) {
                if program.outline.loop_variables.contains(name) {
                    *value = value.flatten_clone();
                }
            }
        }
        let (global, position) = (call.global_runtime_state().clone(), call.call_position());
        Self { closure, global, position }
    }

    /// Returns the error that the closure threw, if any.
    pub fn run(&self, engine: &Engine) -> Option<Box<EvalAltResult>> {
        let Self { closure, global, position } = self;
        let call = NativeCallContext::new_with_all_fields(engine, "defer", None, global, *position);
        closure.call_raw(&call, None, []).err()
    }
}
