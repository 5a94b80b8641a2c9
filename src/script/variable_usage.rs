//! Static analysis of the variables that code reads, declares and may modify. Variables are
//! identified by name, so each set is an over-approximation.

use std::collections::BTreeSet;

use rhai::{ASTFlags, ASTNode, Expr, ImmutableString, Stmt};

use super::ast::{as_call, as_variable_name};

/// Rhai methods that do not modify their receiver.
#[rustfmt::skip]
const READ_ONLY_METHODS: [&str; 12] = [
    "contains", "ends_with", "get", "is_empty", "keys", "len", "split", "starts_with", "to_lower",
    "to_string", "to_upper", "values",
];

pub type NameSet = BTreeSet<ImmutableString>;

#[derive(Clone, Default)]
pub struct VariableUsage {
    pub referenced: NameSet,
    pub declared: NameSet,
    pub constants: NameSet,
    pub modified: NameSet,
    /// Whether the code can access variables that it does not name, with `f!()` or `is_def_var`.
    pub has_dynamic_access: bool,
    /// Whether the code uses `this`, so that a script's method with any name may modify its receiver.
    pub uses_this: bool,
}

impl VariableUsage {
    /// Adds `root` and its descendants. With `distrusts_methods`, every method may modify its receiver.
    pub fn add_tree(&mut self, root: ASTNode, distrusts_methods: bool) {
        let mut visit = |path: &[ASTNode]| {
            path.last().inspect(|node| self.add_node(node, distrusts_methods));
            true
        };
        match root {
            ASTNode::Stmt(statement) => statement.walk(&mut Vec::new(), &mut visit),
            ASTNode::Expr(expr) => expr.walk(&mut Vec::new(), &mut visit),
            _ => true,
        };
    }

    fn add_node(&mut self, node: &ASTNode, distrusts_methods: bool) {
        match node {
            ASTNode::Stmt(Stmt::Var(parts, flags, _)) => {
                self.declared.insert(parts.0.name.clone());
                if flags.contains(ASTFlags::CONSTANT) {
                    self.constants.insert(parts.0.name.clone());
                }
            }
            ASTNode::Stmt(Stmt::For(parts, _)) => {
                let variables = [&parts.0].into_iter().chain(&parts.1);
                self.declared.extend(variables.map(|variable| variable.name.clone()));
            }
            ASTNode::Stmt(Stmt::TryCatch(parts, _)) => {
                self.declared.extend(as_variable_name(&parts.expr).cloned());
            }
            ASTNode::Stmt(Stmt::Assignment(parts)) => {
                self.modified.extend(find_root_variable(&parts.1.lhs));
            }
            // Rhai's traversal omits the value of a `break`.
            ASTNode::Stmt(Stmt::BreakLoop(Some(value), ..)) => {
                self.add_tree(ASTNode::Expr(value), distrusts_methods);
            }
            ASTNode::Expr(chain @ (Expr::Dot(..) | Expr::Index(..)))
                if may_modify_receiver(chain, distrusts_methods) =>
            {
                self.modified.extend(find_root_variable(chain));
            }
            ASTNode::Expr(Expr::ThisPtr(_)) => self.uses_this = true,
            ASTNode::Expr(expr) => self.referenced.extend(as_variable_name(expr).cloned()),
            _ => {}
        }
        let Some(site) = as_call(node) else { return };
        self.has_dynamic_access |= site.call.capture_parent_scope || site.call.name == "is_def_var";
        // `push(items, 1)` is equivalent to `items.push(1)`, and `curry` passes a reference.
        let is_read_only = READ_ONLY_METHODS.contains(&site.call.name.as_str());
        let reference_count = match site.call.name.as_str() {
            "curry" if !is_closure_literal(site.call.args.first()) => site.call.args.len(),
            _ => usize::from(!site.is_method && !is_read_only),
        };
        let references = site.call.args.iter().take(reference_count);
        self.modified.extend(references.filter_map(as_variable_name).cloned());
    }
}

/// Rhai compiles a closure to a `curry` call, whose parameters have the captured variables' names.
fn is_closure_literal(expr: Option<&Expr>) -> bool {
    matches!(expr, Some(Expr::DynamicConstant(..)))
}

/// Returns `rows` for `rows[0].name`.
fn find_root_variable(expr: &Expr) -> Option<ImmutableString> {
    match expr {
        Expr::Dot(parts, ..) | Expr::Index(parts, ..) => find_root_variable(&parts.lhs),
        _ => as_variable_name(expr).cloned(),
    }
}

fn may_modify_receiver(chain: &Expr, distrusts_methods: bool) -> bool {
    match chain {
        Expr::Dot(parts, ..) | Expr::Index(parts, ..) => [&parts.lhs, &parts.rhs]
            .into_iter()
            .any(|link| may_modify_receiver(link, distrusts_methods)),
        Expr::MethodCall(call, _) => {
            distrusts_methods || !READ_ONLY_METHODS.contains(&call.name.as_str())
        }
        _ => false,
    }
}
