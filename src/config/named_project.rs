//! The `[projects.NAME]` tables of `tdscript.toml`. Every test runs once with each.

use std::path::Path;

use serde_json::Value;

use super::error::ConfigError;
use super::test_options::Options;
use crate::files::slugify;

pub(super) const PROJECTS_KEY: &str = "projects";

#[derive(Debug)]
pub struct NamedProject {
    pub name: String,
    /// The options from all layers except the script.
    pub options: Options,
}

/// Applies each table in `tables`, the value of `projects`, to a copy of `base_options`.
pub(super) fn parse_named_projects(
    tables: &Value,
    base_options: &Options,
    base_directory: &Path,
) -> Result<Vec<NamedProject>, ConfigError> {
    let tables = tables.as_object().ok_or_else(|| {
        ConfigError::from_invalid_value("a table for each project", tables)
            .with_help("Write `[projects.NAME]`, followed by its options.")
    })?;
    let mut projects = Vec::<NamedProject>::new();
    for (name, table) in tables {
        let mut options = base_options.clone();
        let same_slug = projects.iter().find(|other| slugify(&other.name) == slugify(name));
        let result = match (table.as_object(), same_slug) {
            (None, _) => Err(ConfigError::from_invalid_value("a table of options", table)),
            _ if name.trim().is_empty() => Err(ConfigError::new("needs a name")),
            (_, Some(other)) => Err(ConfigError::new(format!(
                "would share its directories with the project \"{}\"",
                other.name
            ))
            .with_help("Use names that differ in a letter or a digit, ignoring case.")),
            (Some(map), _) if map.contains_key("workers") => {
                Err(ConfigError::new("applies to the whole run, so a project cannot set it")
                    .with_parent_key("workers"))
            }
            (Some(map), _) => options.apply_layer(map, base_directory),
        };
        result.map_err(|error| error.with_parent_key(name))?;
        projects.push(NamedProject { name: name.clone(), options });
    }
    Ok(projects)
}
