//! Rows, cells and columns of tables and grids.

use super::index::TreeIndex;
use crate::tree::{Role, State};

pub fn is_table(role: Role) -> bool {
    matches!(role, Role::Table | Role::Grid | Role::TreeGrid)
}

pub fn is_cell(role: Role) -> bool {
    matches!(role, Role::Cell | Role::GridCell | Role::ColumnHeader | Role::RowHeader)
}

/// Returns the outermost descendants of `node` whose role is accepted, outside nested tables.
fn find_parts(
    index: &TreeIndex,
    node: usize,
    accepts: fn(Role) -> bool,
) -> impl Iterator<Item = usize> {
    let (mut next, end) = (node + 1, index.get_end(node));
    std::iter::from_fn(move || {
        while next < end {
            let (part, role) = (next, index[next].role);
            next = if accepts(role) || is_table(role) { index.get_end(part) } else { part + 1 };
            if accepts(role) {
                return Some(part);
            }
        }
        None
    })
}

fn get_rows(index: &TreeIndex, table: usize) -> impl Iterator<Item = usize> {
    find_parts(index, table, |role| role == Role::Row)
}

pub fn get_cells(index: &TreeIndex, row: usize) -> impl Iterator<Item = usize> {
    find_parts(index, row, is_cell)
}

pub fn find_cell(index: &TreeIndex, node: usize) -> Option<usize> {
    index.walk_up(node).find(|&ancestor| is_cell(index[ancestor].role))
}

pub fn find_table(index: &TreeIndex, node: usize) -> Option<usize> {
    index.walk_up(node).find(|&ancestor| is_table(index[ancestor].role))
}

pub fn is_column_header(index: &TreeIndex, node: usize) -> bool {
    index[node].role == Role::ColumnHeader
        && index.walk_up(node).take(3).all(|ancestor| !is_data_row(index, ancestor))
}

/// Whether `node` is a row of a table's body, and not a header, a footer or a "No data" notice.
pub fn is_data_row(index: &TreeIndex, node: usize) -> bool {
    if index[node].role != Role::Row {
        return false;
    }
    // A row that was read by OCR has no cells.
    if index[node].state.contains(State::OPAQUE) {
        return true;
    }
    let is_header_or_footer = index.get_parent(node).is_some_and(|group| {
        matches!(&*index[group].tag, "thead" | "tfoot") || is_filter_row(index, node)
    });
    let has_content = |cell: usize| {
        index[cell].role != Role::ColumnHeader
            && (index.get_subtree(cell).len() > 1 || !index.get_text(cell).is_empty())
    };
    let is_notice = || {
        let mut cells = get_cells(index, node);
        cells.next().is_some_and(|cell| index[cell].column_span > 1) && cells.next().is_none()
    };
    !is_header_or_footer && get_cells(index, node).any(has_content) && !is_notice()
}

/// Whether `row` holds the filters of an ARIA grid: only fields, directly after the column headers.
fn is_filter_row(index: &TreeIndex, row: usize) -> bool {
    index.get_text(row).is_empty()
        && !index.get_fields(index.get_subtree(row)).is_empty()
        && index.get_previous_sibling(row).is_some_and(|previous| {
            index[row].tag != "tr"
                && get_cells(index, previous).any(|cell| index[cell].role == Role::ColumnHeader)
        })
}

/// Returns the data rows that the headers of `table` apply to.
pub fn get_data_rows(index: &TreeIndex, table: usize) -> impl Iterator<Item = usize> {
    get_rows(index, find_body(index, table)).filter(|&row| is_data_row(index, row))
}

fn get_own_headers(index: &TreeIndex, table: usize) -> impl Iterator<Item = usize> {
    let header_rows = get_rows(index, table).take(3).take_while(|&row| !is_data_row(index, row));
    let header_rows = header_rows
        .filter(|&row| index.get_parent(row).is_none_or(|group| index[group].tag != "tfoot"));
    let cells = header_rows.flat_map(|row| get_cells(index, row));
    cells.filter(|&cell| index[cell].role == Role::ColumnHeader)
}

/// Returns the column headers of `table`, which may be in a separate table before it.
pub fn get_headers(index: &TreeIndex, table: usize) -> impl Iterator<Item = usize> {
    let mut preceding = (table.saturating_sub(200)..table).rev();
    let header_table = preceding
        .find(|&node| is_table(index[node].role))
        .filter(|&node| find_body(index, node) == table);
    get_own_headers(index, header_table.unwrap_or(table))
}

/// Returns the table that has the rows for the headers of `table`. A fixed header is often a table
/// of its own, directly before the one that scrolls.
pub fn find_body(index: &TreeIndex, table: usize) -> usize {
    let mut following = (index.get_end(table)..index.tree().nodes().len()).take(8);
    let is_body = |&body: &usize| {
        !get_rows(index, table).any(|row| is_data_row(index, row))
            && get_own_headers(index, body).next().is_none()
    };
    following.find(|&node| is_table(index[node].role)).filter(is_body).unwrap_or(table)
}

/// Returns the only cell of `row` under `header`. Layout decides, so spans need no special case.
pub fn find_cell_under(index: &TreeIndex, row: usize, header: usize) -> Option<usize> {
    let column = index.get_bounds(header);
    let mut cells = get_cells(index, row).filter(|&cell| {
        let bounds = index.get_bounds(cell);
        let overlap = bounds.right().min(column.right()) - bounds.x.max(column.x);
        overlap > bounds.width.min(column.width) / 2.0
    });
    cells.next().filter(|_| cells.next().is_none())
}

/// Returns the data cells under `header`.
pub fn get_column_cells(index: &TreeIndex, header: usize) -> Vec<usize> {
    let rows = find_table(index, header).into_iter().flat_map(|table| get_data_rows(index, table));
    rows.filter_map(|row| find_cell_under(index, row, header)).collect()
}
