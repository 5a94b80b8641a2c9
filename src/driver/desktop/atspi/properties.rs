//! Reads the properties of one accessible object.

use std::collections::HashMap;
use std::sync::Arc;

use atspi_common::{CoordType, RelationType, Role as AtspiRole, State as AtspiState, StateSet};
use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::bus::{ACCESSIBLE, Address, Bus, COMPONENT, Object};
use super::roles::{RawRole, map_states, parse_states};
use crate::geometry::{Point, Rect};
use crate::tree::{Facts, Role, State};

/// A list or sheet with more children is read by OCR instead: a spreadsheet reports billions.
const MAX_CHILDREN: i32 = 5000;

/// The placeholder for each child in a container's text.
const EMBEDDED_OBJECT_CHARACTER: char = '\u{fffc}';

/// State that an object inherits from its window and its ancestors.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Context {
    /// The window's origin, set only for GTK 4, which reports neither screen coordinates nor `Showing`.
    pub origin: Option<Point>,
    /// Whether an ancestor is scrollable.
    pub has_scrollable_ancestor: bool,
    pub is_web: bool,
}

pub(super) type PropertyCache = HashMap<Object, Arc<NodeProperties>>;

#[derive(Debug, Clone, Default)]
pub(super) struct NodeProperties {
    pub context: Context,
    pub states: StateSet,
    /// `None` if the toolkit reports no extents.
    pub rect: Option<Rect>,
    /// `None` if the object is hidden.
    pub facts: Option<Facts>,
    pub children: Vec<Object>,
    pub static_properties: Arc<StaticProperties>,
}

/// The properties that are read only once per object.
#[derive(Debug, Default)]
pub(super) struct StaticProperties {
    pub role: RawRole,
    attributes: HashMap<String, String>,
    description: String,
    id: String,
}

impl NodeProperties {
    pub fn get_child_context(&self) -> Context {
        let is_scrollable =
            self.facts.as_ref().is_some_and(|facts| facts.state.contains(State::SCROLLABLE));
        let has_scrollable_ancestor = self.context.has_scrollable_ancestor || is_scrollable;
        let is_web = self.context.is_web || self.is_web_document();
        Context { has_scrollable_ancestor, is_web, ..self.context }
    }

    pub fn is_web_document(&self) -> bool {
        self.static_properties.role.to_atspi_role() == AtspiRole::DocumentWeb
    }

    pub fn is_list(&self) -> bool {
        self.static_properties.role.to_tree_role() == Role::List
    }

    pub fn is_showing(&self) -> bool {
        self.states.contains(AtspiState::Showing) || self.context.origin.is_some()
    }
}

pub(super) async fn read_properties(
    bus: &Bus,
    object: &Object,
    context: Context,
    previous: Option<&NodeProperties>,
) -> NodeProperties {
    let coord_type = if context.origin.is_some() { CoordType::Window } else { CoordType::Screen };
    let coordinates = (coord_type as u32,);
    let (states, extents) = tokio::join!(
        bus.call_method::<Vec<u32>>(object, ACCESSIBLE, "GetState", &()),
        bus.call_method::<(i32, i32, i32, i32)>(object, COMPONENT, "GetExtents", &coordinates),
    );
    let states = parse_states(&states.unwrap_or_default());
    let rect = extents.filter(|&(x, _, width, height)| x != i32::MIN && width > 0 && height > 0);
    let rect = rect.map(|(x, y, width, height)| {
        Rect::new(x.into(), y.into(), width.into(), height.into())
            .translate(context.origin.unwrap_or_default())
    });
    let is_rendered = match context.origin {
        Some(_) => rect.is_some() || extents.is_none(),
        None => {
            states.contains(AtspiState::Showing)
                || context.has_scrollable_ancestor && (rect.is_some() || context.is_web)
        }
    };
    if !is_rendered || !states.contains(AtspiState::Visible) || states.contains(AtspiState::Defunct)
    {
        return NodeProperties { context, ..NodeProperties::default() };
    }
    let static_properties = match previous.filter(|previous| previous.facts.is_some()) {
        Some(previous) => previous.static_properties.clone(),
        None => Arc::new(read_static_properties(bus, object).await),
    };
    let (children, mut facts) = tokio::join!(
        read_children(bus, object, states),
        read_facts(bus, object, &static_properties, states)
    );
    if context.origin.is_some() {
        clear_class_name(&mut facts);
    }
    // GTK 3 reports a status bar's message as its name, and omits the widgets inside it.
    let omits_children = static_properties.role.to_atspi_role() == AtspiRole::StatusBar
        && !context.is_web
        && children.as_ref().is_some_and(Vec::is_empty);
    if children.is_none() || omits_children {
        facts.state |= State::OPAQUE;
    }
    NodeProperties {
        context,
        states,
        rect,
        facts: Some(facts),
        children: children.unwrap_or_default(),
        static_properties,
    }
}

/// Clears a name that is only the widget's class, which GTK 4 uses as a fallback.
fn clear_class_name(facts: &mut Facts) {
    let is_class_name =
        |name: &str| (name.starts_with("Gtk") || name.starts_with("Adw")) && !name.contains(' ');
    if facts.role == Role::Combobox {
        facts.value.take_if(|value| is_class_name(value));
    }
    if is_class_name(&facts.name) {
        let class = std::mem::take(&mut facts.name);
        let draws_text = ["GtkCellView", "GtkDrawingArea", "GtkTreeView"].contains(&class.as_str());
        facts.state.set(State::OPAQUE, draws_text);
    }
}

async fn read_static_properties(bus: &Bus, object: &Object) -> StaticProperties {
    let (role, attributes, description, id) = tokio::join!(
        bus.call_method(object, ACCESSIBLE, "GetRole", &()),
        bus.call_method(object, ACCESSIBLE, "GetAttributes", &()),
        bus.get_property(object, ACCESSIBLE, "Description"),
        bus.get_property(object, ACCESSIBLE, "AccessibleId"),
    );
    StaticProperties {
        role: RawRole(role.unwrap_or_default()),
        attributes: attributes.unwrap_or_default(),
        description: description.unwrap_or_default(),
        id: id.unwrap_or_default(),
    }
}

/// Returns `None` if there are more than `MAX_CHILDREN`.
async fn read_children(bus: &Bus, object: &Object, states: StateSet) -> Option<Vec<Object>> {
    if states.contains(AtspiState::ManagesDescendants)
        && bus.get_property::<i32>(object, ACCESSIBLE, "ChildCount").await > Some(MAX_CHILDREN)
    {
        return None;
    }
    Some(bus.get_children(object).await.unwrap_or_default())
}

async fn read_facts(
    bus: &Bus,
    object: &Object,
    static_properties: &StaticProperties,
    states: StateSet,
) -> Facts {
    let get_attribute = |name| static_properties.attributes.get(name).map_or("", String::as_str);
    let aria_role: Result<Role, serde::de::value::Error> =
        Role::deserialize(get_attribute("xml-roles").into_deserializer());
    let role = aria_role
        .ok()
        .filter(|&role| role != Role::Generic)
        .unwrap_or(static_properties.role.to_tree_role());
    let atspi_role = static_properties.role.to_atspi_role();
    let is_field = matches!(role, Role::Textbox | Role::Searchbox | Role::SpinButton)
        || role == Role::Combobox && states.contains(AtspiState::Editable);
    let is_range = matches!(role, Role::Slider | Role::ProgressBar | Role::Meter);
    let has_text = is_field
        || atspi_role == AtspiRole::Terminal
        || matches!(role, Role::Label | Role::Paragraph);
    let accepts_label = is_field || is_range || role == Role::Combobox;

    let (name, text, number, label) = tokio::join!(
        bus.get_property::<String>(object, ACCESSIBLE, "Name"),
        await_if(has_text, read_text(bus, object)),
        await_if(is_range, bus.get_property::<f64>(object, "org.a11y.atspi.Value", "CurrentValue")),
        await_if(accepts_label, read_label(bus, object)),
    );
    // A text run's content is its name, including the spaces that separate it from its neighbors.
    let text = text
        .map(|text| text.replace(EMBEDDED_OBJECT_CHARACTER, ""))
        .or(name.clone().filter(|_| role == Role::Text));
    let name = name.unwrap_or_default().trim().to_owned();
    let identifiers = [&static_properties.id, get_attribute("id"), get_attribute("class")];
    let mut facts = Facts {
        role,
        state: map_states(states, atspi_role, role),
        placeholder: [get_attribute("placeholder-text"), get_attribute("placeholder")].concat(),
        tooltip: static_properties.description.clone(),
        // The tag `select` would imply that `Facts::options` is populated.
        tag: Some(get_attribute("tag"))
            .filter(|tag| !["", "select"].contains(tag))
            .unwrap_or(role.as_str())
            .into(),
        hints: identifiers.join(" ").trim().into(),
        level: get_attribute("level").parse().unwrap_or_default(),
        value: number.map(|number| number.to_string()),
        ..Facts::default()
    };
    if is_field {
        facts.tag =
            if states.contains(AtspiState::MultiLine) { "textarea" } else { "input" }.into();
    }
    facts.state.set(State::INLINE, get_attribute("display") == "inline");
    // An unnamed read-only text view, such as a calculator's display, is exposed as plain text.
    let is_text_view =
        facts.state.contains(State::READ_ONLY) && states.contains(AtspiState::MultiLine);
    if is_text_view && name.is_empty() && label.is_none() {
        (facts.role, facts.text) = (Role::Generic, text.unwrap_or_default());
    } else if is_field {
        facts.value = text;
    } else if role == Role::Combobox && get_attribute("tag").is_empty() {
        // GTK and Qt report the selected item as the name.
        (facts.name, facts.value) = (label.unwrap_or_default(), Some(name));
        return facts;
    } else if role == Role::Combobox {
        facts.value = read_selected_option(bus, object).await;
    } else {
        facts.text = text.unwrap_or_default();
    }
    facts.name = label.filter(|_| name.is_empty()).unwrap_or(name);
    facts
}

async fn read_text(bus: &Bus, object: &Object) -> Option<String> {
    const TEXT: &str = "org.a11y.atspi.Text";
    // GTK 4 does not accept -1 as the end offset.
    let length: i32 = bus.get_property(object, TEXT, "CharacterCount").await?;
    bus.call_method(object, TEXT, "GetText", &(0, length)).await
}

async fn read_label(bus: &Bus, object: &Object) -> Option<String> {
    let relations: Vec<(u32, Vec<Address>)> =
        bus.call_method(object, ACCESSIBLE, "GetRelationSet", &()).await?;
    let (_, labels) =
        relations.iter().find(|(relation, _)| *relation == RelationType::LabelledBy as u32)?;
    let label = Object::from_address(labels.first()?);
    let (role, name) = tokio::join!(
        bus.call_method::<u32>(&label, ACCESSIBLE, "GetRole", &()),
        bus.get_property::<String>(&label, ACCESSIBLE, "Name"),
    );
    // Qt reports a group box as the label of every field in it.
    (RawRole(role?).to_tree_role() == Role::Label).then_some(name?.trim().into())
}

/// Reads the selected option of a web page's `select`, whose only child is its option list.
async fn read_selected_option(bus: &Bus, object: &Object) -> Option<String> {
    let list = bus.get_children(object).await.ok()?.pop()?;
    let option =
        bus.call_method(&list, "org.a11y.atspi.Selection", "GetSelectedChild", &(0,)).await?;
    bus.get_property(&Object::from_address(&option), ACCESSIBLE, "Name").await
}

async fn await_if<T>(condition: bool, future: impl Future<Output = Option<T>>) -> Option<T> {
    if condition { future.await } else { None }
}
