//! Static checks. A lint error prevents the script from running, so a `try` cannot catch and hide a
//! misspelled name.

mod blocks;
mod calls;
mod discarded_checks;
mod finding;
mod names;
mod options;
mod phrases;
mod skipped_code;

use std::collections::BTreeSet;

use rhai::{ASTNode, Position};

use self::calls::CallChecker;
use self::finding::Finding;
use self::names::Declarations;
use super::ast::as_call;
use super::extensions::Extensions;
use super::program::Program;
use crate::error::Error;
use crate::event::{Diagnostic, Level};

const MAX_REPORTED_ERRORS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum LintMode {
    Script,
    /// The value of each entry is printed, so it is not discarded.
    Repl,
}

/// Returns the errors that prevent `program` from running.
pub fn find_errors(program: &Program, extensions: &Extensions, mode: LintMode) -> Vec<Diagnostic> {
    let declarations: Vec<_> = program.asts.iter().map(Declarations::from_ast).collect();
    let mut findings = blocks::find_misplaced_blocks(program);
    let has_misplaced_blocks = !findings.is_empty();
    for (source_index, ast) in program.asts.iter().enumerate() {
        let checker = CallChecker::new(program, extensions, &declarations, source_index);
        ast.walk(&mut |path: &[ASTNode]| {
            let Some(node) = path.last() else { return true };
            findings.extend(declarations[source_index].find_undeclared_variable(node));
            if let Some(site) = as_call(node) {
                findings.extend(checker.check_call(&site).err());
                let invalid_option =
                    options::find_invalid_option(&site, &program.sources[source_index]);
                findings.extend(
                    invalid_option.filter(|_| checker.find_defining_source(&site).is_none()),
                );
                let source_text = &program.sources[source_index].text;
                findings.extend(phrases::find_literal_interpolation(&site, source_text));
            }
            true
        });
    }
    if mode == LintMode::Script {
        if !has_misplaced_blocks {
            findings.extend(skipped_code::find_empty_tests(program));
        }
        findings.extend(skipped_code::find_top_level_returns(program));
        for (ast, source) in program.asts.iter().zip(program.sources.iter()) {
            findings.extend(discarded_checks::find_discarded_checks(ast, source));
        }
    }
    build_diagnostics(program, findings, Level::Error)
}

/// Returns a warning for each `test` block in a loop whose position is not in `declared_positions`.
pub fn find_empty_loops(
    program: &Program,
    declared_positions: &BTreeSet<Position>,
) -> Vec<Diagnostic> {
    let blocks = program.outline.tests.iter();
    let empty_loops = blocks
        .filter(|(position, block)| block.is_in_loop && !declared_positions.contains(position));
    let findings = empty_loops.map(|(position, _)| {
        let warning = Error::script("This loop declares no tests: its data is empty, or a condition excludes every item.")
            .with_help("To make that an error, write `if rows.is_empty() { throw \"no data\"; }` before the loop.");
        (warning, *position)
    });
    build_diagnostics(program, findings.collect(), Level::Warning)
}

/// Returns a warning for each locator, assertion and `ai()` task that requires a model, preceded by
/// an error for the first recording that cannot be read.
pub fn find_warnings(program: &Program) -> Vec<Diagnostic> {
    let (mut warnings, mut errors) = (Vec::new(), Vec::new());
    let script_path = program.sources.paths().next();
    let asts = program.asts.iter().zip(program.sources.iter());
    for (ast, _) in asts.filter(|(_, source)| source.path.is_some()) {
        ast.walk(&mut |path: &[ASTNode]| {
            let Some(site) = path.last().and_then(as_call) else { return true };
            warnings.extend(phrases::find_unsupported_phrase(&site));
            match script_path.and_then(|path| phrases::find_unrecorded_task(&site, path)) {
                Some(Ok(warning)) => warnings.push(warning),
                Some(Err(error)) if errors.is_empty() => errors.push(error),
                _ => {}
            }
            true
        });
    }
    let errors = build_diagnostics(program, errors, Level::Error);
    [errors, build_diagnostics(program, warnings, Level::Warning)].concat()
}

/// Converts `findings` in source order, at most one per position.
fn build_diagnostics(
    program: &Program,
    mut findings: Vec<Finding>,
    level: Level,
) -> Vec<Diagnostic> {
    findings.sort_by_key(|(_, position)| *position);
    findings.dedup_by_key(|(_, position)| *position);
    if level == Level::Error {
        findings.truncate(MAX_REPORTED_ERRORS);
    }
    let to_diagnostic = |(error, position): Finding| {
        Diagnostic { level, ..error.into() }.with_frames(program.sources.build_excerpt(position))
    };
    findings.into_iter().map(to_diagnostic).collect()
}
