//! Records how many occurrences of an item a task adds, so that a replay detects a doubled effect.

use serde::{Deserialize, Serialize};

use super::text_snapshot::{TextItem, TextSnapshot};

/// The change in the number of lines that match `item`, from the start of a task to its end. A
/// change, unlike a total, does not depend on data that earlier runs left in the app.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OccurrenceCount {
    pub item: TextItem,
    pub added: isize,
}

/// Returns the number of lines that match `item` in `end`, minus that in `start`.
pub fn count_added(item: &TextItem, start: &TextSnapshot, end: &TextSnapshot) -> isize {
    end.count_matches(item) as isize - start.count_matches(item) as isize
}

impl OccurrenceCount {
    /// Describes the difference between the expected count and that in `current`. A missing item is
    /// no mismatch here, because it may be transient: the postcondition checks its presence.
    pub fn find_mismatch(&self, start: &TextSnapshot, current: &TextSnapshot) -> Option<String> {
        let [initial, actual] =
            [start, current].map(|snapshot| snapshot.count_matches(&self.item) as isize);
        let expected = (initial + self.added).max(1);
        // A notification from an earlier step may have been replaced by an identical one.
        let has_replaced_earlier_item = actual == self.added && actual <= initial;
        (actual != 0 && actual != expected && !has_replaced_earlier_item)
            .then(|| format!("Expected {expected} of {}, but the page has {actual}.", self.item))
    }
}
