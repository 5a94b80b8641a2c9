//! The Rhai engine, configured with tdscript's syntax, functions and callbacks.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

use rhai::{AST, Dynamic, Engine, ParseError, Scope};

use super::context::{ActiveContext, ScriptContext};
use super::extensions::Extensions;
use super::keywords::TokenMapper;
use super::module_resolver::PreloadedModuleResolver;
use super::source::Source;
use super::{blocks, builtins, callbacks, empty_loops, functions, syntax, variables};
use crate::event::StepEvent;

const OPERATIONS_PER_DEADLINE_CHECK: u32 = 32;

/// One thread's engine. All per-test state is in the active [`Context`].
pub struct ScriptEngine {
    rhai: Rc<Engine>,
    extensions: Extensions,
    current: ActiveContext,
    token_mapper: TokenMapper,
}

impl ScriptEngine {
    pub fn new(extensions: &Extensions) -> Self {
        let (mut rhai, current) = (Engine::new(), ActiveContext::default());
        syntax::configure_parser(&mut rhai);
        blocks::install(&mut rhai, &current);
        let token_mapper = TokenMapper::install(&mut rhai);
        builtins::install(&mut rhai);
        callbacks::install(&mut rhai);
        install_timestamp_function(&mut rhai, current.clone());
        install_empty_loop_notice(&mut rhai, current.clone());
        functions::install(&mut rhai, &current, extensions);
        variables::install(&mut rhai, &current);
        rhai.set_module_resolver(PreloadedModuleResolver::new(current.clone()));
        install_print_callbacks(&mut rhai, current.clone());
        install_progress_callback(&mut rhai, current.clone());
        Self { rhai: rhai.into(), extensions: extensions.clone(), current, token_mapper }
    }

    pub fn rhai(&self) -> &Rc<Engine> {
        &self.rhai
    }

    pub fn extensions(&self) -> &Extensions {
        &self.extensions
    }

    /// Sets the context that Rhai's callbacks and the function bindings use.
    pub fn set_context(&self, context: Option<Rc<ScriptContext>>) {
        self.current.0.replace(context);
    }

    /// Compiles `source`, with its line numbers shifted by its `line_offset`.
    pub fn compile_source(&self, source: &Source) -> Result<AST, ParseError> {
        self.token_mapper.reset(&source.text, source.line_offset);
        let padding = "\n".repeat(source.line_offset);
        let shebang_prefix = if source.text.starts_with("#!") { "//" } else { "" };
        self.rhai
            .compile_scripts_with_scope(&Scope::new(), [&padding, shebang_prefix, &source.text])
    }
}

fn install_empty_loop_notice(rhai: &mut Engine, current: ActiveContext) {
    empty_loops::install(rhai, move |position| {
        let context = current.get();
        let location = context.program.sources.to_location(position);
        context.emitter.emit_notice(format!(
            "The data of the loop at {location} is empty, so its assertions did not run."
        ));
    });
}

fn install_timestamp_function(rhai: &mut Engine, current: ActiveContext) {
    rhai.register_fn("timestamp", move || {
        current.get().record_nondeterministic_call();
        Dynamic::from_timestamp(Instant::now())
    });
}

fn install_print_callbacks(rhai: &mut Engine, current: ActiveContext) {
    let print = move |text: &str| {
        let context = current.get();
        context.record_top_level_effect(|effects| effects.printed_lines.push(text.into()));
        context.emitter.emit(StepEvent::Print(text.into()));
    };
    rhai.on_print(print.clone()).on_debug(move |text, _, _| print(text));
}

/// Rhai calls this before every operation, so a `try` cannot resume an aborted test.
fn install_progress_callback(rhai: &mut Engine, current: ActiveContext) {
    let operation_count = Cell::new(0_u32);
    rhai.on_progress(move |_| {
        let context = current.get();
        operation_count.set(operation_count.get().wrapping_add(1));
        if operation_count.get().is_multiple_of(OPERATIONS_PER_DEADLINE_CHECK) {
            context.check_deadline();
        }
        context.is_aborting().then_some(Dynamic::UNIT)
    });
}
