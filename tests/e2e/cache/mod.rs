//! When a model's response is cached, and when the entry is valid.

mod command;
mod lifecycle;
mod mutations;
mod validation;

use std::path::PathBuf;

use tdscript::internals::cache::CacheStore;

use crate::support::Project;

pub fn list_entries(project: &Project) -> Vec<PathBuf> {
    CacheStore::new(project.get_path(".tdscript/cache")).list_entries()
}
