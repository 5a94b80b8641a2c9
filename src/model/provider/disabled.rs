//! Replaces the providers in a build without the `providers` feature.

use std::sync::Arc;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::model::endpoint::Endpoint;
use crate::model::interface::Model;
use crate::runtime::Runtime;

pub fn connect(
    endpoint: Endpoint,
    _timeout: Duration,
    _runtime: Runtime,
) -> Result<Arc<dyn Model>> {
    let message =
        format!("The model \"{}\" requires the `providers` Cargo feature.", endpoint.model);
    Err(Error::infrastructure(message)
        .with_help("Enable the feature, or pass a model to `Runner::model`."))
}
