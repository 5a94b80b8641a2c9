//! The parameters of a browser process.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::discovery::{find_program, iter_programs};
use crate::config::{BrowserName, BrowserOptions, ColorScheme, Environment};
use crate::driver::browser::firefox_limits::check_browser_options;
use crate::error::Result;

/// Everything that distinguishes one browser process from another. Tests with equal values share one.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LaunchOptions {
    pub program: PathBuf,
    pub headless: bool,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    #[serde(default)]
    pub ignores_https_errors: bool,
    /// Only a persistent sandbox's options are serialized, and its browser is Chromium.
    #[serde(skip)]
    pub is_firefox: bool,
    /// The Firefox preferences for the options that its protocol cannot set.
    #[serde(skip)]
    pub preferences: Vec<(String, u32)>,
}

impl LaunchOptions {
    pub fn new(options: &BrowserOptions, environment: &Environment) -> Result<Self> {
        check_browser_options(options)?;
        let is_firefox = options.browser == BrowserName::Firefox;
        Ok(Self {
            program: find_program(options, environment)?,
            headless: options.headless.unwrap_or(true),
            arguments: options.browser_args.clone(),
            variables: options.iter_environment().collect(),
            ignores_https_errors: options.network.ignore_https_errors,
            is_firefox,
            preferences: if is_firefox { list_preferences(options) } else { Vec::new() },
        })
    }

    /// The options for the next installed browser after `self.program`, unless `options` name one.
    pub fn find_next(&self, options: &BrowserOptions, environment: &Environment) -> Option<Self> {
        let programs: Vec<_> = iter_programs(options, environment).collect();
        let index = programs.iter().rposition(|program| *program == self.program)?;
        let program =
            programs.into_iter().nth(index + 1).filter(|_| options.browser_path.is_none())?;
        Some(Self { program, ..self.clone() })
    }
}

fn list_preferences(options: &BrowserOptions) -> Vec<(String, u32)> {
    let is_light = options.color_scheme != Some(ColorScheme::Dark);
    let motion = options.emulation.reduced_motion.map(|motion| motion.as_str());
    vec![
        ("layout.css.prefers-color-scheme.content-override".into(), is_light.into()),
        ("ui.prefersReducedMotion".into(), (motion == Some("reduce")).into()),
    ]
}
