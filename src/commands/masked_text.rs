//! The text of masked elements. A whole element is masked if it contains a secret, so a baseline
//! image cannot show its other words. They are stored in a file next to it, and compared as text.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::files::{read_text, write_atomically};
use crate::secret::{REDACTED, Secrets, find_secret_nodes};
use crate::tree::Tree;

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct MaskedTextFile {
    version: u32,
    masked: Vec<String>,
}

/// Returns the redacted text of each masked node, except those that contain only a secret.
pub fn collect(tree: &Tree, secrets: &Secrets, is_captured: impl Fn(usize) -> bool) -> Vec<String> {
    let nodes =
        find_secret_nodes(tree, secrets).into_iter().rev().filter(|&node| is_captured(node));
    let get_text = |node: usize| tree[node].value.clone().unwrap_or_else(|| tree.get_text(node));
    let texts = nodes.map(|node| secrets.redact(get_text(node).trim()));
    texts.filter(|text| text != REDACTED && !text.is_empty()).collect()
}

pub fn read(baseline_path: &Path) -> Result<Vec<String>> {
    let path = baseline_path.with_extension("json");
    if !path.exists() {
        return Ok(Vec::new());
    }
    let build_error = |reason| Error::script(format!("Cannot read {}: {reason}.", path.display()));
    match serde_json::from_str(&read_text(&path, MAX_FILE_BYTES)?) {
        Ok(MaskedTextFile { version: VERSION, masked }) => Ok(masked),
        Ok(MaskedTextFile { version, .. }) => {
            Err(build_error(format!("it has format version {version}, expected {VERSION}")))
        }
        Err(cause) => Err(build_error(cause.to_string())),
    }
}

pub fn write(baseline_path: &Path, masked: &[String]) -> Result<()> {
    let path = baseline_path.with_extension("json");
    if masked.is_empty() && !path.exists() {
        return Ok(());
    }
    let file = MaskedTextFile { version: VERSION, masked: masked.into() };
    let json = serde_json::to_string_pretty(&file)
        .map_err(map_to_infrastructure_error("write a baseline's text"))?;
    write_atomically(&path, format!("{json}\n").as_bytes())
}
