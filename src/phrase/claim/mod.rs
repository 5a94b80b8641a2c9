//! A claim of `assert`: an [`Assertion`], or clauses of which some test an exact property.

mod clause;
mod literals;
mod property;
mod syntax;

use clause::Clause;
pub use literals::compile_regex;
pub use property::{PropertyQuery, PropertyValue, PropertyValues};

use super::assertion::{Assertion, AssertionResult, AssertionScope};
use super::grammar::{Head, Predicate, Statement, parse_assertion};
use super::unresolved::UnresolvedReason;
use crate::error::Result;
use crate::tree::{NodeId, Tree};

#[derive(Debug)]
pub struct Claim {
    text: String,
    /// All of them must be true.
    clauses: Vec<Clause>,
}

impl Claim {
    /// Fails if `text` has an invalid regular expression or a malformed property clause.
    pub fn parse(text: &str) -> Result<Self> {
        let clauses = syntax::parse_clauses(text)?;
        let clauses = clauses.unwrap_or_else(|| vec![Clause::Phrase(Assertion::parse(text))]);
        Ok(Self { text: text.into(), clauses })
    }

    /// Whether it tests a regular expression, a class, an attribute or a CSS property.
    pub fn has_property_clause(&self) -> bool {
        self.iter_assertions().count() < self.clauses.len()
    }

    /// Whether it depends on values that are not in the tree.
    pub fn needs_page_reads(&self) -> bool {
        self.clauses
            .iter()
            .filter_map(Clause::as_property)
            .any(|clause| clause.to_query().is_some())
    }

    /// Returns the values that [`evaluate`](Self::evaluate) needs for `tree`.
    pub fn list_page_reads(
        &self,
        tree: &Tree,
        within: Option<usize>,
    ) -> Vec<(NodeId, PropertyQuery)> {
        let clauses = self.clauses.iter().filter_map(Clause::as_property);
        clauses
            .filter_map(|clause| {
                let query = clause.to_query()?;
                Some((tree[clause.locate_subject(tree, within).ok()?].id, query))
            })
            .collect()
    }

    /// Whether it says only that "it" is not visible.
    pub fn is_absence_of_subject(&self) -> bool {
        parse_assertion(&self.text).iter().any(|statement| {
            matches!(
                statement,
                Statement::Quantified(_, subject, Predicate::Not(predicate))
                    if predicate.is_visible()
                        && subject.get_plain_heads().any(|head| matches!(head, Head::Subject))
            )
        })
    }

    pub fn needs_styles(&self) -> bool {
        self.iter_assertions().any(Assertion::needs_styles)
    }

    pub fn depends_on_order(&self) -> bool {
        self.iter_assertions().any(Assertion::depends_on_order)
    }

    /// Returns why no page can decide it without a model, if so.
    pub fn get_parse_error(&self) -> Option<UnresolvedReason> {
        self.iter_assertions().find_map(Assertion::get_parse_error)
    }

    pub fn suggest_assertions(&self, tree: &Tree, scope: AssertionScope) -> Vec<String> {
        self.iter_assertions()
            .flat_map(|assertion| assertion.suggest_assertions(tree, scope))
            .collect()
    }

    /// A value that is missing from `values` leaves its clause undetermined.
    pub fn evaluate(
        &self,
        tree: &Tree,
        scope: AssertionScope,
        values: &PropertyValues,
    ) -> AssertionResult {
        let results = self.clauses.iter().map(|clause| match clause {
            Clause::Phrase(assertion) => assertion.evaluate(tree, scope),
            Clause::Property(clause) => clause.evaluate(tree, scope, values),
        });
        results.reduce(combine_results).expect("a claim has a clause")
    }

    fn iter_assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.clauses.iter().filter_map(|clause| match clause {
            Clause::Phrase(assertion) => Some(assertion),
            Clause::Property(_) => None,
        })
    }
}

/// The three-valued conjunction.
fn combine_results(left: AssertionResult, right: AssertionResult) -> AssertionResult {
    use AssertionResult::{False, True};
    match (left, right) {
        (True { depends_on_absence: left }, True { depends_on_absence: right }) => {
            True { depends_on_absence: left || right }
        }
        (result @ False { .. }, _) | (_, result @ False { .. }) => result,
        (True { .. }, result) | (result, _) => result,
    }
}
