use super::call::{Call, CallResult, IGNORE, WITHIN};
use super::declaration::{Function, Phrase};
use crate::commands::{self, AccessibilityOptions};
use crate::config::{AssertOptions, HoldsOptions, options};

options! {
    pub struct ValueAssertionOptions {
        /// Continues the test after a failure, and fails it at the end.
        soft: bool = false,
    }
}

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "assert(claim: String | bool, message?: String, options?: Map)",
        "Waits for an assertion about the page to be true, and throws on timeout. Given a bool, it checks that, and takes a `message`.",
        assert,
    )
    .with_options::<AssertOptions>(&[WITHIN, IGNORE])
    .with_phrase(Phrase::Assertion),
    Function::command(
        "element.assert(claim: String, options?: Map) -> Element",
        "`assert`, inside the element, which \"it\" refers to. Returns the element.",
        assert_element,
    )
    .with_options::<AssertOptions>(&[IGNORE])
    .with_phrase(Phrase::Assertion),
    Function::command(
        "assert_accessible(options?: Map)",
        "Checks the idle page with the project's own `axe-core` package, and throws if it finds a violation.",
        assert_accessible,
    )
    .with_options::<AccessibilityOptions>(&[WITHIN, IGNORE]),
    Function::command(
        "holds(claim: String, options?: Map) -> bool",
        "Evaluates an assertion once on the idle page, and returns a bool.",
        evaluate_assertion,
    )
    .with_options::<HoldsOptions>(&[WITHIN, IGNORE])
    .with_phrase(Phrase::Assertion),
    Function::command(
        "assert_eq(left: Dynamic, right: Dynamic, options?: Map)",
        "Checks that two values are equal, and shows a diff if not. `2` equals `2.0`, but not `\"2\"`.",
        assert_equal,
    )
    .with_options::<ValueAssertionOptions>(&[]),
    Function::pure(
        "matches_regex(text: String, pattern: String) -> bool",
        "Whether a regular expression matches any part of a string. Write `(?i)` first to ignore case.",
        |call| Ok(commands::matches_regex(&call.get_string(0)?, &call.get_string(1)?)?.into()),
    ),
];

fn assert(call: &Call) -> CallResult {
    let options: AssertOptions = call.parse_options()?;
    if let Ok(condition) = call.get_argument(0).as_bool() {
        let message =
            if call.get_argument(1).is_map() { None } else { call.get_optional_string(1)? };
        return call.run_command(|session, context| {
            commands::assert_true(session, context, condition, message.as_deref(), options.soft)
        });
    }
    let text = call.convert_argument(0, "a string or a bool", |value| value.into_string().ok())?;
    call.convert_argument(1, "omitted if `claim` is a string", |value| {
        (value.is_unit() || value.is_map()).then_some(())
    })?;
    let scope = call.get_scope()?;
    call.run_command(|session, context| commands::assert(session, context, &text, &scope, &options))
}

fn assert_element(call: &Call) -> CallResult {
    let (scope, text, options) = (call.get_scope()?, call.get_string(0)?, call.parse_options()?);
    call.with_session(|session, context| {
        commands::assert_element(session, context, &text, &scope, &options)
    })?;
    Ok(rhai::Dynamic::from(call.receiver().clone()))
}

fn assert_accessible(call: &Call) -> CallResult {
    let (scope, options) = (call.get_scope()?, call.parse_options()?);
    call.run_command(|session, context| {
        commands::assert_accessible(session, context, &scope, &options)
    })
}

fn evaluate_assertion(call: &Call) -> CallResult {
    let (scope, text, options) = (call.get_scope()?, call.get_string(0)?, call.parse_options()?);
    call.run_command(|session, context| {
        commands::evaluate_assertion(session, context, &text, &scope, &options)
    })
}

fn assert_equal(call: &Call) -> CallResult {
    let (left, right) = (call.get_json(0)?, call.get_json(1)?);
    let ValueAssertionOptions { soft } =
        if call.arguments.len() > 2 { call.parse_options()? } else { Default::default() };
    call.run_command(|session, context| {
        commands::assert_equal(session, context, &left, &right, soft)
    })
}
