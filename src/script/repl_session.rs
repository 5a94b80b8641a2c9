//! Runs a script incrementally, one REPL entry at a time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rhai::{
    Caches, Dynamic, EvalContext, Expr, FnPtr, GlobalRuntimeState, LexError, Module,
    ParseErrorType, Position, Scope, StmtBlock,
};

use super::context::ExecutionMode;
use super::deferred_call::DeferredCall;
use super::engine::ScriptEngine;
use super::execution::Execution;
use super::extensions::Extensions;
use super::functions;
use super::lint::LintMode;
use super::loader::{self, ScriptOrigin};
use super::program::Program;
use super::span::to_byte_offset;
use super::statements::{StatementKind, split_statements, summarize_statement};
use super::transcript::CompletedStatement;
use crate::agent::RecordingStore;
use crate::commands::{Element, Session};
use crate::config::Project;
use crate::error::Error;
use crate::event::Diagnostic;

/// The script is padded to this length, so that the line offsets of imported modules are stable.
const PADDED_LINE_COUNT: usize = 20_000;
const SESSION_INVARIANT: &str = "the session is restored after each entry";

#[derive(Default)]
pub struct EntryOutcome {
    /// The value of the last statement in Rhai syntax. `None` for `()`, and after a failure.
    pub value: Option<String>,
    /// Whether that value is an element handle.
    pub is_element: bool,
    /// Whether the entry failed to compile or lint, so that none of it ran.
    pub is_rejected: bool,
    pub failures: Vec<Diagnostic>,
    pub statements: Vec<CompletedStatement>,
}

/// Each entry is compiled together with all previous entries, so it is linted against their names
/// and can call their functions. Only the new entry's statements run.
pub struct ReplSession {
    engine: ScriptEngine,
    project: Arc<Project>,
    origin: ScriptOrigin,
    entries: Vec<String>,
    /// `None` while an entry's execution owns the session.
    session: Option<Session>,
    scope: Scope<'static>,
    global: Option<GlobalRuntimeState>,
    modules: BTreeMap<usize, Rc<Module>>,
    closures: Vec<FnPtr>,
    /// They run when the session ends, with the program of the last entry.
    deferred_calls: Vec<DeferredCall>,
    last_program: Option<Rc<Program>>,
    replays: RecordingStore,
}

impl ReplSession {
    pub fn new(
        extensions: &Extensions,
        project: Arc<Project>,
        origin: ScriptOrigin,
        mut session: Session,
    ) -> Self {
        // Any later entry may read them.
        session.drivers.logs_requests = true;
        // The closures of a paused test's mocks have ended with its script.
        session.handler_calls = Default::default();
        Self {
            engine: ScriptEngine::new(extensions),
            project,
            origin,
            entries: Vec::new(),
            session: Some(session),
            scope: Scope::new(),
            global: None,
            modules: BTreeMap::new(),
            closures: Vec::new(),
            deferred_calls: Vec::new(),
            last_program: None,
            replays: RecordingStore::default(),
        }
    }

    pub fn session_mut(&mut self) -> &mut Session {
        self.session.as_mut().expect(SESSION_INVARIANT)
    }

    pub fn into_session(self) -> Session {
        self.session.expect(SESSION_INVARIANT)
    }

    /// Runs the statements of `entry`, up to the first that throws.
    pub fn evaluate_entry(&mut self, entry: &str) -> EntryOutcome {
        match self.append_entry(entry) {
            Ok((program, line_offset)) => self.run_entry(entry, &program, line_offset),
            Err(failures) => {
                EntryOutcome { failures, is_rejected: true, ..EntryOutcome::default() }
            }
        }
    }

    /// Runs the closures that the entries have deferred, and reports their failures as notices.
    pub fn run_deferred_calls(&mut self) {
        let Some(program) = self.last_program.take().filter(|_| !self.deferred_calls.is_empty())
        else {
            return;
        };
        let (session, purpose) =
            (self.session.take().expect(SESSION_INVARIANT), ExecutionMode::Run(String::new()));
        let mut execution = Execution::new(&self.engine, &program, &self.project, session, purpose);
        execution.context().is_in_test.set(true);
        execution.context().closures.replace(std::mem::take(&mut self.closures));
        execution.context().deferred_calls.replace(std::mem::take(&mut self.deferred_calls));
        execution.run_deferred_calls(0);
        let outcome = execution.finish();
        let emitter = &self.session.insert(outcome.session).config().emitter;
        for failure in outcome.failures {
            emitter.emit_notice(format!("A deferred call failed: {}", failure.message));
        }
    }

    /// `line_offset` is the number of lines of `program` that precede `entry`.
    fn run_entry(
        &mut self,
        entry: &str,
        program: &Rc<Program>,
        line_offset: usize,
    ) -> EntryOutcome {
        let get_offset = |position: Position| {
            (position.line()? > line_offset).then(|| to_byte_offset(entry, line_offset, position))
        };
        let session = self.session.take().expect(SESSION_INVARIANT);
        let purpose = ExecutionMode::Run(String::new());
        let mut execution = Execution::new(&self.engine, program, &self.project, session, purpose);
        execution.context().is_in_test.set(true);
        execution.context().replays.replace(std::mem::take(&mut self.replays));
        execution.context().modules.replace(std::mem::take(&mut self.modules));
        execution.context().closures.replace(std::mem::take(&mut self.closures));
        let mut global = self.global.take().unwrap_or_else(|| execution.global().clone());
        global.lib = execution.global().lib.clone();
        // A failed entry may not have declared all its variables, which invalidates scope indices.
        global.always_search_scope = true;
        // Rhai exposes a constant to functions only if a function exists when it is declared.
        let constants: Vec<_> = self
            .scope
            .iter_raw()
            .filter(|(_, is_constant, _)| *is_constant)
            .map(|(name, _, value)| (name.into(), value.clone()))
            .collect();
        global.constants = Some(Rc::new(constants.into_iter().collect::<BTreeMap<_, _>>().into()));

        let (engine, caches) = (self.engine.rhai(), &mut Caches::new());
        let mut rhai = EvalContext::new(engine, &mut global, caches, &mut self.scope, None);
        let (mut result, mut statements) = (Ok(Dynamic::UNIT), Vec::new());
        for range in split_statements(entry) {
            let nodes = program.asts[0].statements().iter().filter(|node| {
                get_offset(node.position()).is_some_and(|offset| range.contains(&offset))
            });
            let block = StmtBlock::new(nodes.cloned(), Position::NONE, Position::NONE);
            result = rhai.eval_expression_tree_raw(&(&Expr::Stmt(block.into())).into(), false);
            match &result {
                Ok(value) if !execution.context().is_aborting() => {
                    let (text, has_value) = (entry[range.clone()].into(), !value.is_unit());
                    let statement = CompletedStatement { text, has_value, is_exploratory: false };
                    statements.push((range, statement));
                }
                _ => break,
            }
        }
        let value = result.as_ref().ok().filter(|value| !value.is_unit());
        let is_element = value.is_some_and(|value| value.is::<Element>());
        let display_text = value.map(|value| {
            let formatted = rhai.call_native_fn::<Dynamic>("to_debug", (value.clone(),));
            formatted.map_or_else(|_| format!("{value:?}"), |formatted| formatted.to_string())
        });
        execution.record_block_result(result.err());
        execution.collect_app_errors();

        self.global = Some(global);
        self.modules = execution.context().modules.take();
        self.closures = execution.context().closures.take();
        self.deferred_calls.extend(execution.context().deferred_calls.take());
        self.last_program = Some(program.clone());
        let outcome = execution.finish();
        self.replays = outcome.replays;
        let session = self.session.insert(outcome.session);
        // A soft assertion, an unchecked `find` and an app error fail after their statement.
        for frame in outcome.failures.iter().flat_map(|failure| &failure.frames) {
            let position = program.sources.to_position(&frame.location);
            if frame.location.file == program.sources[0].name
                && let Some(offset) = get_offset(position)
            {
                statements.retain(|(range, _)| !range.contains(&offset));
            }
        }
        let value = display_text.filter(|_| outcome.failures.is_empty());
        EntryOutcome {
            value: value.map(|text| session.secrets().redact(&text)),
            is_element,
            is_rejected: false,
            failures: outcome.failures,
            statements: statements.into_iter().map(|(_, statement)| statement).collect(),
        }
    }

    /// Returns each completion with its description. With `after_dot`, only element members.
    pub fn list_completions(&self, after_dot: bool) -> Vec<(String, String)> {
        let builtins =
            functions::list_all().filter(|function| function.signature().is_method == after_dot);
        let builtins = builtins.map(|function| {
            let signature = function.signature();
            let suffix = match (signature.is_property, signature.arity().end()) {
                (true, _) => "",
                (false, 0) => "()",
                (false, _) => "(",
            };
            (format!("{}{suffix}", signature.name), function.doc.to_owned())
        });
        let variables = self.scope.iter_raw().map(|(name, ..)| (name.into(), "A variable.".into()));
        let user_functions = self
            .entries
            .iter()
            .flat_map(|entry| list_functions(entry))
            .map(|(name, _)| (format!("{name}("), "A user-defined function.".into()));
        let mut completions: Vec<_> =
            builtins.chain(variables.chain(user_functions).filter(|_| !after_dot)).collect();
        completions.sort();
        completions.dedup_by(|left, right| left.0 == right.0);
        completions
    }

    /// Compiles the previous entries followed by `entry`, and stores `entry` on success. Returns the
    /// program and the number of lines before `entry`.
    fn append_entry(&mut self, entry: &str) -> Result<(Rc<Program>, usize), Vec<Diagnostic>> {
        let mut entries = self.entries.clone();
        // Rhai rejects duplicate definitions, so blank out the previous definition of a function.
        for (new_name, _) in list_functions(entry) {
            for previous in &mut entries {
                let definitions = list_functions(previous).into_iter().rev();
                for (_, range) in definitions.filter(|(name, _)| *name == new_name) {
                    let line_breaks = "\n".repeat(previous[range.clone()].matches('\n').count());
                    previous.replace_range(range, &line_breaks);
                }
            }
        }
        let previous_text = entries.concat();
        let line_offset = previous_text.lines().count();
        let padding =
            "\n".repeat(PADDED_LINE_COUNT.saturating_sub(line_offset + entry.lines().count()));
        self.origin.text = Some(format!("{previous_text}{entry}{padding}"));
        let directory = self.origin.path.parent().unwrap_or(&self.project.root);
        let result = loader::load_program(&self.engine, &self.origin, directory, LintMode::Repl);
        let sources =
            result.as_ref().map_or_else(|error| &error.sources, |program| &program.sources);
        let secrets = self.session.as_ref().expect(SESSION_INVARIANT).secrets();
        sources.register_secrets(&self.project.environment, secrets);
        let program = result.map_err(|error| {
            let diagnostics = error.diagnostics.into_iter();
            diagnostics.map(|diagnostic| diagnostic.into_redacted(secrets)).collect::<Vec<_>>()
        })?;
        if program.outline.has_blocks() {
            let error = Error::script(
                "An interactive session runs as a single test, so `test` blocks and hooks are not allowed.",
            );
            return Err(vec![error.with_help("Enter the block's statements directly.").into()]);
        }
        // After a line comment, the terminating semicolon must go on a new line.
        let ends_with_comment = entry.lines().last().is_some_and(|line| line.contains("//"));
        let terminator = match (ends_with_comment, entry.ends_with(';')) {
            (true, _) => "\n;",
            (false, true) => "",
            (false, false) => ";",
        };
        entries.push(format!("{entry}{terminator}\n"));
        self.entries = entries;
        Ok((program.into(), line_offset))
    }
}

/// Whether `text` ends inside a bracket, a template string or a statement.
pub fn is_incomplete_entry(text: &str) -> bool {
    let engine = ScriptEngine::new(&Extensions::default());
    let Err(error) = engine.rhai().compile(text) else { return false };
    if *error.0 == ParseErrorType::BadInput(LexError::UnterminatedString) {
        return text.matches('`').count() % 2 == 1;
    }
    // If `text` is a valid prefix, the first error is at the invalid token appended here.
    let probe = engine.rhai().compile(format!("{text}\n@"));
    probe.is_err_and(|error| error.position().line() > Some(text.split('\n').count()))
}

/// Returns the name and the byte range of each `fn` definition in `entry`.
fn list_functions(entry: &str) -> Vec<(String, Range<usize>)> {
    let ranges = if entry.contains("fn") { split_statements(entry) } else { Vec::new() };
    let to_function = |range: Range<usize>| {
        let summary = summarize_statement(&entry[range.clone()]);
        Some((summary.declared_name.filter(|_| summary.kind == StatementKind::Function)?, range))
    };
    ranges.into_iter().filter_map(to_function).collect()
}

#[cfg(test)]
mod tests {
    use super::is_incomplete_entry;

    #[test]
    fn entry_is_incomplete_only_if_it_is_a_valid_prefix() {
        for text in
            ["if true {", "find(\"a\",", "let a = [1,\n2", "js(`a", "let a =", "fn f() { // }"]
        {
            assert!(is_incomplete_entry(text), "{text}");
        }
        for text in ["find(\"{\")", "let a = 1", "find(\"a", "1 +* 2", "}", "js(`a`)", ""] {
            assert!(!is_incomplete_entry(text), "{text}");
        }
    }
}
