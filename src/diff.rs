//! Line diffs.

use std::time::Duration;

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, DiffOp};

use crate::deadline::get_instant_after;

const CONTEXT_LINE_COUNT: usize = 3;

/// Consecutive changes, and the unchanged lines around them.
pub struct Hunk<'a> {
    /// Such as `@@ -1,4 +1,5 @@`.
    pub header: String,
    /// Each line after its sign, which is `-`, `+` or a space.
    pub lines: Vec<(char, &'a str)>,
}

/// After `timeout`, returns a correct diff that may not be minimal.
// `similar`'s own entry points instantiate all its algorithms for each item type: 1 MB of machine code.
pub fn diff_lines(old: &[&str], new: &[&str], timeout: Duration) -> Vec<DiffOp> {
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let deadline = Some(get_instant_after(timeout));
    let Ok(()) = myers::diff_deadline(&mut hook, old, 0..old.len(), new, 0..new.len(), deadline);
    hook.into_inner().into_inner().into_ops()
}

pub fn list_hunks<'a>(old: &'a str, new: &'a str) -> Vec<Hunk<'a>> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let operations = diff_lines(&old, &new, Duration::from_secs(1));
    let build_hunk = |operations: Vec<DiffOp>| {
        let changes = operations.iter().flat_map(|operation| operation.iter_changes(&old, &new));
        let lines = changes.map(|change| {
            let sign = match change.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            let line: &'a str = change.value();
            (sign, line.trim_end_matches('\n'))
        });
        Hunk { header: UnifiedHunkHeader::new(&operations).to_string(), lines: lines.collect() }
    };
    similar::group_diff_ops(operations, CONTEXT_LINE_COUNT).into_iter().map(build_hunk).collect()
}

pub fn format_unified_diff(old: &str, new: &str) -> String {
    let format_hunk = |hunk: Hunk| {
        let lines = hunk.lines.iter().map(|(sign, line)| format!("{sign}{line}\n"));
        format!("{}\n{}", hunk.header, lines.collect::<String>())
    };
    list_hunks(old, new).into_iter().map(format_hunk).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unified_diff_has_a_hunk_for_each_distant_change() {
        let old: String = (1..=12).map(|number| format!("{number}\n")).collect();
        let new = old.replacen("1\n", "one\n", 1) + "13\n";
        let expected =
            "@@ -1,4 +1,4 @@\n-1\n+one\n 2\n 3\n 4\n@@ -10,3 +10,4 @@\n 10\n 11\n 12\n+13\n";
        assert_eq!(format_unified_diff(&old, &new), expected);
        assert_eq!(format_unified_diff(&old, &old), "");
    }
}
