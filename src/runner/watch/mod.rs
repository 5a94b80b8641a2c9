//! Watch mode: reruns the scripts that each save affects, reusing the browser.

mod changed_tests;
mod directory_watcher;
mod event_queue;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use changed_tests::{ChangedTests, build_key};
use directory_watcher::{Change, ChangeKind, DirectoryWatcher};
use event_queue::{EventQueue, Message};
pub use event_queue::{RequestSender, WatchRequest};

use super::api::Runner;
use super::discover::{find_scripts, resolve_roots};
use super::last_failed::{TestSet, update_failed_tests};
use super::load::{LoadPurpose, exclude_modules, load_files};
use super::loaded_script::LoadedScript;
use super::plan::{Plan, list_jobs, select_groups};
use super::run::Run;
use crate::config::{CONFIG_FILE, Project, WebServer};
use crate::error::{Error, Result};
use crate::event::{Diagnostic, Level};
use crate::report::format_count;
use crate::script::TestList;

/// An event between the runs of a [`Watch`].
pub enum WatchEvent<'a> {
    /// These files changed, and a run follows.
    Changed(&'a [PathBuf]),
    /// The run could not start. Watching continues.
    Error(&'a Diagnostic),
    Waiting,
}

pub struct Watch {
    runner: Runner,
    paths: Vec<PathBuf>,
    queue: EventQueue,
    watcher: DirectoryWatcher,
    /// The last loaded version of each discovered script, for each of its projects.
    scripts: BTreeMap<PathBuf, Vec<Arc<LoadedScript>>>,
    /// The version of each script in its last uninterrupted run, by path and project name.
    tested_scripts: BTreeMap<(PathBuf, Option<String>), Arc<LoadedScript>>,
    failed_tests: TestSet,
}

/// The work for the next run. It is retained if a newer save interrupts that run.
#[derive(Default)]
struct PendingRun {
    runs_all: bool,
    runs_failed: bool,
    /// The tests that the live page asked to run.
    requested_tests: TestSet,
    changes: Vec<Change>,
}

enum RunOutcome {
    Finished,
    Interrupted,
    NoAffectedScripts,
}

impl Watch {
    /// `output_paths` are the files and directories that reporters write. They trigger no run.
    pub fn new(runner: Runner, paths: &[PathBuf], output_paths: Vec<PathBuf>) -> Result<Self> {
        let paths = resolve_roots(runner.directory(), paths)?;
        let (queue, mut watcher) = EventQueue::new(runner.cancel_token().clone(), output_paths)?;
        watcher.watch_directory(runner.directory())?;
        for path in &paths {
            let directory = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
            watcher.watch_tree(directory)?;
            watcher.watch_directory(Project::find_root(directory, runner.directory()))?;
            // `git checkout` may delete and recreate `directory` and its ancestors.
            for ancestor in
                directory.ancestors().filter(|path| path.starts_with(runner.directory()))
            {
                watcher.watch_directory(ancestor)?;
            }
        }
        let sender = queue.request_sender();
        runner.services().preview.set_rerun_handler(move |request| sender.send_rerun(request));
        let (scripts, tested_scripts, failed_tests) = Default::default();
        Ok(Self { runner, paths, queue, watcher, scripts, tested_scripts, failed_tests })
    }

    /// Returns a handle that sends a [`WatchRequest`] from any thread.
    pub fn request_sender(&self) -> RequestSender {
        self.queue.request_sender()
    }

    /// Runs all scripts, then reruns on each save until [`WatchRequest::Quit`] or cancellation.
    pub fn run(mut self, mut on_event: impl FnMut(WatchEvent)) -> Result<()> {
        let mut pending = PendingRun { runs_all: true, ..PendingRun::default() };
        loop {
            let outcome = self.run_pending(&pending, &mut on_event).unwrap_or_else(|error| {
                self.runner.services().preview.show_error(&error);
                on_event(WatchEvent::Error(&error));
                RunOutcome::Finished
            });
            match outcome {
                RunOutcome::Interrupted => {}
                RunOutcome::NoAffectedScripts => {
                    // A requested scenario may be outside the watched paths.
                    self.runner.services().preview.clear_requests();
                    pending = PendingRun::default();
                }
                RunOutcome::Finished => {
                    pending = PendingRun::default();
                    self.runner.services().browsers.preallocate_page(1);
                    on_event(WatchEvent::Waiting);
                }
            }
            for message in self.queue.receive_batch(&mut self.watcher)? {
                match message {
                    Message::Requested(WatchRequest::Quit) => return Ok(()),
                    Message::Requested(WatchRequest::All) => pending.runs_all = true,
                    Message::Requested(WatchRequest::Failed) => pending.runs_failed = true,
                    Message::TestRequested(test) => {
                        pending.requested_tests.insert((test.file.clone(), test.qualified_name()));
                    }
                    Message::Changed(change, _) => {
                        tracing::debug!(path = %change.path.display(), kind = ?change.kind, "file changed");
                        pending.changes.push(change);
                    }
                }
            }
        }
    }

    fn run_pending(
        &mut self,
        pending: &PendingRun,
        on_event: &mut impl FnMut(WatchEvent),
    ) -> Result<RunOutcome, Box<Diagnostic>> {
        let run = self.runner.create_run_with(self.queue.create_run_token());
        let existing_paths: Vec<_> = self.paths.iter().filter(|path| path.exists()).collect();
        let files = match existing_paths.is_empty() {
            true => Vec::new(),
            false => find_scripts(self.runner.directory(), &existing_paths)?,
        };
        let requested_tests = self.list_requested_tests(pending);
        let needs_run = |path: &&Path| match self.scripts.get(*path) {
            Some(scripts) if !pending.runs_all => scripts.iter().any(|script| {
                requested_tests.iter().any(|(file, _)| *file == script.name)
                    || pending.changes.iter().any(|change| self.is_affected(script, change))
            }),
            _ => true,
        };
        let paths = files.iter().map(|file| &*file.path).filter(needs_run);
        let reloaded_scripts = load_files(&run, paths, LoadPurpose::Run)?;
        for scripts in reloaded_scripts.chunk_by(|left, right| left.path == right.path) {
            scripts.iter().try_for_each(|script| self.watch_dependencies(script))?;
            self.scripts.insert(scripts[0].path.clone(), scripts.into());
        }
        let all_scripts: Vec<_> = files
            .iter()
            .filter_map(|file| self.scripts.get(&file.path))
            .flatten()
            .cloned()
            .collect();
        let reloaded_paths: BTreeSet<_> =
            reloaded_scripts.iter().map(|script| &script.path).collect();
        let test_scripts = exclude_modules(&all_scripts, &files);
        self.update_preview_suite(&run, &test_scripts);
        let mut scripts = test_scripts.clone();
        scripts.retain(|script| reloaded_paths.contains(&script.path));
        if scripts.is_empty() && !pending.runs_all && !pending.runs_failed {
            return Ok(RunOutcome::NoAffectedScripts);
        }

        let changed_paths: BTreeSet<_> =
            pending.changes.iter().map(|change| change.path.clone()).collect();
        if !changed_paths.is_empty() {
            on_event(WatchEvent::Changed(&Vec::from_iter(changed_paths)));
        }
        let plan = self.create_plan(&run, &scripts, pending)?;
        let stale_servers = self.list_stale_servers(&all_scripts, pending);
        let result = self.queue.track_run(|| {
            // A server may write files when it stops.
            stale_servers.iter().for_each(|server| run.services.web_servers.stop_server(server));
            self.runner.execute_plan(&run, plan)
        })?;
        // A script may have started the preview during the run.
        self.update_preview_suite(&run, &test_scripts);
        if result.interrupted {
            return Ok(RunOutcome::Interrupted);
        }
        update_failed_tests(&mut self.failed_tests, &result);
        self.tested_scripts.extend(scripts.into_iter().map(|script| (build_key(&script), script)));
        Ok(RunOutcome::Finished)
    }

    /// Returns the tests that `pending` names individually or as failed.
    fn list_requested_tests(&self, pending: &PendingRun) -> TestSet {
        let failed_tests = self.failed_tests.iter().filter(|_| pending.runs_failed);
        pending.requested_tests.iter().chain(failed_tests).cloned().collect()
    }

    /// Makes the live page list the tests of `scripts`, also those that the next run omits.
    fn update_preview_suite(&self, run: &Run, scripts: &[Arc<LoadedScript>]) {
        if run.services.preview.is_serving() {
            run.services.preview.set_suite(&list_jobs(run, scripts, self.runner.selection()));
        }
    }

    fn create_plan(
        &self,
        run: &Arc<Run>,
        scripts: &[Arc<LoadedScript>],
        pending: &PendingRun,
    ) -> Result<Plan, Box<Diagnostic>> {
        let mut selection = self.runner.selection().clone();
        let has_request = pending.runs_failed || !pending.requested_tests.is_empty();
        if has_request && !pending.runs_all && pending.changes.is_empty() {
            selection.only = Some(self.list_requested_tests(pending));
        }
        let mut changed_tests = ChangedTests::default();
        for script in scripts {
            let Some(tested_script) = self.tested_scripts.get(&build_key(script)) else { continue };
            let is_other_change = |change: &Change| match change.kind {
                ChangeKind::Script => self.is_setup_affected(script, change),
                _ => self.is_affected(script, change),
            };
            let has_other_changes =
                pending.runs_all || has_request || pending.changes.iter().any(is_other_change);
            changed_tests.add_script(tested_script, script, has_other_changes);
        }
        let mut groups = select_groups(run, scripts, &selection);
        let selected_count = groups.iter().flatten().count();
        changed_tests.prioritize_groups(&mut groups);
        let omitted_count = selected_count - groups.iter().flatten().count();
        let mut plan = Plan::from_groups(run, scripts, &selection, groups)?;
        if omitted_count > 0 {
            let message = format!("{} did not run.", format_count(omitted_count, "unchanged test"));
            plan.notices.push(Diagnostic { level: Level::Info, ..Error::script(message).into() });
        }
        Ok(plan)
    }

    /// Returns the servers that may have loaded an older version of a changed file.
    fn list_stale_servers(
        &self,
        scripts: &[Arc<LoadedScript>],
        pending: &PendingRun,
    ) -> Vec<WebServer> {
        let is_stale = |script: &&Arc<LoadedScript>| {
            let is_app_change = |change: &Change| {
                !matches!(change.kind, ChangeKind::Script | ChangeKind::Directory)
                    && self.is_affected(script, change)
            };
            pending.changes.iter().any(is_app_change)
                || self.queue.list_sources_changed_in_run().any(|path| is_app_file(script, path))
        };
        let mut servers: Vec<_> =
            scripts.iter().filter(is_stale).map(|script| get_web_server(script).clone()).collect();
        servers.dedup();
        servers
    }

    fn is_affected(&self, script: &LoadedScript, change: &Change) -> bool {
        match change.kind {
            ChangeKind::Settings => true,
            // The directory may contain a missing module. Discovery finds any new scripts in it.
            ChangeKind::Directory => {
                script.test_list.is_err()
                    || script.source_paths.iter().any(|path| path.starts_with(&change.path))
            }
            ChangeKind::Script => {
                let has_same_name = |path: &PathBuf| path.file_name() == change.path.file_name();
                script.source_paths.contains(&change.path)
                    || script.test_list.is_err() && script.source_paths.iter().any(has_same_name)
                    || self.is_setup_affected(script, change)
            }
            ChangeKind::Code | ChangeKind::Data => is_app_file(script, &change.path),
        }
    }

    fn is_setup_affected(&self, script: &LoadedScript, change: &Change) -> bool {
        list_scenario_paths(script).flat_map(dunce::canonicalize).any(|path| {
            let setup = self.scripts.get(&path).and_then(|scripts| scripts.first());
            path == change.path
                || setup.is_some_and(|setup| setup.source_paths.contains(&change.path))
        })
    }

    fn watch_dependencies(&mut self, script: &LoadedScript) -> Result<()> {
        let paths = script.source_paths.iter().chain(list_scenario_paths(script));
        for directory in paths.filter_map(|path| path.parent()) {
            let directory = dunce::canonicalize(directory).unwrap_or_else(|_| directory.into());
            self.watcher.watch_directory(&directory)?;
        }
        list_app_directories(script).try_for_each(|directory| self.watcher.watch_tree(&directory))
    }
}

/// Returns the `setup` and `teardown` scenarios of the file and its groups.
fn list_scenario_paths(script: &LoadedScript) -> impl Iterator<Item = &PathBuf> {
    let groups = script.test_list.iter().flat_map(|list| &list.groups);
    groups.flat_map(|group| group.options.run.setup.iter().chain(&group.options.run.teardown))
}

fn get_web_server(script: &LoadedScript) -> &WebServer {
    &script.test_list.as_ref().map_or(&script.options, TestList::file_options).run.web_server
}

fn is_app_file(script: &LoadedScript, path: &Path) -> bool {
    list_app_directories(script).any(|directory| path.starts_with(directory))
}

/// Returns the directories that may contain the app's files: the script's own, the project root,
/// `web_server.dir`, `web_server.cwd`, and that of each relative path in `web_server.command`, which
/// may be git-ignored build output.
fn list_app_directories(script: &LoadedScript) -> impl Iterator<Item = PathBuf> {
    let (server, root) = (get_web_server(script), &*script.project.root);
    let project_root = root.join(CONFIG_FILE).is_file().then_some(root);
    let directories =
        [script.path.parent(), project_root, server.dir.as_deref(), server.cwd.as_deref()];
    let words = server.command.iter().flat_map(|command| shell_words::split(command)).flatten();
    let command_directories =
        words.filter(|word| Path::new(word).is_relative()).filter_map(move |word| {
            let path = server.cwd.as_deref().unwrap_or(root).join(word);
            Some(path.parent().filter(|_| path.is_file())?.to_owned())
        });
    let directories =
        directories.into_iter().flatten().map(Path::to_owned).chain(command_directories);
    directories.filter_map(|directory| dunce::canonicalize(directory).ok())
}
