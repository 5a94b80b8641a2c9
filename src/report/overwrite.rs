//! Prevents `--json` and `--junit` from replacing a file that is not a report.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::error::{Error, Result};

/// The fields that identify a JSON report.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only the presence of the fields is checked")]
struct JsonSignature {
    version: u32,
    interrupted: bool,
    tests: Vec<IgnoredAny>,
}

/// Returns an error if `path` has content other than a tdscript report. `flag` names the path's source.
pub fn check_replaceable(path: &Path, flag: &str) -> Result<()> {
    // `/dev/stdout` resolves to a regular file if the output is redirected.
    let has_content = !path.starts_with("/dev/stdout")
        && !path.starts_with("/dev/stderr")
        && !path.starts_with("/dev/fd")
        && path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
    if !has_content || std::fs::read_to_string(path).is_ok_and(|text| is_report(&text)) {
        return Ok(());
    }
    let message =
        format!("`{flag}` would replace {}, which is not a tdscript report.", path.display());
    Err(Error::script(message)
        .with_help(format!("Pass another path to `{flag}`, or delete the file.")))
}

fn is_report(text: &str) -> bool {
    let root_element = text.lines().nth(1).unwrap_or_default();
    root_element.starts_with(r#"<testsuites name="tdscript""#)
        || serde_json::from_str::<JsonSignature>(text).is_ok()
}
