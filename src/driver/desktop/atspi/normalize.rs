//! Normalizes each toolkit's tree to the structure of a web page: tables have rows, menus have item
//! lists, tab panels are siblings of their tab list, and captions are text.

use std::sync::Arc;

use atspi_common::Role as AtspiRole;

use super::bus::Object;
use super::properties::PropertyCache;
use crate::geometry::{Point, Rect};
use crate::tree::{Facts, Node, NodeId, Role, State};

struct Element {
    id: NodeId,
    rect: Option<Rect>,
    facts: Facts,
    children: Vec<Element>,
}

/// Returns the descendants of `top_level`, a window's top-level object.
pub(super) fn build_nodes(cache: &PropertyCache, top_level: &Object) -> Vec<Node> {
    let mut nodes = Vec::new();
    for element in normalize_subtree(cache, top_level, Role::Generic)
        .into_iter()
        .flat_map(|root| root.children)
    {
        flatten_element(element, None, None, &mut nodes);
    }
    // A modal dialog that is drawn inside the window makes the rest of it inert.
    let is_modal = |node: &Node| {
        matches!(node.role, Role::Dialog | Role::AlertDialog) && node.state.contains(State::MODAL)
    };
    if let Some(modal) = nodes.iter().rposition(is_modal) {
        let modal_end = (modal + 1..nodes.len())
            .find(|&index| nodes[index].parent < Some(modal))
            .unwrap_or(nodes.len());
        let page = std::iter::successors(Some(modal), |&index| nodes[index].parent)
            .find(|&index| nodes[index].role == Role::Document);
        let page_end = (modal_end..nodes.len())
            .find(|&index| nodes[index].parent < page)
            .unwrap_or(nodes.len());
        for index in (page.unwrap_or(0)..modal).chain(modal_end..page_end) {
            Arc::make_mut(&mut nodes[index].facts).state |= State::INERT;
        }
    }
    nodes
}

/// `parent_role` is the role of the nearest ancestor that is not `Role::Generic`.
fn normalize_subtree(cache: &PropertyCache, object: &Object, parent_role: Role) -> Vec<Element> {
    let Some((properties, Some(facts))) =
        cache.get(object).map(|properties| (properties, &properties.facts))
    else {
        return Vec::new();
    };
    let mut facts = facts.clone();
    let is_web = properties.context.is_web;
    let is_atspi_menu = properties.static_properties.role.to_atspi_role() == AtspiRole::Menu;
    facts.role = match (facts.role, parent_role) {
        (Role::Menu | Role::List, Role::Combobox) => Role::Listbox,
        (Role::MenuItem | Role::ListItem, Role::Listbox) => Role::Option,
        // In GTK, the parts of a cell are also cells, and an item that opens a menu has the role Menu.
        (Role::Cell, Role::Cell) => Role::Text,
        (Role::Menu, Role::MenuBar | Role::Menu) if is_atspi_menu && !is_web => Role::MenuItem,
        (role, _) => role,
    };
    let opens_menu = facts.role == Role::MenuItem && is_atspi_menu;
    let child_context_role = match facts.role {
        Role::Generic => parent_role,
        _ if opens_menu => Role::Menu,
        role => role,
    };
    let children = properties
        .children
        .iter()
        .flat_map(|child| normalize_subtree(cache, child, child_context_role))
        .collect();
    facts.state.set(State::SCROLLED_AWAY, !properties.is_showing());
    facts.state.set(
        State::INLINE,
        facts.state.contains(State::INLINE) || is_web && facts.role == Role::Text,
    );
    let mut element = Element { id: object.to_node_id(0), rect: properties.rect, facts, children };

    let mut panels = Vec::new();
    match element.facts.role {
        Role::MenuItem if opens_menu && !element.children.is_empty() => {
            let items = std::mem::take(&mut element.children);
            element.children.push(Element::wrap_children(object.to_node_id(1), Role::Menu, items));
        }
        // GTK also lists the parts of a cell that it does not draw.
        Role::Cell if !is_web => element.children.dedup_by(|left, right| {
            left.facts.text == right.facts.text && left.children.is_empty()
        }),
        Role::TabList => panels = element.take_panels(),
        Role::Table | Role::Tree if !is_web => {
            let is_header = |child: &&Object| {
                // The role of a hidden header is unknown, because hidden objects are not read.
                cache.get(*child).is_some_and(|child| {
                    child.facts.is_none()
                        || child.static_properties.role.to_tree_role() == Role::ColumnHeader
                })
            };
            element.group_rows(properties.children.iter().take_while(is_header).count());
            if has_omitted_rows(cache, &properties.children) {
                let rect = element.rect.map(|table| Rect::new(table.x, table.y, 1.0, 1.0));
                let facts = Facts { state: State::OPAQUE, ..Facts::default() };
                let id = object.to_node_id(1);
                element.children.push(Element { id, rect, facts, children: Vec::new() });
            }
        }
        Role::Generic if !is_web && element.has_scroll_bar() => {
            element.facts.state |= State::SCROLLABLE
        }
        _ => {}
    }
    element.assign_caption(is_web);
    // GTK 4 names a tab "Tab", or uses its caption including the mnemonic underscore.
    if properties.context.origin.is_some()
        && element.facts.role == Role::Tab
        && element.facts.text.is_empty()
    {
        element.facts.name.clear();
    }
    let has_bounds = element.rect.is_some() || !element.children.is_empty();
    let is_included = has_bounds || matches!(parent_role, Role::Table | Role::Cell) && !is_web;
    let is_blank = element.facts.role == Role::Text && element.facts.text.is_empty();
    (is_included && !is_blank).then_some(element).into_iter().chain(panels).collect()
}

/// Qt reports the cells of the rows outside a table's viewport as hidden. They may contain anything.
fn has_omitted_rows(cache: &PropertyCache, cells: &[Object]) -> bool {
    let get_role = |cell: &Object| Some(cache.get(cell)?.facts.as_ref()?.role);
    let roles: Vec<_> = cells.iter().map(get_role).collect();
    let column_count = roles.iter().filter(|&&role| role == Some(Role::ColumnHeader)).count();
    // Hidden headers come first, and each row may have a hidden header of its own.
    let first_visible = roles.iter().position(Option::is_some).unwrap_or(roles.len());
    roles[first_visible..].split(Option::is_some).any(|hidden| hidden.len() > column_count + 1)
}

impl Element {
    fn wrap_children(id: NodeId, role: Role, children: Vec<Self>) -> Self {
        let rect = children.iter().filter_map(|child| child.rect).reduce(Rect::union);
        Self {
            id,
            rect,
            facts: Facts { role, tag: role.as_str().into(), ..Facts::default() },
            children,
        }
    }

    /// Moves a widget's caption, which toolkits report as its name, to `text`.
    fn assign_caption(&mut self, is_web: bool) {
        use Role::*;
        let has_inner_text = self.children.iter().any(Self::has_text);
        let facts = &mut self.facts;
        let displays_name = facts.role.is_checkable() && !is_web
            || matches!(
                facts.role,
                Button
                    | Cell
                    | ColumnHeader
                    | Heading
                    | Label
                    | Link
                    | ListItem
                    | MenuItem
                    | Option
                    | RowHeader
                    | Status
                    | Tab
                    | Text
                    | Tooltip
                    | TreeItem
            );
        let is_open_menu =
            facts.role == MenuItem && self.children.iter().any(|child| child.facts.role == Menu);
        if has_inner_text && !is_open_menu {
            facts.text.clear();
        } else if displays_name && facts.text.is_empty() {
            facts.text.clone_from(&facts.name);
        }
        if matches!(facts.role, Text | Label | TabList) {
            facts.name.clear();
        }
        // The children only duplicate the value.
        if facts.value.is_some() && is_web && facts.role != Combobox {
            self.children.clear();
        }
    }

    fn has_text(&self) -> bool {
        !self.facts.text.trim().is_empty() || self.children.iter().any(Self::has_text)
    }

    /// Qt has no role for a scroll area, and wraps each scroll bar in a container.
    fn has_scroll_bar(&self) -> bool {
        let wraps_bar = |child: &Self| matches!(&child.children[..], [wrapped] if wrapped.facts.role == Role::ScrollBar);
        self.children.iter().any(wraps_bar)
    }

    /// Extracts the tab panels, which GTK 3 nests inside their tabs.
    fn take_panels(&mut self) -> Vec<Self> {
        let mut panels = Vec::new();
        for tab in self.children.iter_mut().filter(|child| child.facts.role == Role::Tab) {
            let tab_bounds = tab.rect;
            let is_outside = |child: &mut Self| {
                child.rect.is_some_and(|rect| {
                    tab_bounds.is_none_or(|tab_bounds| !tab_bounds.contains(rect.center()))
                })
            };
            let content: Vec<_> = tab.children.extract_if(.., is_outside).collect();
            if let Some(first) = content.first() {
                panels.push(Self::wrap_children(NodeId(!first.id.0), Role::TabPanel, content));
                tab.assign_caption(false);
            }
        }
        self.children.retain(|tab| tab.rect.is_some());
        self.rect = self.children.iter().filter_map(|tab| tab.rect).reduce(Rect::union);
        panels
    }

    /// Groups cells into rows. GTK and Qt list a table's cells without rows, and GTK reports no
    /// bounds for cells that are scrolled out of view.
    fn group_rows(&mut self, column_count: usize) {
        let is_cell = |child: &mut Self| {
            matches!(child.facts.role, Role::Cell | Role::ColumnHeader | Role::RowHeader)
        };
        let cells: Vec<_> = self.children.extract_if(.., is_cell).collect();
        let groups_by_count = cells.iter().any(|cell| cell.rect.is_none());
        let mut rows: Vec<Vec<Self>> = Vec::new();
        for cell in cells {
            let get_top = |cell: &Self| cell.rect.map(|rect| rect.y);
            let is_header = |cell: &Self| cell.facts.role == Role::ColumnHeader;
            match rows.last_mut() {
                Some(row)
                    if groups_by_count
                        && row.len() < column_count
                        && is_header(&row[0]) == is_header(&cell) =>
                {
                    row.push(cell)
                }
                Some(row) if !groups_by_count && get_top(&row[0]) == get_top(&cell) => {
                    row.push(cell)
                }
                _ => rows.push(vec![cell]),
            }
        }
        let first_visible_row = rows.iter().position(|row| {
            row.iter().any(|cell| cell.rect.is_some() && cell.facts.role == Role::Cell)
        });
        let template_bounds: Vec<_> = first_visible_row
            .iter()
            .flat_map(|&row_index| &rows[row_index])
            .map(|cell| cell.rect)
            .collect();
        let height = template_bounds.iter().flatten().next().map_or(0.0, |rect| rect.height);
        let fallback_bounds =
            self.rect.map(|table| Rect { x: table.right() + 1.0, width: 1.0, height, ..table });
        for (row_index, mut row) in rows.into_iter().enumerate() {
            let offset = Point {
                x: 0.0,
                y: (row_index as f64 - first_visible_row.unwrap_or(0) as f64) * height,
            };
            for (column, cell) in row.iter_mut().enumerate().filter(|(_, cell)| cell.rect.is_none())
            {
                cell.rect = template_bounds
                    .get(column)
                    .copied()
                    .flatten()
                    .or(fallback_bounds)
                    .map(|rect| rect.translate(offset));
                cell.facts.state |= State::SCROLLED_AWAY;
            }
            let is_selected = row.iter().all(|cell| cell.facts.state.contains(State::SELECTED));
            let mut row = Self::wrap_children(NodeId(!row[0].id.0), Role::Row, row);
            row.facts.state.set(State::SELECTED, is_selected);
            self.children.push(row);
        }
    }
}

/// `clip` is the visible region of the scrollable ancestors of `element`.
fn flatten_element(
    element: Element,
    parent: Option<usize>,
    clip: Option<Rect>,
    nodes: &mut Vec<Node>,
) {
    let Element { id, rect, mut facts, children } = element;
    let get_content_bounds = || children.iter().filter_map(|child| child.rect).reduce(Rect::union);
    let parent_node = parent.map(|parent| &nodes[parent]);
    if rect.is_none()
        && parent_node.is_some_and(|parent_node| parent_node.state.contains(State::SCROLLED_AWAY))
    {
        facts.state |= State::SCROLLED_AWAY;
    }
    let rect = rect
        .or_else(get_content_bounds)
        .or(parent_node.map(|parent_node| parent_node.rect))
        .unwrap_or_default();
    let clip = clip.filter(|_| !matches!(facts.role, Role::Menu | Role::Combobox));
    if clip.is_some_and(|clip| clip.intersection(rect).is_none()) {
        facts.state |= State::SCROLLED_AWAY;
    }
    let is_scrollable = facts.state.contains(State::SCROLLABLE);
    let clip = if is_scrollable {
        Some(clip.map_or(Some(rect), |clip| clip.intersection(rect)).unwrap_or_default())
    } else {
        clip
    };
    let index = nodes.len();
    nodes.push(Node { id, parent, rect, facts: facts.into() });
    for child in children {
        flatten_element(child, Some(index), clip, nodes);
    }
}
