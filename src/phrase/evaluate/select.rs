//! Evaluates a noun phrase to its candidates.

use std::rc::Rc;

use super::attributes::{find_header, read_attribute};
use super::compare::{compare_text, parse_quantity};
use super::containers::to_container;
use super::context::Context;
use super::evidence::candidates::{Anchors, Candidate, CandidateSet};
use super::evidence::entities::is_attested;
use super::evidence::heads::{find_by_type, find_entity_collections, find_single_row, match_head};
use super::evidence::names::find_name_hits;
use super::evidence::quality::{MatchQuality, NameRank};
use super::evidence::regions::{find_mentions, find_qualified_sections};
use super::guesses::{guess_candidates, is_exhaustive};
use super::ordinals::apply_ordinal;
use super::relations::{
    demote_inner_headings, filter_containing, filter_inside, filter_owned, may_own_items,
};
use super::spatial::{filter_between, filter_by_position, filter_by_side};
use super::states::has_state;
use super::values::find_labeled_value;
use crate::phrase::grammar::synonyms::{ATTRIBUTE_NOUNS, COMMAND_VERBS};
use crate::phrase::grammar::{
    Comparison, ElementType, Head, Name, Noun, NounPhrase, Relation, RelationOperator, Selector,
    StateFilter,
};
use crate::phrase::words::{is_listed, starts_with_digit, to_singular, to_words};
use crate::tree::structure::calendars::classify_day;
use crate::tree::structure::items::{find_item, has_parts};
use crate::tree::structure::panels::find_container_title;
use crate::tree::structure::regions::is_behind_dialog;
use crate::tree::structure::tables::find_cell_under;
use crate::tree::{Role, State};

/// Returns the union of the candidates of all surviving interpretations of `phrase`.
pub fn select(context: &Context, phrase: &NounPhrase) -> Rc<CandidateSet> {
    let key = (std::ptr::from_ref(phrase).addr(), false);
    context.selections.get_or_compute(key, || select_interpretations(context, phrase, false))
}

/// As [`select`], for a phrase that is counted or quantified: "3 users" are rows, and not the
/// heading "Users".
pub fn select_collection(context: &Context, phrase: &NounPhrase) -> Rc<CandidateSet> {
    let key = (std::ptr::from_ref(phrase).addr(), true);
    context.selections.get_or_compute(key, || select_interpretations(context, phrase, true))
}

fn select_interpretations(
    context: &Context,
    phrase: &NounPhrase,
    is_collection: bool,
) -> CandidateSet {
    let is_label =
        |selector: &Selector| matches!(&selector.noun.head, Head::Name(name) if !name.is_quoted);
    let is_common_noun = |selector: &Selector| {
        !is_label(selector)
            && !selector.is_compound
            && (selector.noun.is_plural || selector.noun.head.get_name().is_none())
    };
    let ignores_labels = is_collection && phrase.selectors.iter().any(is_common_noun);
    // "Every page" is an entry of a list of pages, and not the document.
    let is_document = |selector: &Selector| {
        is_collection && matches!(selector.noun.head, Head::Type(ElementType::Page))
    };
    let selectors = (phrase.selectors.iter())
        .filter(|selector| !(ignores_labels && is_label(selector) || is_document(selector)));
    let mut results: Vec<(&Selector, CandidateSet)> =
        selectors.map(|selector| (selector, evaluate_selector(context, selector))).collect();

    // "Region" is the label of a field if the page has one, and not any region.
    let has_capitalized_label = results.iter().any(|(selector, set)| {
        selector.relations.is_empty()
            && selector.noun.head.get_name().is_some_and(|name| !name.is_lowercase())
            && set.has_definite()
    });
    results.retain(|(selector, _)| {
        !has_capitalized_label
            || !matches!(selector.noun.head, Head::Type(_))
            || selector.noun.ordinal.is_some()
    });

    // "The second message" is an entry of a list that the page calls messages.
    let has_entities = results.iter().any(|(selector, set)| {
        let noun = &selector.noun;
        matches!(noun.head, Head::Entity(_, None))
            && (noun.is_plural || noun.ordinal.is_some() || !selector.relations.is_empty())
            && set
                .iter()
                .any(|candidate| candidate.quality.is_supported() && is_attested(candidate))
    });
    results.retain(|(selector, _)| {
        !has_entities
            || !matches!(
                selector.noun.head,
                Head::Type(ElementType::Message | ElementType::Label | ElementType::Text)
            )
    });

    // "Tick on Save button" is not the label of a button if the page has a Save button.
    let has_typed_anchor = || {
        let relations = phrase
            .selectors
            .iter()
            .filter(|selector| !selector.is_compound)
            .flat_map(|selector| &selector.relations);
        relations.flat_map(Relation::get_anchors).any(|anchor| {
            anchor.get_unnamed_types().next().is_none()
                && select(context, anchor)
                    .iter()
                    .any(|candidate| candidate.is_definite() && !candidate.is_bare_name)
        })
    };
    let is_complete = results.iter().any(|(selector, set)| {
        set.is_complete && (!selector.relations.is_empty() || !has_typed_anchor())
    });
    let has_members = results.iter().any(|(selector, set)| {
        is_common_noun(selector) && set.iter().any(|candidate| candidate.quality.is_supported())
    });
    // A text that merely has the words "Save button" or "users" is not a possible referent.
    let is_surviving = |selector: &Selector, set: &CandidateSet, candidate: &Candidate| {
        let is_entity = matches!(selector.noun.head, Head::Entity(..));
        if has_members && is_label(selector) {
            candidate.quality.is_supported()
                && (selector.noun.ordinal.is_none()
                    || !has_entities && context[candidate.node].role.is_control())
        } else {
            candidate.quality.is_supported()
                || !is_complete
                || set.is_complete
                || !is_label(selector) && !is_entity
        }
    };
    let candidates = results.iter().flat_map(|(selector, set)| {
        set.iter().filter(move |candidate| is_surviving(selector, set, candidate))
    });
    CandidateSet::new(candidates.cloned().collect(), is_complete)
}

/// Returns the elements that `phrase` refers to as the anchor of a relation.
pub fn select_anchors(context: &Context, phrase: &NounPhrase) -> Rc<Anchors> {
    let key = std::ptr::from_ref(phrase).addr();
    context.anchors.get_or_compute(key, || Anchors::new(&select(context, phrase)))
}

fn evaluate_selector(context: &Context, selector: &Selector) -> CandidateSet {
    let noun = &selector.noun;
    let mut candidates = match_head(context, &noun.head);
    let has_definite = candidates.iter().any(Candidate::is_definite);
    if !selector.is_compound {
        candidates.extend(guess_candidates(context, noun, has_definite));
    }
    if noun.head.get_name().is_some_and(|name| name.words.len() <= 2) {
        let is_adjacent_month =
            |candidate: &&mut Candidate| classify_day(context, candidate.node) == Some(false);
        candidates
            .iter_mut()
            .filter(is_adjacent_month)
            .for_each(|candidate| candidate.quality = candidate.quality.demote_type(2));
    }
    let mut set = CandidateSet::new(candidates, is_exhaustive(noun));
    if let Head::NamedType(ElementType::Amount | ElementType::Number, name, _) = &noun.head {
        set = add_labeled_values(context, &set, name);
    }
    for &filter in &noun.states {
        set = filter_by_state(context, &set, filter);
    }
    for (position, relation) in selector.relations.iter().enumerate() {
        let derived =
            if position == 0 { derive_from_anchor(context, noun, relation) } else { Vec::new() };
        set = apply_relation(context, &set, noun, relation);
        if !derived.is_empty() {
            let demote = |candidate: &Candidate| Candidate {
                quality: candidate
                    .quality
                    .demote_type(u8::from(!context.is_pressable(candidate.node))),
                ..candidate.clone()
            };
            set = CandidateSet::new(
                derived.into_iter().chain(set.iter().map(demote)).collect(),
                set.is_complete,
            );
        }
    }
    if let Some(ordinal) = noun.ordinal {
        // "The first action" is one of several, and not the only control labeled Action.
        if matches!(&noun.head, Head::Name(name) if name.is_lowercase())
            && set.resolve().get_members().len() == 1
        {
            let possible = set.iter().map(|candidate| candidate.limit_to(MatchQuality::REMOTE));
            return CandidateSet::new(possible.collect(), false);
        }
        set = apply_ordinal(
            context,
            &set,
            ordinal,
            (is_item_noun(noun) || noun.head.get_type() == Some(ElementType::Section))
                && noun.head.get_name().is_none(),
        );
    }
    if selector.is_compound {
        // An implied relation and part of a text field's label together are not evidence.
        let demote = |candidate: &Candidate| {
            let quality = candidate.quality.demote_syntax().demote_type(2);
            let is_part = quality.rank().name == NameRank::Part
                && !context[candidate.node].role.is_checkable();
            let quality = if is_part { quality.limit_to(MatchQuality::REMOTE) } else { quality };
            Candidate { quality, ..candidate.clone() }
        };
        set = CandidateSet::new(set.iter().map(demote).collect(), false);
    }
    set
}

fn is_item_noun(noun: &Noun) -> bool {
    matches!(noun.head, Head::Entity(..)) || noun.head.get_type().is_some_and(ElementType::is_item)
}

/// "The Total amount" is the value that is labeled "Total".
fn add_labeled_values(context: &Context, set: &CandidateSet, name: &Name) -> CandidateSet {
    let hits = find_name_hits(context, name);
    let values = hits.iter().filter(|hit| hit.quality.is_definite()).filter_map(|hit| {
        let value = find_labeled_value(context, hit.node, name)
            .filter(|value| value.is_certain && parse_quantity(&to_words(&value.text)).is_some())?;
        Some(Candidate::new(context, value.node, hit.quality.demote_type(2)))
    });
    CandidateSet::new(values.chain(set.iter().cloned()).collect(), false)
}

/// A candidate whose state the tree does not give remains possible.
fn filter_by_state(context: &Context, set: &CandidateSet, filter: StateFilter) -> CandidateSet {
    let filter_candidate = |candidate: &Candidate| {
        let candidate =
            Candidate { quality: candidate.quality.demote_syntax(), ..candidate.clone() };
        match has_state(context, &candidate, filter.state) {
            Some(actual) => (actual == filter.expected).then_some(candidate),
            None => Some(candidate.limit_to(MatchQuality::REMOTE)),
        }
    };
    CandidateSet::new(set.iter().filter_map(filter_candidate).collect(), set.is_complete)
}

/// Returns the elements that only the anchor identifies: the price of a product, the title of a
/// dialog, the list of collaborators.
fn derive_from_anchor(context: &Context, noun: &Noun, relation: &Relation) -> Vec<Candidate> {
    let Relation::To(RelationOperator::Of | RelationOperator::In, anchor) = relation else {
        return Vec::new();
    };
    let get_owners = || select_anchors(context, anchor).definite.clone();
    let derive =
        |owner: &Candidate, node| Candidate::new(context, node, owner.quality.clear_rank());
    match &noun.head {
        _ if !noun.states.is_empty() => Vec::new(),
        Head::Name(name)
        | Head::NamedType(
            ElementType::Cell | ElementType::Amount | ElementType::Number | ElementType::Column,
            name,
            _,
        ) => {
            let read = |owner: &Candidate| {
                let value = read_attribute(context, owner, name)
                    .filter(|value| value.is_certain && !value.is_inline)?;
                Some(derive(owner, value.node))
            };
            if name.words.len() > 40 {
                Vec::new()
            } else {
                get_owners().iter().filter_map(read).collect()
            }
        }
        // "The quantity field for Pens" is the only field in that row's Quantity cell.
        Head::NamedType(element_type, name, _) if element_type.is_control() => {
            let find_control = |owner: &Candidate| {
                let value =
                    read_attribute(context, owner, name).filter(|value| value.is_certain)?;
                let controls = find_by_type(context, *element_type);
                let [control] = controls.get_in(&context.get_subtree(value.node)) else {
                    return None;
                };
                let is_named_otherwise = !context.is_field(control.node)
                    && name.words.split(' ').any(|word| is_listed(word, COMMAND_VERBS));
                (!is_named_otherwise).then(|| Candidate {
                    quality: control.quality.demote_type(1),
                    ..control.clone()
                })
            };
            get_owners().iter().filter_map(find_control).collect()
        }
        Head::Type(ElementType::Heading | ElementType::Header)
            if noun.ordinal.is_none() && !noun.is_plural =>
        {
            let find_title = |owner: &Candidate| {
                let is_page =
                    owner.nodes == context.get_scope() || context[owner.node].role == Role::Main;
                let container = to_container(context, owner).filter(|_| {
                    !is_page && !matches!(context[owner.node].role, Role::Table | Role::Grid)
                })?;
                Some(derive(owner, find_container_title(context, container.node)?))
            };
            get_owners().iter().filter_map(find_title).collect()
        }
        Head::Type(element_type @ (ElementType::List | ElementType::Table)) => {
            let noun = anchor.as_name().filter(|name| to_singular(&name.words) != name.words);
            noun.map(|noun| {
                find_entity_collections(context, &to_singular(&noun.words), *element_type)
            })
            .unwrap_or_default()
        }
        Head::Type(_) | Head::NamedType(..) | Head::Entity(..) | Head::Subject => Vec::new(),
    }
}

pub fn apply_relation(
    context: &Context,
    set: &CandidateSet,
    noun: &Noun,
    relation: &Relation,
) -> CandidateSet {
    if set.is_empty() && !set.is_complete && !is_item_noun(noun) {
        return set.clone();
    }
    match relation {
        Relation::To(RelationOperator::In, anchor) => {
            filter_inside(context, set, &select_anchors(context, anchor))
        }
        Relation::To(operator @ (RelationOperator::Of | RelationOperator::With), anchor) => {
            let anchors = select_anchors(context, anchor);
            if is_item_noun(noun) || *operator == RelationOperator::With {
                filter_items(context, set, noun, anchor, Rc::unwrap_or_clone(anchors), *operator)
            } else if matches!(noun.head, Head::Type(ElementType::Heading))
                && !noun.is_plural
                && noun.ordinal.is_none()
            {
                demote_inner_headings(context, &filter_owned(context, set, &anchors), &anchors)
            } else {
                filter_owned(context, set, &anchors)
            }
        }
        Relation::To(operator, anchor) => {
            let is_single = noun.ordinal.is_none() && !noun.is_plural;
            filter_by_position(context, set, *operator, &select_anchors(context, anchor), is_single)
        }
        Relation::Between(first, second) => filter_between(
            context,
            set,
            &select_anchors(context, first),
            &select_anchors(context, second),
        ),
        Relation::At(sides, frame) => {
            let frames = frame.as_ref().map(|frame| select_anchors(context, frame));
            filter_by_side(context, set, sides, frames.as_deref())
        }
        Relation::Where(attribute, expected) => {
            let filter = |candidate: &Candidate| {
                let value =
                    read_attribute(context, candidate, attribute).filter(|value| value.is_certain);
                match value
                    .and_then(|value| compare_text(&value.text, Comparison::Equals, expected))
                {
                    Some(is_equal) => is_equal.then(|| candidate.clone()),
                    None => Some(candidate.limit_to(MatchQuality::REMOTE)),
                }
            };
            CandidateSet::new(
                set.iter().filter_map(filter).collect(),
                set.is_complete && set.iter().any(|candidate| candidate.quality.is_supported()),
            )
        }
        Relation::Qualifier(title) => {
            let sections = find_qualified_sections(context, title);
            let inside = sections.iter().flat_map(|section| set.get_in(&section.nodes)).cloned();
            let is_mentioned = !find_name_hits(context, title).is_empty();
            let outside = set
                .iter()
                .filter(|_| is_mentioned)
                .map(|candidate| candidate.limit_to(MatchQuality::REMOTE));
            CandidateSet::new(inside.chain(outside).collect(), false)
        }
    }
}

/// "The row for Bob" contains its anchor, and "the rows of the table" are inside theirs.
fn filter_items(
    context: &Context,
    set: &CandidateSet,
    noun: &Noun,
    phrase: &NounPhrase,
    mut anchors: Anchors,
    operator: RelationOperator,
) -> CandidateSet {
    let is_unmatched = anchors.iter().next().is_none();
    // "21 projects" and "Bob in the wizard" are not only names.
    let is_proper = phrase.as_name().is_some_and(|name| {
        name.is_proper() && (!starts_with_digit(&name.words) || !name.words.contains(' '))
    }) && phrase
        .selectors
        .iter()
        .all(|selector| selector.relations.is_empty() || selector.is_compound);
    anchors.is_absent |= is_unmatched && is_proper && is_item_noun(noun);
    if let Some(name) =
        phrase.as_name().filter(|name| operator == RelationOperator::With && name.is_proper())
    {
        anchors.definite.extend(find_mentions(context, name));
    }
    let mut containing = filter_containing(context, set, &anchors);
    // "The version of X" is a property of X, unless the page calls its items versions.
    if operator == RelationOperator::Of
        && matches!(&noun.head, Head::Entity(name, None) if is_listed(&name.words, ATTRIBUTE_NOUNS))
        && !containing.iter().all(is_attested)
    {
        let possible = containing.iter().map(|candidate| candidate.limit_to(MatchQuality::REMOTE));
        return CandidateSet::new(possible.collect(), false);
    }
    containing.is_complete |= anchors.is_absent && is_item_noun(noun);
    if containing.iter().any(|candidate| candidate.quality.is_supported())
        || operator == RelationOperator::With
    {
        return containing;
    }
    if matches!(noun.head, Head::Type(ElementType::Row))
        && !noun.is_plural
        && noun.ordinal.is_none()
    {
        let rows: Vec<Candidate> = anchors
            .definite
            .iter()
            .filter(|candidate| candidate.is_bare_name)
            .filter_map(|candidate| find_single_row(context, candidate))
            .collect();
        if !rows.is_empty() {
            return CandidateSet::new(rows, false);
        }
    }
    if matches!(noun.head, Head::Type(ElementType::Card))
        && !noun.is_plural
        && noun.ordinal.is_none()
    {
        // A card need not have a border: it is the item that the name is in.
        let find_card = |anchor: &Candidate| {
            let item = find_item(context, anchor.node).filter(|&item| {
                anchor.is_bare_name && context.is_in_scope(item) && has_parts(context, item)
            })?;
            Some(Candidate::new(context, item, anchor.quality.clear_rank().demote_type(2)))
        };
        let cards: Vec<Candidate> = anchors.definite.iter().filter_map(find_card).collect();
        if !cards.is_empty() {
            return CandidateSet::new(cards, false);
        }
    }
    anchors.definite.retain(|anchor| may_own_items(context, anchor));
    if anchors.definite.is_empty() {
        containing.is_complete &= is_unmatched || matches!(noun.head, Head::Type(_));
        return containing;
    }
    filter_inside(context, set, &anchors)
}

/// Returns the cell of the row `target` that `phrase` names: "the last product" is in the column
/// Product. Returns any other `target` unchanged.
pub fn narrow_to_cell(context: &Context, phrase: &NounPhrase, target: usize) -> usize {
    let find_cell = |selector: &Selector| {
        let Head::Entity(noun, None) = &selector.noun.head else { return None };
        let header = find_header(context, target, noun)
            .filter(|&header| context.get_text(header) == noun.words)?;
        find_cell_under(context, target, header)
    };
    let selectors = phrase.selectors.iter().filter(|_| context[target].role == Role::Row);
    selectors.filter_map(find_cell).next().unwrap_or(target)
}

/// Returns the best definite candidates of `set` for an action. Among equal ones, it prefers those
/// that a modal dialog does not block, and then those spelled exactly as `phrase` is.
pub fn choose_targets(
    context: &Context,
    phrase: &NounPhrase,
    set: &CandidateSet,
) -> Vec<Candidate> {
    let is_modal = |node: &usize| context[*node].state.contains(State::MODAL);
    let modal =
        if set.as_slice().len() > 1 { context.walk_scope().filter(is_modal).last() } else { None };
    let reachable =
        set.iter().filter(|candidate| !is_behind_dialog(context, candidate.node, modal)).cloned();
    let reachable = CandidateSet::new(reachable.collect(), false).resolve();
    let (set, reachable_rank) =
        (set.resolve(), reachable.get_best().first().map(|candidate| candidate.quality.rank()));
    let best_rank = set.get_best().first().map(|candidate| candidate.quality.rank());
    let is_comparable = reachable_rank
        .is_some_and(|rank| best_rank.is_none_or(|best| rank.element_type <= best.element_type));
    let mut targets: Vec<Candidate> =
        if is_comparable { &reachable } else { &set }.get_best().into_iter().cloned().collect();
    let names: Vec<&str> = phrase
        .selectors
        .iter()
        .filter_map(|selector| Some(selector.noun.head.get_name()?.raw.as_str()))
        .collect();
    let is_spelled_exactly =
        |target: &Candidate| names.contains(&context.tree().get_label(target.node).trim());
    if targets.len() > 1 && targets.iter().any(is_spelled_exactly) {
        let is_respelled = |target: &Candidate| {
            let label = context.tree().get_label(target.node);
            !is_spelled_exactly(target)
                && names.iter().any(|name| name.eq_ignore_ascii_case(label.trim()))
        };
        targets.retain(|target| !is_respelled(target));
    }
    targets
}
