//! Merges the option layers. In ascending order of precedence: environment variables,
//! `tdscript.toml`, its `[projects.NAME]` table, the script and flags.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use toml::de::DeTable;

use super::dotenv::read_dotenv;
use super::environment::Environment;
use super::error::ConfigError;
use super::named_project::{NamedProject, PROJECTS_KEY, parse_named_projects};
use super::overrides::Override;
use super::test_options::Options;
use crate::error::Error;
use crate::event::{Diagnostic, Excerpt};
use crate::files;

pub const CONFIG_FILE: &str = "tdscript.toml";
const MAX_FILE_BYTES: u64 = 2 << 20;

/// Each environment variable that sets an option, with the option's key.
const OPTION_VARIABLES: &[(&str, &str)] = &[
    ("TD_BROWSER", "browser_path"),
    ("TD_BROWSER_NAME", "browser"),
    ("TD_CONNECT", "connect"),
    ("TD_MODEL", "model"),
    ("TD_OS", "os"),
    ("TD_E2B_TEMPLATE_ID", "e2b_template_id"),
    ("TD_API_ROOT", "api_root"),
    ("TD_PREVIEW", "preview"),
];

/// The configuration shared by the scripts under one `tdscript.toml`.
#[derive(Debug)]
pub struct Project {
    /// The directory of `tdscript.toml`, or the working directory if there is no such file.
    pub root: PathBuf,
    /// The process's variables, which take precedence, merged with those of `.env`.
    pub environment: Environment,
    /// The options from all layers except the script.
    pub options: Options,
    /// In the order of declaration.
    pub named_projects: Vec<NamedProject>,
    overrides: Vec<Override>,
}

impl Project {
    /// Returns the nearest ancestor of `start_directory` (inclusive) that contains `tdscript.toml`.
    /// Falls back to the nearest such ancestor of `working_directory`, then to `working_directory`.
    pub fn find_root<'a>(start_directory: &'a Path, working_directory: &'a Path) -> &'a Path {
        let mut candidates = start_directory.ancestors().chain(working_directory.ancestors());
        candidates
            .find(|directory| directory.join(CONFIG_FILE).is_file())
            .unwrap_or(working_directory)
    }

    pub fn load(
        root: &Path,
        working_directory: &Path,
        process_environment: &Environment,
        overrides: &[Override],
    ) -> Result<Self, Box<Diagnostic>> {
        let mut variables = read_dotenv(&working_directory.join(".env"), process_environment)?;
        if root != working_directory {
            variables.extend(read_dotenv(&root.join(".env"), process_environment)?);
        }
        variables
            .extend(process_environment.iter().map(|(name, value)| (name.clone(), value.clone())));
        let environment: Environment = variables.into_iter().collect();

        let mut options = Options::default();
        for (variable, key) in OPTION_VARIABLES {
            if let Some(text) = environment.get(variable).filter(|text| !text.is_empty()) {
                let result = Override::from_text(key, text, Path::new("")).apply(&mut options);
                result.map_err(|error| build_variable_error(variable, error))?;
            }
        }
        let file = root.join(CONFIG_FILE);
        let mut named_projects = Vec::new();
        if file.is_file() {
            let name = files::format_relative_path(&file, working_directory);
            named_projects =
                apply_toml(&mut options, &name, &files::read_text(&file, MAX_FILE_BYTES)?, root)?;
        }
        let named_options = named_projects.iter_mut().map(|project| &mut project.options);
        for options in named_options.chain([&mut options]) {
            overrides.iter().try_for_each(|layer| layer.apply(options)).map_err(Error::from)?;
            options.validate_connect().map_err(Error::from)?;
        }
        Ok(Self {
            root: root.into(),
            environment,
            options,
            named_projects,
            overrides: overrides.to_vec(),
        })
    }

    /// Returns the options of the project `name`, or the shared ones if it is not declared.
    pub fn get_options(&self, name: Option<&str>) -> &Options {
        let project = self.named_projects.iter().find(|project| Some(&*project.name) == name);
        project.map_or(&self.options, |project| &project.options)
    }

    /// Applies a script's `options(...)` to `options`, then reapplies the flags, which take precedence.
    pub fn apply_script_options(
        &self,
        options: &mut Options,
        map: &Map<String, Value>,
        base_directory: &Path,
    ) -> Result<(), ConfigError> {
        if map.contains_key("workers") {
            let help = format!("Set it in {CONFIG_FILE}, or with `--workers`.");
            let error = ConfigError::new("applies to the whole run, so a script cannot set it");
            return Err(error.with_help(help).with_parent_key("workers"));
        }
        options.apply_layer(map, base_directory)?;
        self.overrides.iter().try_for_each(|layer| layer.apply(options))?;
        options.validate_connect()
    }
}

fn build_variable_error(variable: &str, error: ConfigError) -> Error {
    let help = format!("The value comes from the environment variable {variable}.");
    Error::from(error).with_help(help)
}

/// Applies the shared keys of `text` to `options`, and returns its projects.
fn apply_toml(
    options: &mut Options,
    name: &str,
    text: &str,
    base_directory: &Path,
) -> Result<Vec<NamedProject>, Box<Diagnostic>> {
    let build_diagnostic = |error: Error, span: Option<Range<usize>>| {
        let span = span.filter(|span| text.get(span.clone()).is_some());
        Box::new(
            Diagnostic::from(error).with_frames(span.map(|span| Excerpt::new(name, text, span))),
        )
    };
    let mut map: Map<String, Value> = toml::from_str(text).map_err(|error| {
        let message = format!("{name} is not valid TOML: {}.", error.message());
        build_diagnostic(Error::script(message), error.span())
    })?;
    let tables = map.shift_remove(PROJECTS_KEY).unwrap_or_else(|| Map::new().into());
    let result = options.apply_layer(&map, base_directory).and_then(|()| {
        parse_named_projects(&tables, options, base_directory)
            .map_err(|error| error.with_parent_key(PROJECTS_KEY))
    });
    let mut projects = result.map_err(|error| {
        let span = find_key_span(text, &error.path);
        build_diagnostic(error.into(), span)
    })?;
    // The parser sorts keys by name.
    projects.sort_by_cached_key(|project| {
        find_key_span(text, &[PROJECTS_KEY.into(), project.name.clone()]).map(|span| span.start)
    });
    Ok(projects)
}

fn find_key_span(text: &str, path: &[String]) -> Option<Range<usize>> {
    let document = DeTable::parse(text).ok()?;
    let (mut table, mut span) = (Some(document.get_ref()), None);
    for name in path {
        let entry = table.and_then(|table| table.iter().find(|(key, _)| key.get_ref() == name));
        let Some((key, value)) = entry else { break };
        (table, span) = (value.get_ref().as_table(), Some(key.span()));
    }
    span
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    fn load_project(
        files: &[(&str, &str)],
        flags: &[Override],
    ) -> Result<Project, Box<Diagnostic>> {
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(directory.path().join(name), text).unwrap();
        }
        let process = [("SOURCE".to_owned(), "process".to_owned())].into_iter().collect();
        Project::load(directory.path(), directory.path(), &process, flags)
    }

    #[test]
    fn later_layers_take_precedence() {
        let files = [
            (".env", "SOURCE=file\nTD_BROWSER=/from/env\n"),
            (CONFIG_FILE, "browser_path = '/from/toml'\nretries = 1\nfind_timeout = 1"),
        ];
        let project =
            load_project(&files, &[Override::new("retries", json!(3), Path::new(""))]).unwrap();
        let mut options = project.options.clone();
        let script = json!({ "retries": 2, "find_timeout": 2 });
        project
            .apply_script_options(&mut options, script.as_object().unwrap(), Path::new(""))
            .unwrap();
        assert_eq!(project.environment.get("SOURCE"), Some("process"));
        assert_eq!(options.browser.browser_path.unwrap(), Path::new("/from/toml"));
        assert_eq!((options.run.retries, options.run.find_timeout), (3, Duration::from_millis(2)));
    }

    #[test]
    fn invalid_key_is_underlined() {
        let text = "retries = 1\n[app_profile.settle]\nmaxWait = 1\n";
        let frame = &load_project(&[(CONFIG_FILE, text)], &[]).unwrap_err().frames[0];
        assert_eq!(
            (frame.location.to_string(), &*frame.underlined),
            ("tdscript.toml:3:1".into(), "maxWait")
        );
    }

    #[test]
    fn dotenv_expansion_prefers_the_process_environment() {
        let project = load_project(&[(".env", "SOURCE=file\nCOPY=from ${SOURCE}\n")], &[]).unwrap();
        assert_eq!(project.environment.get("COPY"), Some("from process"));
    }
}
