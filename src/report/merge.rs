//! Merges the results of a run's shards.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use super::html::{ARTIFACT_DIRECTORY, RESULTS_FILE};
use super::json::VERSION;
use super::shard::ShardReport;
use crate::error::{Error, Result};
use crate::event::{RunResult, ShardInfo, Status, TestResult};
use crate::files::DATA_DIRECTORY;

pub(super) const MAX_FILE_BYTES: u64 = 1 << 30;

/// The keys of a JSON report that merging reads. `shard` is parsed after `version` is checked.
#[derive(Deserialize)]
struct ReportFile {
    version: u32,
    shard: Option<Box<serde_json::value::RawValue>>,
}

/// Each of `paths` is a shard's `--json` file, its `--html` directory, or a directory of those.
/// Every shard must occur exactly once.
pub fn merge_shards(paths: &[PathBuf]) -> Result<RunResult> {
    let mut shards = BTreeMap::<usize, (PathBuf, ShardReport)>::new();
    for path in paths.iter().flat_map(|path| find_result_files(path)) {
        let shard = read_shard_report(&path)?;
        let ShardInfo { number, count, suite } = &shard.info;
        let format_paths =
            |previous: &Path| format!("{} and {}", previous.display(), path.display());
        if let Some((first_path, first_shard)) = shards.values().next()
            && (first_shard.info.count != *count || first_shard.info.suite != *suite)
        {
            let paths = format_paths(first_path);
            return Err(Error::script(format!("{paths} are not shards of the same run."))
                .with_help(
                    "All shards must use the same scripts, paths, `--grep` and shard count.",
                ));
        }
        if let Some((duplicate_path, _)) = shards.get(number) {
            let paths = format_paths(duplicate_path);
            return Err(Error::script(format!("{paths} are both shard {number}/{count}.")));
        }
        shards.insert(*number, (path, shard));
    }
    let (_, first_shard) =
        shards.values().next().ok_or_else(|| Error::script("There are no results to merge."))?;
    let ShardInfo { count, suite, .. } = first_shard.info.clone();
    let missing = (1..=count).filter(|number| !shards.contains_key(number));
    let missing: Vec<_> = missing.take(20).map(|number| format!("{number}/{count}")).collect();
    if !missing.is_empty() {
        let (noun, verb) = if missing.len() == 1 { ("Shard", "is") } else { ("Shards", "are") };
        return Err(Error::script(format!("{noun} {} {verb} missing.", missing.join(", ")))
            .with_help(
                "Its CI job may have been canceled, or may not have uploaded its results.",
            ));
    }
    let runs: Vec<_> = shards.into_values().map(|(_, shard)| shard.run).collect();
    let mut merged_run = RunResult {
        started: runs.iter().map(|run| run.started).min().unwrap_or_default(),
        duration_ms: runs.iter().map(|run| run.duration_ms).fold(0.0, f64::max),
        interrupted: runs.iter().any(|run| run.interrupted),
        shuffle_seed: runs.iter().find_map(|run| run.shuffle_seed),
        fails_on_flaky: runs.iter().any(|run| run.fails_on_flaky),
        ..RunResult::default()
    };
    // A scenario or a hook runs in every shard that depends on it. Its most severe result is used.
    let mut results: Vec<_> =
        runs.into_iter().flat_map(|run| run.tests.into_iter().chain(run.hooks)).collect();
    results.sort_by_key(get_severity);
    let mut results: HashMap<_, _> =
        results.into_iter().map(|result| (result.test.clone(), result)).collect();
    for test in suite {
        let to_error = || {
            Error::script(format!("No shard has a result for {}.", test.title()))
                .with_help("All shards must use the same `--timings`.")
        };
        merged_run.tests.push(results.remove(&test).ok_or_else(to_error)?);
    }
    let mut hooks: Vec<_> =
        results.into_values().filter(|result| result.test.hook.is_some()).collect();
    hooks.sort_by_cached_key(|result| result.test.title());
    hooks.into_iter().for_each(|result| merged_run.add_result(result));
    Ok(merged_run)
}

fn read_shard_report(path: &Path) -> Result<ShardReport> {
    let to_error = |cause: &dyn std::fmt::Display| {
        Error::script(format!("Cannot read {} as a shard's results: {cause}.", path.display()))
            .with_help("Pass the `--json` or `--html` output of `tdscript run --shard I/N`.")
    };
    let text = crate::files::read_text(path, MAX_FILE_BYTES)?;
    let file: ReportFile = serde_json::from_str(&text).map_err(|cause| to_error(&cause))?;
    if file.version != VERSION {
        return Err(to_error(&format!("expected version {VERSION}, found {}", file.version)));
    }
    let json = file.shard.ok_or_else(|| to_error(&"its run had no `--shard`"))?;
    let mut report: ShardReport =
        serde_json::from_str(json.get()).map_err(|cause| to_error(&cause))?;
    let directory = path.parent().unwrap_or(Path::new(""));
    for file in report.run.artifact_paths_mut() {
        *file = if is_artifact_path(file) { directory.join(&file) } else { PathBuf::new() };
    }
    Ok(report)
}

/// A merged report is often published, so a tampered shard report must not add other files to it.
fn is_artifact_path(path: &Path) -> bool {
    let mut data_components =
        path.iter().skip_while(|component| *component != DATA_DIRECTORY).skip(1);
    let is_public =
        |name: &OsStr| ["results", "screenshots", "downloads"].iter().any(|public| name == *public);
    let has_artifact_prefix =
        path.starts_with(ARTIFACT_DIRECTORY) || data_components.next().is_some_and(is_public);
    has_artifact_prefix && path.components().all(|component| component != Component::ParentDir)
}

fn get_severity(result: &TestResult) -> u8 {
    match result.status {
        Status::Skipped => 0,
        Status::Passed => 1,
        Status::Flaky => 2,
        Status::Failed => 3,
    }
}

pub(super) fn find_result_files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    if path.join(RESULTS_FILE).is_file() {
        return vec![path.join(RESULTS_FILE)];
    }
    let entries = walkdir::WalkDir::new(path).min_depth(1).max_depth(1).sort_by_file_name();
    let is_candidate = |entry: &walkdir::DirEntry| {
        entry.file_type().is_dir()
            || entry.path().extension().is_some_and(|extension| extension == "json")
    };
    let candidates = entries.into_iter().flatten().filter(is_candidate);
    candidates.flat_map(|entry| find_result_files(entry.path())).collect()
}
