//! Whether a table is sorted by a column. Both its values and its `aria-sort` must agree.

use std::cmp::Ordering;

use super::attributes::find_header;
use super::compare::{is_qualified_number, parse_quantity};
use super::context::Context;
use super::evidence::candidates::Candidate;
use super::truth::Truth;
use crate::phrase::grammar::Name;
use crate::phrase::words::{has_digit, to_words};
use crate::tree::SortDirection;
use crate::tree::structure::tables::{
    find_cell, find_table, get_column_cells, get_headers, is_column_header,
};

/// `direction` is `Less` for ascending, and `None` for either.
pub fn is_sorted(
    context: &Context,
    subject: &Candidate,
    column: Option<&Name>,
    direction: Option<Ordering>,
) -> Truth {
    let Some(table) = find_table(context, subject.node) else { return Truth::INAPPLICABLE };
    let header = match column {
        Some(column) => find_header(context, table, column),
        None => find_cell(context, subject.node).filter(|&cell| is_column_header(context, cell)),
    };
    let Some(header) = header else { return Truth::UNDETERMINED };
    let cells = get_column_cells(context, header);
    let values: Vec<String> = cells.iter().map(|&cell| to_words(context.get_text(cell))).collect();
    let is_exact = !cells.iter().any(|&cell| is_qualified_number(context.get_text(cell)));
    let numbers: Option<Vec<f64>> =
        values.iter().map(|value| Some(parse_quantity(value)?.value)).collect();
    let has_one_unit = values.windows(2).all(|pair| get_unit(&pair[0]) == get_unit(&pair[1]));
    let steps: Option<Vec<Ordering>> = match numbers.filter(|_| has_one_unit && is_exact) {
        Some(numbers) => Some(numbers.windows(2).map(|pair| pair[0].total_cmp(&pair[1])).collect()),
        // Dates, versions and accented words have orders that depend on the application.
        None if values
            .iter()
            .any(|value| has_digit(value) || !value.is_ascii() || value.is_empty()) =>
        {
            None
        }
        None => Some(values.windows(2).map(|pair| pair[0].cmp(&pair[1])).collect()),
    };
    let follows = |steps: &[Ordering], direction: Ordering| !steps.contains(&direction.reverse());
    let directions =
        direction.map_or(vec![Ordering::Less, Ordering::Greater], |direction| vec![direction]);
    let by_values = steps
        .filter(|steps| steps.iter().any(|step| step.is_ne()))
        .map(|steps| directions.iter().any(|&direction| follows(&steps, direction)));
    let by_declaration = match context[header].sort {
        Some(SortDirection::Ascending) => Some(directions.contains(&Ordering::Less)),
        Some(SortDirection::Descending) => Some(directions.contains(&Ordering::Greater)),
        None => {
            get_headers(context, table).any(|other| context[other].sort.is_some()).then_some(false)
        }
    };
    let value = match (by_values, by_declaration) {
        (Some(left), Some(right)) => (left == right).then_some(left),
        // A declaration is not proof that the rows were sorted.
        (None, declared) => declared.filter(|is_sorted| !is_sorted),
        (observed, None) => observed,
    };
    let sample = values.iter().take(8).cloned().collect::<Vec<_>>().join(", ");
    Truth::from_option(value, |_| {
        format!("The {} has the values {sample}.", context.tree().format_node(header))
    })
    .with_absence()
}

fn get_unit(words: &str) -> String {
    words.chars().filter(|c| c.is_alphabetic()).collect()
}
