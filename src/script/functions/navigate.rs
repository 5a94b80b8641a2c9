use super::call::{Call, CallResult};
use super::declaration::Function;
use crate::commands::{self, TabSelector};
use crate::driver::HistoryAction;
use crate::error::Result;
use crate::script::Capability;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "open(url: String)",
        "Navigates to a URL. A relative URL resolves against `base_url`, or without one, against the script's directory.",
        open,
    ),
    Function::command("back()", "Goes back in the history.", |call| {
        traverse_history(call, HistoryAction::Back)
    }),
    Function::command("forward()", "Goes forward in the history.", |call| {
        traverse_history(call, HistoryAction::Forward)
    }),
    Function::command("reload()", "Reloads the page.", |call| {
        traverse_history(call, HistoryAction::Reload)
    }),
    Function::command("url() -> String", "The URL of the settled page.", |call| {
        call.run_command(commands::get_url)
    }),
    Function::command("title() -> String", "The title of the settled page.", |call| {
        call.run_command(commands::get_title)
    }),
    Function::command(
        "new_tab(url: String)",
        "Opens a URL in a new tab of the current context, and makes that tab current.",
        |call| {
            let url = get_allowed_url(call)?;
            call.run_command(|session, context| commands::new_tab(session, context, &url))
        },
    ),
    Function::command(
        "tabs() -> [Map]",
        "Each tab as `#{ url, title, current }`, in the order of opening.",
        |call| call.run_command(commands::list_tabs),
    ),
    Function::command(
        "switch_tab(which: int | String)",
        "Makes a tab current, by its index (`-1` is the last) or by a substring of its title or URL.",
        switch_tab,
    ),
    Function::command(
        "close_tab()",
        "Closes the current tab. Its opener becomes current.",
        |call| call.run_command(commands::close_tab),
    ),
];

fn open(call: &Call) -> CallResult {
    let url = get_allowed_url(call)?;
    call.run_command(|session, context| commands::open(session, context, &url))
}

/// Returns the first argument, unless it is the URL of a file and file access is denied.
fn get_allowed_url(call: &Call) -> Result<String> {
    let url = call.get_string(0)?;
    if let Err(denied) = call.script.extensions.check_allowed(Capability::Files, "Opening this URL")
    {
        let resolved =
            call.with_session(|session, context| commands::resolve_url(session, context, &url));
        if !resolved.is_ok_and(|url| matches!(url.scheme(), "http" | "https" | "data" | "about")) {
            return Err(denied);
        }
    }
    Ok(url)
}

fn traverse_history(call: &Call, action: HistoryAction) -> CallResult {
    call.run_command(|session, context| commands::traverse_history(session, context, action))
}

fn switch_tab(call: &Call) -> CallResult {
    let selector =
        call.convert_argument(0, "an index or a string", |value| match value.as_int() {
            Ok(index) => Some(TabSelector::Index(index)),
            Err(_) => value.into_string().ok().map(TabSelector::Text),
        })?;
    call.run_command(|session, context| commands::switch_tab(session, context, &selector))
}
