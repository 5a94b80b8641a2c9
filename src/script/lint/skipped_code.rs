//! Finds code that would pass without running: an empty test, and code after a top-level `return`.

use rhai::{ASTFlags, ASTNode, Expr, Stmt};

use super::blocks::is_test_or_hook;
use super::finding::Finding;
use crate::error::Error;
use crate::script::program::Program;

pub fn find_empty_tests(program: &Program) -> impl Iterator<Item = Finding> {
    let blocks = program.outline.tests.iter().filter(
        |(_, block)| matches!(&block.body, Expr::Stmt(body) if is_empty(body.statements())),
    );
    blocks.map(|(position, _)| {
        let error = Error::script("This test is empty, so it would always pass.")
            .with_help("Add its steps, or write `skip(\"not written yet\");` in it.");
        (error, *position)
    })
}

/// In a file without `test` blocks the top-level code is the test, which a conditional or final
/// `return` may end.
pub fn find_top_level_returns(program: &Program) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (source_index, ast) in program.asts.iter().enumerate() {
        let is_test = source_index == 0 && program.outline.tests.is_empty();
        let help = match source_index {
            0 => {
                "To skip the file's tests, write `skip(\"reason\");`. To omit some code, enclose it in `if condition { }`."
            }
            _ => "Remove it, and enclose the code after it in `if condition { }`.",
        };
        let statements = ast.statements();
        for (index, statement) in statements.iter().enumerate() {
            if is_test && (!is_return(statement) || is_empty(&statements[index + 1..])) {
                continue;
            }
            statement.walk(&mut Vec::new(), &mut |path: &[ASTNode]| {
                if let Some(ASTNode::Stmt(statement)) = path.last()
                    && is_return(statement)
                    && !path.iter().any(is_test_or_hook)
                {
                    let error = Error::script("A top-level `return` would skip the code after it.");
                    findings.push((error.with_help(help), statement.position()));
                }
                true
            });
        }
    }
    findings
}

/// Rhai parses `throw` as a `return` with the `BREAK` flag.
fn is_return(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Return(_, flags, _) if !flags.contains(ASTFlags::BREAK))
}

fn is_empty(statements: &[Stmt]) -> bool {
    let first_statement = statements.iter().find(|statement| match statement {
        Stmt::Block(block) => !is_empty(block.statements()),
        _ => !statement.is_noop(),
    });
    first_statement
        .is_none_or(|statement| is_return(statement) && matches!(statement, Stmt::Return(None, ..)))
}
