//! The source line of each step, for reports.

use std::collections::BTreeSet;

use crate::event::Attempt;
use crate::script::Sources;
use crate::secret::Secrets;

/// Bytes searched from the start of a source line, so that a multi-line secret is redacted.
const MAX_SECRET_BYTES: usize = 8192;
const MAX_LINE_CHARS: usize = 300;

/// Adds the redacted source lines of its steps to `attempt`.
pub fn add_source_lines(attempt: &mut Attempt, sources: &Sources, secrets: &Secrets) {
    for (file, text) in sources.texts() {
        let steps = attempt.steps.iter().filter(|step| step.location.file == file);
        let step_lines: BTreeSet<_> = steps.map(|step| step.location.line).collect();
        let offsets = std::iter::once(0).chain(text.match_indices('\n').map(|(end, _)| end + 1));
        let line_offsets = (1..=step_lines.last().copied().unwrap_or_default()).zip(offsets);
        for (line, start) in line_offsets.filter(|(line, _)| step_lines.contains(line)) {
            let end = text.ceil_char_boundary(start + MAX_SECRET_BYTES);
            let redacted = secrets.redact(&text[start..end]);
            let excerpt =
                redacted.lines().next().unwrap_or_default().trim().chars().take(MAX_LINE_CHARS);
            attempt.source.entry(file.into()).or_default().insert(line, excerpt.collect());
        }
    }
}
