//! Finds tests, groups and hooks that are declared where they would never run.

use std::collections::BTreeSet;

use rhai::{ASTNode, Expr, Position};

use super::finding::Finding;
use crate::error::Error;
use crate::script::ast::as_block;
use crate::script::keywords::{DESCRIBE, HOOKS, TEST};
use crate::script::outline::is_group;
use crate::script::program::Program;

pub fn find_misplaced_blocks(program: &Program) -> Vec<Finding> {
    let mut blocks_outside_functions = BTreeSet::<Position>::new();
    for statement in program.asts[0].statements() {
        statement.walk(&mut Vec::new(), &mut |path: &[ASTNode]| {
            let block = path.last().filter(|node| as_block(node).is_some());
            blocks_outside_functions.extend(block.map(ASTNode::position));
            true
        });
    }
    let mut findings = Vec::new();
    for (source_index, ast) in program.asts.iter().enumerate() {
        ast.walk(&mut |path: &[ASTNode]| {
            let Some((node, ancestors)) = path.split_last() else { return true };
            let Some((keyword, operands)) = as_block(node) else { return true };
            let group_index = ancestors.iter().rposition(is_group);
            let is_hook = HOOKS.contains(&keyword);
            let reason = if source_index > 0 {
                "is not allowed in an imported module"
            } else if !blocks_outside_functions.contains(&node.position()) {
                "is not allowed in a function"
            } else if ancestors.iter().any(is_test_or_hook) {
                "is not allowed in a test or a hook"
            } else if is_hook && group_index.is_some_and(|index| ancestors.len() > index + 3) {
                // Only the group's body and the hook's own statement may be in between.
                "applies to every test in its group, so it must be declared directly in `describe`"
            } else if is_hook && group_index.is_none() && ancestors.len() > 1 {
                "applies to every test in the file, so it must be declared at the top level"
            } else if keyword == DESCRIBE && !operands.iter().any(contains_test) {
                "requires at least one `test` block in it"
            } else if program.outline.tests.is_empty() {
                "requires at least one `test` block in the file"
            } else {
                return true;
            };
            findings.push((Error::script(format!("`{keyword}` {reason}.")), node.position()));
            true
        });
    }
    findings
}

pub fn is_test_or_hook(node: &ASTNode) -> bool {
    as_block(node).is_some() && !is_group(node)
}

fn contains_test(expr: &Expr) -> bool {
    !expr.walk(&mut Vec::new(), &mut |path: &[ASTNode]| {
        !matches!(path.last().and_then(as_block), Some((TEST, _)))
    })
}
