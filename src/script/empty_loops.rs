//! Emits a notice when a test's `for` loop over assertions has no items, since it passes vacuously.

use std::any::TypeId;
use std::ops::{Range, RangeInclusive};

use rhai::{ASTNode, Array, Dynamic, Engine, Expr, FnCallExpr, Position, Stmt, StmtBlock};

use super::ast::as_call;

/// Receives the iterable of a loop, and returns it.
const GUARD_FUNCTION: &str = "tdscript_guard_loop";

/// `on_empty_loop` receives the position of the loop.
pub fn install(engine: &mut Engine, on_empty_loop: impl Fn(Position) + 'static) {
    engine.register_raw_fn(GUARD_FUNCTION, [TypeId::of::<Dynamic>()], move |call, args| {
        let iterable = args[0].flatten_clone();
        if iterable.read_lock::<Array>().is_some_and(|items| items.is_empty())
            || iterable.read_lock::<Range<i64>>().is_some_and(|range| range.start >= range.end)
            || iterable
                .read_lock::<RangeInclusive<i64>>()
                .is_some_and(|range| range.start() > range.end())
        {
            on_empty_loop(call.call_position());
        }
        Ok(iterable)
    });
}

/// Wraps the iterable of each loop in `block` that contains an assertion in a call of the guard.
pub fn guard_loops(block: &mut StmtBlock) {
    for statement in block.statements_mut() {
        let needs_guard = matches!(statement, Stmt::For(..)) && contains_assertion(statement);
        match statement {
            Stmt::For(parts, position) if needs_guard => {
                let call = build_guard_call(std::mem::take(&mut parts.2.expr));
                parts.2.expr = Expr::FnCall(call.into(), *position);
                guard_loops(&mut parts.2.body);
            }
            Stmt::If(flow, _)
            | Stmt::TryCatch(flow, _)
            | Stmt::While(flow, _)
            | Stmt::Do(flow, ..) => {
                guard_loops(&mut flow.body);
                guard_loops(&mut flow.branch);
            }
            Stmt::Block(block) => guard_loops(block),
            _ => {}
        }
    }
}

/// The call is parsed, because Rhai's hash of a function's name is private.
fn build_guard_call(iterable: Expr) -> FnCallExpr {
    let (mut call, source) = (None, format!("{GUARD_FUNCTION}(0)"));
    let ast = Engine::new_raw().compile(source).expect("the call is valid Rhai");
    ast.walk(&mut |path: &[ASTNode]| {
        call = path.last().and_then(as_call).map(|site| site.call.clone());
        call.is_none()
    });
    let mut call = call.expect("the source is a call");
    call.args[0] = iterable;
    call
}

fn contains_assertion(statement: &Stmt) -> bool {
    !statement.walk(&mut Vec::new(), &mut |path: &[ASTNode]| {
        path.last().and_then(as_call).is_none_or(|site| !site.call.name.starts_with("assert"))
    })
}
