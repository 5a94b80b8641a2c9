//! The unit of work that the dispatcher assigns to a worker.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::loaded_script::LoadedScript;
use super::selection::get_file_stem;
use crate::config::{BrowserSession, Options};
use crate::event::{Hook, TestId};
use crate::files::slugify;
use crate::script::{SharedVariables, TestGroup};
use crate::secret::Secrets;

/// One test or one `before_all` or `after_all` hook to run, or one file that failed to load.
#[derive(Clone)]
pub struct Job {
    /// Index in the run's results.
    pub index: usize,
    pub test: TestId,
    /// The test's name before redaction.
    pub unredacted_name: String,
    /// A directory name that is unique to this test.
    pub slug: String,
    pub script: Arc<LoadedScript>,
    /// The innermost group, or the file. `None` if the file failed to load.
    pub group: Option<Arc<TestGroup>>,
    /// Those of the enclosing groups, outermost first. For a hook, the last is its own.
    pub fixtures: Vec<Arc<Fixture>>,
}

/// Jobs that share a browser session or are `serial`, and therefore run in order on one worker.
pub type SerialGroup = Vec<Job>;

/// One execution of the `before_all` and `after_all` hooks of a file or a group.
pub struct Fixture {
    /// Unique in the run.
    pub index: usize,
    /// Set once its `before_all` hooks have passed.
    pub output: OnceLock<FixtureOutput>,
}

pub struct FixtureOutput {
    pub variables: Arc<SharedVariables>,
    /// Whether the hooks left deferred calls or background processes.
    pub needs_cleanup: bool,
}

impl Job {
    /// Returns the options at the start of the test, or `None` if its file failed to load.
    pub fn get_options(&self) -> Option<&Options> {
        self.group.as_ref().map(|group| &group.options)
    }

    /// Returns the names of the enclosing groups before redaction, outermost first.
    pub fn get_group_names(&self) -> &[String] {
        self.group.as_ref().map_or(&[], |group| &group.names)
    }

    /// Returns the test's id before redaction.
    pub fn get_unredacted_id(&self) -> TestId {
        let (name, groups) = (self.unredacted_name.clone(), self.get_group_names().into());
        TestId { name, groups, ..self.test.clone() }
    }

    /// Returns the enclosing groups that have a `before_all` or `after_all` hook, outermost first.
    pub fn list_fixture_groups(&self) -> Vec<&Arc<TestGroup>> {
        let chain = std::iter::successors(self.group.as_ref(), |group| group.parent.as_ref());
        let mut groups: Vec<_> = chain
            .filter(|group| group.before_all_line.or(group.after_all_line).is_some())
            .collect();
        groups.reverse();
        groups
    }

    /// Returns the paths of the test's `setup` scenarios.
    pub fn get_setup_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.resolve_scenario_paths(|options| &options.run.setup)
    }

    /// Returns the paths of the test's `teardown` scenarios.
    pub fn get_teardown_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.resolve_scenario_paths(|options| &options.run.teardown)
    }

    fn resolve_scenario_paths(
        &self,
        get_paths: fn(&Options) -> &Vec<PathBuf>,
    ) -> impl Iterator<Item = PathBuf> {
        // A sandbox that the test reconnects to is already set up.
        let options = self.get_options().filter(|options| !options.sandbox.is_reconnecting());
        let paths = options.into_iter().flat_map(get_paths);
        paths.map(|path| dunce::canonicalize(path).unwrap_or_else(|_| path.clone()))
    }

    /// Tests with equal keys share cookies and storage. `None` means an isolated session.
    pub fn get_session_key(&self, session: BrowserSession) -> Option<String> {
        match session {
            BrowserSession::New => None,
            BrowserSession::SharedSuite => {
                Some(self.format_group_key(self.group.as_ref()?.session_depth))
            }
            BrowserSession::SharedGlobal => {
                Some(self.test.add_project_prefix(&self.test.repeat.to_string()))
            }
        }
    }

    /// Tests with equal keys depend on each other. `None` unless the test is `serial`.
    pub fn get_serial_key(&self) -> Option<String> {
        Some(self.format_group_key(self.group.as_ref()?.serial_depth?))
    }

    /// Tests with equal keys run in order on one worker. `None` means that the test is independent.
    pub fn get_schedule_key(&self) -> Option<String> {
        let group = self.group.as_ref()?;
        match group.options.browser.browser_session {
            // Tests that reconnect use the same sandbox.
            _ if group.options.sandbox.is_reconnecting() => {
                Some(self.test.add_project_prefix("reconnect"))
            }
            BrowserSession::New => self.get_serial_key(),
            BrowserSession::SharedSuite
                if group.serial_depth.is_some_and(|depth| depth < group.session_depth) =>
            {
                self.get_serial_key()
            }
            session => self.get_session_key(session),
        }
    }

    /// Identifies the enclosing group that has `depth` names, in this project and repetition.
    fn format_group_key(&self, depth: usize) -> String {
        let file_key = format!("{} {}", self.test.repeat, self.script.name);
        let names = self.test.groups[..depth].iter();
        self.test.add_project_prefix(&names.fold(file_key, |key, name| format!("{key} {name:?}")))
    }

    pub fn clone_for_repeat(&self, repeat: u32) -> Self {
        let test = TestId { repeat, ..self.test.clone() };
        Self { test, slug: format!("{}-repeat-{repeat}", self.slug), ..self.clone() }
    }

    /// Returns the id of `hook` in `group`, which encloses this test.
    pub fn get_hook_id(&self, group: &TestGroup, hook: Hook) -> TestId {
        let line = match hook {
            Hook::BeforeAll => group.before_all_line,
            Hook::AfterAll => group.after_all_line.or(group.before_all_line),
        };
        // A hook may sign in to the group's shared session, and each repetition has its own session.
        let is_repeated = group.options.browser.browser_session != BrowserSession::New;
        TestId {
            name: hook.as_str().into(),
            groups: self.test.groups[..group.names.len()].into(),
            line: line.unwrap_or(1),
            repeat: if is_repeated { self.test.repeat } else { 1 },
            hook: Some(hook),
            ..self.test.clone()
        }
    }

    /// Returns the job of `hook` in `group`. The last of this test's `fixtures` must be that group's.
    pub fn create_hook_job(&self, group: &Arc<TestGroup>, hook: Hook) -> Self {
        let test = self.get_hook_id(group, hook);
        let (unredacted_name, group) = (test.name.clone(), Some(group.clone()));
        Self { slug: build_slug(&test), test, unredacted_name, group, ..self.clone() }
    }
}

/// Returns one job for each test of `script`, or a single job if it failed to load.
pub fn create_jobs(script: &Arc<LoadedScript>, secrets: &Secrets) -> Vec<Job> {
    let create_job = |name: &str, line, group: Option<&Arc<TestGroup>>| {
        let group_names = group.into_iter().flat_map(|group| &group.names);
        let test = TestId {
            file: script.name.clone(),
            name: secrets.redact(name),
            groups: group_names.map(|name| secrets.redact(name)).collect(),
            // A load error is reported once, for all projects.
            project: group.and(script.project_name.clone()),
            line,
            repeat: 1,
            hook: None,
        };
        Job {
            index: 0,
            slug: build_slug(&test),
            test,
            unredacted_name: name.into(),
            script: script.clone(),
            group: group.cloned(),
            fixtures: Vec::new(),
        }
    };
    match &script.test_list {
        Ok(list) => list
            .tests
            .iter()
            .map(|case| create_job(&case.name, case.line, Some(&case.group)))
            .collect(),
        Err(_) => vec![create_job(&get_file_stem(&script.name), 1, None)],
    }
}

/// Joins the file's stem, the groups, the name and the project.
fn build_slug(test: &TestId) -> String {
    let (stem, groups) = (get_file_stem(&test.file), test.groups.join(" "));
    let name = Some(&test.name).filter(|name| **name != stem || !groups.is_empty());
    let parts = [Some(&stem), (!groups.is_empty()).then_some(&groups), name, test.project.as_ref()];
    parts.into_iter().flatten().map(|part| slugify(part)).collect::<Vec<_>>().join("-")
}
