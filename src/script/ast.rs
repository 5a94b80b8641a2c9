//! Queries on Rhai's syntax tree.

use rhai::{
    AST, ASTNode, Expr, FnCallExpr, ImmutableString, Position, ScriptFuncDef, ScriptFuncPayload,
    Stmt,
};

/// A function or method call.
pub struct CallSite<'a> {
    pub call: &'a FnCallExpr,
    pub position: Position,
    pub is_method: bool,
}

/// Returns the keyword and the operands of `node` if it is a `test` or `describe` block or a hook.
pub fn as_block<'a>(node: &ASTNode<'a>) -> Option<(&'a str, &'a [Expr])> {
    match node {
        ASTNode::Expr(Expr::Custom(custom, _)) => {
            Some((custom.tokens.first()?.trim_end(), &custom.inputs))
        }
        _ => None,
    }
}

/// Returns `node` as a call of a named function. Rhai parses operators as calls too; those are `None`.
pub fn as_call<'a>(node: &ASTNode<'a>) -> Option<CallSite<'a>> {
    let (call, position, is_method) = match node {
        ASTNode::Stmt(Stmt::FnCall(call, position))
        | ASTNode::Expr(Expr::FnCall(call, position)) => (&**call, *position, false),
        ASTNode::Expr(Expr::MethodCall(call, position)) => (&**call, *position, true),
        _ => return None,
    };
    let is_named = call.name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    is_named.then_some(CallSite { call, position, is_method })
}

pub fn get_function_body(function: &ScriptFuncDef) -> &[Stmt] {
    let ScriptFuncPayload::Statements(block) = &function.body;
    block.statements()
}

/// Returns the name of `expr` if it is an unqualified variable.
pub fn as_variable_name(expr: &Expr) -> Option<&ImmutableString> {
    match expr {
        Expr::Variable(variable, ..) if variable.2.is_empty() => Some(&variable.1),
        _ => None,
    }
}

/// Returns the start of the method chain or module path that contains the call at `position`: the
/// position of `find` for `click` in `find("Save").click()`. `None` if it starts on another line.
pub fn find_chain_start(asts: &[AST], position: Position) -> Option<Position> {
    let mut start = None;
    let mut visit = |path: &[ASTNode]| {
        let Some((node, ancestors)) = path.split_last() else { return true };
        let Some(site) = as_call(node).filter(|site| site.position == position) else {
            return true;
        };
        let chain_starts = ancestors.iter().rev().map_while(|node| match node {
            ASTNode::Expr(chain @ (Expr::Dot(..) | Expr::Index(..))) => {
                Some(chain.start_position())
            }
            _ => None,
        });
        let module_start = site.call.namespace.path.first().map(|module| module.pos);
        start = if site.is_method { chain_starts.last() } else { module_start };
        false
    };
    asts.iter().all(|ast| ast.walk(&mut visit));
    start.filter(|start| start.line() == position.line())
}
