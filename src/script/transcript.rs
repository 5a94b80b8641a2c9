//! The statements of an interactive session that succeeded, and the test that they form.

use std::collections::BTreeSet;

use super::functions;
use super::statements::{StatementKind, StatementSummary, summarize_statement};

/// The built-in functions that change neither the page nor the test's result, besides `get_*`,
/// `read_*` and properties.
#[rustfmt::skip]
const READ_ONLY_FUNCTIONS: [&str; 23] = [
    "attr", "css", "css_all", "env", "extract", "find", "find_all", "find_image", "format_date",
    "found", "holds", "inspect", "last_dialog", "print", "random_id", "resolve_url", "screenshot",
    "secret", "tabs", "text", "title", "url", "value",
];

/// A top-level statement that ran without a failure.
pub struct CompletedStatement {
    /// Its source, without the semicolon.
    pub text: String,
    /// Whether it evaluated to something other than `()`.
    pub has_value: bool,
    /// Whether a test includes it only if it declares a name that the test uses.
    pub is_exploratory: bool,
}

/// The source of a test, before its name is known.
#[derive(Default)]
pub struct TestDraft {
    /// The `import` and `fn` statements, which precede the test.
    pub declarations: Vec<String>,
    /// The statements of the body, each with its terminator.
    pub steps: Vec<String>,
    /// The number of statements that only read the page, or whose result is unused.
    pub omitted_count: usize,
    pub has_assertion: bool,
}

/// Keeps each statement that acts or asserts, and those that it depends on.
pub fn build_test_draft(statements: &[CompletedStatement]) -> TestDraft {
    let summaries: Vec<_> =
        statements.iter().map(|statement| summarize_statement(&statement.text)).collect();
    let functions = summaries.iter().filter(|summary| summary.kind == StatementKind::Function);
    let function_names: BTreeSet<_> =
        functions.filter_map(|summary| summary.declared_name.as_ref()).collect();
    let (mut draft, mut used_names) = (TestDraft::default(), BTreeSet::<&String>::new());
    let (declarations, steps): (Vec<_>, Vec<_>) =
        statements.iter().zip(&summaries).rev().partition(|(_, summary)| {
            matches!(summary.kind, StatementKind::Function | StatementKind::Import)
        });
    // A function may use any constant of the script.
    let constant_names: BTreeSet<_> =
        declarations.iter().flat_map(|(_, summary)| &summary.variable_names).collect();
    for (statement, summary) in steps {
        let declares_used_name = summary.declared_name.as_ref().is_some_and(|name| {
            used_names.remove(name)
                || statement.text.starts_with("const") && constant_names.contains(name)
        });
        let may_modify_used_name = summary.kind != StatementKind::Variable
            && !statement.has_value
            && !summary.called_names.contains("print")
            && summary.variable_names.iter().any(|name| used_names.contains(name));
        let is_step = may_modify_used_name || has_effect(summary, &function_names);
        if declares_used_name || is_step && !statement.is_exploratory {
            used_names.extend(summary.variable_names.iter().chain(&summary.called_names));
            draft.has_assertion |= has_assertion(summary);
            draft.steps.insert(0, add_terminator(statement, summary));
        } else {
            draft.omitted_count += 1;
        }
    }
    let mut declared_names = BTreeSet::<String>::new();
    // The search restarts after each match, because a function may call an earlier or a later one.
    while let Some((statement, summary)) = declarations.iter().find(|(_, summary)| {
        let name = summary.declared_name.as_ref();
        name.is_some_and(|name| used_names.contains(name) && !declared_names.contains(name))
    }) {
        declared_names.extend(summary.declared_name.iter().cloned());
        used_names.extend(summary.variable_names.iter().chain(&summary.called_names));
        draft.has_assertion |= has_assertion(summary);
        let index =
            if summary.kind == StatementKind::Import { 0 } else { draft.declarations.len() };
        draft.declarations.insert(index, add_terminator(statement, summary));
    }
    draft
}

fn has_effect(summary: &StatementSummary, function_names: &BTreeSet<&String>) -> bool {
    let is_read_only = |name: &str| {
        READ_ONLY_FUNCTIONS.contains(&name) || name.starts_with("get_") || name.starts_with("read_")
    };
    let has_side_effect = |name: &String| {
        let is_builtin = functions::find_by_name(name).next().is_some();
        name == "call" || function_names.contains(name) || is_builtin && !is_read_only(name)
    };
    summary.has_throw || summary.has_module_call || summary.called_names.iter().any(has_side_effect)
}

fn has_assertion(summary: &StatementSummary) -> bool {
    summary.has_throw || summary.called_names.iter().any(|name| name.starts_with("assert"))
}

fn add_terminator(statement: &CompletedStatement, summary: &StatementSummary) -> String {
    match summary.kind {
        StatementKind::Function | StatementKind::Block => statement.text.clone(),
        _ => format!("{};", statement.text),
    }
}
