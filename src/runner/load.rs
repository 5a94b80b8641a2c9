//! Loads scripts, each with its own project, and lists their tests.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::discover::{DiscoveredFile, find_scripts};
use super::environment::create_session;
use super::loaded_script::LoadedScript;
use super::project_secrets::register_project_secrets;
use super::run::Run;
use super::settings::Settings;
use super::threads::{get_core_count, join_thread, spawn_script_thread};
use crate::config::{CONFIG_FILE, Project};
use crate::error::{Error, Result};
use crate::event::{Diagnostic, Emitter};
use crate::files::{DATA_DIRECTORY, format_relative_path};
use crate::script::{Interpreter, ScriptOrigin, find_warnings};

/// Timeout for the code outside `test` blocks. It only prepares data, so exceeding this indicates
/// an infinite loop.
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_SINGLE_THREAD_FILES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum LoadPurpose {
    Run,
    /// The script runs before other tests.
    Setup,
    /// The script runs after other tests.
    Teardown,
    /// No test runs, so secrets may be unset.
    Check,
    /// Like `Check`, after each edit in an editor. The project's other scripts are not read.
    Edit,
}

/// Loads the scripts under `paths`, excluding modules.
pub fn load_paths(
    run: &Arc<Run>,
    paths: &[impl AsRef<Path>],
    purpose: LoadPurpose,
) -> Result<Vec<Arc<LoadedScript>>, Box<Diagnostic>> {
    let files = find_scripts(&run.settings.directory, paths)?;
    let scripts = load_files(run, files.iter().map(|file| &*file.path), purpose)?;
    Ok(exclude_modules(&scripts, &files))
}

pub fn load_files<'a>(
    run: &Arc<Run>,
    paths: impl IntoIterator<Item = &'a Path>,
    purpose: LoadPurpose,
) -> Result<Vec<Arc<LoadedScript>>, Box<Diagnostic>> {
    let origins = paths.into_iter().map(|path| ScriptOrigin { path: path.into(), text: None });
    load_origins(run, &origins.collect::<Vec<_>>(), purpose)
}

/// Loads the setup or teardown scenario at `path`, for the tests of the project `project_name`.
pub fn load_scenario(
    run: &Arc<Run>,
    path: &Path,
    project_name: Option<&str>,
    purpose: LoadPurpose,
) -> Result<Arc<LoadedScript>, Box<Diagnostic>> {
    let origins = [ScriptOrigin { path: path.into(), text: None }];
    let projects = load_projects(&run.settings, &origins)?;
    Ok(load_scripts(run, &origins, projects, |_| vec![project_name.map(Into::into)], purpose)?
        .remove(0))
}

/// Returns one script for each origin and each of its selected projects, in that order.
pub fn load_origins(
    run: &Arc<Run>,
    origins: &[ScriptOrigin],
    purpose: LoadPurpose,
) -> Result<Vec<Arc<LoadedScript>>, Box<Diagnostic>> {
    let (projects, selected_names) =
        (load_projects(&run.settings, origins)?, &run.settings.project_names);
    check_project_names(&projects, selected_names)?;
    let list_names = |project: &Project| {
        let names = project.named_projects.iter().map(|named| named.name.clone());
        match (project.named_projects.is_empty(), selected_names.is_empty()) {
            (true, true) => vec![None],
            (_, true) => names.map(Some).collect(),
            (_, false) => names.filter(|name| selected_names.contains(name)).map(Some).collect(),
        }
    };
    load_scripts(run, origins, projects, list_names, purpose)
}

fn check_project_names(projects: &[Arc<Project>], selected_names: &[String]) -> Result<()> {
    let named_projects = projects.iter().flat_map(|project| &project.named_projects);
    let names: BTreeSet<_> = named_projects.map(|named| named.name.as_str()).collect();
    let Some(unknown_name) = selected_names.iter().find(|name| !names.contains(name.as_str()))
    else {
        return Ok(());
    };
    let help = match names.is_empty() {
        true => format!("Declare it in {CONFIG_FILE} as `[projects.{unknown_name}]`."),
        false => format!("The projects are: {}.", Vec::from_iter(names).join(", ")),
    };
    Err(Error::script(format!("There is no project \"{unknown_name}\".")).with_help(help))
}

/// Loads `origins` in parallel. `list_names` returns the projects to list a file's tests with.
fn load_scripts(
    run: &Arc<Run>,
    origins: &[ScriptOrigin],
    projects: Vec<Arc<Project>>,
    list_names: impl Fn(&Project) -> Vec<Option<String>> + Copy + Send,
    purpose: LoadPurpose,
) -> Result<Vec<Arc<LoadedScript>>, Box<Diagnostic>> {
    let inputs: Vec<_> = origins.iter().zip(projects).collect();
    let chunk_size = match inputs.len() {
        ..=MAX_SINGLE_THREAD_FILES => MAX_SINGLE_THREAD_FILES,
        file_count => file_count.div_ceil(get_core_count()),
    };
    let load_chunk = move |chunk: &[(&ScriptOrigin, Arc<Project>)]| {
        let interpreter = Interpreter::new(&run.settings.extensions);
        let scripts = chunk.iter().flat_map(|(origin, project)| {
            let mut has_failed = false;
            let scripts = (list_names(project).into_iter())
                .map(|name| load_script(run, &interpreter, origin, project, name, purpose));
            // A file that does not load is reported once.
            scripts.filter(move |script| {
                script.test_list.is_ok() || !std::mem::replace(&mut has_failed, true)
            })
        });
        scripts.map(Arc::new).collect::<Vec<_>>()
    };
    let scripts = std::thread::scope(|scope| {
        let threads = inputs
            .chunks(chunk_size)
            .map(|chunk| spawn_script_thread(scope, move || load_chunk(chunk)));
        let threads: Vec<_> = threads.collect::<Result<_>>()?;
        Result::<Vec<_>>::Ok(threads.into_iter().flat_map(join_thread).collect())
    })?;
    // After the loaded scripts, so that their names label the placeholders.
    if purpose != LoadPurpose::Edit {
        register_project_secrets(&scripts, &run.secrets);
    }
    Ok(scripts)
}

/// Returns the project of each origin, or without origins, that of the working directory. Each
/// project is loaded once.
fn load_projects(
    settings: &Settings,
    origins: &[ScriptOrigin],
) -> Result<Vec<Arc<Project>>, Box<Diagnostic>> {
    let Settings { directory, environment, overrides, .. } = settings;
    let confinement = &settings.extensions.confinement;
    let load_project =
        |root: &Path| Project::load(root, directory, environment, overrides).map(Arc::new);
    if origins.is_empty() {
        // An invalid option takes precedence over "No tests found".
        return Ok(vec![load_project(Project::find_root(directory, directory))?]);
    }
    let (mut roots, mut projects) = (BTreeMap::new(), BTreeMap::new());
    let get_project = |origin: &'_ ScriptOrigin| {
        confinement.check_path(&origin.path)?;
        let parent = origin.path.parent().unwrap_or(directory);
        let root = roots.entry(parent.to_owned());
        let root: &PathBuf = root.or_insert_with(|| Project::find_root(parent, directory).into());
        if !projects.contains_key(root) {
            // A page chooses the names and contents of downloads, and a configuration runs commands.
            let relative_root = root.strip_prefix(directory).unwrap_or(root);
            if confinement.is_enabled() && relative_root.iter().any(|name| name == DATA_DIRECTORY) {
                let message = format!("A project inside {DATA_DIRECTORY} cannot be loaded.");
                return Err(Error::script(message).into());
            }
            projects.insert(root.clone(), load_project(root)?);
        }
        Ok(projects[root].clone())
    };
    origins.iter().map(get_project).collect()
}

fn load_script(
    run: &Arc<Run>,
    interpreter: &Interpreter,
    origin: &ScriptOrigin,
    project: &Arc<Project>,
    project_name: Option<String>,
    purpose: LoadPurpose,
) -> LoadedScript {
    let directory = &run.settings.directory;
    let (program, sources, source_paths, errors) = match interpreter.load_program(origin, directory)
    {
        Ok(program) => {
            let sources = program.sources.clone();
            let source_paths = sources.paths().map(Into::into).collect();
            (Some(Rc::new(program)), sources, source_paths, Vec::new())
        }
        Err(error) => (None, error.sources, error.paths, error.diagnostics),
    };
    // Secrets are registered before any output, so that no source excerpt leaks one.
    sources.register_secrets(&project.environment, &run.secrets);
    let redact_all = |diagnostics: Vec<Diagnostic>| {
        diagnostics.into_iter().map(|diagnostic| diagnostic.into_redacted(&run.secrets)).collect()
    };
    let mut script = LoadedScript {
        path: origin.path.clone(),
        name: format_relative_path(&origin.path, directory),
        project: project.clone(),
        options: project.get_options(project_name.as_deref()).clone(),
        project_name,
        sources,
        source_paths,
        test_list: Err(redact_all(errors)),
        warnings: Vec::new(),
    };
    tracing::debug!(script = script.name, project = %project.root.display(), "loading script");
    if matches!(purpose, LoadPurpose::Setup | LoadPurpose::Teardown) {
        (script.options.run.setup, script.options.run.teardown) = Default::default();
    }
    if purpose == LoadPurpose::Setup {
        // A setup scenario creates the initial state of other tests, so it cannot depend on it.
        script.options.browser.state = None;
    }
    let Some(program) = program else { return script };
    let mut session = create_session(run, &script, None, Emitter::new(run.secrets.clone(), drop));
    let timeout = script.options.run.test_timeout.min(LISTING_TIMEOUT);
    session.config_mut().deadline = session.config().deadline.with_timeout(timeout);
    let is_check = matches!(purpose, LoadPurpose::Check | LoadPurpose::Edit);
    script.test_list = interpreter.list_tests(&program, project, session, is_check);
    match &script.test_list {
        _ if is_check => script.warnings = redact_all(find_warnings(&program)),
        Ok(list) if list.opens_pages && !list.is_module => {
            run.prelaunch_browser(list.file_options(), project);
        }
        _ => {}
    }
    script
}

/// Excludes the scripts that contain only declarations, and those that another script imports.
pub fn exclude_modules(
    scripts: &[Arc<LoadedScript>],
    files: &[DiscoveredFile],
) -> Vec<Arc<LoadedScript>> {
    let explicit_paths: HashSet<_> =
        files.iter().filter(|file| file.is_explicit).map(|file| &file.path).collect();
    let imported_paths: HashSet<_> =
        scripts.iter().flat_map(|script| script.source_paths.iter().skip(1)).collect();
    let is_runnable = |script: &&Arc<LoadedScript>| {
        let is_entry_point =
            explicit_paths.contains(&script.path) || !imported_paths.contains(&script.path);
        match &script.test_list {
            Ok(list) => !list.is_module && is_entry_point,
            // The importer reports the same error, unless the imports are cyclic.
            Err(_) => is_entry_point || script.source_paths.len() > 1,
        }
    };
    scripts.iter().filter(is_runnable).cloned().collect()
}
