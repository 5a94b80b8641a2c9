//! Reads from the settled page: an element's text, value and attributes, and `parse`.

use std::sync::Arc;

use serde_json::{Value, json};

use super::command::Command;
use super::context::CallContext;
use super::element::Element;
use super::page::build_detached_error;
use super::session::Session;
use crate::driver::Wait;
use crate::error::Result;
use crate::tree::{Role, State, Tree};

/// Returns the visible text of `element`, or the value of a field.
pub fn get_text(session: &mut Session, context: &CallContext, element: &Element) -> Result<String> {
    session.run_step(context, Command::Text, element.description(), |session| {
        let (tree, index) = find_on_settled_page(session, context, element)?;
        Ok(tree.get_displayed_text(index))
    })
}

/// Returns the value of a field, or the label of a select's selected option.
pub fn get_value(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
) -> Result<String> {
    session.run_step(context, Command::Value, element.description(), |session| {
        let (tree, index) = find_on_settled_page(session, context, element)?;
        let fields: Vec<_> =
            tree.subtree(index).filter(|&node| tree[node].value.is_some()).collect();
        // The tree has only the masked form of a password.
        if let [field] = fields[..]
            && tree[field].state.contains(State::PASSWORD)
            && let Ok(page) = session.drivers.get_page(context)
        {
            let password =
                page.get_field_value(tree[field].id, context.limits())?.unwrap_or_default();
            context.secrets().add_password(&password);
            return Ok(password);
        }
        match fields[..] {
            [field, ..] if field == index || fields.len() == 1 => {
                Ok(tree[field].value.clone().unwrap_or_default())
            }
            _ => Err(element
                .build_action_error(
                    "read the value of",
                    &format!("{} has none", tree.format_node(index)),
                )
                .with_help(
                    "`text()` reads an element's text, and `attr(\"value\")` the attribute.",
                )),
        }
    })
}

/// Returns `None` if `element` has no attribute `name`.
pub fn get_attribute(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    name: &str,
) -> Result<Option<String>> {
    let description = format!("{name} of {}", element.description());
    session.run_step(context, Command::Attr, &description, |session| {
        let (tree, index) = find_on_settled_page(session, context, element)?;
        let page = session.drivers.get_page(context)?;
        let value = page.get_attribute(tree[index].id, name, context.limits())?;
        value.ok_or_else(|| build_detached_error(element))
    })
}

/// Returns the controls, headings, images and text nodes of the settled page, each as a map.
pub fn list_elements(session: &mut Session, context: &CallContext) -> Result<Vec<Value>> {
    session.run_step(context, Command::Parse, "", |session| {
        let tree = session.read_tree(context, Wait::Settled)?;
        let mut elements = Vec::new();
        // The text before this index belongs to an element that is listed already.
        let mut listed_end = 0;
        for index in tree.get_node_range(None) {
            let node = &tree[index];
            let is_always_listed =
                node.role.is_control() || matches!(node.role, Role::Heading | Role::Image);
            if is_always_listed || (index >= listed_end && !node.text.trim().is_empty()) {
                elements.push(serialize_node(&tree, index));
                listed_end = listed_end.max(tree.subtree(index).end);
            }
        }
        Ok(elements)
    })
}

fn find_on_settled_page(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
) -> Result<(Arc<Tree>, usize)> {
    element.require_resolved()?;
    let tree = session.read_tree(context, Wait::Settled)?;
    let index = element.find_index(&tree)?;
    session.steps.report_elements(context, &[element.require_resolved()?]);
    Ok((tree, index))
}

fn serialize_node(tree: &Tree, index: usize) -> Value {
    let node = &tree[index];
    let role = if node.role == Role::Generic { Role::Text } else { node.role };
    json!({
        "role": role,
        "name": tree.get_label(index),
        "text": tree.get_text(index),
        "value": node.value,
        "x": node.rect.x.round() as i64,
        "y": node.rect.y.round() as i64,
        "width": node.rect.width.round() as i64,
        "height": node.rect.height.round() as i64,
        "disabled": node.state.contains(State::DISABLED),
        "checked": node.state.contains(State::CHECKED),
        "focused": node.state.contains(State::FOCUSED),
        "in_view": tree.is_in_viewport(index),
    })
}
