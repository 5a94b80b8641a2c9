//! The files that `save_state` writes and the `state` option reads.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::commands::context::CallContext;
use crate::error::{Error, Result};
use crate::files::{read_text, write_atomically, write_private};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct StateFile {
    version: u32,
    #[serde(default)]
    browser: Value,
}

/// Fails if `name` is not a valid file name.
pub fn get_state_path(context: &CallContext, name: &str) -> Result<PathBuf> {
    let is_allowed = |character: char| character.is_alphanumeric() || " -_.@".contains(character);
    if name.is_empty() || !name.chars().all(is_allowed) {
        return Err(Error::script(format!("{name:?} is not a valid name for a saved state."))
            .with_help("Use letters, digits, spaces, `-`, `_`, `.` and `@`."));
    }
    Ok(context.config().data_directory.join("state").join(format!("{name}.json")))
}

/// Writes a file that only its owner can read and that git ignores.
pub fn write_state(path: &Path, browser: Value) -> Result<()> {
    let file = StateFile { version: VERSION, browser };
    write_atomically(&path.with_file_name(".gitignore"), b"*\n")?;
    write_private(path, &serde_json::to_vec_pretty(&file).expect("a JSON value is serializable"))
}

pub fn read_state(context: &CallContext, name: &str) -> Result<Value> {
    let path = get_state_path(context, name)?;
    let help = format!(
        "Run the scenario that calls `save_state(\"{name}\")` first; the `setup` option does that."
    );
    if !path.exists() {
        return Err(Error::script(format!("No state is saved as \"{name}\".")).with_help(help));
    }
    let build_error =
        |reason| Error::script(format!("{} {reason}.", path.display())).with_help(&help);
    let file: StateFile = serde_json::from_str(&read_text(&path, MAX_FILE_BYTES)?)
        .map_err(|cause| build_error(format!("is not a valid state file: {cause}")))?;
    if file.version != VERSION {
        return Err(build_error(format!(
            "has format version {}, expected {VERSION}",
            file.version
        )));
    }
    Ok(file.browser)
}
