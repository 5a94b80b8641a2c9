//! Distinguishes importable modules from files that are tests.

use rhai::{AST, ASTFlags, ASTNode, Stmt};

use super::ast::{CallSite, as_call};
use super::functions;

/// Whether `ast` is empty, or defines functions or exports and has no top-level side effect.
pub fn is_module(ast: &AST) -> bool {
    let statements =
        || ast.statements().iter().filter(|statement| !matches!(statement, Stmt::Noop(_)));
    let is_export = |statement: &Stmt| match statement {
        Stmt::Var(_, flags, _) => flags.contains(ASTFlags::EXPORTED),
        _ => matches!(statement, Stmt::Export(..)),
    };
    let is_declaration = |statement: &Stmt| match statement {
        Stmt::Import(..) | Stmt::Export(..) => true,
        Stmt::Var(..) => statement.walk(&mut Vec::new(), &mut |path: &[ASTNode]| {
            path.last().and_then(as_call).is_none_or(|site| !may_have_side_effects(ast, &site))
        }),
        _ => false,
    };
    let has_exports = ast.iter_functions().any(|function| !is_closure(function.name))
        || statements().any(is_export);
    statements().next().is_none() || has_exports && statements().all(is_declaration)
}

fn may_have_side_effects(ast: &AST, site: &CallSite) -> bool {
    // A method such as `map` may call any closure of the script.
    (site.is_method && ast.iter_functions().any(|function| is_closure(function.name)))
        || site.call.is_qualified()
        || ast.iter_functions().any(|function| function.name == site.call.name)
        || functions::find_by_name(&site.call.name)
            .any(|function| !function.is_pure && !function.signature().is_method)
}

fn is_closure(function_name: &str) -> bool {
    function_name.starts_with("anon$")
}
