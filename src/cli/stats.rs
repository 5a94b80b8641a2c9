//! `tdscript stats`.

use std::cmp::Reverse;
use std::num::NonZeroUsize;

use anstyle::Style;

use super::invocation::{CommandResult, Invocation};
use super::output::{print_output, print_status};
use crate::report::{History, TestStats, format_count, format_duration};

const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct Arguments {
    /// Number of most recent runs to include for each test
    #[arg(long, value_name = "N", default_value = "50")]
    runs: NonZeroUsize,
    /// Maximum number of tests in each list
    #[arg(long, value_name = "N", default_value = "10")]
    top: NonZeroUsize,
    /// Print the statistics of every test as JSON
    #[arg(long)]
    json: bool,
}

pub fn print_stats(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let tests = History::new(invocation.find_project_root()).compute_stats(arguments.runs.get());
    if arguments.json {
        print_output(&format!("{:#}", serde_json::json!({ "version": 1, "tests": tests })));
        return Ok(0);
    }
    if tests.is_empty() {
        print_status(
            "This project has no history yet. `tdscript run` records it unless `analytics` is false.",
        );
        return Ok(0);
    }
    let run_count = tests.iter().map(|test| test.runs).sum();
    print_output(&format!(
        "{} of {}",
        format_count(run_count, "run"),
        format_count(tests.len(), "test")
    ));
    let print_list = |title: &str, rank_test: RankFn| {
        let mut rows: Vec<_> =
            tests.iter().filter_map(|test| Some((rank_test(test)?, test))).collect();
        rows.sort_by_key(|((rank, _), _)| Reverse(*rank));
        rows.truncate(arguments.top.get());
        let width = rows.iter().map(|((_, summary), _)| summary.len()).max().unwrap_or_default();
        print_output(&format!(
            "\n{BOLD}{title}{BOLD:#}{}",
            if rows.is_empty() { "\n  none" } else { "" }
        ));
        for ((_, summary), test) in rows {
            print_output(&format!("  {summary:>width$}  {}", test.format_title()));
        }
    };
    print_list("Slowest, by median duration of passed runs", rank_by_duration);
    print_list("Flaky", rank_by_flakiness);
    print_list("Highest model usage", rank_by_model_usage);
    Ok(0)
}

/// Returns a test's sort key and summary text for one list, or `None` to exclude the test.
type RankFn = fn(&TestStats) -> Option<(u64, String)>;

fn rank_by_duration(test: &TestStats) -> Option<(u64, String)> {
    test.median_ms.map(|median| ((median * 1000.0) as u64, format_duration(median)))
}

fn rank_by_flakiness(test: &TestStats) -> Option<(u64, String)> {
    let TestStats { runs, failed, flaky, flips, .. } = *test;
    let summary = format!("{flaky} flaky and {failed} failed of {}", format_count(runs, "run"));
    test.is_flaky().then_some(((1000 * (flaky + flips) / runs) as u64, summary))
}

fn rank_by_model_usage(test: &TestStats) -> Option<(u64, String)> {
    let [calls, tokens] = [test.model_calls, test.tokens].map(|count| count as usize);
    let (calls_text, runs) = (format_count(calls, "call"), format_count(test.runs, "run"));
    let summary = format!("{calls_text}, {} in {runs}", format_count(tokens, "token"));
    (calls > 0).then_some((test.tokens + test.model_calls, summary))
}
