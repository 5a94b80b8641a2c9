//! Runs scenarios as tests of `cargo test` and cargo-nextest.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::event::{
    Diagnostic, LogMessage, RunResult, Status, TestId, TestResult, escape_control_characters,
};
use crate::runner::Runner;

/// The `main` of a test target with `harness = false`. It parses the process's arguments, registers
/// each test under `paths` by its title, and prints in the format of Rust's built-in harness.
///
/// The options, functions and driver of `runner` apply. Its reporters are not called.
pub fn harness(runner: &Runner, paths: &[impl AsRef<Path>]) -> ExitCode {
    let tests = match runner.list_tests(paths) {
        Ok(tests) if tests.is_empty() => return report_error("No tests found.", 4),
        Ok(tests) => tests,
        Err(diagnostic) => {
            return report_error(&diagnostic.render(false), diagnostic.exit_status());
        }
    };
    let arguments = Arguments::from_args();
    let is_selected =
        |test: &TestId| !arguments.is_filtered_out(&Trial::test(format_name(test), || Ok(())));
    // These tests share one run, so that each fixture is set up once and outlives all of them.
    let batched_tests = tests.iter().filter(|test| test.has_shared_fixture).map(|test| &test.test);
    let batch =
        create_lazy_run(runner, batched_tests.filter(|test| is_selected(test)).cloned().collect());
    let test_files: Arc<HashSet<_>> =
        Arc::new(tests.iter().map(|test| test.test.file.clone()).collect());
    let trials = tests.into_iter().map(|listed| {
        let (test, is_batched, test_files) =
            (listed.test, listed.has_shared_fixture, test_files.clone());
        let run =
            if is_batched { batch.clone() } else { create_lazy_run(runner, vec![test.clone()]) };
        Trial::ignorable_test(format_name(&test), move || {
            let run = LazyLock::force(&run).as_ref()?;
            let is_relevant = |result: &&TestResult| match result.test.hook {
                _ if !is_batched || result.test == test => true,
                Some(_) if result.test.encloses(&test) => true,
                // A setup or teardown scenario, or one of its hooks.
                _ => !test_files.contains(&result.test.file),
            };
            to_trial_result(run, &test, run.tests.iter().filter(is_relevant))
        })
    });
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}

type RunOutput = Result<RunResult, Box<Diagnostic>>;

/// A run that starts when a trial first needs its result.
type LazyRun = Arc<LazyLock<RunOutput, Box<dyn FnOnce() -> RunOutput + Send>>>;

fn create_lazy_run(runner: &Runner, tests: Vec<TestId>) -> LazyRun {
    let mut runner = runner.clone_for_tests(&tests);
    let files: BTreeSet<_> = tests.into_iter().map(|test| test.file).collect();
    Arc::new(LazyLock::new(Box::new(move || runner.run(&Vec::from_iter(files)))))
}

fn format_name(test: &TestId) -> String {
    escape_control_characters(&test.title()).replace('\n', " ")
}

fn report_error(message: &str, exit_code: u8) -> ExitCode {
    let _ = writeln!(std::io::stderr(), "{message}");
    exit_code.into()
}

/// `results` are those of `test` and of its dependencies: its scenarios, hooks and shared session.
fn to_trial_result<'a>(
    run: &RunResult,
    test: &TestId,
    results: impl Iterator<Item = &'a TestResult>,
) -> Result<Completion, Failed> {
    let mut report = String::new();
    let failed_results = results.filter(|result| result.status == Status::Failed);
    for attempt in failed_results.filter_map(|result| result.attempts.last()) {
        for entry in &attempt.log {
            if let LogMessage::Print { text } = &entry.message {
                report.extend([&*escape_control_characters(text), "\n"]);
            }
        }
        report.extend(attempt.failures.iter().map(ToString::to_string));
    }
    let is_own = |result: &&TestResult| result.test == *test && !result.attempts.is_empty();
    match run.tests.iter().find(is_own) {
        _ if !report.is_empty() => Err(format!("\n{report}").into()),
        None => Err("The test did not run.".into()),
        Some(TestResult { skip_reason: Some(reason), .. }) => Ok(Completion::ignored_with(reason)),
        Some(_) => Ok(Completion::Completed),
    }
}
