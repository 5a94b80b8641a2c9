//! A model's response to a query, in the form that the cache stores.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::geometry::Rect;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct QueryResponse {
    /// The located elements, or the evidence for a verdict or a value.
    pub nodes: Vec<usize>,
    /// The located region, if the target is not an element.
    #[serde(rename = "area")]
    pub region: Option<Rect>,
    /// The verdict, or the extracted value.
    pub value: Value,
    pub confidence: Option<f64>,
    pub reasoning: String,
}
