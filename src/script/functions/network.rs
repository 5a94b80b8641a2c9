use rhai::{Dynamic, FnPtr};

use super::agent_host::get_parameters;
use super::call::{Call, CallResult};
use super::declaration::Function;
use crate::commands;
use crate::config::{
    CookieOptions, HttpOptions, MockOptions, RequestOptions, WaitForRequestOptions,
};
use crate::error::Error;
use crate::script::Capability;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "mock(pattern: String, response: Map | FnPtr)",
        "Responds to the page's requests whose URL matches. `*` matches any text. `response` is a map, or a closure \
         `|request| ...` that returns a map without `method` and `times`, or `()` to pass the request on.",
        add_mock,
    )
    .with_options::<MockOptions>(&[]),
    Function::command(
        "remove_mock(pattern: String)",
        "Removes the mocks that were added with this pattern.",
        |call| {
            call.run_command(|session, context| {
                commands::remove_mock(session, context, &call.get_string(0)?)
            })
        },
    ),
    Function::command(
        "wait_for_request(pattern: String, options?: Map) -> Map",
        "Waits for the first matching request since the last action began to finish, and returns it as \
         `#{ method, url, path, query, headers, body, json, form, response, error }`.",
        |call| {
            let (pattern, options) = (call.get_string(0)?, call.parse_options()?);
            call.run_command(|session, context| {
                commands::wait_for_request(session, context, &pattern, &options)
            })
        },
    )
    .with_options::<WaitForRequestOptions>(&[]),
    Function::command(
        "get_requests(pattern: String, options?: Map) -> [Map]",
        "Waits until the page is idle, and returns all of the test's matching requests, oldest first.",
        |call| {
            let (pattern, options) = (call.get_string(0)?, call.parse_options()?);
            call.run_command(|session, context| {
                commands::get_requests(session, context, &pattern, &options)
            })
        },
    )
    .with_options::<RequestOptions>(&[]),
    Function::command(
        "get_cookies(url?: String) -> [Map]",
        "The browser's cookies, or those for `url`, each as \
         `#{ name, value, domain, path, expires, http_only, secure, same_site }`.",
        |call| {
            let url = call.get_optional_string(0)?;
            call.run_command(|session, context| {
                commands::get_cookies(session, context, url.as_deref())
            })
        },
    ),
    Function::command(
        "set_cookie(cookie: Map)",
        "Stores a cookie in the browser, for the current page unless it has a `url` or a `domain`.",
        |call| {
            let options = call.parse_options()?;
            call.run_command(|session, context| commands::set_cookie(session, context, &options))
        },
    )
    .with_options::<CookieOptions>(&[]),
    Function::command(
        "clear_cookies(name?: String)",
        "Deletes all of the browser's cookies, or those with this name.",
        |call| {
            let name = call.get_optional_string(0)?;
            call.run_command(|session, context| {
                commands::clear_cookies(session, context, name.as_deref())
            })
        },
    ),
    Function::command(
        "set_offline(is_offline: bool)",
        "Disconnects the page from the network, or reconnects it. Mocks and `http` still work.",
        |call| {
            let is_offline = call.convert_argument(0, "a bool", Dynamic::try_cast)?;
            call.run_command(|session, context| commands::set_offline(session, context, is_offline))
        },
    ),
    Function::command(
        "http(method: String, url: String, options?: Map) -> Map",
        "Sends an HTTP request and returns `#{ status, headers, body, json }`. An error status is returned, not thrown.",
        |call| {
            let (method, url) = (call.get_string(0)?, call.get_string(1)?);
            let options = call.parse_options()?;
            call.run_command(|session, context| {
                commands::send_request(session, context, &method, &url, &options)
            })
        },
    )
    .with_options::<HttpOptions>(&[])
    .with_capability(Capability::Http),
];

fn add_mock(call: &Call) -> CallResult {
    let pattern = call.get_string(0)?;
    let Some(handler) = call.get_argument(1).try_cast::<FnPtr>() else {
        call.convert_argument(1, "a map or a closure", |value| {
            (value.is_map() || value.is_unit()).then_some(())
        })?;
        let options = call.parse_options()?;
        return call.run_command(|session, context| {
            commands::add_mock(session, context, &pattern, &options)
        });
    };
    if get_parameters(call.script, &handler).is_some_and(|parameters| parameters.len() != 1) {
        let error = Error::script("A mock's handler must have one parameter.");
        return Err(error.with_help("Write `|request| ...`.").into());
    }
    let closure_index = call.script.closures.borrow().len();
    call.script.closures.borrow_mut().push(handler);
    call.run_command(|session, context| {
        commands::add_handler_mock(session, context, &pattern, closure_index)
    })
}
