use super::call::{Call, CallResult};
use super::declaration::Function;
use crate::commands::{self, AdvanceClockOptions};
use crate::config::{Geolocation, ScalarSetting};
use crate::error::Error;
use crate::geometry::Size;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "set_viewport(width: int, height: int)",
        "Resizes the viewport of every tab, in CSS pixels, for the rest of the test.",
        set_viewport,
    ),
    Function::command(
        "set_geolocation(position: Map)",
        "Sets the position to `#{ latitude, longitude, accuracy? }`, and grants its permission.",
        set_geolocation,
    ),
    Function::command(
        "add_init_script(source: String, arg?: Dynamic)",
        "Runs JavaScript in each document that loads later, before the page's own scripts. A function is called with `arg`.",
        |call| {
            call.run_command(|session, context| {
                commands::add_init_script(
                    session,
                    context,
                    &call.get_string(0)?,
                    &call.get_json(1)?,
                )
            })
        },
    ),
    Function::command(
        "set_clock(iso_time: String)",
        "Sets the page's time, which keeps running. A time without an offset is in the page's time zone.",
        |call| {
            call.run_command(|session, context| {
                commands::set_clock(session, context, &call.get_string(0)?)
            })
        },
    ),
    Function::command(
        "advance_clock(ms: Number, options?: Map)",
        "Moves the page's time forward, and fires the timers that fall due, in order.",
        |call| {
            let (duration, options) = (call.get_duration(0)?, call.parse_options()?);
            call.run_command(|session, context| {
                commands::advance_clock(session, context, duration, &options)
            })
        },
    )
    .with_options::<AdvanceClockOptions>(&[]),
    Function::command(
        "read_clipboard() -> String",
        "The plain text on the test's clipboard, once the page has settled.",
        |call| call.run_command(commands::read_clipboard),
    ),
    Function::command(
        "write_clipboard(text: String | Number)",
        "Replaces the content of the test's clipboard with plain text.",
        |call| {
            call.run_command(|session, context| {
                commands::write_clipboard(session, context, &call.get_text(0)?)
            })
        },
    ),
];

fn set_viewport(call: &Call) -> CallResult {
    let expected = format!("an integer from 1 to {}", Size::MAX_SIDE);
    let get_side = |index| {
        call.convert_argument(index, &expected, |value| {
            let length = u32::try_from(value.as_int().ok()?).ok();
            length.filter(|length| (1..=Size::MAX_SIDE).contains(length))
        })
    };
    let size = Size { width: get_side(0)?, height: get_side(1)? };
    call.run_command(|session, context| commands::set_viewport(session, context, size))
}

fn set_geolocation(call: &Call) -> CallResult {
    let value = call.get_json(0)?;
    let position = Geolocation::parse(&value, "".as_ref()).ok_or_else(|| {
        let expected = Geolocation::describe_type();
        Error::script(format!(
            "The `position` of `set_geolocation` must be {expected}, not {value}."
        ))
    })?;
    call.run_command(|session, context| commands::set_geolocation(session, context, position))
}
