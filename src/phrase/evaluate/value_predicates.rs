//! Evaluates what an element is, says or shows.

use std::ops::Range;

use super::attributes::{find_owner_item, has_headers, has_part, read_attribute};
use super::choices::is_radio_chosen;
use super::compare::{compare_text, parse_quantity};
use super::containers::{to_container, to_containers};
use super::context::Context;
use super::evidence::candidates::Candidate;
use super::field_context::has_text_in_frame;
use super::refutation::{has_alternative_value, may_extend_to};
use super::text_search::find_text;
use super::truth::Truth;
use super::values::{DisplayedValue, find_subject_value};
use crate::phrase::grammar::synonyms::ATTRIBUTE_NOUNS;
use crate::phrase::grammar::{Comparison, ExpectedValue, Name};
use crate::phrase::words::{has_digit, is_listed, to_words};
use crate::tree::structure::folding::fold_text;
use crate::tree::structure::items::{find_item, find_similar_siblings, has_parts, is_item};
use crate::tree::structure::panels::{find_container_title, is_single_line};
use crate::tree::structure::tables::{find_cell, is_column_header};
use crate::tree::{Role, State, truncate_text};

/// `names` are the names in the phrase that selected `subject`.
pub fn evaluate_value(
    context: &Context,
    subject: &Candidate,
    names: &[&Name],
    comparison: Comparison,
    expected: &ExpectedValue,
) -> Truth {
    let node = subject.node;
    let result = if context.is_field(node) || context[node].value.is_some() {
        compare_field(context, node, comparison, &expected.text)
    } else if subject.is_bare_name {
        compare_named(context, subject, names, comparison, &expected.text)
    } else {
        compare_element(context, subject, comparison, &expected.text)
    };
    restrict_to_literal(result, expected)
}

/// Words that may not be a value ("the balance is fine") are never refuted.
fn restrict_to_literal(result: Truth, expected: &ExpectedValue) -> Truth {
    if expected.is_literal || result.is_true() { result } else { Truth::INAPPLICABLE }
}

fn is_containment(comparison: Comparison) -> bool {
    matches!(comparison, Comparison::Shows | Comparison::Contains)
}

fn compare_value(
    context: &Context,
    value: &DisplayedValue,
    comparison: Comparison,
    expected: &Name,
) -> Truth {
    let is_readable = context.is_readable(&context.get_subtree(value.node))
        || context[value.node].value.is_some();
    let result = compare_text(&value.text, comparison, expected)
        .filter(|&is_match| is_match || value.is_certain && is_readable);
    let is_covered = context[value.node].state.contains(State::COVERED);
    let truth = Truth::from_option(result.filter(|_| !is_covered), |_| {
        describe_content(context, value.node)
    });
    if result == Some(false) && is_containment(comparison) { truth.with_absence() } else { truth }
}

fn describe_content(context: &Context, node: usize) -> String {
    let tree = context.tree();
    match &context[node].value {
        Some(value) => format!(
            "The {} has the value \"{}\".",
            tree.format_node(node),
            truncate_text(value, 200)
        ),
        None if context[node].role == Role::Generic || context[node].role == Role::Text => {
            format!("The text is \"{}\".", truncate_text(&tree.get_text(node), 200))
        }
        None => format!(
            "The {} has the text \"{}\".",
            context[node].role.as_str(),
            truncate_text(&tree.get_text(node), 200)
        ),
    }
}

fn compare_field(
    context: &Context,
    field: usize,
    comparison: Comparison,
    expected: &Name,
) -> Truth {
    let facts = &context[field];
    if facts.role.is_checkable() || facts.state.contains(State::PASSWORD) {
        return Truth::INAPPLICABLE;
    }
    let mut value = DisplayedValue::from_node(context, field, true);
    if facts.role == Role::Combobox && value.text.is_empty() && facts.tag != "select" {
        // The choice of a combo box is often text beside its empty input.
        let bounds = context.get_bounds(field);
        let is_widget = |&outer: &usize| {
            context.get_bounds(outer).height < bounds.height + 30.0
                && context.get_fields(context.get_subtree(outer)).len() == 1
        };
        let widget = context
            .walk_up(field)
            .take(5)
            .take_while(is_widget)
            .find(|&node| !context.get_text(node).is_empty());
        value.text =
            widget.map_or(fold_text(&facts.placeholder), |node| context.get_text(node).to_owned());
        value.is_certain = false;
    }
    value.is_certain &= facts.editor.is_none() || facts.value.is_some();
    value.is_certain &= !value.text.is_empty() || !has_text_in_frame(context, field);
    // The value of a slider over labels is an index.
    value.is_certain &= facts.role != Role::Slider || parse_quantity(&expected.words).is_some();
    let result = compare_value(context, &value, comparison, expected);
    let has_option = || {
        facts
            .options
            .iter()
            .any(|text| compare_text(&fold_text(text), comparison, expected) == Some(true))
    };
    match comparison {
        Comparison::Contains if !result.is_true() && has_option() => {
            Truth::new(true, describe_content(context, field))
        }
        // A closed custom dropdown does not list its options.
        Comparison::Contains
            if !result.is_true()
                && facts.role == Role::Combobox
                && facts.options.is_empty()
                && !facts.state.contains(State::EDITABLE) =>
        {
            Truth::UNDETERMINED
        }
        _ => result,
    }
}

/// Whether `expected` is displayed in `nodes`.
pub fn contains_text(context: &Context, nodes: &Range<usize>, expected: &Name) -> Truth {
    let presence = find_text(context, expected, nodes.clone());
    let content = || match nodes == &context.get_scope() {
        true => format!("The text \"{}\" is not on the page.", expected.raw),
        false => describe_content(context, context.find_common_ancestor(nodes)),
    };
    match presence.is_visible() {
        Some(true) => Truth::new(
            true,
            format!(
                "The text \"{}\" is in {}.",
                expected.raw,
                context.tree().format_node(presence.definite[0])
            ),
        ),
        Some(false) => Truth::from_absence(false, content()),
        None => {
            let is_equal = context.get_lines(nodes.clone()).take(40).any(|line| {
                !expected.is_quoted
                    && parse_quantity(&expected.words).is_some()
                    && compare_text(context.text().get_text(line), Comparison::Equals, expected)
                        == Some(true)
            });
            Truth::from_option(is_equal.then_some(true), |_| content())
        }
    }
}

fn search_container(context: &Context, container: &Candidate, expected: &Name) -> Truth {
    let result = contains_text(context, &container.nodes, expected);
    let is_bounded = || container.is_bounded && !may_extend_to(context, container, expected);
    let is_certain = container.is_definite() && (result.is_true() || is_bounded());
    if is_certain { result } else { Truth::UNDETERMINED }
}

/// Compares an element that was selected by its type, so that its own content is meant.
fn compare_element(
    context: &Context,
    subject: &Candidate,
    comparison: Comparison,
    expected: &Name,
) -> Truth {
    let node = subject.node;
    if is_containment(comparison) {
        let is_column = is_column_header(context, node) && comparison == Comparison::Contains;
        let containers =
            if is_column { to_containers(context, subject) } else { vec![subject.clone()] };
        let results = containers
            .iter()
            .map(|candidate| search_container(context, candidate, expected).negate());
        return results.reduce(Truth::and).map_or(Truth::UNDETERMINED, Truth::negate);
    }
    if context.get_text(node).is_empty()
        && find_cell(context, node) != Some(node)
        && context.get_fields(subject.nodes.clone()).is_empty()
    {
        return Truth::INAPPLICABLE;
    }
    // The number after a heading is a count or an id, and not part of the title.
    if let [title, number] = context.get_runs(subject.nodes.clone())
        && context[node].role == Role::Heading
        && !context.get_text(number.node).contains(char::is_alphabetic)
        && compare_text(context.get_text(title.node), comparison, expected) == Some(true)
    {
        return Truth::new(true, describe_content(context, node));
    }
    let own = compare_value(
        context,
        &DisplayedValue::from_node(context, node, true),
        comparison,
        expected,
    );
    let is_compound = context.count_lines(node) > 1
        && context[node].role != Role::Heading
        && find_cell(context, node) != Some(node)
        || is_item(context, node) && has_parts(context, node);
    let is_small = is_item(context, node) || context.count_lines(node) <= 8;
    // One line of a large container is not its value: "the page is live" beside a Live badge.
    let is_one_line_match = || {
        comparison == Comparison::Equals
            && !expected.is_quoted
            && to_words(context.get_text(node)) != expected.words
    };
    if own.is_true() && (is_small || !is_one_line_match()) || !is_compound {
        return own;
    }
    let radio = is_radio_chosen(context, expected, &subject.nodes);
    if comparison != Comparison::Equals || !radio.is_inapplicable() {
        return radio;
    }
    let title = find_container_title(context, node)
        .and_then(|title| compare_text(context.get_text(title), comparison, expected));
    let is_absent = || {
        expected.is_quoted
            && find_text(context, expected, subject.nodes.clone()).is_visible() == Some(false)
    };
    let part = || is_small.then(|| has_part(context, node, None, expected)).flatten();
    let value =
        title.filter(|&is_equal| is_equal).or_else(part).or_else(|| is_absent().then_some(false));
    Truth::from_option(value, |_| describe_content(context, node))
}

/// Compares a text that may be the label of a value, the name of an item or a title.
fn compare_named(
    context: &Context,
    subject: &Candidate,
    names: &[&Name],
    comparison: Comparison,
    expected: &Name,
) -> Truth {
    let node = subject.node;
    let value = find_subject_value(context, node, names).map(|value| {
        let has_alternative = || {
            !value.is_inline
                && has_alternative_value(context, node, value.node, comparison, expected)
        };
        DisplayedValue { is_certain: value.is_certain && !has_alternative(), ..value }
    });
    let by_label = value
        .as_ref()
        .map_or(Truth::INAPPLICABLE, |node| compare_value(context, node, comparison, expected));
    if by_label.is_true() {
        return by_label;
    }
    let container = to_container(context, subject);
    let by_radio = container.as_ref().map_or(Truth::INAPPLICABLE, |candidate| {
        is_radio_chosen(context, expected, &candidate.nodes)
    });
    if comparison == Comparison::Equals && !by_radio.is_inapplicable() {
        return by_radio;
    }
    let has_certain_value = value.as_ref().is_some_and(|value| value.is_certain);
    let is_header = find_cell(context, node).is_some_and(|cell| is_column_header(context, cell));
    let is_label = is_header || is_attribute_label(context, node);
    let by_content = match comparison {
        _ if is_label && has_certain_value || is_header => Truth::INAPPLICABLE,
        Comparison::Shows | Comparison::Contains => {
            let own = || {
                (context.count_runs(node) > 0)
                    .then(|| contains_text(context, &subject.nodes, expected))
            };
            let is_counter = || has_digit(context.get_text(node)) && has_digit(&expected.words);
            let own = own().filter(|own| own.is_true() || is_counter());
            container
                .map(|container| search_container(context, &container, expected))
                .or(own)
                .unwrap_or(Truth::INAPPLICABLE)
        }
        Comparison::Equals if !is_label && !(has_certain_value && has_digit(&expected.words)) => {
            // A panel of settings is an item too, but its values do not describe one of its labels.
            let is_record = |item: usize| {
                context[item].role == Role::Row
                    || is_single_line(context, item)
                    || context.count_lines(item) <= 10 && context.get_lines(item..node).count() <= 2
            };
            let item = find_item(context, node)
                .filter(|&item| has_parts(context, item) && is_record(item));
            let value =
                item.and_then(|item| Some((item, has_part(context, item, Some(node), expected)?)));
            value.map_or(Truth::INAPPLICABLE, |(item, value)| {
                Truth::new(value, describe_content(context, item))
            })
        }
        Comparison::Equals
        | Comparison::StartsWith
        | Comparison::EndsWith
        | Comparison::Ordered(_)
        | Comparison::NotOrdered(_) => Truth::INAPPLICABLE,
    };
    match (by_content.is_inapplicable(), has_certain_value) {
        (true, true) => by_label,
        (false, true)
            if by_content.get_value().is_none() && parse_quantity(&expected.words).is_some() =>
        {
            by_label
        }
        _ => by_content,
    }
}

/// Whether the text `node` labels one value of an item, and does not name the item.
fn is_attribute_label(context: &Context, node: usize) -> bool {
    let text = context.get_text(node);
    let is_repeated = |item: usize| {
        find_similar_siblings(context, item).any(|peer| {
            context
                .get_runs(context.get_subtree(peer))
                .iter()
                .any(|run| context.get_text(run.node) == text)
        })
    };
    text.contains(':')
        || is_listed(&to_words(text), ATTRIBUTE_NOUNS)
        || context.walk_wrappers(node).any(|outer| context[outer].role == Role::Term)
        || find_item(context, node)
            .is_some_and(|item| context[item].role != Role::Row && is_repeated(item))
}

/// Evaluates "has a price of $5" and "is assigned to Tom".
pub fn evaluate_attribute(
    context: &Context,
    subject: &Candidate,
    name: &Name,
    comparison: Comparison,
    expected: &ExpectedValue,
) -> Truth {
    if let Some(value) = read_attribute(context, subject, name) {
        return restrict_to_literal(
            compare_value(context, &value, comparison, &expected.text),
            expected,
        );
    }
    // An item with no labels states its attributes by their position.
    let is_known_attribute = name.get_variants().any(|text| {
        is_listed(text, ATTRIBUTE_NOUNS) || is_listed(text, "sender subject title name")
    });
    let is_implied = name.synonyms.len() > 1 && name.words == "from";
    let item = find_owner_item(context, subject).filter(|&item| {
        comparison == Comparison::Equals
            && is_known_attribute
            && context[item].role != Role::Form
            && (is_implied || !has_headers(context, item))
            && !has_digit(&expected.text.words)
    });
    let name_node = subject.is_bare_name.then_some(subject.node);
    let value =
        item.and_then(|item| Some((item, has_part(context, item, name_node, &expected.text)?)));
    let result = value.map_or(Truth::INAPPLICABLE, |(item, value)| {
        Truth::new(value, describe_content(context, item))
    });
    restrict_to_literal(result, expected)
}
