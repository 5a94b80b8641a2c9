use super::call::{Call, CallResult};
use super::declaration::Function;
use crate::commands;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "screenshot(name?: String) -> String",
        "Saves a screenshot of the settled page, and returns the file's path.",
        save_screenshot,
    ),
    Function::command(
        "inspect()",
        "Prints a locator for each control and heading, and saves a numbered screenshot.",
        |call| call.run_command(commands::inspect),
    ),
    Function::command(
        "js(source: String, arg?: Dynamic) -> Dynamic",
        "Evaluates JavaScript in the page. A function is called with `arg`. Returns JSON-like data.",
        |call| {
            call.run_command(|session, context| {
                commands::evaluate(session, context, &call.get_string(0)?, &call.get_json(1)?)
            })
        },
    ),
    Function::command(
        "get_console_messages() -> [Map]",
        "The test's console messages and uncaught exceptions as `#{ level, text }`, once the page is idle. A `level` is `\"log\"`, `\"info\"`, `\"warning\"`, `\"error\"` or `\"debug\"`.",
        |call| call.run_command(commands::get_console_messages),
    ),
    Function::command(
        "on_dialog(answer: String, text?: String)",
        "Handles later dialogs with `\"accept\"` or `\"dismiss\"`. `text` is the input for a prompt.",
        set_dialog_handler,
    ),
    Function::command(
        "last_dialog() -> Map | ()",
        "The latest dialog as `#{ type, message, accepted }`, or `()`.",
        |call| call.run_command(commands::get_last_dialog),
    ),
    Function::command(
        "download(action: FnPtr) -> String",
        "Runs a closure, waits for the download that it starts, and returns the file's path.",
        download,
    ),
    Function::command(
        "save_state(name: String)",
        "Saves cookies, web storage and IndexedDB, for the `state` option.",
        |call| {
            call.run_command(|session, context| {
                commands::save_state(session, context, &call.get_string(0)?)
            })
        },
    ),
];

fn save_screenshot(call: &Call) -> CallResult {
    let name = call.get_optional_string(0)?.unwrap_or("screenshot".into());
    call.run_command(|session, context| commands::save_screenshot(session, context, &name))
}

fn set_dialog_handler(call: &Call) -> CallResult {
    let (action, prompt_text) = (call.get_string(0)?, call.get_optional_string(1)?);
    call.run_command(|session, context| {
        commands::set_dialog_handler(session, context, &action, prompt_text)
    })
}

fn download(call: &Call) -> CallResult {
    let action = call.get_closure(0)?;
    call.with_session(commands::expect_download)?;
    call.run_closure(&action).map(drop)?;
    call.run_command(commands::finish_download)
}
