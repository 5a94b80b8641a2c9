//! Trees written as an indented outline, one node to a line:
//! `role "text" name="…" value="…" hints="…" checked @x,y,width,height`.
//!
//! Without bounds, a node is placed under the previous one, or beside it in a row or if `inline`.

use std::sync::Arc;

use crate::geometry::{Rect, Size};
use crate::tree::{ComputedStyle, Facts, Node, NodeId, Role, State, Tree};

pub fn parse_outline(outline: &str) -> Tree {
    let mut nodes = vec![parse_node(0, None, "document")];
    let mut ancestors = vec![(0, 0)];
    for line in outline.lines().filter(|line| !line.trim().is_empty()) {
        let depth = 1 + line.len() - line.trim_start().len();
        ancestors.retain(|&(outer, _)| outer < depth);
        nodes.push(parse_node(nodes.len(), ancestors.last().map(|&(_, index)| index), line));
        ancestors.push((depth, nodes.len() - 1));
    }
    lay_out(&mut nodes, 0, 0.0, 0.0);
    Tree::new(nodes, Size { width: 1366, height: 768 }).unwrap()
}

fn parse_node(index: usize, parent: Option<usize>, line: &str) -> Node {
    let parts = shell_words::split(line).unwrap();
    let role: Role = serde_json::from_value(parts[0].clone().into()).unwrap();
    let mut facts = Facts { role, tag: parts[0].clone(), ..Facts::default() };
    facts.state.set(State::INLINE, role == Role::Text);
    facts.state.set(State::EDITABLE, matches!(role, Role::Textbox | Role::Searchbox));
    let mut rect = Rect::default();
    for part in &parts[1..] {
        let is_quoted = line.contains(&format!(" \"{part}\""));
        match part.split_once('=') {
            _ if is_quoted => facts.text = part.clone(),
            Some((key, value)) => set_fact(&mut facts, key, value),
            None if part.starts_with('@') => {
                let sides: Vec<f64> =
                    part[1..].split(',').map(|side| side.parse().unwrap()).collect();
                rect = Rect::new(sides[0], sides[1], sides[2], sides[3]);
            }
            None => facts.state |= State::from_name(&part.to_uppercase()).expect(part),
        }
    }
    if facts.name.is_empty() && (role.is_control() || role == Role::Heading) {
        facts.name = facts.text.clone();
    }
    Node { id: NodeId(index as u64), parent, rect, facts: Arc::new(facts) }
}

fn set_fact(facts: &mut Facts, key: &str, value: &str) {
    match key {
        "name" => facts.name = value.into(),
        "value" => facts.value = Some(value.into()),
        "hints" => facts.hints = value.into(),
        "class" => (facts.hints, facts.identifiers.classes) = (value.into(), value.into()),
        "icon" => facts.identifiers.icon = value.into(),
        "ligature" => facts.identifiers.ligature = value.into(),
        "placeholder" => facts.placeholder = value.into(),
        "tooltip" => facts.tooltip = value.into(),
        "tag" => facts.tag = value.into(),
        "option" => facts.options.push(value.into()),
        "type" => facts.input_type = value.into(),
        "editor" => facts.editor = serde_json::from_value(value.into()).unwrap(),
        "level" => facts.level = value.parse().unwrap(),
        "span" => facts.column_span = value.parse().unwrap(),
        "fill" => {
            let background = Some(hex::decode(value).unwrap().try_into().unwrap());
            facts.look = Some(ComputedStyle { background, ..ComputedStyle::default() });
        }
        _ => panic!("unknown key {key}"),
    }
}

fn lay_out(nodes: &mut [Node], index: usize, x: f64, y: f64) -> Rect {
    let explicit_bounds = Some(nodes[index].rect).filter(|rect| rect.area() > 0.0);
    let side = if nodes[index].state.contains(State::GRAPHIC) { 20.0 } else { 100.0 };
    let mut bounds = explicit_bounds.unwrap_or(Rect::new(x, y, side, 20.0));
    let mut last: Option<(Rect, bool)> = None;
    for child in index + 1..nodes.len() {
        if nodes[child].parent < Some(index) {
            break;
        } else if nodes[child].parent != Some(index) {
            continue;
        }
        let is_inline =
            nodes[index].role == Role::Row || nodes[child].state.contains(State::INLINE);
        let (x, y) = match last {
            Some((rect, true)) if is_inline => (rect.right(), rect.y),
            Some((rect, _)) => (bounds.x, rect.bottom() + 10.0),
            None => (bounds.x, bounds.y),
        };
        let rect = lay_out(nodes, child, x, y);
        bounds = bounds.union(rect);
        last = Some((rect, is_inline));
    }
    nodes[index].rect = explicit_bounds.unwrap_or(bounds);
    nodes[index].rect
}
