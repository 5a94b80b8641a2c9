//! The working directory, environment and option overrides of a subcommand.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::logging::{LogRedactor, init_logging};
use crate::config::{Environment, Override, Project};
use crate::error::Error;
use crate::event::Diagnostic;
use crate::runner::Runner;

/// The exit code of a subcommand, or the error that prevented it from running.
pub type CommandResult = Result<u8, Box<Diagnostic>>;

#[derive(Clone)]
pub struct Invocation {
    pub directory: PathBuf,
    pub environment: Environment,
    /// `None` unless `TD_LOG` is set.
    log_redactor: Option<LogRedactor>,
}

#[derive(clap::Args, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct OptionFlags {
    /// Set an option, overriding tdscript.toml and the script
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_key_value)]
    set: Vec<(String, String)>,
    /// Use this browser, overriding tdscript.toml and the script
    #[arg(long, value_name = "NAME", value_parser = ["chromium", "firefox"])]
    browser: Option<String>,
}

impl Invocation {
    /// Reads the process's directory and environment, and starts logging if `TD_LOG` is set.
    pub fn from_process() -> Result<Self, Error> {
        let directory = std::env::current_dir().map_err(|cause| {
            Error::script(format!("Cannot read the current directory: {cause}."))
        })?;
        let to_unicode = |(name, value): (OsString, OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let environment: Environment = std::env::vars_os().filter_map(to_unicode).collect();
        let log_filter = environment.get("TD_LOG").filter(|filter| !filter.trim().is_empty());
        let log_redactor = log_filter.map(init_logging).transpose()?;
        Ok(Self { directory, environment, log_redactor })
    }

    pub fn find_project_root(&self) -> &Path {
        Project::find_root(&self.directory, &self.directory)
    }

    pub fn load_project(&self, flags: &OptionFlags) -> Result<Project, Box<Diagnostic>> {
        let overrides: Vec<_> = self.parse_overrides(flags).collect();
        Project::load(self.find_project_root(), &self.directory, &self.environment, &overrides)
    }

    pub fn create_runner(&self, flags: &OptionFlags) -> Runner {
        let variables = self.environment.iter().map(|(name, value)| (name.clone(), value.clone()));
        let mut runner = Runner::new(&self.directory, variables);
        if let Ok(executable) = std::env::current_exe() {
            runner = runner.keeper(executable);
        }
        if let Some(redactor) = self.log_redactor.clone() {
            runner = runner.on_secrets(move |secrets| redactor.add_secrets(secrets));
        }
        self.parse_overrides(flags).fold(runner, Runner::with_override)
    }

    fn parse_overrides(&self, flags: &OptionFlags) -> impl Iterator<Item = Override> {
        let browser = flags.browser.iter().map(|name| ("browser", name));
        let entries = flags.set.iter().map(|(key, value)| (key.as_str(), value)).chain(browser);
        entries.map(|(key, value)| Override::from_text(key, value, &self.directory))
    }
}

fn parse_key_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().into(), value.into()))
}
