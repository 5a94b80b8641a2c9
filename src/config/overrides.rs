//! One option that is set by a flag, an environment variable or an embedder.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::error::ConfigError;
use super::test_options::Options;

#[derive(Debug, Clone)]
pub struct Override {
    /// A dotted path for a nested option.
    key: String,
    /// The possible interpretations of the value, in order of preference.
    candidates: Vec<Value>,
    base_directory: PathBuf,
}

impl Override {
    /// A relative path in `value` resolves against `base_directory`.
    pub fn new(key: &str, value: Value, base_directory: &Path) -> Self {
        Self { key: key.into(), candidates: vec![value], base_directory: base_directory.into() }
    }

    /// Parses a command-line value: as JSON or TOML if the option accepts the result, else as a string.
    pub fn from_text(key: &str, text: &str, base_directory: &Path) -> Self {
        let parse_toml = || toml::from_str::<Value>(&format!("v = {text}")).ok()?.get("v").cloned();
        let parsed = serde_json::from_str(text).ok().or_else(parse_toml);
        let candidates = parsed.into_iter().chain([text.into()]).collect();
        Self { key: key.into(), candidates, base_directory: base_directory.into() }
    }

    pub(super) fn apply(&self, options: &mut Options) -> Result<(), ConfigError> {
        let mut first_error = None;
        for value in &self.candidates {
            let mut keys = self.key.rsplit('.');
            let entry = |key: &str, value| Map::from_iter([(key.to_owned(), value)]);
            let innermost = entry(keys.next().unwrap_or_default(), value.clone());
            let map = keys.fold(innermost, |inner, key| entry(key, inner.into()));
            match options.apply_layer(&map, &self.base_directory) {
                Ok(()) => return Ok(()),
                Err(error) => first_error.get_or_insert(error),
            };
        }
        first_error.map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply_override(key: &str, text: &str) -> Result<Options, ConfigError> {
        let mut options = Options::default();
        Override::from_text(key, text, Path::new("/project")).apply(&mut options)?;
        Ok(options)
    }

    #[test]
    fn text_is_parsed_as_the_option_type() {
        assert_eq!(apply_override("retries", "2").unwrap().run.retries, 2);
        assert_eq!(apply_override("state", "2").unwrap().browser.state.unwrap(), "2");
        assert!(
            apply_override("redraw.thresholds.network", "true")
                .unwrap()
                .wait
                .redraw
                .thresholds
                .network
        );
        let server = apply_override("web_server", "{ dir = 'site' }").unwrap().run.web_server;
        assert_eq!(server.dir.unwrap(), Path::new("/project/site"));
        assert_eq!(apply_override("retries", "many").unwrap_err().path, ["retries"]);
    }
}
