use super::call::{Call, CallResult};
use super::declaration::{Function, Handler};
use crate::commands::{self, MouseAction, MouseOptions, TypeOptions};
use crate::config::ScrollOptions;
use crate::geometry::Point;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "type(text: String | Number, options?: Map)",
        "Types key by key into the focused element.",
        |call| {
            let (text, options) = (call.get_text(0)?, call.parse_options()?);
            call.run_command(|session, context| {
                commands::type_text(session, context, &text, &options)
            })
        },
    )
    .with_options::<TypeOptions>(&[]),
    Function::command(
        "press(keys: String)",
        "Presses a key, or a key combination such as `\"ctrl+a\"`.",
        |call| {
            call.run_command(|session, context| {
                commands::press(session, context, &call.get_text(0)?)
            })
        },
    ),
    Function::command(
        "press_keys(keys: String | [String])",
        "Presses keys such as `[\"ctrl\", \"a\"]` together.",
        |call| {
            call.run_command(|session, context| {
                commands::press_keys(session, context, &call.get_texts(0)?)
            })
        },
    ),
    Function::command(
        "key_down(keys: String)",
        "Presses a key or a key combination, and holds it until `key_up`. A held modifier applies to all input.",
        |call| {
            call.run_command(|session, context| {
                commands::key_down(session, context, &call.get_text(0)?)
            })
        },
    ),
    Function::command("key_up(keys: String)", "Releases keys that `key_down` pressed.", |call| {
        call.run_command(|session, context| commands::key_up(session, context, &call.get_text(0)?))
    }),
    declare_mouse_action(
        "click(x: Number, y: Number, options?: Map)",
        "Clicks at a point of the viewport.",
        |call| use_mouse(call, MouseAction::Click),
    ),
    declare_mouse_action(
        "double_click(x: Number, y: Number, options?: Map)",
        "Double-clicks at a point.",
        |call| use_mouse(call, MouseAction::DoubleClick),
    ),
    declare_mouse_action(
        "right_click(x: Number, y: Number, options?: Map)",
        "Clicks the right button at a point.",
        |call| use_mouse(call, MouseAction::RightClick),
    ),
    declare_mouse_action(
        "hover(x: Number, y: Number, options?: Map)",
        "Moves the pointer to a point.",
        |call| use_mouse(call, MouseAction::Hover),
    ),
    declare_mouse_action(
        "mouse_down(x: Number, y: Number, options?: Map)",
        "Presses the left button at a point.",
        |call| use_mouse(call, MouseAction::Down),
    ),
    declare_mouse_action(
        "mouse_up(x: Number, y: Number, options?: Map)",
        "Releases the left button at a point.",
        |call| use_mouse(call, MouseAction::Up),
    ),
    Function::command(
        "scroll(direction: String, options?: Map)",
        "Scrolls `\"up\"`, `\"down\"`, `\"left\"` or `\"right\"`.",
        scroll,
    )
    .with_options::<ScrollOptions>(&[]),
];

fn scroll(call: &Call) -> CallResult {
    let (direction, options) = (call.get_string(0)?.parse()?, call.parse_options()?);
    call.run_command(|session, context| commands::scroll(session, context, direction, &options))
}

const fn declare_mouse_action(
    signature: &'static str,
    doc: &'static str,
    handler: Handler,
) -> Function {
    Function::command(signature, doc, handler).with_options::<MouseOptions>(&[])
}

fn use_mouse(call: &Call, action: MouseAction) -> CallResult {
    let point = Point { x: call.get_number(0)?, y: call.get_number(1)? };
    let options = call.parse_options()?;
    call.run_command(|session, context| {
        commands::use_mouse_at(session, context, action, point, &options)
    })
}
