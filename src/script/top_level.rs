//! The result of a script's top-level code. A worker reuses it for the file's other tests while
//! running the code again would give the same result, so that a loop over N rows takes linear time.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use rhai::{Dynamic, FnPtr, GlobalRuntimeState, ImmutableString, Module, Position};

use super::declared_blocks::DeclaredTests;
use crate::config::Options;
use crate::error::Error;
use crate::files::get_inode;

/// Two writes within this interval may have the same modification time.
const MODIFICATION_TIME_RESOLUTION: Duration = Duration::from_millis(20);

pub struct TopLevelState {
    pub declared: DeclaredTests,
    /// Whether each run of the top-level code gives its variables the same values.
    pub is_deterministic: bool,
    pub global: GlobalRuntimeState,
    /// The top-level value of each constant that a test or a hook declares.
    pub shadowed_constants: Vec<(ImmutableString, Option<Dynamic>)>,
    pub options: Options,
    pub thrown_errors: Vec<(Error, Position)>,
    pub modules: BTreeMap<usize, Rc<Module>>,
    pub closures: Vec<FnPtr>,
    pub effects: TopLevelEffects,
}

/// The output of the top-level code, and the files that it read.
#[derive(Default)]
pub struct TopLevelEffects {
    pub printed_lines: Vec<String>,
    file_versions: HashMap<PathBuf, Option<FileVersion>>,
    has_read_recent_file: bool,
}

/// The inode, the size and the modification time.
type FileVersion = (u64, u64, SystemTime);

#[derive(Default)]
pub struct TopLevelCache {
    state: RefCell<Option<Rc<TopLevelState>>>,
    is_disabled: Cell<bool>,
}

impl TopLevelState {
    /// Returns the global state for a test. Rhai adds a test's constants to a map that all clones
    /// share, so those of the previous test are removed.
    pub fn create_global_state(&self) -> GlobalRuntimeState {
        if let Some(constants) = &self.global.constants {
            for (name, value) in &self.shadowed_constants {
                match value {
                    Some(value) => constants.borrow_mut().insert(name.clone(), value.clone()),
                    None => constants.borrow_mut().remove(name),
                };
            }
        }
        self.global.clone()
    }
}

impl TopLevelEffects {
    /// Call it before reading `path`.
    pub fn record_file_read(&mut self, path: &Path) {
        let version = read_file_version(path);
        let age = version.and_then(|(.., modified)| modified.elapsed().ok());
        self.has_read_recent_file |= age.is_some_and(|age| age < MODIFICATION_TIME_RESOLUTION);
        self.file_versions.entry(path.into()).or_insert(version);
    }

    fn are_files_unchanged(&self) -> bool {
        !self.has_read_recent_file
            && self.file_versions.iter().all(|(path, version)| read_file_version(path) == *version)
    }
}

impl TopLevelCache {
    pub fn get_state(&self) -> Option<Rc<TopLevelState>> {
        self.state.borrow().clone().filter(|state| state.effects.are_files_unchanged())
    }

    pub fn store_state(&self, state: &Rc<TopLevelState>) {
        self.state.replace(self.is_enabled().then(|| state.clone()));
    }

    pub fn is_enabled(&self) -> bool {
        !self.is_disabled.get()
    }

    /// Makes the top-level code run again for each test.
    pub fn disable(&self) {
        self.is_disabled.set(true);
    }
}

fn read_file_version(path: &Path) -> Option<FileVersion> {
    let metadata = path.metadata().ok()?;
    Some((get_inode(&metadata), metadata.len(), metadata.modified().ok()?))
}
