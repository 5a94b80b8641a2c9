use rhai::{Array, Dynamic};

use super::call::{Call, CallResult, WITHIN};
use super::declaration::{Function, Phrase};
use crate::commands::{self, Element};
use crate::config::{CssOptions, FindOptions};

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "find(description: String, options?: Map) -> Element",
        "Waits for exactly one element to match. If none does, using the result throws, and never checking it fails the test.",
        find,
    )
    .with_options::<FindOptions>(&[WITHIN])
    .with_phrase(Phrase::Locator),
    Function::command(
        "element.find(description: String, options?: Map) -> Element",
        "`find`, inside the element.",
        find,
    )
    .with_options::<FindOptions>(&[])
    .with_phrase(Phrase::Locator),
    Function::command(
        "find_all(description: String, options?: Map) -> [Element]",
        "Every matching element on the idle page. Empty only if there is known to be none.",
        find_all,
    )
    .with_options::<FindOptions>(&[WITHIN])
    .with_phrase(Phrase::Locator),
    Function::command(
        "element.find_all(description: String, options?: Map) -> [Element]",
        "`find_all`, inside the element.",
        find_all,
    )
    .with_options::<FindOptions>(&[])
    .with_phrase(Phrase::Locator),
    Function::command(
        "css(selector: String, options?: Map) -> Element",
        "Waits for exactly one rendered element to match a CSS selector.",
        find_by_css,
    )
    .with_options::<CssOptions>(&[WITHIN]),
    Function::command(
        "element.css(selector: String, options?: Map) -> Element",
        "`css`, inside the element.",
        find_by_css,
    )
    .with_options::<CssOptions>(&[]),
    Function::command(
        "css_all(selector: String) -> [Element]",
        "Every rendered element that matches a CSS selector, on the idle page.",
        find_all_by_css,
    ),
    Function::command(
        "element.css_all(selector: String) -> [Element]",
        "`css_all`, inside the element.",
        find_all_by_css,
    ),
    Function::command(
        "extract(description: String, options?: Map) -> Dynamic",
        "The text that the locator refers to, on the settled page. With a `schema`, a typed value.",
        extract,
    )
    .with_options::<FindOptions>(&[WITHIN])
    .with_phrase(Phrase::Locator),
    Function::command(
        "parse() -> [Map]",
        "The controls, images and text nodes of the page, each as a map.",
        |call| call.run_command(commands::list_elements),
    ),
];

fn find(call: &Call) -> CallResult {
    let (locator, scope, options) = (call.get_string(0)?, call.get_scope()?, call.parse_options()?);
    let element = call.with_session(|session, context| {
        commands::find(session, context, &locator, &scope, &options)
    })?;
    Ok(Dynamic::from(element))
}

fn find_all(call: &Call) -> CallResult {
    let (locator, scope, options) = (call.get_string(0)?, call.get_scope()?, call.parse_options()?);
    let elements = call.with_session(|session, context| {
        commands::find_all(session, context, &locator, &scope, &options)
    })?;
    Ok(to_array(elements))
}

fn find_by_css(call: &Call) -> CallResult {
    let (selector, scope, options) =
        (call.get_string(0)?, call.get_scope()?, call.parse_options()?);
    let element = call.with_session(|session, context| {
        commands::find_by_css(session, context, &selector, &scope, &options)
    })?;
    Ok(Dynamic::from(element))
}

fn find_all_by_css(call: &Call) -> CallResult {
    let (selector, scope) = (call.get_string(0)?, call.get_scope()?);
    let elements = call.with_session(|session, context| {
        commands::find_all_by_css(session, context, &selector, &scope)
    })?;
    Ok(to_array(elements))
}

fn extract(call: &Call) -> CallResult {
    let (locator, scope, options) = (call.get_string(0)?, call.get_scope()?, call.parse_options()?);
    call.run_command(|session, context| {
        commands::extract(session, context, &locator, &scope, &options)
    })
}

fn to_array(elements: Vec<Element>) -> Dynamic {
    elements.into_iter().map(Dynamic::from).collect::<Array>().into()
}
