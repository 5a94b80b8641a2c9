//! Partitions the selected tests into shards, and orders them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

use super::job::{Job, SerialGroup};
use super::selection::Shard;
use crate::event::{Hook, TestId};
use crate::report::Timings;

/// Keeps the groups of `shard`: the most expensive group goes first, each to the shard that it
/// leaves cheapest. The cost is the duration in `timings`, or else the number of tests. The result
/// is the same on every machine.
pub fn retain_shard(groups: &mut Vec<SerialGroup>, shard: Shard, timings: Option<&Timings>) {
    let get_cost = |group: &SerialGroup| match timings {
        Some(timings) => group.iter().map(|job| timings.estimate_ms(&job.test)).sum(),
        None => group.len() as u64,
    };
    let mut shards = vec![(0, HashSet::<TestId>::new()); shard.count];
    groups.sort_by_cached_key(|group| Reverse(get_cost(group)));
    groups.retain(|group| {
        // Each shard that has a test of a file or a group also runs its hooks.
        let hook_costs: HashMap<_, _> = (group.iter().flat_map(list_hook_ids))
            .filter_map(|hook| Some((timings?.find_duration_ms(&hook)?, hook)))
            .map(|(cost, hook)| (hook, cost))
            .collect();
        let get_total = |(cost, hooks): &(u64, HashSet<TestId>)| {
            let new_hooks = hook_costs.iter().filter(|(hook, _)| !hooks.contains(hook));
            cost + new_hooks.map(|(_, cost)| cost).sum::<u64>()
        };
        let index = (0..shard.count).min_by_key(|&index| get_total(&shards[index])).unwrap_or(0);
        shards[index].0 = get_total(&shards[index]) + get_cost(group);
        shards[index].1.extend(hook_costs.into_keys());
        index == shard.index
    });
}

/// Orders `groups` by a hash of `seed` and each title, so that a subset keeps its relative order.
pub fn shuffle_groups(groups: &mut [SerialGroup], seed: u64) {
    let hash_title = |test: &TestId| -> [u8; 32] {
        Sha256::new().chain_update(seed.to_le_bytes()).chain_update(test.title()).finalize().into()
    };
    sort_within_fixtures(groups, hash_title, |group| hash_title(&group[0].test));
}

/// Starts the slowest groups first, so that no worker is left with one at the end of the run.
pub fn sort_by_duration(groups: &mut [SerialGroup], timings: &Timings) {
    let get_test_key = |group: &SerialGroup| {
        let duration_ms: u64 = group.iter().map(|job| timings.estimate_ms(&job.test)).sum();
        (Reverse(duration_ms), String::new())
    };
    sort_within_fixtures(groups, |hook| (Reverse(u64::MAX), hook.title()), get_test_key);
}

/// Sorts `groups`, keeping those that share a `before_all` or `after_all` hook together.
fn sort_within_fixtures<K: Ord>(
    groups: &mut [SerialGroup],
    get_hook_key: impl Fn(&TestId) -> K,
    get_test_key: impl Fn(&SerialGroup) -> K,
) {
    groups.sort_by_cached_key(|group| {
        let hook_keys = list_hook_ids(&group[0]).map(|hook| get_hook_key(&hook));
        hook_keys.chain([get_test_key(group)]).collect::<Vec<_>>()
    });
}

fn list_hook_ids(job: &Job) -> impl Iterator<Item = TestId> {
    let groups = job.list_fixture_groups().into_iter();
    groups.flat_map(|group| {
        [Hook::BeforeAll, Hook::AfterAll].map(|hook| job.get_hook_id(group, hook))
    })
}
