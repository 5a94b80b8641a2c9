//! A script file after loading: its project, sources and test list. A file has one for each
//! `[projects.NAME]` table.

use std::path::PathBuf;
use std::sync::Arc;

use crate::config::{Options, Project};
use crate::event::Diagnostic;
use crate::script::{Sources, TestList};

pub struct LoadedScript {
    pub path: PathBuf,
    /// The path as reports display it.
    pub name: String,
    pub project: Arc<Project>,
    /// The name of the `[projects.NAME]` table that it was listed with.
    pub project_name: Option<String>,
    /// The initial options of each test.
    pub options: Options,
    pub sources: Arc<Sources>,
    /// The script's own path, then the paths of its imports, including missing ones.
    pub source_paths: Vec<PathBuf>,
    /// `Err` holds the load errors.
    pub test_list: Result<TestList, Vec<Diagnostic>>,
    pub warnings: Vec<Diagnostic>,
}
