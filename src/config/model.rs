//! Options for the model that handles what the local resolver cannot, and for its response cache.

use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use super::macros::{choices, options};
use super::setting::Fraction;

options! {
    pub struct ModelOptions {
        /// The model, as `"provider/name"`. If unset, no model is called. Environment variable: `TD_MODEL`.
        model: Option<String> = None,
        /// The base URL of the model API, instead of the provider's default. The only key sent to it
        /// is `TD_API_KEY`. Environment variable: `TD_API_ROOT`.
        api_root: Option<Url> = None,
        /// Timeout for one model request.
        model_timeout: Duration = Duration::from_secs(120),
        /// Whether locators and assertions are first resolved locally, by rules. With `false`, all of
        /// them go to the cache or the model.
        local: bool = true,
        /// Whether the model verifies each element that it locates, in a second request.
        verify: bool = false,
        /// Sampling parameters for the model. Only those that are set are sent.
        ai: AiOptions = AiOptions::default(),
        /// The coordinates in which the model reads and returns bounding boxes. If unset, they are
        /// inferred from the model's name.
        box_format: Option<BoxFormat> = None,
        /// Maximum number of model calls in a run. Unlimited by default.
        max_model_calls: Option<u64> = None,
        /// Maximum number of input and output tokens in a run. The call that exceeds it is the last one.
        /// Unlimited by default.
        max_tokens: Option<u64> = None,
    }
}

choices! {
    /// The coordinate order and units of a model's bounding boxes.
    pub enum BoxFormat {
        /// Left, top, right, bottom, in pixels.
        Pixels = "pixels",
        /// Left, top, right, bottom, from 0 to 1000.
        Thousandths = "thousandths",
        /// Top, left, bottom, right, from 0 to 1000.
        ThousandthsTopFirst = "thousandths-top-first",
    }
}

options! {
    pub struct AiOptions {
        /// The sampling temperature. `0` is the most deterministic, and is the default for `verify`.
        temperature: Option<f64> = None,
        /// Limits the tokens that the model samples from.
        top: TopSampling = TopSampling::default(),
    }
}

options! {
    pub struct TopSampling {
        /// Samples from the most likely tokens whose probabilities sum to this value.
        p: Option<Fraction> = None,
        /// Samples from this many of the most likely tokens. `0` means no limit.
        k: Option<u32> = None,
    }
}

options! {
    pub struct CacheOptions {
        /// Whether model responses from passing tests are cached and reused.
        cache: CacheSettings = CacheSettings::default(),
        /// A fixed cache key, so that entries survive script edits and can be shared between files.
        /// Defaults to a hash of the script and its imports.
        cache_key: Option<String> = None,
        /// The cache directory. Defaults to `.tdscript/cache` in the project.
        cache_dir: Option<PathBuf> = None,
    }
}

impl CacheOptions {
    /// Returns the cache directory. `data_directory` is the project's `.tdscript` directory.
    pub fn get_directory(&self, data_directory: &Path) -> PathBuf {
        self.cache_dir.clone().unwrap_or_else(|| data_directory.join("cache"))
    }
}

options! {
    pub struct CacheSettings or enabled {
        /// Whether the cache is read and written.
        enabled: bool = true,
        /// How much a screenshot may differ from the cached one. Meeting the thresholds is necessary
        /// for a cache hit, but not sufficient.
        thresholds: CacheThresholds = CacheThresholds::default(),
    }
}

options! {
    pub struct CacheThresholds {
        /// Thresholds for locators. Setting either one adds a pixel comparison to every cache hit.
        find: Thresholds = Thresholds::default(),
        /// For assertions and `extract`: the maximum fraction of pixels that may differ. Defaults to 0.05.
        assert: Option<Fraction> = None,
    }
}

options! {
    pub struct Thresholds {
        /// The maximum fraction of the screenshot's pixels that may differ. Defaults to 0.05.
        screen: Option<Fraction> = None,
        /// The minimum correlation between the element's image and the cached one. Defaults to 0.8.
        element: Option<Fraction> = None,
    }
}

options! {
    /// Options of every command that can fall back to the cache or a model.
    pub struct FallbackOptions {
        /// Overrides `local`.
        local: Option<bool> = None,
        /// Overrides the global `ai` option, key by key.
        ai: AiOptions = AiOptions::default(),
        /// Overrides the global `cache` option, key by key.
        cache: CacheOverrides = CacheOverrides::default(),
        /// Overrides `cache_key`.
        cache_key: Option<String> = None,
    }
}

options! {
    pub struct CacheOverrides or enabled {
        /// With `false`, the call queries the model and does not cache the response.
        enabled: Option<bool> = None,
        /// Overrides the global thresholds, key by key.
        thresholds: Thresholds = Thresholds::default(),
    }
}
