//! `inspect`: lists the elements that `find` can match, with a locator for each.

use std::collections::HashMap;

use super::capture::{capture_masked, write_screenshot};
use super::command::Command;
use super::context::CallContext;
use super::session::Session;
use crate::driver::Wait;
use crate::error::Result;
use crate::event::StepEvent;
use crate::phrase::describe_nodes;
use crate::tree::structure::find_explicit_row;
use crate::tree::{Role, State, Tree, truncate_text};
use crate::vision;

/// Each locator is evaluated against the whole page, so a longer list would take minutes.
const MAX_LISTED_ELEMENTS: usize = 1000;
/// Of a table or list with more rows than this, only those in the viewport are listed, or else the first.
const MAX_ROWS_LISTED_IN_FULL: usize = 50;

/// Prints the controls and headings of the settled page, and saves a screenshot on which those in
/// the viewport are numbered.
pub fn inspect(session: &mut Session, context: &CallContext) -> Result<()> {
    session.run_step(context, Command::Inspect, "", |session| {
        let tree = session.read_tree(context, Wait::Settled)?;
        let mut screenshot = capture_masked(session, context)?;
        let scale = tree.get_scale_factor(&screenshot);
        let mut nodes: Vec<_> =
            tree.get_node_range(None).filter(|&node| is_listed(&tree, node)).collect();
        let total_count = nodes.len();
        drop_offscreen_rows(&tree, &mut nodes);
        let omitted_count = total_count - nodes.len();
        nodes.truncate(MAX_LISTED_ELEMENTS);
        let mut output = format!("{}\n", format!("{}  {}", tree.title, tree.url).trim());
        for (number, (&node, locator)) in (1..).zip(nodes.iter().zip(describe_nodes(&tree, &nodes)))
        {
            output += &format_line(&tree, node, number, locator.as_deref());
            if tree.is_in_viewport(node) && !tree[node].state.contains(State::SCROLLED_AWAY) {
                vision::draw_numbered_box(&mut screenshot, tree[node].rect.scale(scale), number);
            }
        }
        if omitted_count > 0 {
            output +=
                &format!("\n{omitted_count} more are in off-screen rows of long tables or lists.");
        }
        if total_count - omitted_count > nodes.len() {
            output += &format!("\nThese are the first {MAX_LISTED_ELEMENTS} of {total_count}.");
        }
        let path = write_screenshot(context, "numbered", &screenshot)?;
        context.emitter().emit(StepEvent::Print(output));
        context.attach_file("inspect", path);
        Ok(())
    })
}

fn drop_offscreen_rows(tree: &Tree, nodes: &mut Vec<usize>) {
    let mut is_long_by_parent = HashMap::new();
    nodes.retain(|&node| {
        let Some(row) = find_explicit_row(tree, node) else { return true };
        let Some(parent) = tree[row].parent else { return true };
        let is_long = || tree.children(parent).nth(MAX_ROWS_LISTED_IN_FULL).is_some();
        row == parent + 1
            || tree.is_in_viewport(row)
            || !*is_long_by_parent.entry(parent).or_insert_with(is_long)
    });
}

fn is_listed(tree: &Tree, node: usize) -> bool {
    let is_control = |index: usize| tree[index].role.is_control();
    let is_custom_control = || {
        tree[node].state.contains(State::CLICKABLE)
            && tree[node].role != Role::Label
            && !tree.subtree(node).chain(tree.ancestors(node)).any(is_control)
    };
    is_control(node) || tree[node].role == Role::Heading || is_custom_control()
}

fn format_line(tree: &Tree, index: usize, number: usize, locator: Option<&str>) -> String {
    let node = &tree[index];
    let role = if node.role == Role::Generic { "clickable" } else { node.role.as_str() };
    let call = match locator {
        Some(locator) => format!("find({})", serde_json::Value::from(locator)),
        None => format!("no unique locator for {}; use css()", tree.format_node(index)),
    };
    let value = node.value.as_ref().filter(|value| !value.is_empty());
    let value =
        value.map(|value| format!("value {}", serde_json::Value::from(truncate_text(value, 40))));
    let mut details: Vec<&str> = (node.state - State::FOCUSED - State::PASSWORD).labels().collect();
    details.extend(value.as_deref());
    let comment =
        if details.is_empty() { String::new() } else { format!("  // {}", details.join(", ")) };
    format!("\n{number:>4}  {role:<10} {call}{comment}")
}
