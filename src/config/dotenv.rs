//! Reads `.env` as Node.js does, and expands `${NAME}`.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::environment::Environment;
use crate::error::Result;
use crate::files;

const MAX_FILE_BYTES: u64 = 2 << 20;
/// A noncharacter that hides `$` from the parser, which would expand `$word` in a password.
const DOLLAR_PLACEHOLDER: &str = "\u{fdd0}";

/// The variables that take precedence over the file's own in `${NAME}`.
struct ProcessVariables<'a>(&'a Environment);

impl sys_traits::BaseEnvVar for ProcessVariables<'_> {
    fn base_env_var_os(&self, name: &OsStr) -> Option<OsString> {
        self.0.get(name.to_str()?).map(Into::into)
    }
}

pub fn read_dotenv(path: &Path, environment: &Environment) -> Result<Vec<(String, String)>> {
    // A Python virtual environment is often a directory named `.env`.
    match path.is_file() {
        true => Ok(parse_dotenv(&files::read_text(path, MAX_FILE_BYTES)?, environment)),
        false => Ok(Vec::new()),
    }
}

fn parse_dotenv(text: &str, environment: &Environment) -> Vec<(String, String)> {
    let is_expansion = |suffix: &str| {
        let name = suffix.strip_prefix('{').and_then(|suffix| suffix.split_once('}'));
        name.is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c)))
    };
    // Node.js reads the next line as the value if only spaces follow `=`. npm's dotenv does not.
    let lines = text.lines().map(|line| match line.trim_end() {
        trimmed_line if trimmed_line.ends_with('=') => trimmed_line,
        _ => line,
    });
    let text = lines.collect::<Vec<_>>().join("\n");
    let mut parts = text.split('$');
    let mut masked_text = String::from(parts.next().unwrap_or_default());
    for suffix in parts {
        let is_special = is_expansion(suffix) || masked_text.ends_with('\\');
        masked_text.extend([if is_special { "$" } else { DOLLAR_PLACEHOLDER }, suffix]);
    }
    let mut variables = Vec::new();
    deno_dotenv::parse_env_content_with_substitution_hook(
        &ProcessVariables(environment),
        &masked_text,
        &mut |name, value| variables.push((name.into(), value.replace(DOLLAR_PLACEHOLDER, "$"))),
    );
    variables
}
