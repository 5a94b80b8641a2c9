//! Evaluates a predicate on "the", "any" or "every" candidate of a subject.

use std::borrow::Cow;

use super::choices::is_option_chosen;
use super::containers::to_container;
use super::context::Context;
use super::counts::count_candidates;
use super::evidence::candidates::{Candidate, CandidateSet};
use super::predicates::{Subject, evaluate_predicate};
use super::refutation::{find_alternatives, has_alternative_title};
use super::select::{choose_targets, select_anchors};
use super::truth::{Truth, Uncertainty};
use super::value_predicates::evaluate_attribute;
use crate::phrase::grammar::{
    CountRange, ElementState, ElementType, Head, NounPhrase, Predicate, Relation, RelationOperator,
    Selector,
};
use crate::tree::Role;

/// Splits a negation off `predicate`. A dialog or menu that is closed is one that is not visible.
pub fn split_negation<'a>(
    subject: &NounPhrase,
    predicate: &'a Predicate,
) -> (bool, Cow<'a, Predicate>) {
    let is_popup = || subject.get_types().any(|element_type| element_type == ElementType::Dialog);
    match predicate {
        Predicate::Not(inner) => {
            let (is_negated, inner) = split_negation(subject, inner);
            (!is_negated, inner)
        }
        Predicate::State(filter, _) if filter.state == ElementState::Open && is_popup() => {
            (!filter.expected, Cow::Owned(Predicate::VISIBLE))
        }
        _ => (false, Cow::Borrowed(predicate)),
    }
}

/// Evaluates a predicate on "the" subject. Equally good candidates must agree.
pub fn evaluate_definite(
    context: &Context,
    phrase: &NounPhrase,
    set: &CandidateSet,
    predicate: &Predicate,
) -> Truth {
    let evaluate = |candidate: &Candidate| {
        evaluate_predicate(context, Subject { candidate, phrase }, predicate)
    };
    let (is_negated, positive) = split_negation(phrase, predicate);
    let apply_negation = |truth: Truth| if is_negated { truth.negate() } else { truth };
    let is_plural = phrase
        .selectors
        .iter()
        .any(|selector| selector.noun.is_plural && selector.noun.head.get_type().is_some());
    if is_plural
        && set.get_best().iter().all(|candidate| !candidate.is_bare_name)
        && set.has_definite()
    {
        return evaluate_every(context, phrase, set, predicate);
    }
    let targets = choose_targets(context, phrase, set);
    let has_several_headings = targets.len() > 1
        && phrase.get_plain_heads().any(|head| matches!(head, Head::Type(ElementType::Heading)));
    let is_field = targets.iter().any(|target| context.is_field(target.node));
    let is_about_content = !matches!(*positive, Predicate::State(..) | Predicate::Located(_));
    let mut result = match is_about_content
        && !is_field
        && targets.iter().all(|candidate| candidate.is_bare_name)
    {
        _ if has_several_headings => {
            apply_negation(evaluate_headings(context, phrase, &targets, &positive))
        }
        true => Truth::INAPPLICABLE,
        false => Truth::require_agreement(targets.iter().map(evaluate)),
    };
    if result.is_inapplicable() {
        result = Truth::require_agreement(set.get_referents().into_iter().map(evaluate));
    }
    if result.is_inapplicable() {
        result = apply_negation(evaluate_without_subject(context, phrase, &positive));
    }
    if result.get_value() == Some(is_negated)
        && is_about_content
        && has_true_alternative(context, phrase, set, &targets, &positive)
    {
        return Truth::Unknown(Uncertainty::Ambiguous);
    }
    match result.is_inapplicable() && !set.has_definite() {
        true if set.is_absent() => {
            Truth::MissingSubject(format!("No element matches \"{}\".", phrase.text))
        }
        true if !set.is_empty() => Truth::UNDETERMINED,
        _ => result,
    }
}

/// Whether `predicate` is true of an element that `phrase` may mean in place of `targets`.
fn has_true_alternative(
    context: &Context,
    phrase: &NounPhrase,
    set: &CandidateSet,
    targets: &[Candidate],
    predicate: &Predicate,
) -> bool {
    let is_true =
        |candidate| evaluate_predicate(context, Subject { candidate, phrase }, predicate).is_true();
    let is_other_title = || match (predicate, targets) {
        (Predicate::Value(_, expected), [heading, ..]) => {
            let is_heading = |head: &Head| match head {
                Head::Type(ElementType::Heading | ElementType::MainHeading) => true,
                head => {
                    matches!(head, Head::Type(_)) && context[heading.node].role == Role::Heading
                }
            };
            phrase.get_plain_heads().any(is_heading)
                && has_alternative_title(context, heading.node, &expected.text)
        }
        _ => false,
    };
    find_alternatives(context, phrase, set).into_iter().any(is_true) || is_other_title()
}

/// "The heading" is one of the highest level. A match in a lower one decides nothing.
fn evaluate_headings(
    context: &Context,
    phrase: &NounPhrase,
    headings: &[Candidate],
    predicate: &Predicate,
) -> Truth {
    let top_level = headings.iter().map(|heading| context[heading.node].level).min();
    let mut result = Truth::INAPPLICABLE;
    for candidate in headings {
        let truth = evaluate_predicate(context, Subject { candidate, phrase }, predicate);
        let is_top_level = Some(context[candidate.node].level) == top_level;
        if truth.is_true() && is_top_level {
            return truth;
        }
        let truth = if truth.get_value() == Some(false) {
            truth
        } else {
            Truth::Unknown(Uncertainty::Ambiguous)
        };
        result = Truth::require_agreement([result, truth]);
    }
    result
}

/// Evaluates a predicate whose subject is not an element: an option of a closed dropdown, or an
/// attribute that its item does not label.
fn evaluate_without_subject(
    context: &Context,
    phrase: &NounPhrase,
    predicate: &Predicate,
) -> Truth {
    let is_option =
        |head: &&Head| matches!(head, Head::Name(_) | Head::NamedType(ElementType::Option, ..));
    let options = || phrase.get_plain_heads().filter(is_option).filter_map(Head::get_name);
    match predicate {
        Predicate::State(filter, _) if filter.state == ElementState::Selected => {
            let result = Truth::require_agreement(
                options().map(|name| is_option_chosen(context, name, context.get_scope())),
            );
            if filter.expected { result } else { result.negate() }
        }
        Predicate::SelectedIn(container) => {
            let containers = &select_anchors(context, container).definite;
            let containers: Vec<Candidate> = containers
                .iter()
                .filter_map(|candidate| to_container(context, candidate))
                .collect();
            Truth::require_agreement(options().flat_map(|option| {
                containers
                    .iter()
                    .map(|candidate| is_option_chosen(context, option, candidate.nodes.clone()))
            }))
        }
        Predicate::Value(comparison, expected) => {
            let evaluate = |selector: &Selector| {
                let (Head::Name(name), [Relation::To(RelationOperator::Of, owner)]) =
                    (&selector.noun.head, &selector.relations[..])
                else {
                    return None;
                };
                let owners = &select_anchors(context, owner).definite;
                Some(Truth::require_agreement(owners.iter().map(|candidate| {
                    evaluate_attribute(context, candidate, name, *comparison, expected)
                })))
            };
            Truth::require_agreement(
                phrase
                    .selectors
                    .iter()
                    .filter(|selector| !selector.is_compound)
                    .filter_map(evaluate),
            )
        }
        Predicate::Alternatives(alternatives) => Truth::require_agreement(
            alternatives
                .iter()
                .map(|alternative| evaluate_without_subject(context, phrase, alternative)),
        ),
        Predicate::State(..)
        | Predicate::Not(_)
        | Predicate::And(..)
        | Predicate::Has(..)
        | Predicate::Attribute(..)
        | Predicate::Located(_)
        | Predicate::Identical(_)
        | Predicate::Ranked(_)
        | Predicate::SortedBy(..) => Truth::INAPPLICABLE,
    }
}

pub fn evaluate_any(
    context: &Context,
    phrase: &NounPhrase,
    set: &CandidateSet,
    predicate: &Predicate,
) -> Truth {
    let evaluate = |candidate: &Candidate| {
        evaluate_predicate(context, Subject { candidate, phrase }, predicate)
    };
    if let Some(found) = set.get_members().into_iter().map(evaluate).find(Truth::is_true) {
        return found;
    }
    match count_candidates(context, phrase, set, |candidate| evaluate(candidate).get_value()) {
        Some(CountRange { max: 0, .. }) => {
            Truth::from_absence(false, format!("It is true of no \"{}\".", phrase.text))
        }
        None if set.is_empty() => Truth::INAPPLICABLE,
        _ => Truth::UNDETERMINED,
    }
}

pub fn evaluate_every(
    context: &Context,
    phrase: &NounPhrase,
    set: &CandidateSet,
    predicate: &Predicate,
) -> Truth {
    if set.is_absent() {
        return Truth::MissingSubject(format!("No element matches \"{}\".", phrase.text));
    }
    let counterexample = evaluate_any(context, phrase, set, &predicate.clone().negate());
    if counterexample.get_value() == Some(false) && !set.has_definite() {
        Truth::UNDETERMINED
    } else {
        counterexample.negate()
    }
}
