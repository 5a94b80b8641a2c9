//! Finds locators, assertions and `ai()` tasks that require a model on any page, and phrases that
//! lack their interpolation.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rhai::{Expr, Token};

use super::calls::resolve_binding;
use super::finding::Finding;
use crate::agent;
use crate::error::Error;
use crate::phrase::{Claim, Locator, UnresolvedReason};
use crate::script::ast::CallSite;
use crate::script::functions::Phrase;
use crate::script::span::scan_tokens;

/// The cache of parse results is emptied when it has this many entries.
const MAX_CACHED_PHRASES: usize = 50_000;

/// An error for an invalid phrase, or the reason why a valid one needs a model on any page.
type ParseResult = Result<Option<UnresolvedReason>, Error>;

/// Returns `Ok` with a warning if `site` is a task that the next run of `script_path` cannot replay,
/// or `Err` if the recording cannot be read.
pub fn find_unrecorded_task(
    site: &CallSite,
    script_path: &Path,
) -> Option<Result<Finding, Finding>> {
    let (Phrase::Task, task) = (resolve_binding(site)?.phrase?, site.call.args.first()?) else {
        return None;
    };
    let warning = match task {
        Expr::StringConstant(text, _) => match agent::is_recorded(script_path, text) {
            Ok(true) => return None,
            Ok(false) => Error::script("This task has no recording, so it needs a model.")
                .with_help("Run it once with a model, and commit the recording in `replays/`."),
            Err(error) => return Some(Err((error, task.position()))),
        },
        Expr::InterpolatedString(..) => {
            Error::script("This task needs a model again whenever an interpolated value changes.")
                .with_help("Use a `{name}` placeholder, and pass the value in `vars`.")
        }
        _ => return None,
    };
    Some(Ok((warning, task.position())))
}

/// Returns a warning if `site` has a locator or an assertion that the local resolver does not support.
pub fn find_unsupported_phrase(site: &CallSite) -> Option<Finding> {
    let (kind, phrase) = (resolve_binding(site)?.phrase?, site.call.args.first()?);
    let (unresolved, cache_warning) = match phrase {
        Expr::StringConstant(text, _) => match parse_phrase(kind, text.to_string()) {
            Ok(unresolved) => (unresolved?, ""),
            Err(error) => return Some((error, phrase.position())),
        },
        Expr::InterpolatedString(parts, _) => {
            let find_with_sample = |sample_value: &str| {
                let texts = parts.iter().map(|part| match part {
                    Expr::StringConstant(text, _) => text.as_str(),
                    _ => sample_value,
                });
                parse_phrase(kind, texts.collect()).ok()?
            };
            let cache_warning = ", and misses the cache whenever an interpolated value changes";
            (find_with_sample("2").and(find_with_sample("Name"))?, cache_warning)
        }
        _ => return None,
    };
    let message = format!("This phrase needs a model for \"{}\"{cache_warning}.", unresolved.words);
    Some((Error::script(message).with_help(unresolved.explanation), phrase.position()))
}

/// Results are cached: parsing is most of the cost of a check, which an editor repeats on each edit.
fn parse_phrase(kind: Phrase, text: String) -> ParseResult {
    static CACHE: LazyLock<Mutex<HashMap<(Phrase, String), ParseResult>>> =
        LazyLock::new(Mutex::default);
    let key = (kind, text);
    if let Some(result) = CACHE.lock().get(&key) {
        return result.clone();
    }
    let result = match kind {
        Phrase::Task => Ok(None),
        Phrase::Locator => Ok(Locator::parse(&key.1).get_parse_error()),
        Phrase::Assertion => Claim::parse(&key.1).map(|claim| claim.get_parse_error()),
    };
    let mut cache = CACHE.lock();
    if cache.len() >= MAX_CACHED_PHRASES {
        cache.clear();
    }
    cache.insert(key, result.clone());
    result
}

/// Returns an error if the phrase of `site` is a plain string that contains `${name}`, and `name` is
/// an identifier of `source_text`. A negative assertion about that text would always pass.
pub fn find_literal_interpolation(site: &CallSite, source_text: &str) -> Option<Finding> {
    let Some(Expr::StringConstant(text, position)) = site.call.args.first() else { return None };
    let name = text.as_str().split("${").skip(1).find_map(|suffix| {
        let name = suffix.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        resolve_binding(site)?.phrase?;
        scan_tokens(source_text, |scanned| {
            matches!(&scanned.token, Token::Identifier(word) if word.as_str() == name)
                .then_some(name)
        })
    })?;
    let error = Error::script(format!("`{name}` is not interpolated in double quotes.")).with_help(
        "Use backticks around the phrase. For the literal text, write \"$\" + \"{...}\".",
    );
    Some((error, *position))
}
