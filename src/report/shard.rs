//! The data for merging that a shard's JSON report contains under the key `shard`.

use serde::{Deserialize, Serialize};

use crate::event::{RunResult, ShardInfo};
use crate::files::format_portable_path;

#[derive(Serialize, Deserialize)]
pub struct ShardReport {
    #[serde(flatten)]
    pub info: ShardInfo,
    pub run: RunResult,
}

impl ShardReport {
    /// Returns `None` if `run` is not sharded.
    pub fn from_run(run: &RunResult) -> Option<Self> {
        let info = run.shard.clone()?;
        let mut run = RunResult { shard: None, ..run.clone() };
        // A JSON string cannot represent a path that is not valid Unicode, and another
        // operating system may merge the shards.
        run.artifact_paths_mut().for_each(|file| *file = format_portable_path(file).into());
        Some(Self { info, run })
    }
}
