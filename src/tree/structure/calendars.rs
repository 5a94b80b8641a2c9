//! The month grid of a date picker.

use super::index::TreeIndex;

/// Returns the day numbers displayed in `node`, with their text runs.
fn get_days(index: &TreeIndex, node: usize) -> impl Iterator<Item = (usize, u8)> {
    let runs = index.get_runs(index.get_subtree(node)).iter();
    runs.filter_map(|run| Some((run.node, index.get_text(run.node).parse().ok()?)))
}

/// Returns the text runs of the days from 1 to the end of the first month in `node`.
fn find_month(index: &TreeIndex, node: usize) -> Option<Vec<usize>> {
    if !(28..=100).contains(&index.count_runs(node)) {
        return None;
    }
    let days = get_days(index, node).skip_while(|&(_, day)| day != 1).zip(1..);
    let month: Vec<usize> =
        days.take_while(|((_, day), expected)| day == expected).map(|((run, _), _)| run).collect();
    (28..=31).contains(&month.len()).then_some(month)
}

/// Whether `node` contains a month grid, and at most its title and buttons besides.
pub fn is_calendar(index: &TreeIndex, node: usize) -> bool {
    find_month(index, node).is_some()
        && index.get_bounds(node).width < index.get_viewport().width * 0.5
}

/// Whether `node` displays a day of a month grid: `Some(false)` for a day of an adjacent month.
pub fn classify_day(index: &TreeIndex, node: usize) -> Option<bool> {
    let text = index.get_text(node);
    if text.len() > 2 || text.parse::<u8>().is_err() {
        return None;
    }
    let month = index.walk_up(node).take(8).find_map(|outer| find_month(index, outer))?;
    Some(month.iter().any(|&run| index.contains(node, run)))
}

/// Whether `node` is a day of the month that its calendar displays.
pub fn is_day(index: &TreeIndex, node: usize) -> bool {
    classify_day(index, node) == Some(true)
}
