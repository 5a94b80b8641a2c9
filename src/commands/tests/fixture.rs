//! A session on a scripted driver, with an optional scripted model.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

use super::scripted_driver::{DriverLog, Frame, ScriptedDriver};
use crate::cache::CacheTransaction;
use crate::commands::{self, CallContext, Element, Scope, Session, SessionConfig, TestEnvironment};
use crate::config::{AssertOptions, FindOptions, HoldsOptions, Options};
use crate::deadline::{Cancel, Deadline};
use crate::driver::{Driver, Wait};
use crate::error::Result;
use crate::event::{Emitter, ResolutionSource, StepEvent};
use crate::model::{Completion, Model, Request};
use crate::secret::Secrets;

/// For a call that must finish before its timeout.
pub const LONG_TIMEOUT: Duration = Duration::from_secs(60);
/// For a call that must reach its timeout.
pub const SHORT_TIMEOUT: Duration = Duration::from_millis(5);

pub struct Fixture {
    pub session: Session,
    pub context: CallContext,
    pub driver_log: Arc<Mutex<DriverLog>>,
    events: Arc<Mutex<Vec<StepEvent>>>,
}

impl TestEnvironment for ScriptedDriver {
    fn start_browser(&mut self, _: &Options, _: &Emitter, _: &Deadline) -> Result<Box<dyn Driver>> {
        Ok(Box::new(self.clone()))
    }
}

/// Returns the same response to every request.
struct ConstantModel(Value);

impl Model for ConstantModel {
    fn complete(&self, _: &Request, _: &Deadline) -> Result<Completion> {
        Ok(Completion { text: self.0.to_string(), ..Completion::default() })
    }
}

impl Fixture {
    pub fn new(frames: impl Into<Vec<Frame>>) -> Self {
        let driver =
            ScriptedDriver { frames: frames.into(), log: Arc::default(), cancel: Cancel::new() };
        let events = Arc::new(Mutex::new(Vec::new()));
        let sink = events.clone();
        let config = SessionConfig {
            options: Options::default(),
            emitter: Emitter::new(Secrets::default(), move |event| sink.lock().push(event)),
            deadline: Deadline::new(2 * LONG_TIMEOUT, driver.cancel.clone()),
            runtime: Default::default(),
            script_directory: Default::default(),
            confinement: Default::default(),
            data_directory: Default::default(),
            test_slug: "test".into(),
            project_name: None,
        };
        let driver_log = driver.log.clone();
        let mut session = Session::new(config, Box::new(driver));
        session.cache = CacheTransaction::disabled();
        Self { context: session.create_context(Default::default()), session, driver_log, events }
    }

    pub fn with_model(mut self, response: Value) -> Self {
        self.session.models.set_custom_model("constant", Arc::new(ConstantModel(response)));
        self
    }

    pub fn with_cache(mut self, data_directory: &Path) -> Self {
        self.session.cache = CacheTransaction::new(vec!["script".into()]);
        self.session.config_mut().data_directory = data_directory.into();
        self.context = self.session.create_context(Default::default());
        self
    }

    pub fn find(&mut self, locator: &str, timeout: Duration) -> Result<Element> {
        let options = FindOptions { timeout: Some(timeout), ..FindOptions::default() };
        commands::find(&mut self.session, &self.context, locator, &Scope::default(), &options)
    }

    pub fn assert(&mut self, text: &str, timeout: Duration) -> Result<()> {
        let assertion = HoldsOptions { timeout: Some(timeout), ..HoldsOptions::default() };
        let options = AssertOptions { assertion, soft: false };
        commands::assert(&mut self.session, &self.context, text, &Scope::default(), &options)
    }

    pub fn evaluate_assertion(&mut self, text: &str) -> Result<bool> {
        let (scope, options) = (Scope::default(), HoldsOptions::default());
        commands::evaluate_assertion(&mut self.session, &self.context, text, &scope, &options)
    }

    pub fn get_waits(&self) -> Vec<Wait> {
        self.driver_log.lock().waits.clone()
    }

    pub fn count_model_calls(&self) -> usize {
        self.events.lock().iter().filter(|event| matches!(event, StepEvent::ModelCall(_))).count()
    }

    /// Returns what resolved the last finished step.
    pub fn get_last_source(&self) -> Option<ResolutionSource> {
        self.events.lock().iter().rev().find_map(|event| match event {
            StepEvent::StepFinished { by, .. } => Some(*by),
            _ => None,
        })
    }
}

#[track_caller]
pub fn assert_error<T>(result: Result<T>, expected_name: &str, expected_text: &str) {
    let error = result.err().expect("the call must fail");
    assert_eq!(error.name(), expected_name, "{error}");
    assert!(error.message().contains(expected_text), "{error}");
}
