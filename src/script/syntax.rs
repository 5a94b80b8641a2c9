//! Parser settings, and the errors for syntax that tdscript rejects.

use rhai::{Engine, OptimizationLevel, ParseError, ParseErrorType};

use super::keywords::UNRESERVED_WORDS;
use crate::error::Error;

/// Maximum depth of nested calls, and of nested imports.
pub const MAX_NESTING_DEPTH: usize = 64;
const MAX_EXPRESSION_DEPTH: usize = 128;

pub fn configure_parser(engine: &mut Engine) {
    // Rhai's default limits differ between debug and release builds.
    engine.set_max_call_levels(MAX_NESTING_DEPTH);
    engine.set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH);
    // Keep unreachable code in the syntax tree, so that it is linted too.
    engine.set_optimization_level(OptimizationLevel::None);
    engine.set_fail_on_invalid_map_property(true);
    // Code passed to `eval` would bypass the lints, and its positions map to no file.
    engine.disable_symbol("eval");
}

/// `remaining_text` is the source text from the error's position onward.
pub fn convert_parse_error(ParseError(kind, _): &ParseError, remaining_text: &str) -> Error {
    let mut words = remaining_text.split(|character: char| !character.is_alphanumeric());
    let word = words.next().unwrap_or_default();
    let help = match (&**kind, word) {
        (ParseErrorType::ExprTooDeep, _) => format!(
            "The maximum expression depth is {MAX_EXPRESSION_DEPTH}. Extract a part into a function."
        ),
        (ParseErrorType::FnMissingName, _)
            if word == "until" || UNRESERVED_WORDS.contains(&word) =>
        {
            format!("`{word}` is a reserved word in Rhai. Rename the function.")
        }
        (_, "await" | "async") => format!("Remove `{word}`: all calls are synchronous."),
        (_, "null" | "nil") => format!("Use `()` instead of `{word}`."),
        (_, "var") => "Use `let` instead of `var`.".into(),
        _ if remaining_text.starts_with(['\'', '‘', '“', '„'])
            || kind.to_string().contains("character") =>
        {
            "String literals use straight double quotes: \"like this\".".into()
        }
        _ => "Scripts use Rhai syntax: see grammar-docs/language.md.".into(),
    };
    Error::script(format!("Syntax error: {}.", kind.to_string().trim_end_matches('.')))
        .with_help(help)
}

/// The error for a call of `exit()`, which in plain Rhai ends the script successfully.
pub fn build_exit_error() -> Error {
    Error::script("A test cannot call `exit`.")
        .with_help("End the test with `return`, `skip(reason)` or `throw`.")
}
