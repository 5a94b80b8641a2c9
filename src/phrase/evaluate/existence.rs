//! Evaluates the predicates that say only whether, or where, a subject exists.

use super::context::Context;
use super::counts::find_stated_counts;
use super::evidence::candidates::{Candidate, CandidateSet};
use super::evidence::heads::find_by_type;
use super::predicates::{Subject, evaluate_possession, evaluate_predicate, evaluate_presence};
use super::refutation::find_alternatives;
use super::select::{select, select_anchors};
use super::text_search::{find_occurrences, find_text};
use super::truth::Truth;
use super::value_predicates::contains_text;
use crate::phrase::grammar::{
    Comparison, ElementType, Head, Name, NounPhrase, Predicate, Relation, RelationOperator,
};
use crate::phrase::words::{contains_words, split_identifiers};
use crate::tree::Role;
use crate::tree::structure::notices::{Severity, get_severity};

/// Evaluates the predicates that say only whether, or where, the subject exists.
pub fn evaluate_existence(
    context: &Context,
    phrase: &NounPhrase,
    set: &CandidateSet,
    predicate: &Predicate,
) -> Option<Truth> {
    match predicate {
        _ if predicate.is_visible() => Some(evaluate_visibility(context, phrase, set)),
        Predicate::Alternatives(alternatives) => {
            let is_text = phrase.as_quoted_text().is_some();
            let results = alternatives
                .iter()
                .filter_map(|alternative| evaluate_existence(context, phrase, set, alternative));
            Some(Truth::require_agreement(results))
                .filter(|truth| !truth.is_inapplicable() || is_text && !set.has_definite())
        }
        Predicate::Located(Relation::To(RelationOperator::In, anchor)) => {
            let anchors = &select_anchors(context, anchor).definite;
            let results: Vec<Truth> = anchors
                .iter()
                .map(|candidate| evaluate_possession(context, candidate, phrase))
                .collect();
            let is_elsewhere = set.has_definite() && results.iter().all(Truth::is_inapplicable);
            let found = results.iter().find(|result| result.is_true()).cloned();
            // "The list" may be one that ranks below the best.
            let is_in_alternative = || {
                let containers = select(context, anchor);
                let mut alternatives = find_alternatives(context, anchor, &containers).into_iter();
                alternatives.any(|other| {
                    !other.is_bare_name
                        && set.get_in(&other.nodes).iter().any(Candidate::is_definite)
                })
            };
            let truth = found.unwrap_or_else(|| Truth::require_agreement(results));
            let is_doubtful = truth.get_value() == Some(false) && is_in_alternative();
            (!is_elsewhere).then_some(if is_doubtful { Truth::UNDETERMINED } else { truth })
        }
        Predicate::Value(
            comparison @ (Comparison::Shows | Comparison::Contains | Comparison::Equals),
            expected,
        ) if phrase.get_unnamed_types().any(ElementType::is_notice)
            && phrase.selectors.iter().all(|selector| selector.noun.ordinal.is_none()) =>
        {
            Some(evaluate_notice_text(context, phrase, set, *comparison, &expected.text, predicate))
        }
        Predicate::State(..)
        | Predicate::Not(_)
        | Predicate::And(..)
        | Predicate::SelectedIn(_)
        | Predicate::Value(..)
        | Predicate::Has(..)
        | Predicate::Attribute(..)
        | Predicate::Located(_)
        | Predicate::Identical(_)
        | Predicate::Ranked(_)
        | Predicate::SortedBy(..) => None,
    }
}

fn evaluate_visibility(context: &Context, phrase: &NounPhrase, set: &CandidateSet) -> Truth {
    if let Some(text) = phrase.as_quoted_text() {
        return contains_text(context, &context.get_scope(), text);
    }
    // A link labeled "Dashboard" does not show that "the dashboard" is visible.
    let is_common_noun = phrase.text.to_lowercase().starts_with("the ")
        && phrase.as_name().is_some_and(Name::is_lowercase);
    let is_link = |candidate: &&Candidate| {
        candidate.is_bare_name
            && context
                .find_control(candidate.node)
                .is_some_and(|control| !context.is_field(control))
    };
    if is_common_noun && set.has_definite() && set.get_referents().iter().all(is_link) {
        return Truth::UNDETERMINED;
    }
    let presence = evaluate_presence(context, phrase, set);
    let noun =
        phrase.as_name().filter(|name| presence.get_value().is_none() && name.is_lowercase());
    let stated = noun
        .map(|noun| find_stated_counts(context, noun, &context.get_scope()))
        .unwrap_or_default();
    let is_stated_empty = !stated.is_empty()
        && stated.iter().all(|stated| stated.count == 0)
        && !set.iter().any(|candidate| candidate.quality.is_supported() && !candidate.is_bare_name);
    if is_stated_empty && phrase.get_unnamed_types().all(|element_type| !element_type.is_notice()) {
        return Truth::from_absence(false, format!("The page states 0 for \"{}\".", phrase.text));
    }
    presence
}

/// "The error says 'x'" is true if any error does. An alert that is not marked otherwise may be one.
fn evaluate_notice_text(
    context: &Context,
    phrase: &NounPhrase,
    set: &CandidateSet,
    comparison: Comparison,
    expected: &Name,
    predicate: &Predicate,
) -> Truth {
    let is_error =
        phrase.get_plain_heads().any(|head| matches!(head, Head::Type(ElementType::Error)));
    let alerts = find_by_type(context, ElementType::Alert);
    let unmarked = alerts.iter().filter(|alert| {
        is_error
            && expected.is_quoted
            && context[alert.node].role == Role::Alert
            && matches!(get_severity(context, alert.node), None | Some(Severity::Error))
    });
    let notices = set.iter().filter(|candidate| candidate.is_definite()).chain(unmarked);
    let results: Vec<Truth> = notices
        .map(|candidate| evaluate_predicate(context, Subject { candidate, phrase }, predicate))
        .collect();
    if let Some(found) = results.iter().find(|result| result.is_true()) {
        return found.clone();
    }
    let is_alert =
        phrase.get_unnamed_types().any(|element_type| element_type == ElementType::Alert);
    let mut dialogs =
        context.dialog_texts.iter().filter(|_| is_alert && comparison != Comparison::Equals);
    if let Some(text) = dialogs.find(|text| {
        find_occurrences(text, &expected.folded).any(|occurrence| occurrence.is_definite)
    }) {
        return Truth::new(true, format!("The alert says \"{text}\"."));
    }
    let is_styled_as_error = |&run: &usize| {
        context.walk_up(run).take(2).any(|outer| {
            let words = split_identifiers(&context[outer].hints);
            contains_words(&words, "red") || contains_words(&words, "danger")
        })
    };
    let anywhere = contains_text(context, &context.get_scope(), expected);
    if is_error
        && expected.is_quoted
        && comparison != Comparison::Equals
        && find_text(context, expected, context.get_scope()).definite.iter().any(is_styled_as_error)
    {
        return anywhere;
    }
    match anywhere.get_value() {
        Some(false) if expected.is_proper() => results
            .into_iter()
            .find(|result| result.get_value().is_some())
            .unwrap_or(anywhere)
            .with_absence(),
        _ => Truth::UNDETERMINED,
    }
}
