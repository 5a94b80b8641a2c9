//! The terminal report. It goes to standard error, and the script's `print` to standard output.

mod progress;
mod step_log;

use std::collections::BTreeMap;
use std::io::Write;

use self::progress::ProgressDisplay;
use self::step_log::{BOLD, DIM, GREEN, RED, YELLOW};
pub use self::step_log::{Line, StepLogFormatter};
use super::format::{format_count, format_duration, format_single_line};
use crate::error::Result;
use crate::event::{
    Attempt, Diagnostic, Event, LogMessage, Reporter, RunResult, Status, StepEvent, TestId,
    TestResult,
};

const MAX_BUFFERED_LINES: usize = 100_000;

/// With one worker, prints each step when it finishes. With more, buffers each test's lines until
/// the test finishes, so that tests do not interleave.
#[derive(Default)]
pub struct TerminalReporter {
    is_streaming: bool,
    progress: Option<ProgressDisplay>,
    running: BTreeMap<usize, RunningTest>,
}

struct RunningTest {
    title: String,
    formatter: StepLogFormatter,
    has_printed_title: bool,
}

impl Reporter for TerminalReporter {
    fn report(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::RunStarted { tests, workers } => {
                self.is_streaming = *workers == 1;
                self.progress = Some(ProgressDisplay::new(*tests));
            }
            Event::TestStarted { index, test, .. } => {
                let title = format_title(test);
                self.progress.iter_mut().for_each(|progress| progress.start_test(*index, &title));
                let running = RunningTest {
                    title,
                    formatter: StepLogFormatter::default(),
                    has_printed_title: false,
                };
                self.running.insert(*index, running);
            }
            Event::Step { index, event } => {
                let Some(running) = self.running.get_mut(index) else { return Ok(()) };
                running.formatter.add_event(event);
                if let Some(progress) = &self.progress {
                    if matches!(event, StepEvent::StepStarted { action: "pause", .. }) {
                        progress.hide_bars();
                    }
                    progress.show_step(
                        *index,
                        &running.title,
                        running.formatter.get_current_label(),
                    );
                }
                if self.is_streaming || running.formatter.lines.len() > MAX_BUFFERED_LINES {
                    let lines = running.take_lines();
                    running.has_printed_title &= self.is_streaming;
                    self.write_lines(lines);
                }
            }
            Event::Retrying { index, attempt } => {
                let title = self.running.get(index).map_or("", |running| &running.title);
                let result_line =
                    format!("{YELLOW}↻ {title} failed, and will be retried{YELLOW:#}");
                self.finish_attempt(*index, Some(result_line), Some(attempt));
            }
            Event::TestFinished { index, result } => {
                self.progress
                    .iter_mut()
                    .for_each(|progress| progress.finish_test(*index, result.test.hook.is_some()));
                // A test that never started appears only in the summary's counts.
                let has_started = !result.attempts.is_empty();
                self.finish_attempt(
                    *index,
                    has_started.then(|| format_result(result)),
                    result.attempts.last(),
                );
            }
            Event::PreviewStarted { .. } => {}
            Event::Notice(notice) => self.write_lines(vec![Line::Stderr(notice.render(true))]),
            Event::RunFinished(run) => {
                self.progress = None;
                self.write_lines(format_summary(run).into_iter().map(Line::Stderr).collect());
            }
        }
        Ok(())
    }
}

impl TerminalReporter {
    fn finish_attempt(
        &mut self,
        index: usize,
        result_line: Option<String>,
        attempt: Option<&Attempt>,
    ) {
        let mut lines = Vec::new();
        let mut needs_blank_line = false;
        if let Some(mut running) = self.running.remove(&index) {
            lines = running.take_lines();
            needs_blank_line = running.has_printed_title;
        }
        lines.extend(result_line.map(Line::Stderr));
        if let Some(attempt) =
            attempt.filter(|attempt| !attempt.failures.iter().all(is_interruption))
        {
            let failures = attempt.failures.iter().map(|failure| failure.render(true));
            lines.extend(failures.map(|text| Line::Stderr(format!("\n{}", text.trim_end()))));
            lines.extend(format_attempt_log(attempt).map(Line::Stderr));
            needs_blank_line = true;
        }
        lines.extend(needs_blank_line.then(|| Line::Stderr(String::new())));
        self.write_lines(lines);
    }

    fn write_lines(&self, lines: Vec<Line>) {
        if lines.is_empty() {
            return;
        }
        // A closed pipe must not fail the run.
        let write = || {
            for chunk in lines.chunk_by(|left, right| {
                std::mem::discriminant(left) == std::mem::discriminant(right)
            }) {
                let texts = chunk.iter().map(|(Line::Stderr(text) | Line::Stdout(text))| text);
                let text = texts.fold(String::new(), |joined, text| joined + text.as_str() + "\n");
                let _ = match chunk[0] {
                    Line::Stderr(_) => write_styled(&text),
                    Line::Stdout(_) => std::io::stdout().write_all(text.as_bytes()),
                };
            }
        };
        match &self.progress {
            Some(progress) => progress.suspend_bars(write),
            None => write(),
        }
    }
}

/// Writes `text` in one call, without its ANSI styles if color is disabled.
fn write_styled(text: &str) -> std::io::Result<()> {
    let mut stderr = std::io::stderr();
    match anstream::AutoStream::choice(&stderr) {
        anstream::ColorChoice::Never => {
            stderr.write_all(anstream::adapter::strip_str(text).to_string().as_bytes())
        }
        _ => stderr.write_all(text.as_bytes()),
    }
}

impl RunningTest {
    /// Takes the buffered lines, preceded by the test's title if it has not been printed.
    fn take_lines(&mut self) -> Vec<Line> {
        let mut lines = std::mem::take(&mut self.formatter.lines);
        if !lines.is_empty() && !std::mem::replace(&mut self.has_printed_title, true) {
            lines.insert(0, Line::Stderr(format!("{BOLD}{}{BOLD:#}", self.title)));
        }
        lines
    }
}

fn is_interruption(failure: &Diagnostic) -> bool {
    failure.name == "Interrupted"
}

fn format_title(test: &TestId) -> String {
    format_single_line(&test.title(), 300)
}

fn format_result(result: &TestResult) -> String {
    let elapsed = format_duration(result.duration_ms());
    let (style, symbol, detail) = match result.status {
        Status::Passed if let Some(reason) = result.get_expected_failure() => (
            GREEN,
            '✓',
            format!("{elapsed}, failed as expected: {}", format_single_line(reason, 300)),
        ),
        Status::Passed => (GREEN, '✓', elapsed),
        Status::Failed if result.failure().is_some_and(is_interruption) => {
            let location = result.failure().and_then(Diagnostic::location);
            let suffix = location.map(|location| format!(" at line {}", location.line));
            (RED, '✗', format!("interrupted{}", suffix.unwrap_or_default()))
        }
        Status::Failed => (RED, '✗', elapsed),
        Status::Flaky => {
            (YELLOW, '✓', format!("{elapsed}, flaky: passed on attempt {}", result.attempts.len()))
        }
        Status::Skipped => {
            let reason = result.skip_reason.as_deref().filter(|reason| !reason.is_empty());
            let reason = reason.map(|reason| format!(": {}", format_single_line(reason, 300)));
            (YELLOW, '○', format!("skipped{}", reason.unwrap_or_default()))
        }
    };
    format!("{style}{symbol}{style:#} {} {DIM}{detail}{DIM:#}", format_title(&result.test))
}

/// Returns the last page errors and attachments of a failed `attempt`.
fn format_attempt_log(attempt: &Attempt) -> impl Iterator<Item = String> {
    const MAX_LINES_PER_KIND: usize = 5;
    /// A shorter test is not expected to have a video.
    const MIN_VIDEO_MS: f64 = 3000.0;
    let iter_entries = || attempt.log.iter().map(|entry| &entry.message);
    let errors = iter_entries().filter_map(|note| match note {
        LogMessage::Console { level: crate::event::Level::Error, text } => {
            Some(format!("console: {text}"))
        }
        LogMessage::RequestFailed { url, reason } => Some(format!("request: {url}: {reason}")),
        _ => None,
    });
    let files = iter_entries().filter_map(|note| match note {
        LogMessage::Attachment { label, path } => Some(format!("{label}: {}", path.display())),
        _ => None,
    });
    let no_video_reason =
        attempt.no_video_reason.iter().filter(|_| attempt.duration_ms > MIN_VIDEO_MS);
    let files = files.chain(no_video_reason.map(|reason| format!("no video: {reason}")));
    [errors.collect::<Vec<_>>(), files.collect()]
        .into_iter()
        .flat_map(|mut lines| lines.split_off(lines.len().saturating_sub(MAX_LINES_PER_KIND)))
        .map(|line| format!("  {DIM}{}{DIM:#}", format_single_line(&line, 300)))
}

fn format_summary(run: &RunResult) -> Vec<String> {
    if run.tests.is_empty() && !run.interrupted {
        return vec![format!("{YELLOW}No tests found.{YELLOW:#}")];
    }
    let mut lines = Vec::new();
    // With several tests, failures may have scrolled off the screen, so they are listed again.
    for result in run.tests.iter().filter(|_| run.tests.len() > 1) {
        let Some(failure) = result.failure() else { continue };
        let location = failure
            .location()
            .map(|location| format_single_line(&location.to_string(), 300))
            .unwrap_or_default();
        lines.push(format!("{RED}✗{RED:#} {} {DIM}{location}{DIM:#}", format_title(&result.test)));
    }
    if !run.interrupted && run.count_tests(Status::Skipped) == run.tests.len() {
        lines.push(format!("{YELLOW}Every test was skipped, so nothing was tested.{YELLOW:#}"));
    }
    for result in
        run.tests.iter().filter(|result| result.status == Status::Flaky && run.fails_on_flaky)
    {
        let title = format_title(&result.test);
        lines.push(format!("{RED}✗{RED:#} {title} {DIM}flaky, with --fail-on-flaky{DIM:#}"));
    }
    if let Some(seed) = run.shuffle_seed {
        lines.push(format!(
            "{DIM}Shuffled with seed {seed}. To repeat this order: --shuffle={seed}{DIM:#}"
        ));
    }
    let statuses = [
        (Status::Failed, RED, "failed"),
        (Status::Flaky, YELLOW, "flaky"),
        (Status::Passed, GREEN, "passed"),
        (Status::Skipped, YELLOW, "skipped"),
    ];
    let counts = statuses.into_iter().filter_map(|(status, style, label)| {
        let (count, style) = (run.count_tests(status), style.bold());
        (count > 0).then(|| format!("{style}{count} {label}{style:#}"))
    });
    let interrupted = run.interrupted.then(|| format!("{RED}Interrupted{RED:#}"));
    let counts: Vec<_> = interrupted.into_iter().chain(counts).collect();
    let (input, output) = run.sum_tokens();
    let usage = [(run.model_calls(), "model call"), (input.saturating_add(output), "token")];
    let usage = usage.into_iter().filter(|(count, _)| *count > 0);
    let usage_text: String =
        usage.map(|(count, noun)| format!(", {}", format_count(count as usize, noun))).collect();
    lines.push(format!(
        "{} {DIM}in {}{usage_text}{DIM:#}",
        counts.join(", "),
        format_duration(run.duration_ms)
    ));
    lines
}
