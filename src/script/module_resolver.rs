//! Evaluates `import` statements. Modules are compiled with the script and evaluated once per test.

use std::rc::Rc;

use rhai::{Engine, EvalAltResult, Module, ModuleResolver, Position, Scope};

use super::context::ActiveContext;

pub struct PreloadedModuleResolver {
    current: ActiveContext,
}

impl PreloadedModuleResolver {
    pub fn new(current: ActiveContext) -> Self {
        Self { current }
    }
}

impl ModuleResolver for PreloadedModuleResolver {
    fn resolve(
        &self,
        engine: &Engine,
        _: Option<&str>,
        path: &str,
        position: Position,
    ) -> Result<Rc<Module>, Box<EvalAltResult>> {
        let context = self.current.get();
        let importer = context.program.sources.find_source(position);
        let index = *importer
            .and_then(|importer| importer.imports.get(path))
            .ok_or_else(|| EvalAltResult::ErrorModuleNotFound(path.into(), position))?;
        if let Some(module) = context.modules.borrow().get(&index) {
            return Ok(module.clone());
        }
        let module = Module::eval_ast_as_new(Scope::new(), &context.program.asts[index], engine)
            .map_err(|error| EvalAltResult::ErrorInModule(path.into(), error, position))?;
        Ok(context.modules.borrow_mut().entry(index).or_insert(module.into()).clone())
    }
}
