//! The functions that an embedder adds to scripts, and the capabilities that it denies.

use std::sync::Arc;

use serde_json::Value;

use super::module_path::UnsavedTexts;
use crate::commands::Session;
use crate::config::{AgentOptions, Options, Project, Setting};
use crate::confinement::Confinement;
use crate::error::{Error, Result};
use crate::event::Location;

/// A capability that an embedder can deny to scripts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// Starting processes: `exec`, and the options that set an executable or its arguments.
    Exec,
    /// Reading local files: `read_*`, `upload`, `file:` URLs, imports other than `std/`, and the
    /// options that name a file to serve or run.
    Files,
    /// The `http` function.
    Http,
}

type HostFunctionBody = dyn Fn(&[Value]) -> Result<Value> + Send + Sync;

/// What a call of `pause` passes to its handler.
pub struct PauseRequest {
    pub session: Session,
    pub project: Arc<Project>,
    pub extensions: Extensions,
    pub location: Location,
}

/// Blocks while the test is paused, and returns the request's session.
pub type PauseHandler = Arc<dyn Fn(PauseRequest) -> (Session, Result<()>) + Send + Sync>;

#[derive(Clone)]
pub struct HostFunction {
    pub name: String,
    pub parameter_count: usize,
    pub body: Arc<HostFunctionBody>,
}

#[derive(Clone, Default)]
pub struct Extensions {
    pub(super) functions: Vec<HostFunction>,
    denied: Vec<Capability>,
    pub confinement: Confinement,
    pub unsaved_texts: UnsavedTexts,
    /// Without one, `pause` is an error.
    pub pause_handler: Option<PauseHandler>,
}

impl Extensions {
    pub fn add_function(
        &mut self,
        name: &str,
        parameter_count: usize,
        body: Arc<HostFunctionBody>,
    ) {
        self.functions.push(HostFunction { name: name.into(), parameter_count, body });
    }

    pub fn deny(&mut self, capability: Capability) {
        self.denied.push(capability);
    }

    /// Returns an error if `capability` is denied. `operation` is the subject of its message.
    pub(super) fn check_allowed(&self, capability: Capability, operation: &str) -> Result<()> {
        let action = match capability {
            _ if !self.denied.contains(&capability) => return Ok(()),
            Capability::Exec => "start programs",
            Capability::Files => "read files",
            Capability::Http => "call `http`",
        };
        Err(Error::script(format!(
            "{operation} is denied: scripts may not {action} in this runner."
        )))
    }

    /// Returns an error if changing the options from `old` to `new` requires a denied capability.
    pub(super) fn check_options_allowed(&self, old: &Options, new: &Options) -> Result<()> {
        let (old_server, new_server) = (&old.run.web_server, &new.run.web_server);
        let changes = [
            (old_server.command.is_some() && old_server.cwd != new_server.cwd)
                .then_some((Capability::Exec, "web_server")),
            (old_server.command != new_server.command).then_some((Capability::Exec, "web_server")),
            (old.browser.browser_path != new.browser.browser_path)
                .then_some((Capability::Exec, "browser_path")),
            (old.browser.browser_args != new.browser.browser_args)
                .then_some((Capability::Exec, "browser_args")),
            (old.browser.environment != new.browser.environment)
                .then_some((Capability::Exec, "environment")),
            (old.sandbox != new.sandbox).then_some((Capability::Exec, "keep_alive")),
            (old.machine != new.machine).then_some((Capability::Exec, "ip")),
            (old.browser.remote != new.browser.remote).then_some((Capability::Http, "connect")),
            (old_server.dir != new_server.dir).then_some((Capability::Files, "web_server")),
            (old.cache.cache_dir != new.cache.cache_dir)
                .then_some((Capability::Files, "cache_dir")),
            (old.run.setup != new.run.setup).then_some((Capability::Files, "setup")),
            (old.run.teardown != new.run.teardown).then_some((Capability::Files, "teardown")),
        ];
        let mut changes = changes.into_iter().flatten();
        changes.try_for_each(|(capability, key)| {
            self.check_allowed(capability, &format!("Setting `{key}`"))
        })?;
        self.check_paths_confined(old, new)?;
        self.check_prompts_allowed(&old.agent, &new.agent)
    }

    /// Returns an error if a path that `new` adds to `old` violates the confinement.
    pub(super) fn check_paths_confined<T: Setting>(&self, old: &T, new: &T) -> Result<()> {
        let old_paths = old.list_paths();
        let mut added_paths = new.list_paths().into_iter().filter(|path| !old_paths.contains(path));
        added_paths.try_for_each(|path| self.confinement.check_path(path))
    }

    /// Returns an error if `new` changes a prompt file and file access is denied.
    pub(super) fn check_prompts_allowed(
        &self,
        old: &AgentOptions,
        new: &AgentOptions,
    ) -> Result<()> {
        if old.controller_prompt == new.controller_prompt && old.judge_prompt == new.judge_prompt {
            return Ok(());
        }
        self.check_paths_confined(old, new)?;
        self.check_allowed(Capability::Files, "Setting a prompt file")
    }
}
