//! Registers `test`, `describe` and the hooks as custom syntax.

use rhai::{Engine, EvalAltResult, EvalContext, Expression};

use super::captured_scope::CapturedScope;
use super::context::{ActiveContext, ExecutionMode, ScriptContext};
use super::keywords::{DESCRIBE, HOOKS, TEST, to_internal_keyword};
use super::outline::NamedBlock;

/// Above this total size of the captured scopes, the top-level code runs again for each test.
const MAX_CAPTURED_BYTES: usize = 16 << 20;

type BlockResult = Result<(), Box<EvalAltResult>>;

/// Evaluating a test or a hook only registers it: its body runs after the top-level code. The body
/// of a `describe` block is part of the top-level code.
pub fn install(engine: &mut Engine, current: &ActiveContext) {
    type Declare = fn(&ScriptContext, &mut EvalContext, &[Expression]) -> BlockResult;
    for (keyword, declare) in [(TEST, declare_test as Declare), (DESCRIBE, declare_group)] {
        let current = current.clone();
        register_block(engine, keyword, &["$expr$", "$block$"], move |rhai, operands| {
            declare(&current.get(), rhai, operands)
        });
    }
    for hook in HOOKS {
        register_block(engine, hook, &["$block$"], |_, _| Ok(()));
    }
}

fn register_block(
    engine: &mut Engine,
    keyword: &str,
    grammar: &'static [&str],
    evaluate: impl Fn(&mut EvalContext, &[Expression]) -> BlockResult + 'static,
) {
    // Hooks add variables to a test's scope, so Rhai must resolve variables by name, not by index.
    let changes_scope = true;
    engine.register_custom_syntax_with_state_raw(
        to_internal_keyword(keyword),
        |parsed, _, _| Ok(grammar.get(parsed.len() - 1).map(|&symbol| symbol.into())),
        changes_scope,
        move |rhai, operands, _| evaluate(rhai, operands).map(Into::into),
    );
}

fn declare_test(
    context: &ScriptContext,
    rhai: &mut EvalContext,
    operands: &[Expression],
) -> BlockResult {
    let (name, position) = (rhai.eval_expression_tree(&operands[0])?, operands[0].position());
    let result = context.tests.borrow_mut().add_test(name, position);
    let full_name = result.map_err(|error| context.throw_error(error, position))?;
    let block = &context.program.outline.tests[&position];
    let scope = capture_scope(context, block, rhai, |requested| requested == full_name);
    if let Some(test) = context.tests.borrow_mut().tests.last_mut() {
        test.scope = scope;
    }
    Ok(())
}

fn declare_group(
    context: &ScriptContext,
    rhai: &mut EvalContext,
    operands: &[Expression],
) -> BlockResult {
    let (name, position) = (rhai.eval_expression_tree(&operands[0])?, operands[0].position());
    let result = context.tests.borrow_mut().begin_group(name, position);
    let full_name = result.map_err(|error| context.throw_error(error, position))?;
    let parent_config = context.session.borrow().config().clone();
    let (variable_count, import_count) =
        (rhai.scope().len(), rhai.global_runtime_state().num_imports());

    // The scope is rewound here rather than by Rhai, after the group's variables are captured.
    rhai.global_runtime_state_mut().scope_level += 1;
    let result = rhai.eval_expression_tree_raw(&operands[1], false);
    let block = &context.program.outline.groups[&position];
    let scope = capture_scope(context, block, rhai, |requested| requested.starts_with(&full_name));
    context.tests.borrow_mut().end_group(scope);
    rhai.global_runtime_state_mut().scope_level -= 1;
    rhai.global_runtime_state_mut().truncate_imports(import_count);
    rhai.scope_mut().rewind(variable_count);
    *context.session.borrow_mut().config_mut() = parent_config;
    result.map(drop)
}

/// Returns an empty scope unless this worker may run `block`. `is_requested` receives the full name
/// of the test or the hook that this execution runs.
fn capture_scope(
    context: &ScriptContext,
    block: &NamedBlock,
    rhai: &mut EvalContext,
    is_requested: impl FnOnce(&str) -> bool,
) -> CapturedScope {
    let cache = &context.program.top_level_cache;
    if !matches!(&context.mode, ExecutionMode::Run(name) if cache.is_enabled() || is_requested(name))
    {
        return CapturedScope::default();
    }
    let capturer = &mut context.tests.borrow_mut().capturer;
    let scope = capturer.capture_block_scope(&context.program.outline, block, rhai);
    if capturer.copied_bytes > MAX_CAPTURED_BYTES {
        cache.disable();
    }
    scope
}
