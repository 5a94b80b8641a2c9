//! Reads the attributes and the CSS properties that a claim is about.

use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::driver::StyleValue;
use crate::error::{Error, Result};
use crate::phrase::{PropertyQuery, PropertyValue, PropertyValues};
use crate::tree::NodeId;

/// Omits the value of an element that has been detached, and one that a transition is changing.
pub fn read_properties(
    session: &mut Session,
    context: &CallContext,
    queries: Vec<(NodeId, PropertyQuery)>,
) -> Result<PropertyValues> {
    let mut values = PropertyValues::new();
    for (node_id, query) in queries {
        let page = session.drivers.get_driver(context)?.page().ok_or_else(|| {
            Error::script("A claim about an attribute or a CSS property works only in a browser.")
        })?;
        let (mut inspection, limits) = (page.inspection()?, context.limits());
        let value = match &query {
            PropertyQuery::Attribute(name) => {
                inspection.read_attribute(node_id, name, limits)?.map(PropertyValue::Attribute)
            }
            PropertyQuery::Style { name, expected } => inspection
                .read_style(node_id, name, expected.as_deref(), limits)?
                .filter(|style| !style.is_changing)
                .map(|StyleValue { value, is_expected, .. }| PropertyValue::Style {
                    value,
                    is_expected,
                }),
        };
        values.extend(value.map(|value| ((node_id, query), value)));
    }
    Ok(values)
}
