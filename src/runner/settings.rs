//! The configuration of a runner. Each run gets a copy.

use std::path::PathBuf;
use std::sync::Arc;

use super::pause::PauseSlot;
use crate::config::{Environment, Options, Override};
use crate::driver::Driver;
use crate::error::Result;
use crate::event::Emitter;
use crate::model::ModelRegistry;
use crate::script::Extensions;
use crate::secret::Secrets;

/// Creates the driver for one test.
type DriverFactory = dyn Fn(&Options, &Emitter) -> Result<Box<dyn Driver>> + Send + Sync;
type SecretsListener = dyn Fn(&Secrets) + Send + Sync;

#[derive(Clone, Default)]
pub struct Settings {
    pub directory: PathBuf,
    pub environment: Environment,
    pub overrides: Vec<Override>,
    /// The `[projects.NAME]` tables to run. Empty means all.
    pub project_names: Vec<String>,
    pub extensions: Extensions,
    /// Each run starts with a copy whose usage counters are zero.
    pub models: ModelRegistry,
    pub is_cache_disabled: bool,
    pub updates_baselines: bool,
    /// Whether a reporter shows the screenshot of each step.
    pub needs_step_screenshots: bool,
    pub driver_factory: Option<Arc<DriverFactory>>,
    pub daemon_executable: Option<PathBuf>,
    pub secrets_listener: Option<Arc<SecretsListener>>,
    /// If set, all runs share these secrets.
    pub shared_secrets: Option<Secrets>,
    /// If set, it receives the session of the first test that fails.
    pub pause_slot: Option<Arc<PauseSlot>>,
}
