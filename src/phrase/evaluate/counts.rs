//! Counts, as the interval between the definite and the possible candidates, checked against the
//! count that the page states.

use std::ops::Range;

use super::compare::parse_quantity;
use super::context::Context;
use super::evidence::candidates::{Candidate, CandidateSet};
use super::evidence::names::find_name_hits;
use super::refutation::has_alternative_count;
use super::select::select_collection;
use super::truth::Truth;
use super::values::{find_labeled_value, find_subject_value};
use crate::phrase::grammar::{CountRange, ElementType, Head, Name, NounPhrase};
use crate::phrase::words::{find_words, parse_number, to_singular, to_words};
use crate::tree::Role;
use crate::tree::structure::items::find_collection;
use crate::tree::structure::tables::is_table;

/// Returns the bounds on how many of `set` pass `test`, or `None` if nothing is known.
pub fn count_candidates(
    context: &Context,
    phrase: &NounPhrase,
    set: &CandidateSet,
    test: impl Fn(&Candidate) -> Option<bool>,
) -> Option<CountRange> {
    let set = set.resolve();
    let mut members = set.get_members();
    // The label "Pending requests" is not one pending request.
    members
        .retain(|member| !member.is_bare_name || !phrase.as_name().is_some_and(Name::is_lowercase));
    let is_item = is_item_phrase(phrase);
    let is_spread = phrase
        .get_unnamed_types()
        .any(|element_type| matches!(element_type, ElementType::Item | ElementType::Section))
        && members.windows(2).any(|pair| {
            find_collection(context, pair[0].node) != find_collection(context, pair[1].node)
        });
    if is_spread || members.is_empty() && !set.is_complete {
        return None;
    }
    let is_separate = |candidate: &&Candidate| {
        let position = members.partition_point(|member| member.node < candidate.node);
        !members[position.saturating_sub(1)..].iter().take(2).any(|member| {
            member.nodes.contains(&candidate.node)
                || candidate.nodes.contains(&member.node) && !context.is_unreadable(candidate.node)
        })
    };
    let rank = members.first().map(|member| member.quality.rank().element_type);
    // The entries of other lists are not more rows of a table.
    let is_relevant = |candidate: &&Candidate| {
        // A chart elsewhere on the page adds nothing to a list that was found.
        if let Some(member) =
            members.first().filter(|_| is_item && context.is_unreadable(candidate.node))
        {
            return context.is_nested(find_collection(context, member.node), candidate.node);
        }
        !is_item
            || rank.is_none_or(|rank| candidate.quality.rank().element_type <= rank)
            || !candidate.quality.is_supported()
                && !candidate.quality.is_remote()
                && phrase.get_types().any(|element_type| element_type == ElementType::Card)
    };
    let is_plain_text = |candidate: &&Candidate| {
        candidate.quality.is_remote() && phrase.get_types().next().is_none() && !members.is_empty()
    };
    let others: Vec<&Candidate> = set
        .iter()
        .filter(is_separate)
        .filter(is_relevant)
        .filter(|candidate| !is_plain_text(candidate) || context.is_unreadable(candidate.node))
        .collect();
    // A column with no header text, such as one of checkboxes, may or may not be counted.
    let is_blank_header =
        |node: usize| context[node].role == Role::ColumnHeader && context.get_text(node).is_empty();
    let results: Vec<Option<bool>> = members
        .iter()
        .map(|member| test(member).filter(|_| !is_blank_header(member.node)))
        .collect();
    let min = results.iter().filter(|&&result| result == Some(true)).count();
    let undecided = results.iter().filter(|result| result.is_none()).count();
    let is_unbounded =
        members.iter().chain(&others).any(|candidate| context.is_unreadable(candidate.node));
    let max =
        min + undecided + others.into_iter().filter(|other| test(other) != Some(false)).count();
    let is_described =
        phrase.selectors.iter().any(|selector| selector.noun.head.get_name().is_none())
            || set.is_complete
            || phrase.get_types().next().is_some()
            || phrase.as_name().is_some_and(Name::is_proper);
    Some(CountRange { min, max: if is_unbounded || !is_described { usize::MAX } else { max } })
}

/// Returns `truth`, unless it is false and another list in `nodes` may be the one that is meant.
pub fn confirm_count(
    context: &Context,
    phrase: &NounPhrase,
    expected: CountRange,
    nodes: &Range<usize>,
    truth: Truth,
) -> Truth {
    let has_alternative = || {
        let inside = select_collection(context, phrase).get_in(nodes).to_vec();
        has_alternative_count(context, &CandidateSet::new(inside, false), expected, nodes.clone())
    };
    let is_doubtful =
        truth.get_value() == Some(false) && is_item_phrase(phrase) && has_alternative();
    if is_doubtful { Truth::UNDETERMINED } else { truth }
}

fn is_item_phrase(phrase: &NounPhrase) -> bool {
    phrase.selectors.iter().any(|selector| {
        matches!(selector.noun.head, Head::Entity(_, None))
            || selector.noun.head.get_type().is_some_and(|element_type| {
                element_type.is_item() || element_type == ElementType::Column
            })
    })
}

/// Whether finding no item in `nodes` proves that there is none. Outside a list, a single item has
/// no siblings to be recognized by, so the page must say that it is empty.
pub fn can_prove_empty(context: &Context, phrase: &NounPhrase, nodes: &Range<usize>) -> bool {
    let has_list = || {
        nodes.clone().any(|node| context[node].role == Role::List || is_table(context[node].role))
    };
    let says_empty = || {
        let words = to_words(context.text().get_text(nodes.clone()));
        ["empty", "no"].iter().any(|word| find_words(&words, word).next().is_some())
    };
    !phrase
        .get_plain_heads()
        .any(|head| matches!(head, Head::Type(ElementType::Item | ElementType::Row)))
        || has_list()
        || says_empty()
}

/// A count that the page displays: "2 items", "Open tickets: 17", "No orders".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StatedCount {
    pub count: usize,
    /// Whether it is the total of a list with several pages: "1 to 5 of 42 users".
    pub is_total: bool,
}

pub fn find_stated_counts(
    context: &Context,
    noun: &Name,
    nodes: &Range<usize>,
) -> Vec<StatedCount> {
    let singular = to_singular(&noun.words);
    let plural = if singular == noun.words { format!("{singular}s") } else { noun.words.clone() };
    let mut counts = Vec::new();
    let text = context.text().get_text(nodes.clone());
    let key = singular.split(' ').next().unwrap_or_default();
    for line in
        text.split('\n').filter(|line| line.len() < 120 && line.contains(key.trim_end_matches('y')))
    {
        let words = to_words(line);
        for offset in find_words(&words, &singular).chain(find_words(&words, &plural)) {
            let mut preceding = words[..offset].split_whitespace().rev();
            let count = match preceding.next() {
                Some("no")
                    if preceding.clone().count() <= 2
                        && words[offset..].split(' ').count()
                            <= singular.split(' ').count() + 1 =>
                {
                    Some(0.0)
                }
                word => word.and_then(parse_number),
            };
            let is_total = preceding.next() == Some("of");
            counts.extend(count.and_then(to_count).map(|count| StatedCount { count, is_total }));
        }
    }
    let label = Name::new(&plural, false);
    for hit in find_name_hits(context, &label)
        .iter()
        .filter(|hit| hit.quality.is_definite() && nodes.contains(&hit.node))
    {
        let value = find_labeled_value(context, hit.node, &label)
            .filter(|value| value.is_certain && context[hit.node].role != Role::ColumnHeader);
        let count = value.and_then(|value| to_count(parse_number(&to_words(&value.text))?));
        counts.extend(count.map(|count| StatedCount { count, is_total: false }));
    }
    counts
}

/// Returns the number in the badge of the label `subject`: 3 for "Cart 3".
pub fn read_badge_count(context: &Context, subject: usize, names: &[&Name]) -> Option<StatedCount> {
    let value = find_subject_value(context, subject, names).filter(|value| value.is_certain)?;
    let words = to_words(&value.text);
    let is_bare_number = parse_number(&words).is_some();
    Some(StatedCount {
        count: to_count(parse_quantity(&words).filter(|_| is_bare_number)?.value)?,
        is_total: false,
    })
}

fn to_count(number: f64) -> Option<usize> {
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}

/// Whether only the total of a list with several pages is in `expected`. "3 of 18 classes" does not
/// prove that 18 are shown.
pub fn matches_only_total(
    expected: CountRange,
    counted: Option<CountRange>,
    stated: &[StatedCount],
) -> bool {
    stated.iter().any(|stated| stated.is_total && expected.contains(stated.count))
        && !counted
            .is_some_and(|counted| expected.contains(counted.min) && expected.contains(counted.max))
}

/// Compares `expected` with the `counted` interval and with the `stated` counts.
pub fn compare_count(
    expected: CountRange,
    counted: Option<CountRange>,
    stated: &[StatedCount],
    noun: &str,
) -> Truth {
    let is_expected = |stated: &StatedCount| expected.contains(stated.count);
    let Some(counted) =
        counted.filter(|counted| counted.min > 0 || counted.max == 0 || stated.is_empty())
    else {
        let results = stated.iter().map(|stated| {
            // "6 of 24 products" does not refute that 6 are shown.
            if stated.is_total && expected.max < stated.count {
                return Truth::UNDETERMINED;
            }
            Truth::new(
                is_expected(stated),
                format!("The page states {} for \"{noun}\".", stated.count),
            )
        });
        return Truth::require_agreement(results);
    };
    if let Some(total) = stated
        .iter()
        .find(|stated| stated.is_total && expected == CountRange::exactly(stated.count))
    {
        return Truth::new(true, format!("The page states {} for \"{noun}\".", total.count));
    }
    let is_inside = expected.contains(counted.min) && expected.contains(counted.max);
    let is_outside = counted.max < expected.min || counted.min > expected.max;
    let mut conflicting =
        stated.iter().filter(|stated| !stated.is_total && !counted.contains(stated.count));
    let value = match (is_inside, is_outside) {
        (true, _) => conflicting.all(is_expected).then_some(true),
        (_, true) => (!conflicting.any(is_expected)).then_some(false),
        _ => None,
    };
    let actual = format!("The count of \"{noun}\" is {counted}.");
    match value {
        Some(true) if expected.max == usize::MAX => Truth::new(true, actual),
        Some(value) => Truth::from_absence(value, actual),
        None => Truth::UNDETERMINED,
    }
}
