//! Why a locator has no element, and the error messages for that.

use serde_json::Value;

use crate::commands::waiting::{Snapshot, add_pending_work_help};
use crate::error::{Error, ErrorKind, Result};
use crate::tree::{Tree, structure, truncate_text};

const MAX_LISTED_MATCHES: usize = 8;
const SUGGESTIONS_HEADING: &str = "\nThese phrases resolve on this screen:";

#[derive(Clone)]
pub struct LocateFailure {
    /// The error of an action on the element.
    error: Error,
    /// The error of `found()`. `None` if the element is known to be absent.
    inconclusive_error: Option<Error>,
}

/// The header of an `ElementNotFoundError`'s debug block.
pub struct NotFoundReport<'a> {
    pub locator: &'a str,
    /// The text after "Cache: ".
    pub cache_status: String,
    pub ai_response: Option<Value>,
}

impl<'a> NotFoundReport<'a> {
    /// A report for a locator that used neither the cache nor a model.
    pub fn new(locator: &'a str) -> Self {
        let cache_status = "MISS (it stores only model responses, and no model was called)".into();
        Self { locator, cache_status, ai_response: None }
    }

    /// `details` is the rest of the debug block.
    pub fn into_error(self, details: &str) -> Error {
        let Self { locator, cache_status, ai_response } = self;
        let message = format!(
            "Element \"{locator}\" not found.\n\n=== Debug Information ===\n\
             Element searched for: \"{locator}\"\nCache: {cache_status}\n\n{details}"
        );
        Error::new(ErrorKind::ElementNotFound { description: locator.into(), ai_response }, message)
    }

    pub fn into_absent(self, details: &str) -> LocateFailure {
        LocateFailure::from_absence(self.into_error(details).with_help(
            "Compare the locator with the page; `tdscript inspect URL` lists what `find` can match.",
        ))
    }

    pub fn into_ambiguous(
        self,
        tree: &Tree,
        matches: &[usize],
        suggestions: &str,
    ) -> LocateFailure {
        let match_count = matches.len();
        let mut details = format!("The locator is ambiguous: {match_count} elements match.");
        details += &format_nodes(tree, &matches[..match_count.min(MAX_LISTED_MATCHES)]);
        if match_count > MAX_LISTED_MATCHES {
            details += &format!("\n  and {} more", match_count - MAX_LISTED_MATCHES);
        }
        details += suggestions;
        LocateFailure::from_inconclusive(self.into_error(&details).with_help(
            "Narrow the locator: add the row (\"in the row for ...\"), the section, or \"first\" or \"last\".",
        ))
    }
}

impl LocateFailure {
    /// The element is known to be absent.
    pub fn from_absence(error: Error) -> Self {
        Self { error, inconclusive_error: None }
    }

    /// The element is neither found nor known to be absent.
    pub fn from_inconclusive(error: Error) -> Self {
        Self { inconclusive_error: Some(error.clone()), error }
    }

    /// Nothing matches, but an element that was not ruled out may: `found()` fails with `error`.
    pub fn with_inconclusive_error(self, error: Error) -> Self {
        Self { inconclusive_error: Some(error), ..self }
    }

    /// Makes an absence inconclusive if `snapshot` has pending work.
    pub fn account_for_pending_work(self, snapshot: &Snapshot) -> Self {
        let (Some(work), None) = (&snapshot.status().pending_work, &self.inconclusive_error) else {
            return self;
        };
        let message = format!(
            "{}\nThe element may still appear: {} from an earlier action is still pending.",
            self.error, work.description
        );
        let error = Error::new(self.error.kind().clone(), message);
        Self::from_inconclusive(add_pending_work_help(error, work))
    }

    /// Returns the failure of a match that needs an idle page, if `snapshot` has pending work.
    pub fn from_pending_work(locator: &str, snapshot: &Snapshot) -> Option<Self> {
        let work = snapshot.status().pending_work.as_ref()?;
        let error = NotFoundReport::new(locator).into_error(&format!(
            "The matches may still change: {} from an earlier action is still pending.",
            work.description
        ));
        Some(Self::from_inconclusive(add_pending_work_help(error, work)))
    }

    pub fn to_error(&self) -> Error {
        self.error.clone()
    }

    /// Fails unless the element is known to be absent.
    pub fn require_absence(&self) -> Result<()> {
        self.inconclusive_error.clone().map_or(Ok(()), Err)
    }
}

pub fn format_nearest_candidates(tree: &Tree, candidates: &[usize]) -> String {
    match candidates {
        [] => "No similar element is visible.".into(),
        _ => format!("Nearest candidates:{}", format_nodes(tree, candidates)),
    }
}

/// Lists `phrases` as string literals to paste into a script, after a line break.
pub fn format_suggestions(phrases: &[String]) -> String {
    let lines: String =
        phrases.iter().map(|phrase| format!("\n  {}", Value::from(&**phrase))).collect();
    if lines.is_empty() { lines } else { format!("{SUGGESTIONS_HEADING}{lines}") }
}

/// Returns the phrase that the error `message` is about, and the phrases that it suggests instead.
pub fn parse_suggestions(message: &str) -> Option<(&str, Vec<String>)> {
    let (summary, lines) = message.rsplit_once(SUGGESTIONS_HEADING)?;
    let (phrase, _) = match summary.strip_prefix("Element \"") {
        Some(rest) => rest.split_once("\" not found.\n"),
        None => summary.split_once('"')?.1.split_once("\" needs a model"),
    }?;
    let phrases = lines.lines().skip(1).map_while(|line| serde_json::from_str(line).ok());
    Some((phrase, phrases.collect()))
}

/// One line per node, with its row or its position to distinguish duplicates.
fn format_nodes(tree: &Tree, nodes: &[usize]) -> String {
    let format_line = |&index: &usize| {
        let position = match structure::find_row(tree, index) {
            Some(row) => format!("in \"{}\"", truncate_text(&tree.get_text(row), 50)),
            None => format!("at {:.0}, {:.0}", tree[index].rect.x, tree[index].rect.y),
        };
        format!("\n  - {} {position}", tree.format_node(index))
    };
    nodes.iter().map(format_line).collect()
}
