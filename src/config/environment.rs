//! The environment variables of a run, supplied by the command line or an embedder.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Default, PartialEq)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&*normalize_name(name)).map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    /// Searches this environment's `PATH` for the executable `name`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, self.get("PATH"), ".").ok()
    }
}

/// If a name occurs more than once, the last value takes precedence.
impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        let normalize = |(name, value)| (normalize_name::<String>(name).into_owned(), value);
        Self(variables.into_iter().map(normalize).collect())
    }
}

/// Names are case-insensitive on Windows, where `PATH` is usually spelled `Path`.
fn normalize_name<'a, T: Into<Cow<'a, str>>>(name: T) -> Cow<'a, str> {
    let name = name.into();
    if cfg!(windows) { name.to_ascii_uppercase().into() } else { name }
}

impl std::fmt::Debug for Environment {
    /// Prints only the names, because values may be secrets.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.0.keys()).finish()
    }
}
