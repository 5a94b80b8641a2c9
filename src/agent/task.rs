//! The state of one `ai()` call, shared by the replayer, the controller and the judge.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::action::{self, Action, ActionError};
use super::allowlist::DomainAllowlist;
use super::host::{AgentHost, recover_from_auth_redirect};
use super::navigation_guard::NavigationGuard;
use super::recording::TREE_VERSION;
use super::store::RecordingStore;
use super::urls;
use super::vars::Vars;
use crate::commands::{
    self, Attempt, CallContext, Command, Poll, Session, Snapshot, SnapshotSource,
};
use crate::config::{AgentOptions, Callback, HealMode, Tier};
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::{Detail, NavigationFilter, Wait};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{ModelClient, PromptContext, PromptInput, Sampling};
use crate::tree::Tree;

const MAX_PROMPT_BYTES: u64 = 1 << 20;

/// Minimum length of a tool result that becomes a variable. A shorter one is too likely to appear
/// on the page by coincidence.
const MIN_TOOL_RESULT_CHARS: usize = 3;

pub struct TaskContext<'a> {
    host: &'a mut dyn AgentHost,
    /// The task, with its placeholders.
    template: &'a str,
    /// The task, with its placeholders expanded.
    task: String,
    options: &'a AgentOptions,
    /// The `vars` option, and the results of the tools called so far.
    vars: Vars,
    /// Recorded values that occur in the app's URLs by coincidence.
    coincidental_vars: Vars,
    /// The earlier of the test's deadline and `max_execution_time`.
    deadline: Deadline,
    allowlist: DomainAllowlist,
    /// `None` until the guard is installed, and on a desktop.
    navigation_guard: Option<NavigationGuard>,
    /// The snapshot taken at the start of the task.
    start_tree: Arc<Tree>,
    /// The number of console errors logged before the task.
    initial_console_error_count: usize,
    /// The number of judge evaluations so far.
    try_count: u32,
    /// The number of actions executed so far, excluding `assert`.
    action_count: u32,
    /// The `tree_version` of the recording being replayed or made.
    tree_version: u32,
}

impl<'a> TaskContext<'a> {
    pub fn new(
        host: &'a mut dyn AgentHost,
        template: &'a str,
        options: &'a AgentOptions,
        vars: Vars,
        deadline: Deadline,
    ) -> Self {
        Self {
            host,
            template,
            task: vars.expand(template),
            options,
            vars,
            coincidental_vars: Vars::default(),
            deadline,
            allowlist: DomainAllowlist::default(),
            navigation_guard: None,
            start_tree: Arc::default(),
            initial_console_error_count: 0,
            try_count: 0,
            action_count: 0,
            tree_version: TREE_VERSION,
        }
    }

    pub fn session(&mut self) -> &mut Session {
        self.host.session()
    }

    pub fn replays(&mut self) -> &mut RecordingStore {
        self.host.replays()
    }

    /// Calls `command` with the session and a context that has the task's deadline.
    pub fn run_command<T>(&mut self, command: impl FnOnce(&mut Session, &CallContext) -> T) -> T {
        let context = self.host.create_context().with_deadline(self.deadline.clone());
        command(self.host.session(), &context)
    }

    pub fn template(&self) -> &'a str {
        self.template
    }

    pub fn task(&self) -> &str {
        &self.task
    }

    pub fn options(&self) -> &'a AgentOptions {
        self.options
    }

    pub fn vars(&self) -> &Vars {
        &self.vars
    }

    pub fn coincidental_vars(&self) -> &Vars {
        &self.coincidental_vars
    }

    pub fn start_tree(&self) -> &Arc<Tree> {
        &self.start_tree
    }

    pub fn try_count(&self) -> u32 {
        self.try_count
    }

    pub fn action_count(&self) -> u32 {
        self.action_count
    }

    pub fn set_tree_version(&mut self, tree_version: u32) {
        self.tree_version = tree_version;
    }

    /// Returns `tree`, with the same indices, as the current recording describes it.
    pub fn get_recorded_view<'t>(&self, tree: &'t Tree) -> Cow<'t, Tree> {
        match self.tree_version {
            0 => Cow::Owned(tree.to_markup_view()),
            _ => Cow::Borrowed(tree),
        }
    }

    pub fn increment_try_count(&mut self) {
        self.try_count += 1;
    }

    pub fn emit_notice(&mut self, text: String) {
        self.session().config().emitter.emit_notice(text);
    }

    pub fn get_auth_redirect_count(&mut self) -> u32 {
        self.session().auth_redirects.redirect_count()
    }

    /// Takes the start snapshot, and builds the allowlist from its URL.
    pub fn initialize(&mut self) -> Result<()> {
        self.start_tree = self.take_snapshot(Wait::Ready)?.tree;
        let base_url =
            self.run_command(|session, context| session.drivers.get_base_url(context))?;
        let words =
            self.task.split_whitespace().map(|word| word.trim_matches(['"', '\'', ',', '.']));
        let urls = words.filter(|word| word.starts_with("http")).chain([&*self.start_tree.url]);
        let app_urls = urls.filter_map(|url| Url::parse(url).ok()).chain(base_url).collect();
        self.allowlist = DomainAllowlist::new(&self.options.allowed_domains, app_urls);
        self.initial_console_error_count = self.get_console_errors()?.len();
        let patterns =
            self.session().options().wait.app_profile.auth.identity_provider_patterns.clone();
        let guard = NavigationGuard::default();
        let filter = guard.create_filter(self.allowlist.clone(), patterns);
        self.navigation_guard = self.set_navigation_filter(Some(filter))?.then_some(guard);
        Ok(())
    }

    /// Removes the navigation guard, and reports a blocked navigation that no action accounted for.
    pub fn finish(&mut self) {
        if let Some(url) = self.take_blocked_url() {
            self.emit_notice(format!(
                "Blocked a navigation to {url}. To allow it, add its host to `allowed_domains`."
            ));
        }
        if self.navigation_guard.take().is_some() {
            // It fails only if the browser is lost, which the next step reports.
            let _ = self.set_navigation_filter(None);
        }
    }

    pub fn take_blocked_url(&self) -> Option<Url> {
        self.navigation_guard.as_ref()?.take_blocked_url()
    }

    /// Returns whether the driver is a browser.
    fn set_navigation_filter(&mut self, filter: Option<NavigationFilter>) -> Result<bool> {
        let context = self.host.create_context();
        commands::set_navigation_filter(self.host.session(), &context, filter)
    }

    /// Calls `operation`, which runs the script's own code, with the navigation guard suspended.
    fn run_unguarded<T>(&mut self, operation: impl FnOnce(&mut dyn AgentHost) -> T) -> T {
        self.navigation_guard.clone().unwrap_or_default().run_suspended(|| operation(self.host))
    }

    /// Replaces the start snapshot with one of the settled page.
    pub fn settle_start_tree(&mut self) -> Result<()> {
        self.start_tree = self.take_snapshot(Wait::Settled)?.tree;
        Ok(())
    }

    /// Finds the values of `recorded_vars` that are still in the start URL, such as `admin` in
    /// `/admin/`. Their placeholders in recorded URLs may be coincidental.
    pub fn detect_coincidental_vars(
        &mut self,
        recorded_vars: impl Iterator<Item = (String, String)>,
    ) {
        let start_url = self.normalize_url(&self.start_tree.url.clone());
        let is_in_url = |var: &(String, String)| Vars::new([var.clone()]).has_value_in(&start_url);
        self.coincidental_vars = Vars::new(recorded_vars.filter(is_in_url));
    }

    /// Takes a snapshot, signing in again first if the app redirected to its identity provider.
    pub fn take_snapshot(&mut self, wait: Wait) -> Result<Snapshot> {
        loop {
            match self
                .run_command(|session, context| session.take_snapshot(context, wait, Detail::Plain))
            {
                Ok(snapshot) => return Ok(snapshot),
                Err(error) => self.run_unguarded(|host| recover_from_auth_redirect(host, error))?,
            }
        }
    }

    /// Calls `evaluate` on a snapshot taken after `first_wait` and then on new ones, until it is ready.
    pub fn retry_until<T>(
        &mut self,
        first_wait: Wait,
        timeout: Duration,
        evaluate: impl FnMut(&mut Self, &mut Attempt) -> Result<Poll<T>>,
    ) -> Result<T> {
        let context = self.host.create_context().with_deadline(self.deadline.clone());
        let (deadline, first_snapshot) =
            (get_instant_after(timeout), self.take_snapshot(first_wait)?);
        commands::retry_until(self, &context, first_snapshot, deadline, evaluate)
    }

    /// Takes a settled snapshot. With `criteria`, which may depend on an absence, it also waits up to
    /// `assert_timeout` for an idle page.
    pub fn take_result_snapshot(&mut self) -> Result<Snapshot> {
        let (timeout, has_criteria) =
            (self.session().options().run.assert_timeout, !self.options.criteria.is_empty());
        self.retry_until(Wait::Settled, timeout, |_, attempt| {
            let wait = attempt.get_idle_wait().filter(|_| has_criteria);
            Ok(wait.map_or_else(|| Poll::Ready(attempt.snapshot.clone()), Poll::Retry))
        })
    }

    /// Returns the first console error logged since the task started.
    pub fn find_new_console_error(&mut self) -> Result<Option<String>> {
        Ok(self.get_console_errors()?.into_iter().nth(self.initial_console_error_count))
    }

    fn get_console_errors(&mut self) -> Result<Vec<String>> {
        self.run_command(|session, context| {
            let driver = session.drivers.get_driver(context)?;
            Ok(driver.page().map(|page| page.get_console_errors()).unwrap_or_default())
        })
    }

    /// Returns `url` in the form that recordings and the loop detector compare.
    pub fn normalize_url(&mut self, url: &str) -> String {
        let session = self.session();
        let volatile_params = &session.options().wait.app_profile.volatile_params;
        urls::normalize_url(url, volatile_params, &session.config().script_directory)
    }

    /// Authorizes and executes `action`. `tree` is the current snapshot.
    pub fn execute_action(
        &mut self,
        action: &Action,
        tree: &Arc<Tree>,
    ) -> Result<Value, ActionError> {
        let mut action = action.clone();
        self.authorize_action(&mut action, tree)?;
        let tool = self.options.actions.0.iter().find(|tool| tool.name == action.command);
        let result = match tool.and_then(|tool| tool.run.as_ref()) {
            Some(function) => self.run_tool(&action, function),
            None => self.run_command(|session, context| action.execute(session, context)),
        };
        match result {
            Ok(value) => {
                self.action_count += u32::from(action.command != "assert");
                Ok(value)
            }
            // The caller's next snapshot shows whether the action ran before an auth redirect.
            Err(error) => {
                self.run_unguarded(|host| recover_from_auth_redirect(host, error))?;
                Ok(Value::Null)
            }
        }
    }

    /// Refuses unknown commands and URLs outside the allowlist. Makes the URL of `open` absolute.
    fn authorize_action(
        &mut self,
        action: &mut Action,
        tree: &Arc<Tree>,
    ) -> Result<(), ActionError> {
        let command = &action.command;
        let is_tool = self.options.actions.0.iter().any(|tool| tool.name == *command);
        if !is_tool && !action::is_built_in(command) {
            let reason = format!("`{command}` is not one of the allowed actions");
            return Err(ActionError::refuse(command, &reason));
        }
        let refuse_url = |url: &Url| {
            Err(ActionError::refuse(command, &format!("{url} is outside the allowed domains")))
        };
        if command == "open" {
            let page_url = Url::parse(&tree.url).ok().filter(|url| !url.cannot_be_a_base());
            let url = match page_url.and_then(|page_url| page_url.join(&action.text).ok()) {
                Some(url) if url.has_host() || url.scheme() == "file" => url,
                _ => self.run_command(|session, context| {
                    commands::resolve_url(session, context, &action.text)
                })?,
            };
            if !self.allowlist.is_allowed(&url) {
                return refuse_url(&url);
            }
            action.text = url.into();
        }
        let node = action.element.as_ref().and_then(|element| {
            element.find_index(tree).ok().or_else(|| {
                let point = element.get_bounds().ok()?.center();
                tree.get_node_range(None).rev().find(|&index| tree[index].rect.contains(point))
            })
        });
        match node.and_then(|node| tree.get_link_target(node)) {
            Some(url) if action::is_non_idempotent(command) && self.is_forbidden_url(&url) => {
                refuse_url(&url)
            }
            _ => Ok(()),
        }
    }

    /// Whether `url` is outside the allowlist. A sign-in task may visit the identity provider.
    pub fn is_forbidden_url(&mut self, url: &Url) -> bool {
        let (context, session) = (self.host.create_context(), self.host.session());
        self.allowlist.is_external(url)
            && !session.auth_redirects.is_expected_provider(&context, url, &self.task)
    }

    fn run_tool(&mut self, action: &Action, function: &Callback) -> Result<Value> {
        self.run_command(|session, context| {
            session.begin_step(context, Command::Step, &action.command)
        });
        let result = self.call_function(function, &action.args);
        let error = result.as_ref().err().map(|error| error.message().into());
        self.run_command(|session, context| session.end_step(context, error));
        // A later action may type the result, and a replay may get a different one.
        let text = match &result {
            Ok(Value::String(text)) => text.clone(),
            Ok(Value::Number(number)) => number.to_string(),
            _ => String::new(),
        };
        if text.chars().count() >= MIN_TOOL_RESULT_CHARS {
            self.vars.insert(format!("{}()", action.command.replace([' ', ':', '|'], "_")), text);
        }
        result
    }

    /// The function runs under the test's deadline, not `max_execution_time`: a script treats every
    /// expired deadline as `test_timeout`, which `try` cannot catch.
    pub fn call_function(&mut self, function: &Callback, arguments: &Value) -> Result<Value> {
        self.run_unguarded(|host| host.call_function(function, arguments))
    }

    /// Whether the options disable both healing and fallback, so that only a replay can pass.
    pub fn are_models_disabled(&self) -> bool {
        self.options.replay_heal == HealMode::Off
            && !self.options.allow_llm_fallback
            && self.options.force_tier != Some(Tier::Llm)
    }

    /// Returns a client for `controller_model`, or `None` if no model is available.
    pub fn get_controller_client(&mut self) -> Result<Option<ModelClient>> {
        self.get_model_client(self.options.controller_model.as_deref())
    }

    /// Returns a client for `judge_model`, or `None` if no model is available.
    pub fn get_judge_client(&mut self) -> Result<Option<ModelClient>> {
        self.get_model_client(self.options.judge_model.as_deref())
    }

    /// Without `name`, uses the `model` option, then `controller_model`, then `judge_model`.
    fn get_model_client(&mut self, name: Option<&str>) -> Result<Option<ModelClient>> {
        if self.are_models_disabled() {
            return Ok(None);
        }
        let AgentOptions { controller_model, judge_model, .. } = self.options;
        let other_name = controller_model.as_deref().or(judge_model.as_deref());
        self.run_command(|session, context| match session.create_model_client(context, name)? {
            None => session.create_model_client(context, other_name),
            client => Ok(client),
        })
    }

    /// Returns the sampling parameters of the `ai` option.
    pub fn get_default_sampling(&mut self) -> Sampling {
        Sampling::from_options(&Default::default(), &self.session().options().model.ai)
    }

    /// Builds the model's view of `tree`: a screenshot and, if `include_elements`, the element list.
    pub fn build_prompt_context(
        &mut self,
        client: &ModelClient,
        tree: &Tree,
        include_elements: bool,
    ) -> Result<PromptContext> {
        let frame = self.run_command(commands::capture_masked)?;
        let session = self.host.session();
        let ignored_roots = tree
            .get_node_range(None)
            .filter(|&index| !include_elements && tree[index].parent.is_none());
        let input = PromptInput {
            tree,
            frame: &frame,
            within: None,
            ignore: &ignored_roots.collect::<Vec<_>>(),
            zoom: None,
            query: &self.task,
            include_url: true,
            secrets: session.secrets(),
        };
        PromptContext::new(&input, client.box_format())
    }
}

impl SnapshotSource for TaskContext<'_> {
    fn poll_snapshot(&mut self, _context: &CallContext, wait: Wait) -> Result<Snapshot> {
        self.take_snapshot(wait)
    }
}

/// Returns `instructions` followed by the content of the user's `prompt_file`.
pub fn append_prompt_file(instructions: &str, prompt_file: Option<&Path>) -> Result<String> {
    let user_prompt =
        prompt_file.map(|path| crate::files::read_text(path, MAX_PROMPT_BYTES)).transpose()?;
    Ok(format!("{instructions}\n\n{}", user_prompt.unwrap_or_default()).trim_end().into())
}

/// Builds the error for an app that did not behave as the task requires.
pub fn build_assertion_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Assertion { claim: None }, message)
}
