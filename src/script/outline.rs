//! The structure of a script, read from its syntax tree without running it.

use std::collections::{BTreeMap, BTreeSet};

use rhai::{AST, ASTNode, Expr, ImmutableString, Position, Stmt, StmtBlock};

use super::ast::{as_block, as_call, as_variable_name, get_function_body};
use super::empty_loops::guard_loops;
use super::keywords::{AFTER_ALL, AFTER_EACH, BEFORE_ALL, BEFORE_EACH, DESCRIBE, TEST};
use super::variable_usage::{NameSet, VariableUsage};

/// The key of the file's own hooks in [`Outline::hooks`].
pub const FILE_POSITION: Position = Position::NONE;

#[derive(Default)]
pub struct Outline {
    /// The top-level statements, as one block.
    pub top_level: Expr,
    /// Keyed by the position of the test's name.
    pub tests: BTreeMap<Position, NamedBlock>,
    /// The `describe` blocks, keyed by the position of the group's name.
    pub groups: BTreeMap<Position, NamedBlock>,
    /// Keyed like `groups`, or by [`FILE_POSITION`]. A group without hooks has no entry.
    pub hooks: BTreeMap<Position, Hooks>,
    /// The variable names that `catch` clauses bind.
    pub catch_variables: BTreeSet<ImmutableString>,
    /// The variable names that `for` loops bind.
    pub loop_variables: NameSet,
    /// Whether the script or one of its imports calls `open` or `new_tab`.
    pub opens_pages: bool,
    /// The variable usage of all code that can run during a test: tests, hooks and functions.
    pub test_time_usage: VariableUsage,
    /// See [`VariableUsage::has_dynamic_access`].
    pub has_dynamic_access: bool,
}

/// The bodies of the hooks of a file or a group, in source order.
#[derive(Default)]
pub struct Hooks {
    pub before_all: Vec<Expr>,
    pub before_each: Vec<Expr>,
    pub after_each: Vec<Expr>,
    pub after_all: Vec<Expr>,
    pub before_all_usage: VariableUsage,
}

/// A `test` or a `describe` block.
pub struct NamedBlock {
    pub keyword_position: Position,
    pub body: Expr,
    pub is_in_loop: bool,
    /// The variables of the enclosing `for` loops.
    pub loop_variables: Vec<ImmutableString>,
    /// The variables that can differ between two evaluations of this block.
    pub varying_variables: NameSet,
    /// For the file and then each enclosing group, the variables of the nested scopes that enclose
    /// this block. They shadow the variables of that file's or group's `before_all`.
    pub shadowing_variables: Vec<NameSet>,
    /// The variables that the body or a hook refers to. `None` means all.
    used_variables: Option<NameSet>,
}

impl NamedBlock {
    /// `path` ends with the block's node.
    fn new(path: &[ASTNode], body: &Expr) -> Self {
        let group_body = path.last().filter(|node| is_group(node)).map(|_| ASTNode::Expr(body));
        Self {
            keyword_position: path.last().map_or(Position::NONE, ASTNode::position),
            body: body.clone(),
            is_in_loop: path.iter().any(is_loop),
            loop_variables: path.iter().flat_map(list_loop_variables).collect(),
            varying_variables: NameSet::new(),
            shadowing_variables: list_shadowing_variables(path.iter().copied().chain(group_body)),
            used_variables: None,
        }
    }

    pub fn uses_variable(&self, name: &str) -> bool {
        self.used_variables.as_ref().is_none_or(|names| names.contains(name))
    }
}

impl Outline {
    /// `asts` is the script, followed by its imports.
    pub fn from_asts(asts: &[AST]) -> Self {
        let statements = asts[0].statements();
        let block = StmtBlock::new(statements.iter().cloned(), Position::NONE, Position::NONE);
        let mut outline = Self { top_level: Expr::Stmt(block.into()), ..Self::default() };
        for ast in asts {
            ast.walk(&mut |path: &[ASTNode]| {
                outline.visit_node(path);
                true
            });
        }
        outline.analyze_variables(asts);
        let single_test = outline.tests.is_empty().then_some(&mut outline.top_level);
        for body in outline.tests.values_mut().map(|block| &mut block.body).chain(single_test) {
            if let Expr::Stmt(block) = body {
                guard_loops(block);
            }
        }
        outline
    }

    /// Whether the script has a `test` block, a `describe` block or a hook.
    pub fn has_blocks(&self) -> bool {
        !(self.tests.is_empty() && self.groups.is_empty() && self.hooks.is_empty())
    }

    fn analyze_variables(&mut self, asts: &[AST]) {
        let list_function_statements = || {
            let functions = asts.iter().flat_map(|ast| ast.iter_fn_def());
            functions.flat_map(|function| get_function_body(function)).map(ASTNode::Stmt)
        };
        let top_level_statements = asts.iter().flat_map(|ast| ast.statements()).map(ASTNode::Stmt);
        let mut program_usage = VariableUsage::default();
        for node in top_level_statements.chain(list_function_statements()) {
            program_usage.add_tree(node, false);
        }
        let VariableUsage { has_dynamic_access, uses_this, .. } = program_usage;
        self.has_dynamic_access = has_dynamic_access;

        let mut hook_usage = VariableUsage::default();
        for hooks in self.hooks.values_mut() {
            let Hooks { before_all, before_each, after_each, after_all, before_all_usage } = hooks;
            for hook in &*before_all {
                before_all_usage.add_tree(ASTNode::Expr(hook), uses_this);
            }
            for hook in [&*before_all, before_each, after_each, after_all].into_iter().flatten() {
                hook_usage.add_tree(ASTNode::Expr(hook), uses_this);
            }
        }
        self.test_time_usage = hook_usage.clone();
        list_function_statements().for_each(|node| self.test_time_usage.add_tree(node, uses_this));
        for block in self.tests.values() {
            self.test_time_usage.add_tree(ASTNode::Expr(&block.body), uses_this);
        }
        for block in self.tests.values_mut().chain(self.groups.values_mut()) {
            let mut usage = hook_usage.clone();
            usage.add_tree(ASTNode::Expr(&block.body), uses_this);
            block.used_variables = (!has_dynamic_access).then_some(usage.referenced);
        }
        let mut loop_usages = BTreeMap::<Position, VariableUsage>::new();
        asts[0].walk(&mut |path: &[ASTNode]| {
            if let Some((_, [name, _])) = path.last().and_then(as_block)
                && let Some(outermost_loop) = path.iter().find(|node| is_loop(node))
                && let Some(block) = (self.tests.get_mut(&name.position()))
                    .or_else(|| self.groups.get_mut(&name.position()))
            {
                let usage = loop_usages.entry(outermost_loop.position()).or_insert_with(|| {
                    let mut usage = VariableUsage::default();
                    usage.add_tree(*outermost_loop, uses_this);
                    usage
                });
                block.varying_variables = &usage.declared | &usage.modified;
            }
            true
        });
    }

    /// `path` is the node, preceded by its ancestors.
    fn visit_node(&mut self, path: &[ASTNode]) {
        let Some(node) = path.last() else { return };
        match (as_block(node), node) {
            (Some((keyword, [name, body])), _) => {
                let blocks = if keyword == TEST { &mut self.tests } else { &mut self.groups };
                blocks.insert(name.position(), NamedBlock::new(path, body));
            }
            (Some((keyword, [body])), _) => {
                let group = path.iter().rfind(|node| is_group(node)).and_then(as_block);
                let position = group.map_or(FILE_POSITION, |(_, operands)| operands[0].position());
                let hooks = self.hooks.entry(position).or_default();
                let bodies = match keyword {
                    BEFORE_ALL => &mut hooks.before_all,
                    BEFORE_EACH => &mut hooks.before_each,
                    AFTER_EACH => &mut hooks.after_each,
                    AFTER_ALL => &mut hooks.after_all,
                    _ => return,
                };
                bodies.push(body.clone());
            }
            (_, ASTNode::Stmt(Stmt::TryCatch(parts, _))) => {
                self.catch_variables.extend(as_variable_name(&parts.expr).cloned());
            }
            _ => self.loop_variables.extend(list_loop_variables(node)),
        }
        self.opens_pages |=
            as_call(node).is_some_and(|site| matches!(site.call.name.as_str(), "open" | "new_tab"));
    }
}

/// Whether `node` is a `describe` block.
pub fn is_group(node: &ASTNode) -> bool {
    matches!(as_block(node), Some((DESCRIBE, _)))
}

fn is_loop(node: &ASTNode) -> bool {
    matches!(node, ASTNode::Stmt(Stmt::For(..) | Stmt::While(..) | Stmt::Do(..)))
}

fn list_loop_variables(node: &ASTNode) -> Vec<ImmutableString> {
    let ASTNode::Stmt(Stmt::For(parts, _)) = node else { return Vec::new() };
    [&parts.0].into_iter().chain(&parts.1).map(|variable| variable.name.clone()).collect()
}

/// See [`NamedBlock::shadowing_variables`].
fn list_shadowing_variables<'a>(path: impl Iterator<Item = ASTNode<'a>>) -> Vec<NameSet> {
    let (mut levels, mut is_group_body) = (vec![NameSet::new()], false);
    for node in path {
        let bodies = match node {
            ASTNode::Stmt(Stmt::For(parts, _)) => vec![&parts.2.body],
            ASTNode::Stmt(
                Stmt::If(flow, _)
                | Stmt::While(flow, _)
                | Stmt::Do(flow, ..)
                | Stmt::TryCatch(flow, _),
            ) => vec![&flow.body, &flow.branch],
            ASTNode::Stmt(Stmt::Block(block)) | ASTNode::Expr(Expr::Stmt(block)) => vec![&**block],
            _ => Vec::new(),
        };
        let mut names = list_loop_variables(&node);
        for statement in bodies.into_iter().flat_map(StmtBlock::statements) {
            if let Stmt::Var(parts, ..) = statement {
                names.push(parts.0.name.clone());
            }
        }
        levels.iter_mut().for_each(|level| level.extend(names.iter().cloned()));
        levels.extend(is_group_body.then(NameSet::new));
        is_group_body = is_group(&node);
    }
    levels
}
