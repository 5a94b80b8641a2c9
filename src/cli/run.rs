//! `tdscript run`, and the flags that `watch` shares with it.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use super::invocation::{CommandResult, Invocation, OptionFlags};
use super::output::{print_output, print_status};
use super::{pause, report, signals};
use crate::deadline::Cancel;
use crate::error::{Error, Result};
use crate::event::escape_control_characters;
use crate::report::{TerminalReporter, Timings, format_count};
use crate::runner::editor::{PreviewFile, SuggestionWriter};
use crate::runner::{LastFailed, Runner, Selection, Shard};

#[derive(clap::Args)]
pub struct RunArguments {
    #[command(flatten)]
    shared: Arguments,
    /// Print the title of each selected test, and run none
    #[arg(long)]
    list: bool,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Scripts, or directories to search for scripts [default: .]
    paths: Vec<PathBuf>,
    /// Run only the tests whose file, group or name contains this text, such as @smoke
    #[arg(long, short, value_name = "TEXT")]
    grep: Vec<String>,
    /// Exclude the tests whose file, group or name contains this text
    #[arg(long, value_name = "TEXT")]
    grep_invert: Vec<String>,
    /// Run only this [projects.NAME] table of tdscript.toml; can be repeated
    #[arg(long, value_name = "NAME")]
    project: Vec<String>,
    /// Number of tests that run in parallel [default: the number of cores]
    #[arg(long, short = 'j', value_name = "N")]
    workers: Option<NonZeroU32>,
    /// Maximum number of retries for a failed test
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Run each test this many times
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    repeat: Option<u32>,
    /// Run one shard of the tests, such as 2/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Balance shards by the durations in an earlier --json or --html report, or a directory of them
    #[arg(long, value_name = "FILE")]
    timings: Vec<PathBuf>,
    /// Start the tests in a random order, or in the order of an earlier run's seed
    #[arg(long, value_name = "SEED")]
    shuffle: Option<Option<String>>,
    /// Run only the tests that failed in their last run
    #[arg(long)]
    last_failed: bool,
    /// Skip the remaining tests after the first failure
    #[arg(long, short = 'x')]
    fail_fast: bool,
    /// Skip the remaining tests after this many failures
    #[arg(long, value_name = "N", conflicts_with = "fail_fast")]
    max_failures: Option<NonZeroU32>,
    /// Exit with 1 if a test passes only on a retry
    #[arg(long)]
    fail_on_flaky: bool,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    /// Disable model calls; the cache is still read
    #[arg(long)]
    offline: bool,
    /// Disable reads and writes of the model response cache
    #[arg(long)]
    no_cache: bool,
    /// Write the baselines of assert_screenshot
    #[arg(long, short)]
    update: bool,
    #[command(flatten)]
    option_flags: OptionFlags,
    #[command(flatten)]
    outputs: report::OutputFlags,
}

impl Arguments {
    /// Returns the paths to run. In `--shuffle tests/`, the flag's value is a path too.
    pub fn list_paths(&self) -> Vec<PathBuf> {
        let shuffle_path =
            self.shuffle.iter().flatten().filter(|value| value.parse::<u64>().is_err());
        shuffle_path.map(Into::into).chain(self.paths.iter().cloned()).collect()
    }

    fn resolve_shuffle_seed(&self, invocation: &Invocation) -> Result<Option<u64>> {
        match self.shuffle.as_ref().map(Option::as_deref) {
            None => Ok(None),
            Some(Some(value)) if let Ok(seed) = value.parse() => Ok(Some(seed)),
            Some(Some(value)) if !invocation.directory.join(value).exists() => Err(Error::script(
                format!("The seed of `--shuffle` must be a non-negative integer, not {value:?}."),
            )),
            Some(_) => Ok(Some(fastrand::u32(..).into())),
        }
    }

    /// Returns a runner with the selection and the options, but without reporters.
    fn configure_runner(&self, invocation: &Invocation) -> Result<Runner> {
        let timing_paths: Vec<_> =
            self.timings.iter().map(|path| invocation.directory.join(path)).collect();
        let timings =
            (!timing_paths.is_empty()).then(|| Timings::read(&timing_paths).map(Arc::new));
        let selection = Selection {
            grep: self.grep.clone(),
            grep_invert: self.grep_invert.clone(),
            only: self.last_failed.then(|| LastFailed::new(&invocation.directory).read_tests()),
            shard: self.shard,
            repeat: self.repeat.unwrap_or(1),
            fail_fast: self.fail_fast,
            max_failures: self.max_failures,
            fail_on_flaky: self.fail_on_flaky,
            shuffle_seed: self.resolve_shuffle_seed(invocation)?,
            timings: timings.transpose()?,
        };
        let mut runner = invocation.create_runner(&self.option_flags).select(selection);
        runner = self.project.iter().fold(runner, |runner, name| runner.project(name));
        runner =
            runner.offline(self.offline).without_cache(self.no_cache).update_baselines(self.update);
        let flags = [
            ("workers", self.workers.map(|workers| workers.get().into())),
            ("retries", self.retries.map(Into::into)),
            ("headless", self.headed.then_some(serde_json::Value::Bool(false))),
        ];
        for (key, value) in flags.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            runner = runner.option(key, value);
        }
        Ok(runner)
    }

    pub fn create_runner(&self, invocation: &Invocation) -> Result<(Runner, Cancel)> {
        let mut runner = self.configure_runner(invocation)?;
        let last_failed = LastFailed::new(&invocation.directory);
        runner =
            self.outputs.create_reporters(invocation)?.into_iter().fold(runner, Runner::reporter);
        runner =
            report::create_github_reporter(invocation).into_iter().fold(runner, Runner::reporter);
        runner = runner.on_event(report::announce_preview);
        runner = runner.reporter(PreviewFile::new(&invocation.directory));
        runner = runner.reporter(SuggestionWriter::new(&invocation.directory, Default::default()));
        // The terminal reporter is last, so that all report files exist when the summary is printed.
        let runner = runner.reporter(last_failed).reporter(TerminalReporter::default());
        let cancel = signals::cancel_on_signal()?;
        Ok((runner.cancel_with(cancel.clone()), cancel))
    }

    /// Returns the paths that the reporters write, which must not trigger `watch`.
    pub fn resolve_output_paths(&self, invocation: &Invocation) -> Vec<PathBuf> {
        let paths = self.outputs.paths().map(|path| invocation.directory.join(path));
        paths.map(|path| dunce::canonicalize(&path).unwrap_or(path)).collect()
    }
}

pub fn run_scripts(arguments: &RunArguments, invocation: &Invocation) -> CommandResult {
    let RunArguments { shared: arguments, list } = arguments;
    if *list {
        return print_tests(&arguments.configure_runner(invocation)?, &arguments.list_paths());
    }
    let (runner, _) = arguments.create_runner(invocation)?;
    let mut runner = runner.on_pause(pause::create_handler(invocation));
    Ok(runner.run(&arguments.list_paths())?.exit_status())
}

/// Prints each test's title to standard output, and the load errors and the total to standard error.
fn print_tests(runner: &Runner, paths: &[PathBuf]) -> CommandResult {
    let (tests, failed_files): (Vec<_>, Vec<_>) =
        runner.list_tests(paths)?.into_iter().partition(|listed| listed.load_errors.is_empty());
    for listed in &tests {
        print_output(&escape_control_characters(&listed.test.title()).replace('\n', "⏎"));
    }
    for error in failed_files.iter().flat_map(|listed| &listed.load_errors) {
        print_status(&error.render(true));
    }
    let files: BTreeSet<_> = tests.iter().map(|listed| &listed.test.file).collect();
    print_status(&match tests.len() {
        0 => "No tests found.".into(),
        count => {
            format!("{} in {}", format_count(count, "test"), format_count(files.len(), "file"))
        }
    });
    Ok(match (failed_files.is_empty(), tests.is_empty()) {
        (false, _) => 2,
        (true, true) => 4,
        (true, false) => 0,
    })
}
