//! The execution order of a run. Projects run one after another, each with its setup scenarios
//! first, then its serial groups in parallel, and then its teardown scenarios.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::fixtures::FixtureScheduler;
use super::job::{Job, SerialGroup, create_jobs};
use super::load::{LoadPurpose, load_scenario};
use super::loaded_script::LoadedScript;
use super::ordering::{retain_shard, shuffle_groups, sort_by_duration};
use super::run::Run;
use super::selection::Selection;
use super::threads::get_core_count;
use crate::event::{Diagnostic, ShardInfo, TestId};

pub struct Plan {
    pub phases: Vec<Phase>,
    pub fixtures: FixtureScheduler,
    pub worker_count: usize,
    pub selection: Selection,
    pub shard: Option<ShardInfo>,
    /// Reported after the last test.
    pub notices: Vec<Diagnostic>,
}

/// The jobs of one project.
#[derive(Default)]
pub struct Phase {
    pub setup_jobs: SerialGroup,
    pub groups: Vec<SerialGroup>,
    pub teardown_jobs: SerialGroup,
}

impl Plan {
    pub fn new(
        run: &Arc<Run>,
        scripts: &[Arc<LoadedScript>],
        selection: &Selection,
    ) -> Result<Self, Box<Diagnostic>> {
        Self::from_groups(run, scripts, selection, select_groups(run, scripts, selection))
    }

    /// Plans `groups`, which are a subset of those that `selection` matches, in their given order.
    pub fn from_groups(
        run: &Arc<Run>,
        scripts: &[Arc<LoadedScript>],
        selection: &Selection,
        groups: Vec<SerialGroup>,
    ) -> Result<Self, Box<Diagnostic>> {
        let phases = split_by_project(groups).map(|groups| Phase::new(run, groups));
        let mut phases = phases.collect::<Result<Vec<_>, _>>()?;
        let (mut fixtures, mut slugs) = (FixtureScheduler::default(), HashSet::new());
        let mut assign_index = |job: &mut Job| {
            job.index = slugs.len();
            while !slugs.insert(job.slug.clone()) {
                job.slug = format!("{}-{}", job.slug, job.index + 1);
            }
        };
        for job in phases.iter_mut().flat_map(Phase::list_jobs_in_result_order) {
            assign_index(job);
            fixtures.register_job(job);
        }
        fixtures.iter_hook_jobs().for_each(assign_index);

        let requested_workers = scripts.first().and_then(|script| script.options.run.workers);
        let worker_count = match phases.iter().map(|phase| phase.groups.len()).max() {
            None | Some(0 | 1) => 1,
            Some(group_count) => requested_workers
                .map_or_else(get_core_count, |count| count.get() as usize)
                .min(group_count),
        };
        let mut shard = None;
        if let Some(selected_shard) = selection.shard {
            let unsharded_plan =
                Self::new(run, scripts, &Selection { shard: None, ..selection.clone() })?;
            shard = Some(ShardInfo {
                number: selected_shard.index + 1,
                count: selected_shard.count,
                suite: unsharded_plan.into_tests(),
            });
        }
        let test_lists = scripts.iter().flat_map(|script| &script.test_list);
        let mut notices: Vec<_> = test_lists.flat_map(|list| list.warnings.clone()).collect();
        // Each project's listing repeats a file's warnings.
        let mut locations = HashSet::new();
        notices.retain(|notice| locations.insert(notice.location().map(ToString::to_string)));
        Ok(Self { phases, fixtures, worker_count, selection: selection.clone(), shard, notices })
    }

    /// Excludes the `before_all` and `after_all` hooks.
    pub fn count_jobs(&self) -> usize {
        let groups = self
            .phases
            .iter()
            .flat_map(|phase| phase.groups.iter().chain([&phase.setup_jobs, &phase.teardown_jobs]));
        groups.map(Vec::len).sum()
    }

    /// Returns the jobs of the tests, and those of the `setup` and `teardown` scenarios.
    pub fn list_tests_and_scenarios(&self) -> (Vec<&Job>, Vec<&Job>) {
        let tests = self.phases.iter().flat_map(|phase| phase.groups.iter().flatten());
        let scenarios = (self.phases.iter())
            .flat_map(|phase| phase.setup_jobs.iter().chain(&phase.teardown_jobs));
        (tests.collect(), scenarios.collect())
    }

    /// Returns the tests in result order.
    fn into_tests(mut self) -> Vec<TestId> {
        let jobs = self.phases.iter_mut().flat_map(Phase::list_jobs_in_result_order);
        jobs.map(|job| job.test.clone()).collect()
    }
}

impl Phase {
    /// Adds the setup and teardown scenarios that `groups` name, and removes them from `groups`.
    fn new(run: &Arc<Run>, mut groups: Vec<SerialGroup>) -> Result<Self, Box<Diagnostic>> {
        let project_name = groups[0][0].script.project_name.clone();
        let (mut phase, mut paths) = (Self::default(), HashSet::new());
        for path in groups.iter().flatten().flat_map(Job::get_setup_paths) {
            phase.add_setup_jobs(run, &path, project_name.as_deref(), &mut paths)?;
        }
        let jobs = groups.iter().flatten().chain(&phase.setup_jobs);
        for path in jobs.flat_map(Job::get_teardown_paths).collect::<Vec<_>>() {
            if paths.insert(path.clone()) {
                let script =
                    load_scenario(run, &path, project_name.as_deref(), LoadPurpose::Teardown)?;
                phase.teardown_jobs.extend(create_jobs(&script, &run.secrets));
            }
        }
        remove_scenarios(&mut groups, &paths);
        Ok(Self { groups, ..phase })
    }

    /// Appends the jobs of the setup scenario at `path`, after those of its own setup scenarios.
    fn add_setup_jobs(
        &mut self,
        run: &Arc<Run>,
        path: &Path,
        project_name: Option<&str>,
        visited_paths: &mut HashSet<PathBuf>,
    ) -> Result<(), Box<Diagnostic>> {
        if visited_paths.insert(path.into()) {
            let script = load_scenario(run, path, project_name, LoadPurpose::Setup)?;
            let jobs = create_jobs(&script, &run.secrets);
            for dependency in jobs.iter().flat_map(Job::get_setup_paths) {
                self.add_setup_jobs(run, &dependency, project_name, visited_paths)?;
            }
            self.setup_jobs.extend(jobs);
        }
        Ok(())
    }

    fn list_jobs_in_result_order(&mut self) -> impl Iterator<Item = &mut Job> {
        let mut test_jobs: Vec<_> = self.groups.iter_mut().flatten().collect();
        test_jobs.sort_by_key(|job| (job.index, job.test.repeat));
        self.setup_jobs.iter_mut().chain(test_jobs).chain(&mut self.teardown_jobs)
    }
}

/// Returns the tests that `selection` matches in the order in which they start, without their setup
/// and teardown scenarios.
pub fn list_jobs(run: &Run, scripts: &[Arc<LoadedScript>], selection: &Selection) -> Vec<Job> {
    let mut groups = select_groups(run, scripts, selection);
    remove_own_scenarios(&mut groups);
    split_by_project(groups).flatten().flatten().collect()
}

/// Groups the tests that match `selection`, without adding their setup and teardown scenarios.
pub fn select_groups(
    run: &Run,
    scripts: &[Arc<LoadedScript>],
    selection: &Selection,
) -> Vec<SerialGroup> {
    // A file that fails to load may contain a matching test.
    let is_selected = |job: &Job| job.group.is_none() || selection.matches_grep(&job.test);
    let mut jobs: Vec<_> =
        scripts.iter().flat_map(|script| create_jobs(script, &run.secrets)).collect();
    // A scenario can still be run by itself, or because it has failed.
    if selection.only.is_none() && scripts.iter().any(|script| script.path != scripts[0].path) {
        let scenario_paths = list_reserved_scenarios(scripts, &jobs);
        jobs.retain(|job| !scenario_paths.contains(&job.script.path));
    }
    let (mut groups, mut indices_by_key) = (Vec::<SerialGroup>::new(), HashMap::new());
    for (index, job) in jobs.into_iter().filter(is_selected).enumerate() {
        let key = job.get_schedule_key();
        let group_index =
            key.map_or(groups.len(), |key| *indices_by_key.entry(key).or_insert(groups.len()));
        groups.resize_with(groups.len().max(group_index + 1), SerialGroup::new);
        groups[group_index].push(Job { index, ..job });
    }
    if let Some(shard) = selection.shard {
        // A scenario runs in every shard that needs it, so it must not count towards one.
        if selection.timings.is_some() {
            remove_own_scenarios(&mut groups);
        }
        retain_shard(&mut groups, shard, selection.timings.as_deref());
    }
    // A test in a serial group depends on the preceding tests, so its whole group is selected.
    groups.retain(|group| {
        group.iter().any(|job| selection.matches_only(&job.test) || job.group.is_none())
    });
    let repeated_groups = (2..=selection.repeat).flat_map(|repeat| {
        let loaded_groups = groups.iter().filter(|group| group[0].group.is_some());
        loaded_groups
            .map(move |group| group.iter().map(|job| job.clone_for_repeat(repeat)).collect())
    });
    let repeated_groups: Vec<SerialGroup> = repeated_groups.collect();
    groups.extend(repeated_groups);
    match (selection.shuffle_seed, &selection.timings) {
        (Some(seed), _) => shuffle_groups(&mut groups, seed),
        (None, Some(timings)) => sort_by_duration(&mut groups, timings),
        (None, None) => {}
    }
    groups
}

/// Returns the groups of each project, in the order in which the projects are declared.
fn split_by_project(groups: Vec<SerialGroup>) -> impl Iterator<Item = Vec<SerialGroup>> {
    let (mut phases, mut indices_by_name) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    for group in groups {
        let LoadedScript { project, project_name, .. } = &*group[0].script;
        // The projects of several configuration files share a phase if they have the same name.
        let index = *indices_by_name.entry(project_name.clone()).or_insert_with(|| {
            project
                .named_projects
                .iter()
                .position(|named| Some(&named.name) == project_name.as_ref())
        });
        phases.entry((index, project_name.clone())).or_default().push(group);
    }
    phases.into_values()
}

/// Returns the scenarios that must not run among the tests even if no selected test names them:
/// every teardown, and the setup of each project.
fn list_reserved_scenarios(scripts: &[Arc<LoadedScript>], jobs: &[Job]) -> HashSet<PathBuf> {
    let projects = scripts.iter().flat_map(|script| &script.project.named_projects);
    let project_paths: HashSet<_> = projects
        .flat_map(|project| project.options.run.setup.iter().chain(&project.options.run.teardown))
        .collect();
    let project_paths = project_paths.into_iter().flat_map(dunce::canonicalize);
    jobs.iter().flat_map(Job::get_teardown_paths).chain(project_paths).collect()
}

/// Removes the setup and teardown scenarios that the tests of `groups` name.
fn remove_own_scenarios(groups: &mut Vec<SerialGroup>) {
    let jobs = groups.iter().flatten();
    let paths =
        jobs.flat_map(|job| job.get_setup_paths().chain(job.get_teardown_paths())).collect();
    remove_scenarios(groups, &paths);
}

fn remove_scenarios(groups: &mut Vec<SerialGroup>, paths: &HashSet<PathBuf>) {
    groups.iter_mut().for_each(|group| group.retain(|job| !paths.contains(&job.script.path)));
    groups.retain(|group| !group.is_empty());
}
