//! Finds conditions whose result is discarded, such as `holds("...");`, which can never fail a test.

use rhai::{AST, ASTFlags, ASTNode, Expr, FnCallExpr, FnPtr, Position, ScriptFuncDef, Stmt};

use super::finding::Finding;
use crate::error::Error;
use crate::script::ast::{as_block, as_call, get_function_body};
use crate::script::source::Source;
use crate::script::span::measure_statement;
use crate::script::variable_usage::VariableUsage;

/// The operators and the functions whose only effect is to return a bool.
#[rustfmt::skip]
const CONDITIONS: [&str; 15] = [
    "==", "!=", "<", "<=", ">", ">=", "!", "holds", "found", "contains", "starts_with", "ends_with",
    "is_empty", "some", "all",
];
/// The functions that return the result of their callback.
const FORWARDING_FUNCTIONS: [&str; 3] = ["step", "retry", "map"];
/// The functions that discard the result of their callback.
const DISCARDING_FUNCTIONS: [&str; 3] = ["for_each", "download", "defer"];

pub fn find_discarded_checks(ast: &AST, source: &Source) -> Vec<Finding> {
    let mut finder = Finder { ast, source, usage: VariableUsage::default(), findings: Vec::new() };
    let bodies: Vec<_> = ast.iter_fn_def().map(|function| get_function_body(function)).collect();
    for statement in bodies.iter().copied().flatten().chain(ast.statements()) {
        finder.usage.add_tree(ASTNode::Stmt(statement), false);
        if let Stmt::Export(names, _) = statement {
            finder.usage.referenced.insert(names.0.name.clone());
        }
    }
    finder.discard_all(ast.statements());
    bodies.into_iter().for_each(|body| finder.discard_all_but_last(body));
    ast.walk(&mut |path: &[ASTNode]| {
        path.last().inspect(|node| finder.visit_node(node));
        true
    });
    finder.findings
}

struct Finder<'a> {
    ast: &'a AST,
    source: &'a Source,
    usage: VariableUsage,
    findings: Vec<Finding>,
}

impl<'a> Finder<'a> {
    /// Checks the values that `node` discards, whether or not its own value is used.
    fn visit_node(&mut self, node: &ASTNode) {
        if let Some((_, [.., body])) = as_block(node) {
            self.discard_expr(body);
        }
        if let Some(site) = as_call(node)
            && DISCARDING_FUNCTIONS.contains(&site.call.name.as_str())
            && self.find_function(site.call).is_none()
        {
            self.discard_callback_result(site.call);
        }
        match node {
            ASTNode::Stmt(Stmt::If(flow, _) | Stmt::TryCatch(flow, _)) => {
                self.discard_all_but_last(flow.body.statements());
                self.discard_all_but_last(flow.branch.statements());
            }
            ASTNode::Stmt(Stmt::While(flow, _) | Stmt::Do(flow, ..)) => {
                self.discard_all(flow.body.statements());
            }
            ASTNode::Stmt(Stmt::For(parts, _)) => self.discard_all(parts.2.body.statements()),
            ASTNode::Stmt(Stmt::Block(block)) | ASTNode::Expr(Expr::Stmt(block)) => {
                self.discard_all_but_last(block.statements());
            }
            ASTNode::Stmt(Stmt::Var(parts, flags, _))
                if !flags.contains(ASTFlags::EXPORTED)
                    && !parts.0.name.starts_with('_')
                    && !self.usage.referenced.contains(&parts.0.name) =>
            {
                self.discard_expr(&parts.1);
            }
            _ => {}
        }
    }

    fn discard_all(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.discard_statement(statement));
    }

    /// The last statement is the value of its block, even with a semicolon.
    fn discard_all_but_last(&mut self, statements: &[Stmt]) {
        self.discard_all(statements.split_last().map_or(&[], |(_, others)| others));
    }

    fn discard_last(&mut self, statements: &[Stmt]) {
        statements.last().inspect(|statement| self.discard_statement(statement));
    }

    fn discard_statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expr) => self.discard_expr(expr),
            Stmt::FnCall(call, position) => {
                self.discard_expr(&Expr::FnCall(call.clone(), *position));
            }
            Stmt::Block(block) => self.discard_last(block.statements()),
            Stmt::If(flow, _) | Stmt::TryCatch(flow, _) => {
                self.discard_last(flow.body.statements());
                self.discard_last(flow.branch.statements());
            }
            Stmt::Switch(parts, _) => {
                parts.1.expressions.iter().for_each(|case| self.discard_expr(&case.rhs));
            }
            _ => {}
        }
    }

    fn discard_expr(&mut self, expr: &Expr) {
        if let Expr::Stmt(block) = expr {
            self.discard_last(block.statements());
        } else if let Some(call) = find_final_call(expr) {
            if self.is_condition(call) {
                self.report_condition(expr);
            } else if FORWARDING_FUNCTIONS.contains(&call.name.as_str()) {
                self.discard_callback_result(call);
            }
        }
    }

    fn discard_callback_result(&mut self, call: &FnCallExpr) {
        for name in call.args.iter().filter_map(find_closure_name) {
            let closure = self.ast.iter_fn_def().find(|function| function.name == name);
            self.discard_last(closure.map_or(&[], |closure| get_function_body(closure)));
        }
    }

    /// A script's own function is a condition if its body is a single built-in condition.
    fn is_condition(&self, call: &FnCallExpr) -> bool {
        let is_built_in = |call: &FnCallExpr| {
            !call.is_qualified()
                && CONDITIONS.contains(&call.name.as_str())
                && self.find_function(call).is_none()
        };
        let mut body = self.find_function(call).map(get_function_body).unwrap_or_default();
        if let [Stmt::Block(block)] = body {
            body = block.statements();
        }
        match body {
            [Stmt::FnCall(call, _)] => is_built_in(call),
            [Stmt::Expr(expr) | Stmt::Return(Some(expr), ..)] => {
                find_final_call(expr).is_some_and(is_built_in)
            }
            _ => is_built_in(call),
        }
    }

    fn find_function(&self, call: &FnCallExpr) -> Option<&'a ScriptFuncDef> {
        let mut functions = self.ast.iter_fn_def().filter(|_| !call.is_qualified());
        let function = functions.find(|function| {
            function.name == call.name && function.params.len() == call.args.len()
        });
        function.map(|function| &**function)
    }

    fn report_condition(&mut self, expr: &Expr) {
        let position = find_start_position(expr);
        let prefix = self.source.get_text_before(position);
        let text = &self.source.text[prefix.trim_end_matches('(').len()..];
        let text = text[..measure_statement(text)].trim_end();
        let assertion = match expr {
            Expr::FnCall(call, _) if call.name == "holds" => text.replacen("holds", "assert", 1),
            _ => format!("assert({text})"),
        };
        let error =
            Error::script("The result of this condition is discarded, so it cannot fail the test.")
                .with_help(format!("Write `{assertion};`."));
        self.findings.push((error, position));
    }
}

/// Returns the call that produces the value of `expr`: `found` in `ready && find("Save").found()`.
fn find_final_call(expr: &Expr) -> Option<&FnCallExpr> {
    match expr {
        Expr::FnCall(call, _) | Expr::MethodCall(call, _) => Some(call),
        Expr::And(operands, _) | Expr::Or(operands, _) => find_final_call(operands.last()?),
        Expr::Dot(parts, ..) => find_final_call(&parts.rhs),
        Expr::Index(parts, flags, _) if !flags.contains(ASTFlags::BREAK) => {
            find_final_call(&parts.rhs)
        }
        _ => None,
    }
}

/// Rhai compiles a closure that captures variables to a block that ends in a `curry` call.
fn find_closure_name(expr: &Expr) -> Option<String> {
    match expr {
        Expr::DynamicConstant(value, _) => Some(value.read_lock::<FnPtr>()?.fn_name().into()),
        Expr::FnCall(call, _) if call.name == "curry" => find_closure_name(call.args.first()?),
        Expr::Stmt(block) => match block.statements() {
            [Stmt::Share(_), Stmt::Expr(closure)] => find_closure_name(closure),
            _ => None,
        },
        _ => None,
    }
}

/// The position of an operator's node is that of the operator, not of its left operand.
fn find_start_position(expr: &Expr) -> Position {
    let mut start = expr.position();
    expr.walk(&mut Vec::new(), &mut |path: &[ASTNode]| {
        if let Some(ASTNode::Expr(expr)) = path.last()
            && !expr.start_position().is_none()
        {
            start = start.min(expr.start_position());
        }
        true
    });
    start
}
