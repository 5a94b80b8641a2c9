//! The names that one source declares.

use std::collections::{BTreeMap, BTreeSet};

use rhai::{AST, ASTNode, Expr, FnAccess, ImmutableString, Stmt};

use super::finding::{Finding, suggest_name};
use crate::error::Error;
use crate::script::ast::as_variable_name;

#[derive(Default)]
pub struct Declarations {
    /// From all scopes: hooks share their scope with tests, so scopes cannot be resolved statically.
    variables: BTreeSet<ImmutableString>,
    functions: Vec<ScriptFunction>,
    map_keys: BTreeSet<ImmutableString>,
    import_paths_by_alias: BTreeMap<ImmutableString, Vec<String>>,
}

/// A `fn` definition.
pub struct ScriptFunction {
    pub name: ImmutableString,
    pub parameters: Vec<ImmutableString>,
    pub is_public: bool,
}

impl Declarations {
    pub fn from_ast(ast: &AST) -> Self {
        let mut declarations = Self::default();
        for function in ast.iter_functions() {
            let name = ImmutableString::from(function.name);
            let parameters: Vec<_> = function.params.iter().map(|&name| name.into()).collect();
            declarations.variables.extend(parameters.iter().chain([&name]).cloned());
            let is_public = function.access == FnAccess::Public;
            declarations.functions.push(ScriptFunction { name, parameters, is_public });
        }
        ast.walk(&mut |path: &[ASTNode]| {
            path.last().inspect(|node| declarations.visit_node(node));
            true
        });
        declarations
    }

    fn visit_node(&mut self, node: &ASTNode) {
        match node {
            ASTNode::Stmt(Stmt::Var(parts, ..)) => self.variables.extend([parts.0.name.clone()]),
            ASTNode::Stmt(Stmt::For(parts, _)) => {
                let loop_variables = [&parts.0].into_iter().chain(&parts.1);
                self.variables.extend(loop_variables.map(|variable| variable.name.clone()));
            }
            ASTNode::Stmt(Stmt::TryCatch(parts, _)) => {
                self.variables.extend(as_variable_name(&parts.expr).cloned());
            }
            ASTNode::Stmt(Stmt::Import(parts, _)) => {
                if let (Expr::StringConstant(path, _), alias) = &**parts {
                    let paths = self.import_paths_by_alias.entry(alias.name.clone()).or_default();
                    paths.push(path.to_string());
                }
            }
            ASTNode::Expr(Expr::Map(map, _)) => {
                self.map_keys.extend(map.0.iter().map(|(key, _)| key.name.clone()));
            }
            ASTNode::Expr(Expr::Property(property, _)) => {
                self.map_keys.extend([property.2.clone()])
            }
            _ => {}
        }
    }

    pub fn functions(&self) -> &[ScriptFunction] {
        &self.functions
    }

    pub fn has_function(&self, name: &str, parameter_count: usize) -> bool {
        self.functions
            .iter()
            .any(|function| function.name == name && function.parameters.len() == parameter_count)
    }

    /// Whether `key` is used as a map key. Its value may be a closure that is called as a method.
    pub fn has_map_key(&self, key: &str) -> bool {
        self.map_keys.contains(key)
    }

    /// Returns the paths of the modules that are imported as `alias`.
    pub fn get_import_paths(&self, alias: &str) -> &[String] {
        self.import_paths_by_alias.get(alias).map_or(&[], Vec::as_slice)
    }

    /// Returns an error if `node` is a variable that the source never declares.
    pub fn find_undeclared_variable(&self, node: &ASTNode) -> Option<Finding> {
        let ASTNode::Expr(expr) = node else { return None };
        let name = as_variable_name(expr).filter(|name| !self.variables.contains(*name))?;
        let help = suggest_name(name, self.variables.iter().map(ImmutableString::as_str));
        let error = Error::script(format!("There is no variable `{name}`."));
        Some((error.with_help(help.unwrap_or("Declare it with `let`.".into())), expr.position()))
    }
}

impl ScriptFunction {
    pub fn format_signature(&self) -> String {
        format!("{}({})", self.name, self.parameters.join(", "))
    }
}
