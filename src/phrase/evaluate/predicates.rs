//! Evaluates a predicate on one element.

use super::attributes::{find_owner_item, read_attribute};
use super::choices::is_option_chosen;
use super::containers::{to_container, to_containers};
use super::context::Context;
use super::counts::{
    can_prove_empty, compare_count, confirm_count, count_candidates, find_stated_counts,
    matches_only_total, read_badge_count,
};
use super::evidence::candidates::{Candidate, CandidateSet};
use super::evidence::heads::find_by_type;
use super::field_context::has_text_below;
use super::ordinals::apply_ordinal;
use super::select::{apply_relation, choose_targets, select, select_anchors, select_collection};
use super::sorting::is_sorted;
use super::spatial::{MAX_ANCHOR_COUNT, is_between, is_positioned};
use super::states::has_state;
use super::truth::Truth;
use super::value_predicates::{contains_text, evaluate_attribute, evaluate_value};
use crate::phrase::grammar::{
    Comparison, CountRange, ElementState, ElementType, ExpectedValue, Head, Name, Noun, NounPhrase,
    Ordinal, Predicate, Relation, RelationOperator, StateFilter,
};
use crate::phrase::words::parse_number;
use crate::tree::Role;
use crate::tree::structure::items::{find_collection, find_item, has_parts, is_item};
use crate::tree::structure::panels::{find_title, find_titled_section};
use crate::tree::structure::tables::is_column_header;

/// An element, with the phrase that selected it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub candidate: &'a Candidate,
    pub phrase: &'a NounPhrase,
}

pub fn get_names(phrase: &NounPhrase) -> Vec<&Name> {
    let heads = phrase.selectors.iter().map(|selector| &selector.noun.head);
    heads.filter_map(|head| if let Head::Name(name) = head { Some(name) } else { None }).collect()
}

pub fn evaluate_predicate(context: &Context, subject: Subject, predicate: &Predicate) -> Truth {
    let candidate = subject.candidate;
    let evaluate = |predicate| evaluate_predicate(context, subject, predicate);
    match predicate {
        Predicate::State(filter, word) => evaluate_state(context, subject, *filter, word.as_ref()),
        Predicate::Not(inner) => evaluate(inner).negate(),
        Predicate::Alternatives(alternatives) => {
            // Words that were read as a value need not also be an element's name.
            let results =
                alternatives.iter().map(|alternative| (alternative, evaluate(alternative)));
            let (undecided, others): (Vec<_>, Vec<_>) =
                results.partition(|(alternative, result)| {
                    matches!(alternative, Predicate::Has(None, _)) && result.get_value().is_none()
                });
            let result = Truth::require_agreement(others.into_iter().map(|(_, result)| result));
            if result.is_inapplicable() {
                Truth::require_agreement(undecided.into_iter().map(|(_, result)| result))
            } else {
                result
            }
        }
        Predicate::And(left, right) => evaluate(left).and(evaluate(right)),
        Predicate::SelectedIn(container) => {
            let location = Relation::To(RelationOperator::In, container.clone());
            let state = evaluate_state(
                context,
                subject,
                StateFilter::require(ElementState::Selected),
                None,
            );
            if evaluate_location(context, candidate, &location).is_true() {
                state
            } else {
                Truth::INAPPLICABLE
            }
        }
        Predicate::Value(comparison, expected) => {
            evaluate_value(context, candidate, &get_names(subject.phrase), *comparison, expected)
        }
        Predicate::Has(None, object) => evaluate_possession(context, candidate, object),
        Predicate::Has(Some(range), object) => {
            evaluate_possession_count(context, subject, *range, object)
        }
        Predicate::Attribute(name, expected) => {
            evaluate_attribute(context, candidate, name, Comparison::Equals, expected)
        }
        Predicate::Located(relation) => evaluate_location(context, candidate, relation),
        Predicate::Identical(other) => {
            let [target] = &choose_targets(context, other, &select(context, other))[..] else {
                return Truth::INAPPLICABLE;
            };
            let is_in_item = find_item(context, target.node)
                .is_some_and(|item| context.contains(item, candidate.node));
            let is_same = context.is_nested(target.node, candidate.node);
            let actual =
                format!("\"{}\" is {}.", other.text, context.tree().format_node(target.node));
            Truth::from_option((is_same || !is_in_item).then_some(is_same), |_| actual)
                .with_absence()
        }
        Predicate::Ranked(ordinal) => evaluate_rank(context, candidate, *ordinal),
        Predicate::SortedBy(column, direction) => {
            is_sorted(context, candidate, column.as_ref(), *direction)
        }
    }
}

fn evaluate_state(
    context: &Context,
    subject: Subject,
    filter: StateFilter,
    word: Option<&Name>,
) -> Truth {
    let (candidate, node) = (subject.candidate, subject.candidate.node);
    // "Active" and "Disabled" are also statuses that a row displays.
    let read_status = || {
        let text =
            word.filter(|_| !context.is_field(node) && context[node].role != Role::Button)?.clone();
        let is_literal = text.is_proper();
        let status = evaluate_value(
            context,
            candidate,
            &get_names(subject.phrase),
            Comparison::Equals,
            &ExpectedValue { text, is_literal },
        );
        status.get_value().map(|_| status)
    };
    let is_status_word = word.is_some_and(|word| {
        word.is_proper()
            || matches!(
                &*word.words,
                "active" | "open" | "closed" | "enabled" | "disabled" | "on" | "off"
            )
    });
    if let Some(status) = is_status_word.then(read_status).flatten() {
        return status;
    }
    let is_container_state = matches!(filter.state, ElementState::Empty)
        && candidate.is_bare_name
        && !context.is_field(node)
        && !context.walk_up(node).take(3).any(|outer| context[outer].role == Role::Label);
    let container = to_container(context, candidate)
        .filter(|candidate| is_container_state && candidate.is_definite() && candidate.is_bounded);
    let actual = has_state(context, container.as_ref().unwrap_or(candidate), filter.state);
    // Said of a switch, "disabled" may mean off.
    let is_toggle = context[node].role == Role::Switch
        || context.is_styled_switch(node)
        || context[node].role.is_checkable() && candidate.is_bare_name;
    let is_ambiguous = filter.state == ElementState::Disabled
        && is_toggle
        && has_state(context, candidate, ElementState::Checked)
            != actual.map(|is_disabled| !is_disabled)
        && (candidate.is_bare_name || actual == Some(false));
    let is_label = candidate.is_bare_name
        && context.find_control(node).is_none()
        && !context.is_pressable(node);
    // "Active" said of a row is its status, not its selection.
    let is_row_status = is_status_word
        && filter.state == ElementState::Selected
        && find_item(context, node).is_some_and(|node| context[node].role == Role::Row);
    match actual.filter(|_| !is_ambiguous && !is_row_status) {
        None if is_label => Truth::INAPPLICABLE,
        actual => {
            Truth::from_option(actual.map(|actual| actual == filter.expected), |is_expected| {
                let negation = if is_expected == filter.expected { "" } else { "not " };
                format!("The {} is {negation}{}.", context.tree().format_node(node), filter.state)
            })
        }
    }
}

/// Returns whether `set`, the candidates of `phrase`, has an element.
pub fn evaluate_presence(context: &Context, phrase: &NounPhrase, set: &CandidateSet) -> Truth {
    let set = set.resolve();
    match set.get_best().first() {
        Some(best) => {
            Truth::new(true, format!("The page has {}.", context.tree().format_node(best.node)))
        }
        None if set.is_absent() => {
            Truth::from_absence(false, format!("No element matches \"{}\".", phrase.text))
        }
        None if set.is_empty() => Truth::INAPPLICABLE,
        None => Truth::UNDETERMINED,
    }
}

/// Returns the candidates of `object` inside `containers`.
fn select_inside(context: &Context, containers: &[Candidate], object: &NounPhrase) -> CandidateSet {
    let set = select_collection(context, object);
    let is_named =
        object.as_name().is_some_and(Name::is_proper) && object.get_types().next().is_none();
    let is_complete = (set.is_complete || is_named)
        && containers.iter().all(|candidate| {
            candidate.is_bounded
                && context.is_readable(&candidate.nodes)
                && can_prove_empty(context, object, &candidate.nodes)
        });
    let inside =
        containers.iter().flat_map(|candidate| set.restrict_to(candidate).as_slice().to_vec());
    CandidateSet::new(inside.collect(), is_complete)
}

/// Evaluates "has a Cancel button" on the container that `owner` stands for.
pub fn evaluate_possession(context: &Context, owner: &Candidate, object: &NounPhrase) -> Truth {
    if context.is_field(owner.node) {
        return evaluate_field_possession(context, owner, object);
    }
    let mut containers = to_containers(context, owner);
    containers.retain(Candidate::is_definite);
    if containers.is_empty() {
        return Truth::INAPPLICABLE;
    }
    if let Some(text) = object.as_quoted_text() {
        let results = containers
            .iter()
            .map(|candidate| contains_text(context, &candidate.nodes, text).negate());
        let result = results.reduce(Truth::and).map_or(Truth::UNDETERMINED, Truth::negate);
        return if result.is_true() || containers.iter().all(|candidate| candidate.is_bounded) {
            result
        } else {
            Truth::UNDETERMINED
        };
    }
    evaluate_presence(context, object, &select_inside(context, &containers, object))
}

fn evaluate_field_possession(context: &Context, field: &Candidate, object: &NounPhrase) -> Truth {
    let node = field.node;
    if object.get_plain_heads().any(|head| matches!(head, Head::Type(ElementType::Error))) {
        let next_field = context.get_fields(context.get_end(node)..context.get_scope().end).first();
        let following =
            context.get_end(node)..next_field.copied().unwrap_or(context.get_scope().end);
        let has_message = has_text_below(context, node)
            && find_by_type(context, ElementType::Error).get_in(&following).iter().any(|error| {
                error.is_definite()
                    && context.get_bounds(error.node).y - context.get_bounds(node).bottom() < 40.0
            });
        let value =
            if has_message { Some(true) } else { has_state(context, field, ElementState::Invalid) };
        return Truth::from_option(value, |is_invalid| {
            format!(
                "The {} is {}.",
                context.tree().format_node(node),
                if is_invalid { "invalid" } else { "valid" }
            )
        })
        .with_absence();
    }
    let option = object.get_plain_heads().find_map(|head| {
        if let Head::NamedType(ElementType::Option, name, _) = head { Some(name) } else { None }
    });
    match option.filter(|_| !context[node].options.is_empty()) {
        Some(name) => {
            let is_offered = !is_option_chosen(context, name, node..node + 1).is_inapplicable();
            let may_be_offered =
                context[node].options.iter().any(|text| text.to_lowercase().contains(&name.folded));
            let actual = format!("The options are: {}.", context[node].options.join(", "));
            Truth::from_option(
                (is_offered || !may_be_offered && name.is_proper()).then_some(is_offered),
                |_| actual,
            )
        }
        None => Truth::INAPPLICABLE,
    }
}

/// Evaluates "has 3 rows", "shows 2 items" and "has 12 projects".
fn evaluate_possession_count(
    context: &Context,
    subject: Subject,
    range: CountRange,
    object: &NounPhrase,
) -> Truth {
    let owner = subject.candidate;
    let noun = &object.to_counted_noun();
    let is_row =
        find_owner_item(context, owner).is_some_and(|item| context[item].role == Role::Row);
    let column = is_row.then(|| read_attribute(context, owner, noun)).flatten();
    if let Some((count, value)) = column.and_then(|value| Some((parse_number(&value.text)?, value)))
    {
        return Truth::new(
            range.contains(count as usize),
            format!("The value of \"{}\" is {}.", object.text, value.text),
        );
    }
    if context.is_field(owner.node) {
        let count = context[owner.node].options.len();
        let is_options = count > 0
            && object.get_unnamed_types().any(|element_type| element_type == ElementType::Option);
        let actual = format!("The {} has {count} options.", context.tree().format_node(owner.node));
        return if is_options {
            Truth::new(range.contains(count), actual)
        } else {
            Truth::INAPPLICABLE
        };
    }
    let container = to_container(context, owner)
        .filter(|candidate| candidate.is_definite() && !is_column_header(context, owner.node));
    let counted = container.as_ref().and_then(|container| {
        let set = select_inside(context, std::slice::from_ref(container), object);
        let counted = count_candidates(context, object, &set, |_| Some(true))?;
        Some(CountRange {
            max: if container.is_bounded { counted.max } else { usize::MAX },
            ..counted
        })
    });
    let nodes = container.as_ref().map_or(&owner.nodes, |container| &container.nodes);
    let mut stated = find_stated_counts(context, noun, nodes);
    let is_generic =
        object.get_plain_heads().any(|head| matches!(head, Head::Type(ElementType::Item)));
    if stated.is_empty() && is_generic && owner.is_bare_name {
        stated.extend(read_badge_count(context, owner.node, &get_names(subject.phrase)));
    }
    if matches_only_total(range, counted, &stated) {
        return Truth::UNDETERMINED;
    }
    confirm_count(
        context,
        object,
        range,
        nodes,
        compare_count(range, counted, &stated, &object.text),
    )
}

/// Evaluates "is listed first" among the items of the collection that `subject` is in.
fn evaluate_rank(context: &Context, subject: &Candidate, ordinal: Ordinal) -> Truth {
    let Some(item) = find_item(context, subject.node) else { return Truth::INAPPLICABLE };
    let collection = find_collection(context, item);
    let is_peer =
        |&peer: &usize| is_item(context, peer) && find_collection(context, peer) == collection;
    let peers = context
        .get_subtree(collection)
        .filter(is_peer)
        .map(|peer| Candidate::new(context, peer, subject.quality));
    let chosen = apply_ordinal(context, &CandidateSet::new(peers.collect(), true), ordinal, true);
    let [target] = chosen.get_best()[..] else { return Truth::UNDETERMINED };
    Truth::from_absence(
        target.node == item,
        format!("Item {ordinal} is {}.", context.tree().format_node(target.node)),
    )
}

fn evaluate_location(context: &Context, subject: &Candidate, relation: &Relation) -> Truth {
    let node = subject.node;
    let describe = |anchor: usize| {
        let [subject, anchor] = [node, anchor].map(|node| {
            let bounds = context.get_bounds(node);
            format!("{} is at {:.0}, {:.0}", context.tree().format_node(node), bounds.x, bounds.y)
        });
        format!("The {subject}, and the {anchor}.")
    };
    match relation {
        Relation::To(operator, anchor) => {
            let anchors = &select_anchors(context, anchor).definite;
            let evaluate = |anchor: &Candidate| {
                let value = is_related(context, subject, *operator, anchor);
                value.map_or(Truth::INAPPLICABLE, |value| Truth::new(value, describe(anchor.node)))
            };
            // Of many anchors, those closest in document order decide membership.
            let position = anchors.partition_point(|anchor| anchor.node < node);
            let start = position
                .saturating_sub(MAX_ANCHOR_COUNT / 2)
                .min(anchors.len().saturating_sub(MAX_ANCHOR_COUNT));
            let nearby = anchors[start..].iter().take(MAX_ANCHOR_COUNT);
            let is_membership = matches!(
                operator,
                RelationOperator::In | RelationOperator::Of | RelationOperator::Beside
            );
            let mut results = Vec::new();
            for result in nearby.map(evaluate) {
                if is_membership && result.is_true() {
                    return result;
                }
                results.push(result);
            }
            match results.len() == anchors.len() {
                true => Truth::require_agreement(results),
                false => Truth::UNDETERMINED,
            }
        }
        Relation::Between(first, second) => match [first, second]
            .map(|phrase| select_anchors(context, phrase))
            .each_ref()
            .map(|anchors| anchors.definite.as_slice())
        {
            [[first], [second]] => {
                Truth::from_option(is_between(context, node, first.node, second.node), |_| {
                    describe(first.node)
                })
            }
            _ => Truth::INAPPLICABLE,
        },
        Relation::At(..) | Relation::Where(..) | Relation::Qualifier(_) => {
            let set = CandidateSet::new(vec![subject.clone()], false);
            let is_match =
                apply_relation(context, &set, &Noun::new(Head::Subject), relation).has_definite();
            Truth::from_option(is_match.then_some(true), |_| describe(0))
        }
    }
}

fn is_related(
    context: &Context,
    subject: &Candidate,
    operator: RelationOperator,
    anchor: &Candidate,
) -> Option<bool> {
    let node = subject.node;
    let is_inside = || {
        let containers = to_containers(context, anchor);
        let is_inside = containers.iter().any(|candidate| {
            candidate.is_definite() && candidate.nodes.contains(&node) && node != anchor.node
        });
        let is_bounded = !containers.is_empty()
            && containers.iter().all(|candidate| candidate.is_definite() && candidate.is_bounded);
        (is_inside || is_bounded && !subject.nodes.contains(&anchor.node)).then_some(is_inside)
    };
    // "Is in Done" also holds if Done is a value in the subject's row.
    let is_in_same_row = || {
        find_item(context, anchor.node)
            .is_some_and(|item| has_parts(context, item) && context.contains(item, node))
    };
    match operator {
        RelationOperator::In => is_inside(),
        RelationOperator::Of => {
            is_inside().filter(|&is_inside| is_inside || !anchor.is_bare_name && !is_in_same_row())
        }
        RelationOperator::With => subject.nodes.contains(&anchor.node).then_some(true),
        RelationOperator::Under
            if find_title(context, anchor.node).is_some()
                && find_titled_section(context, anchor.node).is_some() =>
        {
            is_inside().filter(|&is_inside| {
                is_inside || is_positioned(context, node, operator, anchor.node) != Some(true)
            })
        }
        RelationOperator::Under
        | RelationOperator::Beside
        | RelationOperator::Toward(_)
        | RelationOperator::Adjacent(_)
        | RelationOperator::After
        | RelationOperator::Before => is_positioned(context, node, operator, anchor.node),
    }
}
