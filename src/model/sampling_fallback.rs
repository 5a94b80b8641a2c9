//! Omits the sampling parameters that a model rejects, alone or in combination.

use parking_lot::Mutex;

use super::interface::Sampling;
use crate::error::{Error, ErrorKind};

/// The parameters that one model accepts for each requested combination. Claude, for example, accepts
/// `top_p` only without a temperature, so a rejection says nothing about other combinations.
#[derive(Default)]
pub(super) struct SamplingFallbacks(Mutex<Vec<(Sampling, Sampling)>>);

impl SamplingFallbacks {
    /// Returns the parameters to send for `requested`.
    pub fn resolve_sampling(&self, requested: Sampling) -> Sampling {
        let fallbacks = self.0.lock();
        let fallback = fallbacks.iter().rfind(|(key, _)| *key == requested);
        let temperature = requested.temperature.or(requested.repeatable.then_some(0.0));
        fallback.map_or(Sampling { temperature, ..requested }, |(_, fallback)| *fallback)
    }

    /// Omits the parameter of `sent` that `error` names from later requests for `requested`. Returns
    /// `None` if `error` names none that may be omitted.
    pub fn omit_rejected_parameter(
        &self,
        requested: Sampling,
        sent: Sampling,
        error: &Error,
    ) -> Option<Parameter> {
        if !matches!(error.kind(), ErrorKind::Model { status: Some(400 | 422) }) {
            return None;
        }
        let message = error.message().to_lowercase();
        let is_named = |field| message.contains(field);
        let rejects_temperature = sent.temperature.is_some() && is_named("temperature");
        // The order matters, because an error about a conflict names both parameters.
        let (parameter, fallback) = if rejects_temperature && requested.temperature.is_none() {
            (Parameter::ImplicitTemperature, Sampling { temperature: None, ..sent })
        } else if sent.top_k.is_some() && is_named("top_k") {
            (Parameter::TopK, Sampling { top_k: None, ..sent })
        } else if sent.top_p.is_some() && is_named("top_p") {
            (Parameter::TopP, Sampling { top_p: None, ..sent })
        } else if sent.effort.is_some() && rejects_temperature {
            (Parameter::Temperature, Sampling { temperature: None, ..sent })
        } else if sent.effort.is_some() && (is_named("thinking") || is_named("effort")) {
            (Parameter::Effort, Sampling { effort: None, ..sent })
        } else {
            return None;
        };
        self.0.lock().push((requested, fallback));
        Some(parameter)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Parameter {
    /// The temperature of 0 that `Sampling::repeatable` adds.
    ImplicitTemperature,
    Temperature,
    TopK,
    TopP,
    Effort,
}

impl Parameter {
    /// Returns the option that sets the parameter, or `None` if the user did not set it.
    pub fn get_option_name(self) -> Option<&'static str> {
        match self {
            Self::ImplicitTemperature => None,
            Self::Temperature => Some("temperature"),
            Self::TopK => Some("ai.top.k"),
            Self::TopP => Some("ai.top.p"),
            Self::Effort => Some("generation.effort_level"),
        }
    }
}
