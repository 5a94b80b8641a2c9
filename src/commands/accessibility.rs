//! `assert_accessible`, which runs the project's own copy of axe-core.

use super::command::Command;
use super::context::CallContext;
use super::element::Scope;
use super::failures::defer_soft_failure;
use super::idle::require_idle_page;
use super::resolver::describe_failed_document;
use super::session::Session;
use crate::config::{choices, options};
use crate::driver::{AccessibilityQuery, AccessibilityViolation, Detail, Wait};
use crate::error::{Error, ErrorKind, Result};

const AXE_PATH: &str = "node_modules/axe-core/axe.min.js";
const MAX_LISTED_ELEMENTS: usize = 5;
/// A run is repeated if a frame navigates during it.
const MAX_RUN_COUNT: usize = 3;

choices! {
    pub enum Impact {
        Minor = "minor",
        Moderate = "moderate",
        Serious = "serious",
        Critical = "critical",
    }
}

options! {
    pub struct AccessibilityOptions {
        /// Runs only the rules with one of these axe-core tags, such as `"wcag2aa"`.
        tags: Vec<String> = Vec::new(),
        /// Runs only these rules, and those of `tags`.
        rules: Vec<String> = Vec::new(),
        /// The rules to skip.
        disabled_rules: Vec<String> = Vec::new(),
        /// The lowest impact of a violation that fails the assertion.
        min_impact: Impact = Impact::Minor,
        /// Makes this a soft assertion: after a failure the test continues, and fails at its end.
        soft: bool = false,
    }
}

/// Fails if axe-core finds a violation on the idle page.
pub fn assert_accessible(
    session: &mut Session,
    context: &CallContext,
    scope: &Scope,
    options: &AccessibilityOptions,
) -> Result<()> {
    let result = session.run_step(context, Command::AssertAccessible, "", |session| {
        session.drivers.get_page(context)?;
        let axe_source = read_axe_source(context)?;
        for _ in 0..MAX_RUN_COUNT {
            if let Some(violations) = run_axe(session, context, &axe_source, scope, options)? {
                return check_violations(violations, options.min_impact);
            }
        }
        Err(Error::app("Cannot check accessibility: the page or a frame keeps navigating."))
    });
    defer_soft_failure(session, context, result, options.soft)
}

/// Searches the script's directory and its ancestors, as Node.js does.
fn read_axe_source(context: &CallContext) -> Result<String> {
    let directory = &context.config().script_directory;
    let mut paths = directory.ancestors().map(|ancestor| ancestor.join(AXE_PATH));
    let path = paths.find(|path| path.is_file()).ok_or_else(|| {
        let directory = directory.display();
        Error::script(format!(
            "`assert_accessible` needs axe-core, but there is no {AXE_PATH} in or above {directory}."
        ))
        .with_help("Run `npm install --save-dev axe-core` in the project.")
    })?;
    context.config().confinement.check_path(&path)?;
    std::fs::read_to_string(&path)
        .map_err(|cause| Error::script(format!("Cannot read {}: {cause}.", path.display())))
}

fn run_axe(
    session: &mut Session,
    context: &CallContext,
    axe_source: &str,
    scope: &Scope,
    AccessibilityOptions { tags, rules, disabled_rules, .. }: &AccessibilityOptions,
) -> Result<Option<Vec<AccessibilityViolation>>> {
    // A snapshot with styles also waits for color transitions, which affect the contrast.
    session.take_snapshot(context, Wait::Settled, Detail::Look)?;
    let snapshot = require_idle_page(session, context)?;
    let tree = &snapshot.tree;
    if !session.drivers.is_document_verified(tree)
        && let Some(page) = describe_failed_document(&snapshot)
    {
        return Err(build_assertion_error(format!(
            "The absence of violations proves nothing on {page}."
        ))
        .with_help("If this page is expected, first assert something about it."));
    }
    let within = scope.find_root(tree)?.map(|index| tree[index].id);
    let ignored: Vec<_> =
        scope.find_ignored(tree).into_iter().map(|index| tree[index].id).collect();
    let query =
        AccessibilityQuery { axe_source, within, ignored: &ignored, tags, rules, disabled_rules };
    let mut inspection = session.drivers.get_page(context)?.inspection()?;
    inspection.find_accessibility_violations(query, context.limits())
}

fn check_violations(mut violations: Vec<AccessibilityViolation>, min_impact: Impact) -> Result<()> {
    let lower_impacts = [Impact::Minor, Impact::Moderate, Impact::Serious]
        .into_iter()
        .take_while(|&impact| impact != min_impact);
    for impact in lower_impacts {
        violations.retain(|violation| violation.impact != impact.as_str());
    }
    let mut details = match violations.len() {
        0 => return Ok(()),
        1 => "1 rule is violated.".to_owned(),
        count => format!("{count} rules are violated."),
    };
    for AccessibilityViolation { rule, impact, description, help_url, selectors } in &violations {
        details += &format!("\n{rule} ({impact}): {description}. {help_url}");
        for selector in selectors.iter().take(MAX_LISTED_ELEMENTS) {
            details += &format!("\n  {selector}");
        }
        if let Some(omitted_count @ 1..) = selectors.len().checked_sub(MAX_LISTED_ELEMENTS) {
            details += &format!("\n  and {omitted_count} more");
        }
    }
    Err(build_assertion_error(details))
}

fn build_assertion_error(details: String) -> Error {
    let message = format!("Accessibility assertion failed: {details}");
    Error::new(ErrorKind::Assertion { claim: None }, message)
}
