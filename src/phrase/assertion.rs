//! What `assert` and `holds` check.

use std::fmt;
use std::sync::Arc;

use super::describe::describe_node;
use super::evaluate::{
    Context, Truth, Uncertainty, choose_targets, evaluate_assertion, is_form_input, select,
};
use super::grammar::{
    Name, NounPhrase, Predicate, Statement, is_parsed_statement, mentions_color, parse_assertion,
};
use super::locator::has_ordering;
use super::similarity::find_near_nodes;
use super::unresolved::{UnresolvedReason, find_parse_error, find_unmatched_words};
use crate::tree::structure::folding::fold_text;
use crate::tree::{State, Tree};

const MAX_SUGGESTION_COUNT: usize = 3;

const USAGE: &str = "Name an element or quote text, then say what is true of it, as in \"the Save \
    button is disabled\" or \"'Error' is not visible\".";

/// A parsed assertion. It displays as its typed query.
#[derive(Debug, Clone)]
pub struct Assertion {
    text: String,
    statements: Vec<Statement>,
}

/// What an assertion is evaluated on, besides the tree. Nodes are indices into that tree.
#[derive(Debug, Clone, Copy, Default)]
pub struct AssertionScope<'a> {
    /// Only this node and its descendants are examined.
    pub within: Option<usize>,
    /// These nodes and their descendants count as not there.
    pub ignored_nodes: &'a [usize],
    /// The node that "it" refers to. By default that is `within`, or the page.
    pub subject: Option<usize>,
    /// The messages of the `alert`, `confirm` and `prompt` dialogs that the last action opened.
    pub dialog_texts: &'a [String],
}

#[derive(Debug, Clone, PartialEq)]
pub enum AssertionResult {
    True {
        /// It is true because something is missing, so it counts only on an idle page.
        depends_on_absence: bool,
    },
    False {
        /// A sentence on what the page shows instead.
        actual: String,
    },
    /// This page does not decide it, although a later one may.
    Undetermined(UnresolvedReason),
    /// No page can decide it without a model.
    Unparsable(UnresolvedReason),
}

impl Assertion {
    pub fn parse(text: &str) -> Self {
        Self { text: text.into(), statements: parse_assertion(text) }
    }

    /// Whether it mentions a color, and so needs computed styles.
    pub fn needs_styles(&self) -> bool {
        mentions_color(&self.text)
    }

    /// Whether a subject is chosen by order or position, so that later content can change it.
    pub fn depends_on_order(&self) -> bool {
        self.get_clauses().into_iter().any(|(subject, _)| has_ordering(subject))
    }

    /// Returns why no page can decide it without a model, if so.
    pub fn get_parse_error(&self) -> Option<UnresolvedReason> {
        find_parse_error(&self.text, self.statements.iter().any(is_parsed_statement), USAGE)
    }

    pub fn evaluate(&self, tree: &Tree, scope: AssertionScope) -> AssertionResult {
        let mut context = build_context(tree, scope);
        context.accept_status_bar_text(&self.text);
        match evaluate_assertion(&context, &self.statements) {
            Truth::Known { value: true, depends_on_absence, .. } => {
                AssertionResult::True { depends_on_absence }
            }
            Truth::Known { actual, .. } | Truth::MissingSubject(actual) => {
                AssertionResult::False { actual }
            }
            Truth::Unknown(uncertainty) => match self.get_parse_error() {
                Some(reason) => AssertionResult::Unparsable(reason),
                None => AssertionResult::Undetermined(self.explain(&context, uncertainty)),
            },
        }
    }

    /// Returns up to three rewordings, each checked to be true on `tree`.
    pub fn suggest_assertions(&self, tree: &Tree, scope: AssertionScope) -> Vec<String> {
        let context = build_context(tree, scope);
        let mut rewordings = Vec::new();
        for (subject, predicate) in self.get_clauses().into_iter().take(2) {
            context.clear_selections();
            let targets = choose_targets(&context, subject, &select(&context, subject));
            let nodes = match targets.len() {
                0 => find_near_nodes(&context, subject, 4),
                _ => targets.iter().map(|target| target.node).take(4).collect(),
            };
            let descriptions = nodes.into_iter().filter_map(|node| describe_node(&context, node));
            let old_subject = subject.text.strip_prefix("the ").unwrap_or(&subject.text);
            rewordings.extend(descriptions.map(|new| self.text.replacen(old_subject, &new, 1)));
            rewordings.extend(reword_as_text(predicate));
            rewordings.extend(reword_in_region(&context, subject, predicate));
            rewordings.extend(find_typed_text(&context, subject, predicate).and_then(
                |(field, _)| {
                    Some(format!("{} contains {}", describe_node(&context, field)?, subject.text))
                },
            ));
        }
        rewordings.dedup();
        let is_true = |text: &String| {
            context.clear_selections();
            evaluate_assertion(&context, &parse_assertion(text)).is_true()
        };
        rewordings.into_iter().filter(is_true).take(MAX_SUGGESTION_COUNT).collect()
    }

    /// Returns the subject and the predicate of each interpretation of each clause.
    fn get_clauses(&self) -> Vec<(&Arc<NounPhrase>, &Predicate)> {
        static VISIBLE: Predicate = Predicate::VISIBLE;
        let mut clauses = Vec::new();
        let mut pending: Vec<&Statement> = self.statements.iter().rev().collect();
        while let Some(statement) = pending.pop() {
            match statement {
                Statement::Mention(subject) if self.statements.len() == 1 => {
                    clauses.push((subject, &VISIBLE))
                }
                Statement::Mention(_) | Statement::PageProperty(..) => {}
                Statement::And(left, right) => pending.extend(left.iter().chain(right).rev()),
                Statement::Not(inner) => pending.push(inner),
                Statement::Quantified(_, subject, predicate)
                | Statement::Count(_, subject, predicate) => {
                    clauses.push((subject, predicate));
                }
            }
        }
        clauses
    }

    fn explain(&self, context: &Context, uncertainty: Uncertainty) -> UnresolvedReason {
        let clauses = self.get_clauses();
        let subject =
            clauses.iter().map(|(subject, _)| subject).min_by_key(|subject| subject.text.len());
        if let Some(subject) = subject.filter(|_| uncertainty == Uncertainty::Ambiguous) {
            let explanation = "Several elements match these words, and their results differ. Say \
                which one: by its row, its section or its order.";
            return UnresolvedReason::new(&subject.text, explanation);
        }
        if let Some((field, text)) = clauses
            .iter()
            .find_map(|(subject, predicate)| find_typed_text(context, subject, predicate))
        {
            let explanation = format!(
                "The text is only in the value of the {}, where a failed submit would leave it too.",
                context.tree().format_node(field)
            );
            return UnresolvedReason::new(&text.raw, explanation);
        }
        let unmatched = subject.and_then(|subject| find_unmatched_words(context, subject));
        let cause = if !context.get_unreadable_nodes().is_empty() {
            "The screen has a canvas, a video or unclear text that may show anything: leave that \
             out with `within` or `ignore`."
        } else if unmatched.is_none() {
            "The subject was found, but the page does not state whether this is true of it."
        } else if subject.is_some_and(|subject| select(context, subject).is_empty()) {
            "No element matches these words, which does not prove it absent."
        } else {
            "An element matches these words only in part, so it is neither present nor absent."
        };
        let predicate =
            subject.and_then(|subject| Some(self.text.split_once(&subject.text)?.1.trim()));
        let words = unmatched.or(predicate.filter(|words| !words.is_empty()).map(Into::into));
        UnresolvedReason::new(
            words.unwrap_or_else(|| self.text.clone()),
            format!("{cause} {USAGE}"),
        )
    }
}

/// For "'x' is visible", returns the form field whose value has the text, and the text.
fn find_typed_text<'a>(
    context: &Context,
    subject: &'a NounPhrase,
    predicate: &Predicate,
) -> Option<(usize, &'a Name)> {
    let text = subject.as_quoted_text().filter(|_| predicate.is_visible())?;
    let has_text = |&field: &usize| {
        let value = context[field].value.as_deref().unwrap_or_default();
        is_form_input(context, field) && fold_text(value).contains(&text.folded)
    };
    Some((context.get_fields(context.get_scope()).iter().copied().find(has_text)?, text))
}

/// Returns "Files section does not contain 'x'" for "'x' is not visible" beside a canvas, for the
/// outermost named region around the focused element.
fn reword_in_region(
    context: &Context,
    subject: &NounPhrase,
    predicate: &Predicate,
) -> Option<String> {
    let is_absence = matches!(predicate, Predicate::Not(inner) if inner.is_visible())
        && subject.as_quoted_text().is_some()
        && !context.get_unreadable_nodes().is_empty();
    let focused = context.walk_scope().find(|&node| context[node].state.contains(State::FOCUSED));
    let regions =
        focused.filter(|_| is_absence).into_iter().flat_map(|node| context.walk_up(node).skip(1));
    let named = regions.filter(|&region| {
        !context[region].name.is_empty() && context.is_readable(&context.get_subtree(region))
    });
    let reword = |region| {
        Some(format!("{} does not contain {}", describe_node(context, region)?, subject.text))
    };
    named.filter_map(reword).last()
}

/// Returns "'x' is visible" for "says 'x'".
fn reword_as_text(predicate: &Predicate) -> Option<String> {
    match predicate {
        Predicate::Alternatives(alternatives) => alternatives.iter().find_map(reword_as_text),
        Predicate::Value(_, expected) if expected.is_literal => {
            let mark =
                ['\'', '"', '`'].into_iter().find(|&mark| !expected.text.raw.contains(mark))?;
            Some(format!("{mark}{}{mark} is visible", expected.text.raw))
        }
        _ => None,
    }
}

fn build_context<'a>(tree: &'a Tree, scope: AssertionScope) -> Context<'a> {
    let mut context = Context::new(tree, scope.within, scope.ignored_nodes);
    context.subject = scope.subject;
    context.dialog_texts = scope.dialog_texts.iter().map(|text| fold_text(text)).collect();
    context
}

impl fmt::Display for Assertion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // The first interpretation is the whole assertion as a name.
        let clauses = &self.statements[usize::from(self.statements.len() > 1)..];
        formatter
            .write_str(&clauses.iter().map(Statement::to_string).collect::<Vec<_>>().join(" | "))
    }
}
