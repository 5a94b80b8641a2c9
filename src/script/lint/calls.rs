//! Finds calls of undefined functions, and script functions that shadow a tdscript function.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rhai::{Engine, Expr};

use super::finding::{Finding, suggest_name};
use super::names::{Declarations, ScriptFunction};
use crate::error::{Error, Result};
use crate::script::ast::CallSite;
use crate::script::extensions::Extensions;
use crate::script::functions::{self, Function, Signature};
use crate::script::keywords::DESCRIBE;
use crate::script::program::Program;
use crate::script::syntax::build_exit_error;
use crate::text::find_similar_name;

/// Implemented by Rhai's evaluator, so they are missing from its function metadata.
const RHAI_INTRINSICS: [&str; 7] =
    ["Fn", "call", "curry", "type_of", "is_def_fn", "is_def_var", "is_shared"];

/// The built-in functions that a script's `fn` must not shadow. The list is fixed, so that a new
/// function never breaks a script that already uses its name.
const RESERVED_SIGNATURES: &str = include_str!("reserved_signatures.txt");

/// The name and the parameter count of each function in Rhai's standard packages.
static RHAI_FUNCTIONS: LazyLock<BTreeSet<(String, usize)>> = LazyLock::new(|| {
    let to_entry =
        |info: rhai::FuncInfo| Some((info.metadata.name.to_string(), info.metadata.num_params));
    Engine::new().collect_fn_metadata(None, to_entry, true).into_iter().collect()
});

/// Checks the calls in one source.
pub struct CallChecker<'a> {
    program: &'a Program,
    extensions: &'a Extensions,
    /// One per source of `program`.
    declarations: &'a [Declarations],
    source_index: usize,
}

impl<'a> CallChecker<'a> {
    pub fn new(
        program: &'a Program,
        extensions: &'a Extensions,
        declarations: &'a [Declarations],
        source_index: usize,
    ) -> Self {
        Self { program, extensions, declarations, source_index }
    }

    pub fn check_call(&self, site: &CallSite) -> Result<(), Finding> {
        let result = match site.call.is_qualified() {
            true => self.check_qualified_call(site),
            false => self.check_unqualified_call(site),
        };
        result.map_err(|error| (error, site.position))
    }

    fn check_unqualified_call(&self, site: &CallSite) -> Result<()> {
        let (name, argument_count) = (site.call.name.as_str(), site.call.args.len());
        if let Some(binding) = resolve_binding(site) {
            return if name == "exit" {
                Err(build_exit_error())
            } else {
                self.check_not_shadowed(binding, site)
            };
        }
        if let ("Fn", [Expr::StringConstant(target, _)]) = (name, &site.call.args[..]) {
            return self.check_function_pointer(target);
        }
        let parameter_count = argument_count + usize::from(site.is_method);
        let declarations = &self.declarations[self.source_index];
        let host_functions = || self.extensions.functions.iter();
        let is_defined = RHAI_INTRINSICS.contains(&name)
            || declarations.has_function(name, argument_count)
            || host_functions().any(|function| {
                function.name == name && function.parameter_count == parameter_count
            })
            || site.is_method && self.declarations.iter().any(|file| file.has_map_key(name))
            || RHAI_FUNCTIONS.contains(&(name.into(), parameter_count));
        if is_defined {
            return Ok(());
        }
        let script_functions = || declarations.functions().iter();
        let overloads = script_functions().filter(|function| function.name == name);
        let signatures: Vec<_> = functions::find_by_name(name)
            .map(|function| function.signature().to_string())
            .chain(overloads.map(ScriptFunction::format_signature))
            .collect();
        Err(build_call_error(site, &signatures, &self.list_known_names(script_functions())))
    }

    /// Rhai resolves `Fn("name")` where it is called, which may be in any source.
    fn check_function_pointer(&self, name: &str) -> Result<()> {
        let names =
            self.list_known_names(self.declarations.iter().flat_map(Declarations::functions));
        if names.contains(&name) || RHAI_INTRINSICS.contains(&name) {
            return Ok(());
        }
        // Jaro-Winkler similarity misses a transposition in a short name.
        let transposed_name = names.iter().find(|known| strsim::osa_distance(name, known) == 1);
        let help = match transposed_name.copied().or(find_similar_name(name, names.iter().copied()))
        {
            Some(similar_name) => format!("Write `Fn(\"{similar_name}\")`."),
            None => {
                format!("Define `fn {name}`, or write a closure such as `|| module::function()`.")
            }
        };
        Err(Error::script(format!("There is no function `{name}`.")).with_help(help))
    }

    /// Returns the names of `script_functions` and of all native functions.
    fn list_known_names(
        &self,
        script_functions: impl Iterator<Item = &'a ScriptFunction>,
    ) -> Vec<&'a str> {
        RHAI_FUNCTIONS
            .iter()
            .map(|(name, _)| name.as_str())
            .chain(self.extensions.functions.iter().map(|function| function.name.as_str()))
            .chain(script_functions.map(|function| function.name.as_str()))
            .chain(functions::list_all().map(|function| function.signature().name))
            .collect()
    }

    /// Returns the index of the source whose `fn` the call `site` refers to. A script's `fn` takes
    /// precedence over a built-in function, in its own file and in every module that it imports.
    pub fn find_defining_source(&self, site: &CallSite) -> Option<usize> {
        let (name, argument_count) = (site.call.name.as_str(), site.call.args.len());
        (0..self.declarations.len())
            .filter(|index| self.declarations[*index].has_function(name, argument_count))
            .find(|index| {
                self.program.sources.list_reachable_indices(*index).contains(&self.source_index)
            })
    }

    fn check_not_shadowed(&self, binding: &Function, site: &CallSite) -> Result<()> {
        let Signature { name, is_method, .. } = binding.signature();
        let argument_count = site.call.args.len() + usize::from(site.is_method && !is_method);
        let is_reserved = |_: &usize| {
            RESERVED_SIGNATURES.lines().map(Signature::parse).any(|reserved| {
                (reserved.name, reserved.is_method) == (name, is_method)
                    && reserved.arity().contains(&argument_count)
            })
        };
        let Some(index) = self.find_defining_source(site).filter(is_reserved) else {
            return Ok(());
        };
        let file = &self.program.sources[index].name;
        let message =
            format!("`fn {name}` in {file} shadows the built-in `{}`.", binding.signature());
        Err(Error::script(message).with_help(format!("Rename `fn {name}`.")))
    }

    fn check_qualified_call(&self, site: &CallSite) -> Result<()> {
        let mut module_indices = vec![self.source_index];
        for alias in &site.call.namespace.path {
            let imported_indices = module_indices.iter().flat_map(|&index| {
                let paths = self.declarations[index].get_import_paths(&alias.name).iter();
                paths.map(move |path| self.program.sources[index].imports[path])
            });
            module_indices = imported_indices.collect();
            if module_indices.is_empty() {
                let help = format!("Add `import \"path/to/module\" as {};`.", alias.name);
                let message = format!("No module is imported as `{}`.", alias.name);
                return Err(Error::script(message).with_help(help));
            }
        }
        let public_functions: Vec<_> = module_indices
            .iter()
            .flat_map(|&index| self.declarations[index].functions())
            .filter(|function| function.is_public)
            .collect();
        let overloads =
            || public_functions.iter().filter(|function| function.name == site.call.name);
        if overloads().any(|function| function.parameters.len() == site.call.args.len()) {
            return Ok(());
        }
        let signatures: Vec<_> = overloads().map(|function| function.format_signature()).collect();
        let known_names: Vec<_> = public_functions.iter().map(|function| &*function.name).collect();
        Err(build_call_error(site, &signatures, &known_names))
    }
}

/// Returns the tdscript function that `site` calls, if any.
pub fn resolve_binding(site: &CallSite) -> Option<&'static Function> {
    let argument_count = site.call.args.len();
    let candidates = || {
        functions::find_by_name(&site.call.name)
            .filter(|function| !function.signature().is_property)
    };
    let exact_match =
        candidates().find(|function| function.signature().is_method == site.is_method);
    // In Rhai, `a.f(b)` and `f(a, b)` are interchangeable.
    let (function, argument_count) = match exact_match {
        _ if site.call.is_qualified() => return None,
        Some(function) => (function, argument_count),
        None if site.is_method => (candidates().next()?, argument_count + 1),
        None => return None,
    };
    function.signature().arity().contains(&argument_count).then_some(function)
}

/// Builds the error for an unknown name or a wrong arity. `signatures` are the name's overloads.
fn build_call_error(site: &CallSite, signatures: &[String], known_names: &[&str]) -> Error {
    let (name, argument_count) = (site.call.name.as_str(), site.call.args.len());
    if name == DESCRIBE && signatures.is_empty() {
        return Error::script("`describe` is a block, not a function.")
            .with_help("Write `describe \"name\" { ... }`.");
    }
    if !known_names.contains(&name) {
        let help = suggest_name(name, known_names.iter().copied());
        return Error::script(format!("There is no function `{name}`."))
            .with_help(help.unwrap_or("grammar-docs/functions.md lists every function.".into()));
    }
    let noun = if argument_count == 1 { "argument" } else { "arguments" };
    let error = Error::script(format!(
        "No signature of `{name}` matches this call with {argument_count} {noun}."
    ));
    if signatures.is_empty() {
        error
    } else {
        error.with_help(format!("Write `{}`.", signatures.join("` or `")))
    }
}
