//! Test selection: filters, shards and repeats.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::str::FromStr;
use std::sync::Arc;

use crate::event::{Hook, TestId, join_names};
use crate::report::Timings;

/// The default runs every test once.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Selects tests whose title contains one of these, case-insensitively. A `@tag` must match whole.
    pub grep: Vec<String>,
    /// Excludes the tests that match one of these, as in `grep`.
    pub grep_invert: Vec<String>,
    /// Restricts the run to these pairs of a file and a [qualified name](TestId::qualified_name). A
    /// name without a project matches in every project.
    pub only: Option<BTreeSet<(String, String)>>,
    pub shard: Option<Shard>,
    /// Number of times that each test runs. 0 is treated as 1.
    pub repeat: u32,
    /// Skips the remaining tests after the first failure.
    pub fail_fast: bool,
    /// Skips the remaining tests after this many failures.
    pub max_failures: Option<NonZeroU32>,
    /// Fails the run if a test passes only on a retry.
    pub fail_on_flaky: bool,
    /// Starts the tests in a random order, which the same seed reproduces.
    pub shuffle_seed: Option<u64>,
    /// Balances shards by duration, and starts the slowest tests first.
    pub timings: Option<Arc<Timings>>,
}

/// One of several equal partitions of a run, parsed from text such as `2/4`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub(super) index: usize,
    pub(super) count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse_numbers = || {
            let (number, count) = text.split_once('/')?;
            Some((number.trim().parse::<u16>().ok()?, count.trim().parse::<u16>().ok()?))
        };
        match parse_numbers() {
            Some((number, count)) if (1..=count).contains(&number) => {
                Ok(Self { index: usize::from(number) - 1, count: count.into() })
            }
            _ => Err("expected INDEX/COUNT with INDEX from 1 to COUNT, such as 2/4".into()),
        }
    }
}

impl Selection {
    pub(super) fn matches_grep(&self, test: &TestId) -> bool {
        let title = TestId { project: None, ..test.clone() }.title().to_lowercase();
        let is_match = |pattern: &str| matches_pattern(&title, &pattern.to_lowercase());
        let mut included = self.grep.iter().flat_map(|pattern| pattern.split('|'));
        let mut excluded = self.grep_invert.iter().flat_map(|pattern| pattern.split('|'));
        (self.grep.is_empty() || included.any(is_match))
            && !excluded.any(|pattern| !pattern.is_empty() && is_match(pattern))
    }

    /// A file that failed to load is recorded under its file stem, which matches all its tests. A
    /// hook matches the tests that it runs for.
    pub(super) fn matches_only(&self, test: &TestId) -> bool {
        let Some(only) = &self.only else { return true };
        let hook_names = (0..=test.groups.len()).flat_map(|depth| {
            [Hook::BeforeAll, Hook::AfterAll].map(|hook| {
                test.add_project_prefix(&join_names(&test.groups[..depth], hook.as_str()))
            })
        });
        let mut names = [
            test.qualified_name(),
            join_names(&test.groups, &test.name),
            get_file_stem(&test.file),
        ]
        .into_iter()
        .chain(hook_names);
        names.any(|name| only.contains(&(test.file.clone(), name)))
    }

    /// Returns the number of failures after which no test starts.
    pub(super) fn get_failure_limit(&self) -> Option<u32> {
        self.fail_fast.then_some(1).or(self.max_failures.map(NonZeroU32::get))
    }
}

pub(super) fn get_file_stem(file: &str) -> String {
    std::path::Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into()
}

fn matches_pattern(title: &str, pattern: &str) -> bool {
    let is_tag_character =
        |character: char| character.is_alphanumeric() || "-_".contains(character);
    title.match_indices(pattern).any(|(start, _)| {
        !pattern.starts_with('@') || !title[start + pattern.len()..].starts_with(is_tag_character)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tag_matches_whole_and_other_pattern_matches_substring() {
        assert!(matches_pattern("signs in @smoke @fast", "@smoke"));
        assert!(!matches_pattern("signs in @smoke-eu @smokeless", "@smoke"));
        assert!(matches_pattern("cart.rhai › signs in", "sign"));
    }

    #[test]
    fn shard_index_must_be_within_count() {
        assert_eq!("2/4".parse(), Ok(Shard { index: 1, count: 4 }));
        for invalid_text in ["0/4", "5/4", "2", "a/b", "1/0"] {
            assert!(invalid_text.parse::<Shard>().is_err(), "{invalid_text}");
        }
    }
}
