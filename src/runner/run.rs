//! The state that the tests of a run share, and the services that outlive a run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::browsers::BrowserPool;
use super::loaded_script::LoadedScript;
use super::preview::Preview;
use super::remote_browsers::RemoteBrowsers;
use super::settings::Settings;
use super::web_server::WebServers;
use crate::config::{Options, Project};
use crate::daemon::SandboxPool;
use crate::deadline::Cancel;
use crate::model::ModelRegistry;
use crate::runtime::Runtime;
use crate::secret::Secrets;

/// Maximum number of script digests under which a cache entry is looked up. An entry that is used
/// moves to the newest digest.
const MAX_SCRIPT_DIGESTS: usize = 32;

/// Resources that a runner reuses across runs.
#[derive(Default)]
pub struct Services {
    pub browsers: BrowserPool,
    pub web_servers: WebServers,
    pub runtime: Runtime,
    pub preview: Preview,
    /// The digests that each script has had during the runner's lifetime, newest first.
    script_digests: Mutex<HashMap<PathBuf, Vec<String>>>,
    run_count: AtomicU64,
}

/// The state of one run.
pub struct Run {
    /// Unique among the runs of one runner.
    pub id: u64,
    pub settings: Settings,
    pub secrets: Secrets,
    pub models: ModelRegistry,
    pub cancel: Cancel,
    pub start_instant: Instant,
    pub start_time: Timestamp,
    /// Number of tests not yet assigned to a worker.
    pub pending_test_count: AtomicUsize,
    pub services: Arc<Services>,
    pub sandbox_pool: Arc<SandboxPool>,
    pub remote_browsers: RemoteBrowsers,
    browser_prelaunch: Once,
}

impl Services {
    /// Records the current digest of `script`, and returns all its digests, newest first.
    pub fn record_script_digest(&self, script: &LoadedScript) -> Vec<String> {
        let current_digest = script.sources.compute_digest();
        let mut digests_by_path = self.script_digests.lock();
        let digests = digests_by_path.entry(script.path.clone()).or_default();
        digests.retain(|digest| *digest != current_digest);
        digests.insert(0, current_digest);
        digests.truncate(MAX_SCRIPT_DIGESTS);
        digests.clone()
    }
}

impl Run {
    pub fn new(settings: Settings, services: Arc<Services>, cancel: Cancel) -> Self {
        services.web_servers.remove_failed_servers();
        services.browsers.clear_shared_sessions();
        let run = Self {
            id: services.run_count.fetch_add(1, Ordering::Relaxed),
            models: settings.models.for_new_run(),
            sandbox_pool: Arc::new(SandboxPool::new(settings.daemon_executable.clone())),
            remote_browsers: RemoteBrowsers::default(),
            secrets: settings.shared_secrets.clone().unwrap_or_default(),
            settings,
            cancel,
            start_instant: Instant::now(),
            start_time: Timestamp::now(),
            pending_test_count: AtomicUsize::new(0),
            services,
            browser_prelaunch: Once::new(),
        };
        run.notify_secrets_listener(&run.secrets);
        run
    }

    /// Returns the run's secrets plus an empty set for the passwords that one test types.
    pub fn create_test_secrets(&self) -> Secrets {
        let secrets = self.secrets.fork_for_test();
        self.notify_secrets_listener(&secrets);
        secrets
    }

    /// Starts the local browser, concurrently with script loading and the web server's startup.
    pub fn prelaunch_browser(&self, options: &Options, project: &Project) {
        let uses_external_browser =
            options.browser.remote.connect.is_some() || options.sandbox.may_outlive_run();
        if self.settings.driver_factory.is_none() && !uses_external_browser {
            // A launch error is reported by the first test that needs the browser.
            self.browser_prelaunch.call_once(|| {
                drop(self.services.browsers.launch_browser(&options.browser, &project.environment));
            });
        }
    }

    fn notify_secrets_listener(&self, secrets: &Secrets) {
        if let Some(listener) = &self.settings.secrets_listener {
            listener(secrets);
        }
    }
}
