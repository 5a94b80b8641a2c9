//! Formats the steps and output of one test as terminal lines.

use anstyle::{AnsiColor, Style};

use crate::event::{ResolutionSource, StepEvent, escape_control_characters};
use crate::report::format::{format_duration, format_single_line};

pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

const MAX_LABEL_CHARS: usize = 100;
const MAX_ELEMENT_CHARS: usize = 200;
const MAX_OUTPUT_LINES: usize = 20;

pub enum Line {
    /// A line of the report.
    Stderr(String),
    /// A line from the script's `print`.
    Stdout(String),
}

#[derive(Default)]
pub struct StepLogFormatter {
    pub lines: Vec<Line>,
    open_steps: Vec<OpenStep>,
    /// `[name] ` once the test has switched its browser context.
    context_prefix: String,
}

struct OpenStep {
    label: String,
    /// The matched element, with its separator.
    element_suffix: String,
    local_phrase: Option<String>,
    is_logged: bool,
    /// The label has been written as the heading of nested lines.
    has_heading: bool,
}

impl StepLogFormatter {
    pub fn get_current_label(&self) -> &str {
        self.open_steps.last().map_or("", |step| &step.label)
    }

    pub fn add_event(&mut self, event: &StepEvent) {
        match event {
            StepEvent::StepStarted { action, description, logged, .. } => {
                let label = format!("{}{action} {description}", self.context_prefix);
                let label = format_single_line(&label, MAX_LABEL_CHARS);
                self.open_steps.push(OpenStep {
                    label,
                    element_suffix: String::new(),
                    local_phrase: None,
                    is_logged: *logged,
                    has_heading: false,
                });
            }
            StepEvent::StepFinished { duration, by: source, error } => {
                let step = self.open_steps.pop().filter(|step| step.is_logged && !step.has_heading);
                let Some(OpenStep { label, element_suffix, local_phrase, .. }) = step else {
                    return;
                };
                let (style, symbol) = if error.is_some() { (RED, '✗') } else { (DIM, '·') };
                let duration = format_duration(duration.as_secs_f64() * 1000.0);
                let suffix = get_source_suffix(*source);
                self.append_line(&format!(
                    "{style}{symbol}{style:#} {label} {DIM}{element_suffix}{duration}{suffix}{DIM:#}"
                ));
                if let Some(phrase) = local_phrase {
                    self.append_line(&format!("  {DIM}Without a model: {phrase}{DIM:#}"));
                }
            }
            StepEvent::ElementMatched { element, local_phrase } => {
                let Some(step) = self.open_steps.last_mut() else { return };
                step.element_suffix =
                    format!("→ {} ", format_single_line(element, MAX_ELEMENT_CHARS));
                step.local_phrase = local_phrase
                    .as_ref()
                    .map(|phrase| format_single_line(phrase, MAX_ELEMENT_CHARS));
            }
            StepEvent::ContextSwitched(name) => self.context_prefix = format!("[{name}] "),
            StepEvent::Print(text) => {
                self.lines.push(Line::Stdout(escape_control_characters(text).into()))
            }
            StepEvent::CommandOutput(text) if self.open_steps.iter().all(|step| step.is_logged) => {
                let lines: Vec<_> = text.lines().collect();
                for line in lines.iter().take(MAX_OUTPUT_LINES) {
                    self.append_line(&format!("{DIM}│ {}{DIM:#}", format_single_line(line, 500)));
                }
                if let Some(omitted_count @ 1..) = lines.len().checked_sub(MAX_OUTPUT_LINES) {
                    self.append_line(&format!("{DIM}│ and {omitted_count} more lines{DIM:#}"));
                }
            }
            StepEvent::Recorded { path, diff } => {
                self.add_event(&StepEvent::Notice(StepEvent::format_recorded_message(path, diff)));
            }
            StepEvent::Notice(text) | StepEvent::Healed(text) => {
                for (index, line) in escape_control_characters(text).lines().enumerate() {
                    let symbol = if index == 0 { '!' } else { ' ' };
                    self.append_line(&format!("{YELLOW}{symbol} {line}{YELLOW:#}"));
                }
            }
            _ => {}
        }
    }

    /// Appends `text`, indented under the headings of the open steps.
    fn append_line(&mut self, text: &str) {
        let mut indent = String::from("  ");
        for step in self.open_steps.iter_mut().filter(|step| step.is_logged) {
            if !std::mem::replace(&mut step.has_heading, true) {
                self.lines.push(Line::Stderr(format!("{indent}{DIM}▾{DIM:#} {}", step.label)));
            }
            indent.push_str("  ");
        }
        self.lines.push(Line::Stderr(indent + text));
    }
}

fn get_source_suffix(source: ResolutionSource) -> &'static str {
    match source {
        ResolutionSource::Local => "",
        ResolutionSource::Cache => ", cached",
        ResolutionSource::Model => ", model",
        ResolutionSource::Replay => ", replayed",
        ResolutionSource::Heal => ", healed",
    }
}
