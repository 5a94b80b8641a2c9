//! The controller's `plan` request: its instructions, its schema and the response parser.

use std::sync::Arc;

use serde_json::{Value, json};

use super::action::{Action, COMMANDS, is_built_in, requires_text};
use super::target::get_row_text;
use crate::commands::{Element, ElementTarget, ResolvedElement};
use crate::config::AgentOptions;
use crate::event::ResolutionSource;
use crate::geometry::Rect;
use crate::model::{PromptContext, build_object_schema};
use crate::tree::{Tree, structure, truncate_text};

const MAX_ACTIONS: usize = 50;

/// Maximum length of the row text in an element's description.
const MAX_ROW_TEXT_CHARS: usize = 40;

const INSTRUCTIONS: &str = "Carry out the tester's task, and nothing else. Give the next actions, in \
order. Give several only if you can already see all their elements; you will then be shown the \
screen again, with what each action came to. Never repeat an action that has taken effect. Set \
`done` to true once the screen shows that the task is complete: a judge will then check. To enter \
a hidden value, write its {{secret:NAME}} as it stands. Set the fields that an action doesn't need \
to null. Keep `reasoning` to one or two sentences.";

const ELEMENT_TARGETING: &str = "`element` is a number from the list. Only for a thing with no line of its \
own, such as a part of a canvas, give its place in `x` and `y` instead.";

const COORDINATE_TARGETING: &str =
    "There is no list. In place of `element`, give its centre in `x` and `y`.";

pub struct Plan {
    pub actions: Vec<Action>,
    /// Whether the model reports that the task is complete after `actions`.
    pub is_done: bool,
}

pub fn build_instructions(options: &AgentOptions) -> String {
    let targeting =
        if options.element_grounding { ELEMENT_TARGETING } else { COORDINATE_TARGETING };
    let mut text = format!("{INSTRUCTIONS} {targeting}\n\n`do` is one of:");
    text.extend(COMMANDS.map(|(command, usage)| format!("\n- {command}: {usage}")));
    for tool in &options.actions.0 {
        text += &format!("\n- {}: {} (any arguments go in `args`)", tool.name, tool.description);
    }
    text
}

pub fn build_schema(options: &AgentOptions) -> Value {
    let tools = options.actions.0.iter().map(|tool| tool.name.as_str());
    let commands: Vec<_> = COMMANDS.iter().map(|(command, _)| *command).chain(tools).collect();
    let make_nullable =
        |type_name: &str| json!({ "anyOf": [{ "type": type_name }, { "type": "null" }] });
    // A strict schema cannot describe an object with arbitrary keys.
    let mut args = make_nullable("string");
    args["description"] = "JSON text".into();
    let action = build_object_schema(json!({
        "do": { "type": "string", "enum": commands },
        "element": make_nullable("integer"),
        "text": make_nullable("string"),
        "x": make_nullable("number"),
        "y": make_nullable("number"),
        "args": args,
    }));
    build_object_schema(json!({
        "reasoning": { "type": "string" },
        "actions": { "type": "array", "items": action },
        "done": { "type": "boolean" },
    }))
}

/// The error is a clause that the retry prompt quotes to the model.
pub fn parse_plan(
    response: &Value,
    prompt_context: &PromptContext,
    tree: &Arc<Tree>,
) -> Result<Plan, String> {
    let actions = match (&response["actions"], &response["done"]) {
        (Value::Array(actions), Value::Bool(_) | Value::Null) => actions.as_slice(),
        (Value::Null, Value::Bool(_)) => &[],
        _ => return Err("`actions` must be an array, and `done` true or false".into()),
    };
    if actions.len() > MAX_ACTIONS {
        return Err(format!("it has more than {MAX_ACTIONS} actions"));
    }
    let actions = actions.iter().map(|action| parse_action(action, prompt_context, tree));
    Ok(Plan { actions: actions.collect::<Result<_, _>>()?, is_done: response["done"] == true })
}

fn parse_action(
    action: &Value,
    prompt_context: &PromptContext,
    tree: &Arc<Tree>,
) -> Result<Action, String> {
    let command = action["do"].as_str().ok_or("each action needs a `do`")?.to_owned();
    let args = match &action["args"] {
        Value::String(text) if text.trim().is_empty() => Value::Null,
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
        args => args.clone(),
    };
    let text = match &action["text"] {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        value => Some(value.to_string()),
    };
    if !is_built_in(&command) {
        let args = if args.is_null() { text.into() } else { args };
        return Ok(Action { command, args, ..Action::default() });
    }
    if text.is_none() && requires_text(&command) {
        return Err(format!("`{command}` needs a `text`"));
    }
    let parse_target = |target: &Value| parse_element(target, prompt_context, tree);
    let has_target = !["open", "back", "assert"].contains(&&*command);
    let element = if has_target { parse_target(action)? } else { None };
    let drop_target = match &args {
        _ if command != "drag_to" => None,
        Value::Object(_) => parse_target(&args)?,
        Value::Array(numbers) => parse_target(&json!({ "element": numbers.first() }))?,
        number => parse_target(&json!({ "element": number }))?,
    };
    Ok(Action { command, element, drop_target, text: text.unwrap_or_default(), args: Value::Null })
}

/// Resolves the `element` number of `target`, or else its `x` and `y` coordinates.
fn parse_element(
    target: &Value,
    prompt_context: &PromptContext,
    tree: &Arc<Tree>,
) -> Result<Option<Element>, String> {
    match (&target["element"], target["x"].as_f64(), target["y"].as_f64()) {
        (Value::Null, Some(x), Some(y)) => {
            let point = prompt_context.to_tree_point(x, y)?;
            let resolved = ResolvedElement {
                target: ElementTarget::Region(Rect::new(point.x - 0.5, point.y - 0.5, 1.0, 1.0)),
                source: ResolutionSource::Model,
                confidence: 1.0,
                reasoning: String::new(),
                cache_result: None,
                region_template: None,
            };
            Ok(Some(Element::new(&format!("{:.0}, {:.0}", point.x, point.y), resolved)))
        }
        (Value::Null, ..) => Ok(None),
        (number, ..) => {
            Ok(Some(build_element(tree, prompt_context.resolve_element_number(number)?)))
        }
    }
}

/// Builds the element for `node`, with a description for the step log and the controller's history.
fn build_element(tree: &Arc<Tree>, node: usize) -> Element {
    let mut description = tree.format_node(node);
    if structure::find_row(tree, node).is_some() {
        let row_text = get_row_text(tree, node);
        description += &format!(" in \"{}\"", truncate_text(&row_text, MAX_ROW_TEXT_CHARS));
    }
    Element::new(
        &description,
        ResolvedElement {
            source: ResolutionSource::Model,
            ..ResolvedElement::from_node(tree, node)
        },
    )
}
