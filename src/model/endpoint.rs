//! Resolves a model name to its server, and to the only API key that may be sent there.

use url::Url;

use super::interface::error;
use crate::config::Environment;
use crate::error::{Error, Result};

/// The variable with the API key for a server set by `api_root`.
const CUSTOM_KEY_VARIABLE: &str = "TD_API_KEY";

/// The HTTP API that a server implements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

struct ProviderSpec {
    name: &'static str,
    api: Api,
    root: &'static str,
    key_variable: Option<&'static str>,
}

const fn define_provider(
    name: &'static str,
    api: Api,
    root: &'static str,
    key_variable: &'static str,
) -> ProviderSpec {
    ProviderSpec { name, api, root, key_variable: Some(key_variable) }
}

const PROVIDERS: [ProviderSpec; 9] = [
    define_provider("openai", Api::OpenAi, "https://api.openai.com/v1/", "OPENAI_API_KEY"),
    define_provider(
        "anthropic",
        Api::Anthropic,
        "https://api.anthropic.com/v1/",
        "ANTHROPIC_API_KEY",
    ),
    define_provider(
        "gemini",
        Api::Gemini,
        "https://generativelanguage.googleapis.com/v1beta/",
        "GEMINI_API_KEY",
    ),
    ProviderSpec {
        name: "ollama",
        api: Api::Ollama,
        root: "http://localhost:11434/",
        key_variable: None,
    },
    define_provider(
        "openrouter",
        Api::OpenAi,
        "https://openrouter.ai/api/v1/",
        "OPENROUTER_API_KEY",
    ),
    define_provider("groq", Api::OpenAi, "https://api.groq.com/openai/v1/", "GROQ_API_KEY"),
    define_provider("mistral", Api::OpenAi, "https://api.mistral.ai/v1/", "MISTRAL_API_KEY"),
    define_provider("together", Api::OpenAi, "https://api.together.xyz/v1/", "TOGETHER_API_KEY"),
    define_provider("xai", Api::OpenAi, "https://api.x.ai/v1/", "XAI_API_KEY"),
];

/// The OpenAI-compatible providers that have `max_tokens` but not `max_completion_tokens`.
const MAX_TOKENS_PROVIDERS: [&str; 2] = ["mistral", "together"];

/// Returns the name of every environment variable that can hold an API key.
pub fn list_key_variables() -> impl Iterator<Item = &'static str> {
    PROVIDERS.iter().filter_map(|provider| provider.key_variable).chain([CUSTOM_KEY_VARIABLE])
}

pub struct Endpoint {
    pub api: Api,
    /// The base URL, with a trailing slash.
    pub root: Url,
    /// The model name without the provider prefix.
    pub model: String,
    pub key: Option<String>,
    /// The environment variable that `key` is read from.
    pub key_variable: &'static str,
    /// Whether the name indicates an open model on a server such as llama.cpp, vLLM or Ollama.
    pub is_self_hosted: bool,
    /// The request field that limits the output of an OpenAI-compatible server.
    pub max_tokens_field: &'static str,
}

impl Endpoint {
    /// `api_root` overrides the base URL of the provider that `name` starts with.
    pub fn resolve(name: &str, api_root: Option<&Url>, environment: &Environment) -> Result<Self> {
        let prefix_match = name.split_once('/').and_then(|(prefix, model)| {
            Some((PROVIDERS.iter().find(|provider| provider.name == prefix)?, model))
        });
        let (provider, model) = match prefix_match {
            Some(prefix_match) => prefix_match,
            None if api_root.is_some() => (&PROVIDERS[0], name),
            None => return Err(build_unknown_provider_error(name)),
        };
        let default_root = Url::parse(provider.root).expect("the provider URLs are valid");
        let root = api_root.map_or_else(
            || default_root.clone(),
            |root| normalize_root(root, &default_root, provider.api),
        );
        let get_key =
            |variable| environment.get(variable).map(str::trim).filter(|key| !key.is_empty());
        let provider_key_variable =
            provider.key_variable.filter(|_| root.origin() == default_root.origin());
        let key_variable = match provider_key_variable {
            Some(variable) if api_root.is_none() || get_key(CUSTOM_KEY_VARIABLE).is_none() => {
                variable
            }
            _ => CUSTOM_KEY_VARIABLE,
        };
        let key = get_key(key_variable)
            .filter(|_| key_variable != CUSTOM_KEY_VARIABLE || api_root.is_some());
        if key.is_none() && provider_key_variable.is_some() {
            return Err(error(
                None,
                format!("{name} requires an API key, but {key_variable} is not set."),
            )
            .with_help(format!("Set {key_variable} in the environment or in `.env`.")));
        }
        let is_hosted_family = ["gpt-4", "gpt-5", "gpt-6", "o1", "o3", "o4"]
            .iter()
            .any(|prefix| model.starts_with(prefix))
            || ["claude", "gemini"].iter().any(|family| model.contains(family));
        let is_openai_compatible = provider.api == Api::OpenAi && provider_key_variable.is_none();
        let uses_max_tokens = PROVIDERS.iter().any(|candidate| {
            MAX_TOKENS_PROVIDERS.contains(&candidate.name)
                && (candidate.name == provider.name || candidate.root == root.as_str())
        });
        Ok(Self {
            max_tokens_field: if uses_max_tokens { "max_tokens" } else { "max_completion_tokens" },
            is_self_hosted: provider.api == Api::Ollama
                || (is_openai_compatible && !is_hosted_family),
            api: provider.api,
            root,
            model: model.into(),
            key: key.map(Into::into),
            key_variable,
        })
    }
}

/// Normalizes the path of `root`. A bare host gets the default path of `api`.
fn normalize_root(root: &Url, default_root: &Url, api: Api) -> Url {
    let path = match root.path().trim_end_matches('/') {
        "" if api == Api::OpenAi => "/v1",
        "" => default_root.path().trim_end_matches('/'),
        // Ollama's `/v1` API cannot set the context size, so its native API is used.
        path if api == Api::Ollama => path.trim_end_matches("/v1"),
        path => path.trim_end_matches("/chat/completions"),
    };
    let mut normalized = root.clone();
    normalized.set_path(&format!("{path}/"));
    normalized
}

fn build_unknown_provider_error(name: &str) -> Error {
    let providers = PROVIDERS.map(|provider| provider.name).join(", ");
    Error::script(format!("The model name {name:?} has no known provider prefix.")).with_help(format!(
        "Write \"provider/name\" with one of {providers}; or set `api_root` to an OpenAI-compatible server."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve_endpoint(
        name: &str,
        api_root: Option<&str>,
        variables: &[&str],
    ) -> Result<Endpoint> {
        let environment =
            variables.iter().map(|name| (name.to_string(), name.to_string())).collect();
        Endpoint::resolve(
            name,
            api_root.map(|root| Url::parse(root).unwrap()).as_ref(),
            &environment,
        )
    }

    #[test]
    fn key_is_sent_only_to_its_own_origin() {
        let all_keys = ["OPENAI_API_KEY", "TD_API_KEY"];
        let resolve_key =
            |name, root, variables| resolve_endpoint(name, root, variables).unwrap().key;
        assert_eq!(resolve_key("openai/m", None, &all_keys).unwrap(), "OPENAI_API_KEY");
        assert_eq!(
            resolve_key("openai/m", Some("http://127.0.0.1:9"), &all_keys).unwrap(),
            "TD_API_KEY"
        );
        assert_eq!(resolve_key("openai/m", Some("http://127.0.0.1:9"), &all_keys[..1]), None);
        assert_eq!(resolve_key("ollama/m", None, &all_keys), None);
        let missing_key_error = resolve_endpoint("anthropic/m", None, &all_keys).err().unwrap();
        assert!(missing_key_error.message().contains("ANTHROPIC_API_KEY"));
    }

    #[test]
    fn api_root_is_normalized() {
        for (name, api_root, expected_root, expected_model) in [
            ("openai/m", "http://h", "http://h/v1/", "m"),
            ("Qwen/VL", "http://h/api/v1", "http://h/api/v1/", "Qwen/VL"),
            ("m", "http://h/v1/chat/completions", "http://h/v1/", "m"),
            ("gemini/m", "http://h/", "http://h/v1beta/", "m"),
            ("ollama/m:7b", "http://h/v1", "http://h/", "m:7b"),
        ] {
            let endpoint = resolve_endpoint(name, Some(api_root), &[]).unwrap();
            assert_eq!(
                (endpoint.root.as_str(), endpoint.model.as_str()),
                (expected_root, expected_model)
            );
        }
        assert_eq!(resolve_endpoint("gpt", None, &[]).err().unwrap().name(), "ScriptError");
    }
}
