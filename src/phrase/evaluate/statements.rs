//! Evaluates an assertion: its interpretations, connectives and quantifiers.

use super::containers::to_container;
use super::context::Context;
use super::counts::{
    can_prove_empty, compare_count, confirm_count, count_candidates, find_stated_counts,
    matches_only_total,
};
use super::evidence::candidates::{Candidate, CandidateSet};
use super::evidence::names::find_name_hits;
use super::existence::evaluate_existence;
use super::page_properties::evaluate_page_property;
use super::predicates::{Subject, evaluate_predicate};
use super::quantifiers::{evaluate_any, evaluate_definite, evaluate_every, split_negation};
use super::select::{select, select_anchors, select_collection};
use super::text_search::find_text;
use super::truth::{Truth, Uncertainty};
use crate::phrase::grammar::synonyms::ATTRIBUTE_NOUNS;
use crate::phrase::grammar::{
    CountRange, ElementType, Head, Name, NounPhrase, Predicate, Quantifier, Relation,
    RelationOperator, Selector, Statement,
};
use crate::phrase::words::{is_listed, to_singular};
use crate::tree::Role;
use crate::tree::structure::tables::{get_column_cells, is_column_header};

/// The result of one interpretation.
struct Evaluation {
    truth: Truth,
    /// Whether its subject is on the page. If any interpretation is grounded, only those survive.
    is_grounded: bool,
}

/// Returns the result on which all surviving interpretations agree.
pub fn evaluate_assertion(context: &Context, statements: &[Statement]) -> Truth {
    evaluate_alternatives(context, statements).truth
}

fn evaluate_alternatives(context: &Context, statements: &[Statement]) -> Evaluation {
    let mut evaluations = Vec::new();
    let mut mention = None;
    for statement in statements {
        let evaluation = evaluate_statement(context, statement);
        match statement {
            Statement::Mention(_) if statements.len() > 1 => {
                mention = Some(evaluation.truth).filter(Truth::is_true)
            }
            // "The page title" is the document's title if that matches, and may otherwise be a heading.
            Statement::PageProperty(..) if evaluation.truth.is_true() => return evaluation,
            _ => evaluations.push(evaluation),
        }
    }
    evaluations.retain(|evaluation| !evaluation.truth.is_inapplicable() || evaluation.is_grounded);
    let is_grounded = evaluations.iter().any(|evaluation| evaluation.is_grounded);
    let survivors =
        evaluations.into_iter().filter(|evaluation| evaluation.is_grounded == is_grounded);
    let truth = Truth::require_agreement(survivors.map(|evaluation| evaluation.truth));
    match mention {
        // The page displays the whole assertion, as in "No orders yet".
        Some(mention) if !is_grounded || truth.get_value().is_none() => {
            Evaluation { truth: mention, is_grounded: true }
        }
        _ => Evaluation { truth, is_grounded },
    }
}

fn evaluate_statement(context: &Context, statement: &Statement) -> Evaluation {
    match statement {
        Statement::Mention(phrase) => {
            evaluate_quantified(context, Quantifier::The, phrase, &Predicate::VISIBLE)
        }
        Statement::And(left, right) => {
            let [left, right] = [left, right].map(|part| evaluate_alternatives(context, part));
            let is_grounded = left.is_grounded && right.is_grounded;
            Evaluation { truth: left.truth.and(right.truth), is_grounded }
        }
        Statement::Not(inner) => {
            let evaluation = evaluate_statement(context, inner);
            Evaluation { truth: evaluation.truth.negate(), ..evaluation }
        }
        Statement::PageProperty(property, comparison, expected) => Evaluation {
            truth: evaluate_page_property(context, *property, *comparison, expected),
            is_grounded: true,
        },
        Statement::Quantified(quantifier, subject, predicate) => {
            evaluate_quantified(context, *quantifier, subject, predicate)
        }
        Statement::Count(range, subject, predicate) => {
            let truth = evaluate_count(context, *range, subject, predicate);
            let is_ambiguous = truth == Truth::Unknown(Uncertainty::Ambiguous);
            Evaluation { is_grounded: truth.get_value().is_some() || is_ambiguous, truth }
        }
    }
}

fn evaluate_count(
    context: &Context,
    range: CountRange,
    subject: &NounPhrase,
    predicate: &Predicate,
) -> Truth {
    if let Some(text) = subject.as_quoted_text().filter(|_| predicate.is_visible()) {
        let presence = find_text(context, text, context.get_scope());
        let min = presence.definite.len();
        let max = if context.is_readable(&context.get_scope()) {
            min + presence.possible_count
        } else {
            usize::MAX
        };
        return compare_count(range, Some(CountRange { min, max }), &[], &text.raw);
    }
    let test = |candidate: &Candidate| {
        evaluate_predicate(context, Subject { candidate, phrase: subject }, predicate).get_value()
    };
    let set = select_subject(context, subject, true);
    let counted = count_candidates(context, subject, &set, test);
    let noun = subject.as_name().filter(|_| predicate.is_visible());
    let stated = noun
        .map(|noun| find_stated_counts(context, noun, &context.get_scope()))
        .unwrap_or_default();
    if !predicate.is_existence() && matches_only_total(range, counted, &stated) {
        return Truth::Unknown(Uncertainty::Ambiguous);
    }
    let truth = compare_count(range, counted, &stated, &subject.text);
    confirm_count(context, subject, range, &context.get_scope(), truth)
}

/// Returns the candidates of `phrase`. A distinctive name that matches nothing is absent.
fn select_subject(context: &Context, phrase: &NounPhrase, is_collection: bool) -> CandidateSet {
    let set =
        if is_collection { select_collection(context, phrase) } else { select(context, phrase) };
    let mut set = CandidateSet::clone(&set);
    let is_distinctive = phrase.as_name().is_some_and(Name::is_distinctive)
        && phrase.get_types().next().is_none()
        && phrase
            .selectors
            .iter()
            .all(|selector| selector.relations.is_empty() || selector.is_compound);
    set.is_complete |= is_distinctive;
    if set.is_empty() {
        let has_container = |selector: &Selector| {
            !selector.relations.is_empty()
                && matches!(selector.noun.head, Head::Type(ElementType::Item | ElementType::Row))
        };
        let containers = phrase
            .selectors
            .iter()
            .filter(|selector| has_container(selector))
            .flat_map(|selector| &selector.relations);
        let mut anchors = containers.filter_map(|relation| {
            if let Relation::To(RelationOperator::In, anchor) = relation {
                Some(anchor)
            } else {
                None
            }
        });
        set.is_complete &= can_prove_empty(context, phrase, &context.get_scope())
            && anchors.all(|anchor| {
                select_anchors(context, anchor)
                    .definite
                    .iter()
                    .filter_map(|candidate| to_container(context, candidate))
                    .all(|candidate| {
                        candidate.nodes.clone().any(|node| {
                            matches!(context[node].role, Role::List | Role::Table | Role::Grid)
                        })
                    })
            });
    }
    set
}

/// "Every price" is each cell of the column Price.
fn select_column(context: &Context, phrase: &NounPhrase) -> Option<CandidateSet> {
    let noun = to_singular(&phrase.as_name().filter(|name| name.is_lowercase())?.words);
    let hits = find_name_hits(context, &Name::new(&noun, false));
    let mut headers =
        hits.iter().filter(|hit| hit.quality.is_definite() && is_column_header(context, hit.node));
    let header =
        headers.next().filter(|_| headers.next().is_none() && is_listed(&noun, ATTRIBUTE_NOUNS))?;
    let cells = get_column_cells(context, header.node)
        .into_iter()
        .filter(|&cell| context.is_in_scope(cell));
    Some(CandidateSet::new(
        cells.map(|cell| Candidate::new(context, cell, header.quality)).collect(),
        true,
    ))
}

fn evaluate_quantified(
    context: &Context,
    quantifier: Quantifier,
    phrase: &NounPhrase,
    predicate: &Predicate,
) -> Evaluation {
    let set = match quantifier {
        Quantifier::The | Quantifier::Label => select_subject(context, phrase, false),
        Quantifier::Any | Quantifier::Every | Quantifier::AllOf(_) => {
            let column = select_column(context, phrase).filter(|_| !predicate.is_visible());
            column.unwrap_or_else(|| select_subject(context, phrase, true))
        }
    }
    .resolve();
    let is_grounded = set.has_definite();
    let (is_negated, positive) = split_negation(phrase, predicate);
    let is_existential = matches!(quantifier, Quantifier::The | Quantifier::Label)
        || quantifier == Quantifier::Any && !is_negated;
    let existence =
        is_existential.then(|| evaluate_existence(context, phrase, &set, &positive)).flatten();
    let truth = match (quantifier, existence) {
        (Quantifier::Label, _) if !is_grounded => Truth::INAPPLICABLE,
        (_, Some(truth)) => {
            if is_negated {
                truth.negate()
            } else {
                truth
            }
        }
        (Quantifier::The | Quantifier::Label, None) => {
            evaluate_definite(context, phrase, &set, predicate)
        }
        (Quantifier::Any, None) => evaluate_any(context, phrase, &set, predicate),
        (Quantifier::Every, None) => evaluate_every(context, phrase, &set, predicate),
        (Quantifier::AllOf(count), None) => {
            let counted = count_candidates(context, phrase, &set, |_| Some(true));
            compare_count(CountRange::exactly(count), counted, &[], &phrase.text)
                .and(evaluate_every(context, phrase, &set, predicate))
        }
    };
    let has_evidence = matches!(truth, Truth::Known { depends_on_absence: false, .. })
        || phrase.as_quoted_text().is_some() && truth.get_value().is_some();
    Evaluation { truth, is_grounded: is_grounded || has_evidence }
}
