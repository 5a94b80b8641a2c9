//! The models of a run, and their shared usage counters.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use url::Url;

use super::budget::{Budget, Usage};
use super::client::{ModelClient, ModelHandle};
use super::endpoint::{Endpoint, list_key_variables};
use super::interface::Model;
use super::provider;
use crate::config::{Environment, ModelOptions};
use crate::deadline::Deadline;
use crate::error::Result;
use crate::event::Emitter;
use crate::runtime::Runtime;
use crate::secret::Secrets;

/// Clones share the model handles and the usage counters.
#[derive(Clone, Default)]
pub struct ModelRegistry {
    api_keys: Environment,
    runtime: Runtime,
    is_offline: bool,
    custom_model: Option<Arc<ModelHandle>>,
    handles: Arc<Mutex<HashMap<HandleKey, Arc<ModelHandle>>>>,
    usage: Arc<Mutex<Usage>>,
}

/// A model's name, base URL, API key and timeout.
type HandleKey = (String, Url, Option<String>, Duration);

impl ModelRegistry {
    /// Returns a registry with the same settings, no provider handles and zero usage.
    #[must_use]
    pub fn for_new_run(&self) -> Self {
        Self {
            is_offline: self.is_offline,
            custom_model: self.custom_model.clone(),
            ..Self::default()
        }
    }

    /// Returns a clone that uses the API keys in `environment`, and adds those keys to `secrets`.
    #[must_use]
    pub fn with_api_keys(
        &self,
        environment: &Environment,
        runtime: &Runtime,
        secrets: &Secrets,
    ) -> Self {
        let variables =
            list_key_variables().filter_map(|name| Some((name, environment.get(name)?.trim())));
        let api_keys = variables.map(|(name, key)| {
            secrets.add_key(name, key);
            (name.to_owned(), key.to_owned())
        });
        Self { api_keys: api_keys.collect(), runtime: runtime.clone(), ..self.clone() }
    }

    /// With `is_offline`, no model is called, regardless of the options.
    pub fn set_offline(&mut self, is_offline: bool) {
        self.is_offline = is_offline;
    }

    /// Sets the model to use when the `model` option is not set.
    pub fn set_custom_model(&mut self, name: &str, model: Arc<dyn Model>) {
        self.custom_model = Some(Arc::new(ModelHandle::new(name, model)));
    }

    pub fn is_offline(&self) -> bool {
        self.is_offline
    }

    pub fn has_model(&self, options: &ModelOptions) -> bool {
        !self.is_offline
            && (self.custom_model.is_some()
                || options.model.as_ref().is_some_and(|name| !name.is_empty()))
    }

    /// Creates a client for the model `name`, else for `options.model`, else for the custom model.
    /// Returns `None` if there is no such model, or the registry is offline.
    pub fn create_client(
        &self,
        name: Option<&str>,
        options: &ModelOptions,
        emitter: &Emitter,
        deadline: &Deadline,
    ) -> Result<Option<ModelClient>> {
        let model_name = name.or(options.model.as_deref()).filter(|name| !name.is_empty());
        let handle = match (model_name, &self.custom_model) {
            _ if self.is_offline => return Ok(None),
            (Some(name), _) => self.get_or_connect(name, options)?,
            (None, Some(custom_model)) => custom_model.clone(),
            (None, None) => return Ok(None),
        };
        let budget = Budget::new(self.usage.clone(), options);
        Ok(Some(ModelClient::new(
            handle,
            budget,
            emitter.clone(),
            deadline.clone(),
            options.box_format,
        )))
    }

    fn get_or_connect(&self, name: &str, options: &ModelOptions) -> Result<Arc<ModelHandle>> {
        let endpoint = Endpoint::resolve(name, options.api_root.as_ref(), &self.api_keys)?;
        let handle_key =
            (name.to_owned(), endpoint.root.clone(), endpoint.key.clone(), options.model_timeout);
        let mut handles = self.handles.lock();
        if let Some(handle) = handles.get(&handle_key) {
            return Ok(handle.clone());
        }
        let model = provider::connect(endpoint, options.model_timeout, self.runtime.clone())?;
        let handle = Arc::new(ModelHandle::new(name, model));
        handles.insert(handle_key, handle.clone());
        Ok(handle)
    }
}
