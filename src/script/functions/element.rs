use rhai::Dynamic;

use super::action_options::{ActionOptions, Timed};
use super::call::{Call, CallResult, to_script_value};
use super::declaration::{Function, Handler};
use crate::commands::{
    self, CallContext, DragOptions, Element, LongPressOptions, MouseAction, PointerOptions,
    PositionOptions, Session, SwipeOptions, TypeOptions,
};
use crate::config::{OptionGroup, ScrollOptions, Setting};
use crate::error::Result;
use crate::script::Capability;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "element.found() -> bool",
        "False only if the element is known to be absent. Throws if the locator is ambiguous or inconclusive.",
        |call| Ok(call.receiver().is_found()?.into()),
    ),
    Function::command(
        "element.click(options?: Map) -> Element",
        "Clicks the element.",
        |call| use_mouse(call, MouseAction::Click),
    )
    .with_options::<Timed<PointerOptions>>(&[]),
    Function::command(
        "element.double_click(options?: Map) -> Element",
        "Double-clicks the element.",
        |call| use_mouse(call, MouseAction::DoubleClick),
    )
    .with_options::<Timed<PointerOptions>>(&[]),
    Function::command(
        "element.right_click(options?: Map) -> Element",
        "Clicks the element with the right button.",
        |call| use_mouse(call, MouseAction::RightClick),
    )
    .with_options::<Timed<PointerOptions>>(&[]),
    Function::command(
        "element.hover(options?: Map) -> Element",
        "Moves the pointer over the element.",
        |call| use_mouse(call, MouseAction::Hover),
    )
    .with_options::<Timed<PointerOptions>>(&[]),
    Function::command(
        "element.mouse_down(options?: Map) -> Element",
        "Presses the left button on the element.",
        |call| use_mouse(call, MouseAction::Down),
    )
    .with_options::<Timed<PointerOptions>>(&[]),
    Function::command(
        "element.mouse_up(options?: Map) -> Element",
        "Releases the left button on the element.",
        |call| use_mouse(call, MouseAction::Up),
    )
    .with_options::<Timed<PointerOptions>>(&[]),
    Function::command(
        "element.tap(options?: Map) -> Element",
        "Touches the element with a finger. It needs `device` or `touch`.",
        |call| run_action_with_options(call, commands::tap),
    )
    .with_options::<Timed<PositionOptions>>(&[]),
    Function::command(
        "element.long_press(options?: Map) -> Element",
        "Holds a finger on the element. It needs `device` or `touch`.",
        |call| run_action_with_options(call, commands::long_press),
    )
    .with_options::<Timed<LongPressOptions>>(&[]),
    Function::command(
        "element.swipe(direction: String, options?: Map) -> Element",
        "Moves a finger across the element `\"up\"`, `\"down\"`, `\"left\"` or `\"right\"`. It needs `device` or `touch`.",
        |call| {
            run_action_with_options(call, |session, context, element, options| {
                commands::swipe(session, context, element, call.get_string(0)?.parse()?, options)
            })
        },
    )
    .with_options::<Timed<SwipeOptions>>(&[]),
    declare_action(
        "element.fill(text: String | Number, options?: Map) -> Element",
        "Replaces a field's value.",
        |call| {
            run_action(call, |session, context, element| {
                commands::fill(session, context, element, &call.get_text(0)?)
            })
        },
    ),
    declare_action(
        "element.clear(options?: Map) -> Element",
        "Empties a field.",
        |call| run_action(call, commands::clear),
    ),
    Function::command(
        "element.type(text: String | Number, options?: Map) -> Element",
        "Types key by key, after the field's current value.",
        |call| {
            run_action_with_options(call, |session, context, element, options| {
                commands::type_into(session, context, element, &call.get_text(0)?, options)
            })
        },
    )
    .with_options::<Timed<TypeOptions>>(&[]),
    declare_action(
        "element.press(keys: String, options?: Map) -> Element",
        "Focuses the element and presses a key or a key combination.",
        |call| {
            run_action(call, |session, context, element| {
                commands::press_on(session, context, element, &call.get_text(0)?)
            })
        },
    ),
    declare_action(
        "element.check(options?: Map) -> Element",
        "Checks a checkbox, radio button or switch.",
        |call| {
            run_action(call, |session, context, element| {
                commands::set_checked(session, context, element, true)
            })
        },
    ),
    declare_action(
        "element.uncheck(options?: Map) -> Element",
        "Unchecks a checkbox or switch.",
        |call| {
            run_action(call, |session, context, element| {
                commands::set_checked(session, context, element, false)
            })
        },
    ),
    declare_action(
        "element.select(labels: String | [String], options?: Map) -> Element",
        "Selects an option, or an array of options, by visible text.",
        |call| {
            run_action(call, |session, context, element| {
                commands::select(session, context, element, &call.get_texts(0)?)
            })
        },
    ),
    declare_action(
        "element.upload(paths: String | [String], options?: Map) -> Element",
        "Sets a file, or an array of files, on a file input or on the button that opens a file chooser.",
        upload,
    )
    .with_capability(Capability::Files),
    Function::command(
        "element.drag_to(target: Element, options?: Map) -> Element",
        "Drags the element onto another element.",
        |call| {
            run_action_with_options(call, |session, context, element, options| {
                commands::drag_to(session, context, element, &call.get_element(0)?, options)
            })
        },
    )
    .with_options::<Timed<DragOptions>>(&[]),
    declare_action(
        "element.scroll_into_view(options?: Map) -> Element",
        "Scrolls until the element is in the viewport.",
        |call| run_action(call, commands::scroll_into_view),
    ),
    Function::command(
        "element.scroll(direction: String, options?: Map) -> Element",
        "Sends a wheel event over the element, to scroll a list or a panel.",
        scroll,
    )
    .with_options::<ScrollOptions>(&[]),
    Function::command(
        "element.text() -> String",
        "The element's visible text.",
        |call| {
            call.run_command(|session, context| {
                commands::get_text(session, context, call.receiver())
            })
        },
    ),
    Function::command(
        "element.value() -> String",
        "A field's value, or the label of a select's selected option.",
        |call| {
            call.run_command(|session, context| {
                commands::get_value(session, context, call.receiver())
            })
        },
    ),
    Function::command(
        "element.attr(name: String) -> String | ()",
        "The value of an attribute, or `()` if it is absent.",
        |call| {
            call.run_command(|session, context| {
                commands::get_attribute(session, context, call.receiver(), &call.get_string(0)?)
            })
        },
    ),
    Function::command(
        "element.js(source: String, arg?: Dynamic) -> Dynamic",
        "Calls a JavaScript function such as `el => el.id` with the element and `arg`.",
        evaluate,
    ),
    Function::command(
        "element.to_json() -> Map",
        "A map of the element's properties, with `found`, `by` and `cache`.",
        |call| to_script_value(call.receiver().to_json()),
    ),
    Function::command(
        "element.description -> String",
        "The locator that the element was found by.",
        |call| Ok(call.receiver().description().into()),
    ),
    Function::command(
        "element.x -> Number",
        "The left edge of the last known bounding box, in pixels.",
        get_property,
    ),
    Function::command(
        "element.y -> Number",
        "The top edge.",
        get_property,
    ),
    Function::command(
        "element.width -> Number",
        "The width of the bounding box.",
        get_property,
    ),
    Function::command(
        "element.height -> Number",
        "The height of the bounding box.",
        get_property,
    ),
    Function::command(
        "element.center_x -> Number",
        "The horizontal center of the bounding box.",
        get_property,
    ),
    Function::command(
        "element.center_y -> Number",
        "The vertical center of the bounding box.",
        get_property,
    ),
    Function::command(
        "element.confidence -> Number",
        "From 0 to 1. A local match is 1.",
        get_property,
    ),
    Function::command(
        "element.reasoning -> String",
        "Why the element was matched.",
        get_property,
    ),
];

const fn declare_action(signature: &'static str, doc: &'static str, handler: Handler) -> Function {
    Function::command(signature, doc, handler).with_options::<ActionOptions>(&[])
}

/// Returns the receiver, so that actions can be chained.
fn run_action(
    call: &Call,
    action: impl FnOnce(&mut Session, &CallContext, &Element) -> Result<()>,
) -> CallResult {
    run_with_timeout(call, &call.parse_options()?, action)
}

/// [`run_action`] for an action that has options of its own.
fn run_action_with_options<T: OptionGroup + Setting + Default>(
    call: &Call,
    action: impl FnOnce(&mut Session, &CallContext, &Element, &T) -> Result<()>,
) -> CallResult {
    let Timed { common, specific } = call.parse_options::<Timed<T>>()?;
    run_with_timeout(call, &common, |session, context, element| {
        action(session, context, element, &specific)
    })
}

fn run_with_timeout(
    call: &Call,
    options: &ActionOptions,
    action: impl FnOnce(&mut Session, &CallContext, &Element) -> Result<()>,
) -> CallResult {
    call.with_session(|session, context| {
        action(session, &context.with_timeout(options.timeout), call.receiver())
    })?;
    Ok(Dynamic::from(call.receiver().clone()))
}

fn use_mouse(call: &Call, action: MouseAction) -> CallResult {
    run_action_with_options(call, |session, context, element, options| {
        commands::use_mouse(session, context, action, element, options)
    })
}

fn upload(call: &Call) -> CallResult {
    let paths = call.get_texts(0)?.into_iter().map(|path| call.resolve_path(&path));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    run_action(call, |session, context, element| {
        commands::upload(session, context, element, &paths)
    })
}

fn scroll(call: &Call) -> CallResult {
    let (direction, options) = (call.get_string(0)?.parse()?, call.parse_options()?);
    call.with_session(|session, context| {
        commands::scroll_in(session, context, call.receiver(), direction, &options)
    })?;
    Ok(Dynamic::from(call.receiver().clone()))
}

fn evaluate(call: &Call) -> CallResult {
    let (source, argument) = (call.get_string(0)?, call.get_json(1)?);
    call.run_command(|session, context| {
        commands::evaluate_on(session, context, call.receiver(), &source, &argument)
    })
}

fn get_property(call: &Call) -> CallResult {
    let name = call.rhai.fn_name().trim_start_matches("get$");
    call.receiver().require_resolved()?;
    to_script_value(call.receiver().to_json()[name].take())
}
