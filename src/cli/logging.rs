//! `TD_LOG`: writes the crate's `tracing` events to standard error, redacted.

use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::RwLock;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::prelude::*;

use crate::error::{Error, Result};
use crate::event::escape_control_characters;
use crate::secret::{REDACTED, Secrets};

/// The log's writer. An event may come from any thread, even after its test has finished, so it is
/// redacted with the secrets of every run and test of the process.
#[derive(Clone, Default)]
pub struct LogRedactor(Arc<RwLock<Vec<Secrets>>>);

/// Installs the global subscriber, with `filter` as the value of `TD_LOG`.
pub fn init_logging(filter: &str) -> Result<LogRedactor> {
    let targets = parse_filter(filter)?;
    let redactor = LogRedactor::default();
    let writer = redactor.clone();
    let layer = tracing_subscriber::fmt::layer()
        .with_timer(tracing_subscriber::fmt::time::uptime())
        // The writer escapes control characters, after redaction has matched the original text.
        .with_ansi_sanitization(false)
        .with_writer(move || writer.clone());
    // Dependencies log payloads in fragments and byte arrays, which redaction cannot match.
    let crate_filter = filter_fn(|metadata| is_crate_target(metadata.target()));
    tracing_subscriber::registry().with(layer).with(crate_filter).with(targets).init();
    Ok(redactor)
}

fn parse_filter(filter: &str) -> Result<Targets> {
    let to_error = |reason: String| {
        Error::script(format!("Invalid TD_LOG value {filter:?}: {reason}.")).with_help(
            "Use a level (error, warn, info, debug or trace) or comma-separated TARGET=LEVEL pairs, \
            such as `debug,tdscript::driver=trace`.",
        )
    };
    let directives: Vec<_> = filter.split(',').map(str::trim).collect();
    let targets = directives.join(",").parse::<Targets>();
    let targets = targets.map_err(|cause| to_error(cause.to_string()))?;
    // `Targets` parses a misspelled level as a target, which would match no event.
    if let Some((target, _)) = targets.iter().find(|(target, _)| !is_crate_target(target)) {
        return Err(to_error(format!("{target:?} is neither a level nor a module of `tdscript`")));
    }
    Ok(targets)
}

fn is_crate_target(target: &str) -> bool {
    target.split("::").next() == Some("tdscript")
}

impl LogRedactor {
    /// Values that are added to `secrets` later are redacted too.
    pub fn add_secrets(&self, secrets: &Secrets) {
        self.0.write().push(secrets.clone());
    }

    fn redact_text(&self, text: &str) -> String {
        // All ranges are found in the original text: redacting one test's password first could
        // leave part of another test's overlapping password.
        let mut ranges: Vec<_> =
            self.0.read().iter().flat_map(|secrets| secrets.find_ranges(text)).collect();
        ranges.sort_by_key(|range| range.start);
        let (mut output, mut offset) = (String::new(), 0);
        for range in ranges {
            if range.start >= offset {
                output.extend([&text[offset..range.start], REDACTED]);
            }
            offset = offset.max(range.end);
        }
        output + &text[offset..]
    }
}

impl Write for LogRedactor {
    /// The subscriber writes each event in one call, so `bytes` never contains a partial secret.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = self.redact_text(&String::from_utf8_lossy(bytes));
        // A closed pipe must not fail the run.
        let _ = io::stderr().write_all(escape_control_characters(&line).as_bytes());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_passwords_of_different_tests_are_redacted_whole() {
        let (redactor, run_secrets) = (LogRedactor::default(), Secrets::default());
        for password in ["hunter", "hunterx", "terxyz"] {
            let test_secrets = run_secrets.fork_for_test();
            redactor.add_secrets(&test_secrets);
            test_secrets.add_password(password);
        }
        assert_eq!(redactor.redact_text("<hunter> <hunterx> <hunterxyz>"), "<****> <****> <****>");
    }
}
