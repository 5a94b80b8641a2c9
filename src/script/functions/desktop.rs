use super::call::{Call, CallResult};
use super::declaration::Function;
use crate::commands;
use crate::config::AppLaunchOptions;
use crate::script::Capability;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "launch(command: String, options?: Map)",
        "Starts a program on the desktop and waits for its window. Later steps use the desktop.",
        launch,
    )
    .with_options::<AppLaunchOptions>(&[])
    .with_capability(Capability::Exec),
    Function::command(
        "focus_application(name: String)",
        "Activates a program, by its name or by words from its window title.",
        |call| {
            call.run_command(|session, context| {
                commands::focus_application(session, context, &call.get_string(0)?)
            })
        },
    )
    .with_capability(Capability::Exec),
    Function::command(
        "use_desktop()",
        "Makes later steps use the desktop, and starts it if necessary.",
        |call| call.run_command(commands::use_desktop),
    )
    .with_capability(Capability::Exec),
    Function::command(
        "use_browser()",
        "Makes later steps use the browser, in the state in which it was left. `open` also does this.",
        |call| call.run_command(commands::use_browser),
    ),
    Function::command(
        "reconnected() -> bool",
        "Whether the current desktop persisted from an earlier run, with its programs still open.",
        |call| Ok(call.borrow_session().drivers.is_reconnected().into()),
    ),
    Function::command(
        "resolve_url(url: String) -> String",
        "The absolute URL that `open` would navigate to.",
        |call| {
            call.run_command(|session, context| {
                commands::resolve_url(session, context, &call.get_string(0)?)
            })
        },
    )
    .with_capability(Capability::Files),
];

fn launch(call: &Call) -> CallResult {
    let (command_line, options) = (call.get_string(0)?, call.parse_options()?);
    call.run_command(|session, context| commands::launch(session, context, &command_line, &options))
}
