//! Mutates one of the files that a passing run stored, then reads it again. A few inputs rerun the
//! whole scenario on it, which takes about a thousand times longer.
#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;
use sha2::{Digest, Sha256};
use tdscript::internals::agent::export_scripts;
use tdscript::internals::cache::CacheStore;
use tdscript::report::{History, HtmlReporter, JsonReporter, JunitReporter, merge_shards};
use tdscript::{Event, Reporter, Runner, Selection};
use tdscript_fuzz::{SCENARIO, build_runner, get_valid_response, mutate_json};

const SHARD_FILE: &str = "shard.json";

const FULL_RUN_INTERVAL: usize = 500;

static INPUT_COUNT: AtomicUsize = AtomicUsize::new(0);

/// The relative path and the first JSON value of each stored file.
static STORED_FILES: LazyLock<Vec<(PathBuf, Value)>> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    let selection = Selection { shard: Some("1/1".parse().unwrap()), ..Selection::default() };
    let report = JsonReporter::new(directory.path().join(SHARD_FILE));
    let run = build_passing_runner(directory.path())
        .select(selection)
        .reporter(report)
        .run_text("fuzz.rhai", SCENARIO);
    assert!(run.unwrap().passed());
    let files = walkdir::WalkDir::new(directory.path()).sort_by_file_name().into_iter().flatten();
    let read_json = |file: walkdir::DirEntry| {
        let bytes = std::fs::read(file.path()).ok()?;
        let json = serde_json::Deserializer::from_slice(&bytes).into_iter().next()?.ok()?;
        Some((file.path().strip_prefix(directory.path()).ok()?.into(), json))
    };
    files.filter_map(read_json).collect()
});

fn build_passing_runner(directory: &Path) -> Runner {
    build_runner(directory, |schema| get_valid_response(schema).into())
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u16, &str)>)| {
    let is_full_run = INPUT_COUNT.fetch_add(1, Ordering::Relaxed).is_multiple_of(FULL_RUN_INTERVAL);
    let (name, mut json) = STORED_FILES[usize::from(input.0) % STORED_FILES.len()].clone();
    mutate_json(&mut json, &input.1);
    // A cache entry with an invalid checksum would be rejected before its fields are parsed.
    if let Some(entry) = json.get("entry").map(Value::to_string) {
        json["sha256"] = hex::encode(Sha256::digest(entry)).into();
    }
    let directory = tempfile::tempdir().unwrap();
    let (root, path) = (directory.path(), directory.path().join(&name));
    tdscript::internals::files::write_atomically(&path, format!("{json}\n").as_bytes()).unwrap();
    if is_full_run {
        build_passing_runner(root).offline(true).run_text("fuzz.rhai", SCENARIO).unwrap();
    }
    if name.starts_with(".tdscript/cache") {
        let _ = CacheStore::read_entry(&path).map(|entry| entry.decode_screenshot());
    } else if name.starts_with("replays") {
        let _ = export_scripts(&path);
    } else if name != Path::new(SHARD_FILE) {
        History::new(root).compute_stats(50);
    } else if let Ok(run) = merge_shards(&[path]) {
        let event = Event::RunFinished(run);
        JunitReporter::new(root.join("junit.xml")).report(&event).unwrap();
        HtmlReporter::new(&root.join("html")).unwrap().report(&event).unwrap();
    }
});
