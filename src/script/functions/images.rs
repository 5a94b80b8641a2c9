use rhai::Dynamic;

use super::call::{Call, CallResult, IGNORE, WITHIN};
use super::declaration::Function;
use crate::commands;
use crate::config::{AssertScreenshotOptions, FindImageOptions};
use crate::script::Capability;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "find_image(path: String, options?: Map) -> Element",
        "Waits for exactly one region of the viewport to match a PNG or JPEG file.",
        find_image,
    )
    .with_capability(Capability::Files)
    .with_options::<FindImageOptions>(&[]),
    Function::command(
        "assert_screenshot(name: String, options?: Map)",
        "Waits for a screenshot to match its baseline, which `--update` writes.",
        assert_screenshot,
    )
    .with_options::<AssertScreenshotOptions>(&[WITHIN, IGNORE]),
];

fn find_image(call: &Call) -> CallResult {
    let (path, options) = (call.get_string(0)?, call.parse_options()?);
    call.resolve_path(&path)?;
    let element = call.with_session(|session, context| {
        commands::find_image(session, context, &call.get_base_directory(), &path, &options)
    })?;
    Ok(Dynamic::from(element))
}

fn assert_screenshot(call: &Call) -> CallResult {
    let (name, scope, options) = (call.get_string(0)?, call.get_scope()?, call.parse_options()?);
    call.run_command(|session, context| {
        commands::assert_screenshot(session, context, &name, &scope, &options)
    })
}
