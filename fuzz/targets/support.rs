//! A mock driver and a mock model, fast enough to fuzz whole scenarios.

use std::path::Path;
use std::sync::Arc;

use tdscript::driver::{Aim, Delivery, Detail, Input, Limits, Observation, RgbImage, Wait};
use tdscript::geometry::{Point, Rect, Size};
use tdscript::model::{Completion, Request};
use tdscript::tree::{Facts, Node, NodeId, Role, Tree};
use tdscript::{Deadline, Driver, Model, Result, Runner};

const SIZE: Size = Size { width: 32, height: 32 };

/// One test for each model response schema.
pub const SCENARIO: &str = r#"
    test "locate" { find("whatever one would press").click(); }
    test "verdict" { assert("it all looks cheerful"); }
    test "extract" { extract("how cheerful it looks", #{ schema: #{ score: "number" } }); }
    test "plan" { ai("Add {what}", #{ vars: #{ what: "one" }, max_steps: 4, tries: 2 }); }"#;

/// Each row is a node's parent index, role and text. A parent must precede its children.
pub fn build_tree<'a>(
    rows: impl IntoIterator<Item = (Option<usize>, Role, &'a str)>,
) -> Result<Tree> {
    let build_node = |(index, (parent, role, text)): (usize, (_, _, &str))| Node {
        id: NodeId(index as u64),
        parent,
        rect: Rect::new(0.0, 8.0 * index as f64, 32.0, 8.0),
        facts: Arc::new(Facts { role, name: text.into(), text: text.into(), ..Facts::default() }),
    };
    Tree::new(rows.into_iter().enumerate().map(build_node).collect(), SIZE)
}

/// `respond` maps the name of a request's schema to the model's response text.
pub fn build_runner(
    directory: &Path,
    respond: impl Fn(&str) -> String + Send + Sync + 'static,
) -> Runner {
    let settings = [("find_timeout", 0), ("assert_timeout", 0), ("workers", 1)];
    let runner = Runner::new(directory, []).driver(|_, _| Ok(Box::new(CounterDriver(0))));
    let runner =
        settings.into_iter().fold(runner, |runner, (key, value)| runner.option(key, value));
    runner.option("dashcam", false).model("mock", MockModel(respond))
}

pub struct MockModel<F>(pub F);

impl<F: Fn(&str) -> String + Send + Sync> Model for MockModel<F> {
    fn complete(&self, request: &Request, _: &Deadline) -> Result<Completion> {
        Ok(Completion { text: self.0(request.name), ..Completion::default() })
    }
}

struct CounterDriver(u32);

impl Driver for CounterDriver {
    fn observe(&mut self, _: Wait, _: Detail, _: Limits) -> Result<Observation> {
        let count = format!("Count: {} at 9:05", self.0);
        let rows = [(Role::Heading, &*count), (Role::Button, "Add one"), (Role::Textbox, "Note")];
        let tree = build_tree(rows.map(|(role, text)| (None, role, text)))?.into();
        Ok(Observation { tree, settled: true, request_pending: false, gave_up_on: None })
    }

    fn screenshot(&mut self, _: Limits) -> Result<RgbImage> {
        Ok(RgbImage::new(SIZE.width, SIZE.height))
    }

    fn aim(&mut self, _: NodeId, _: Limits) -> Result<Aim> {
        Ok(Aim::At(Point::default()))
    }

    fn input(&mut self, _: &[Input], _: Option<NodeId>, _: Limits) -> Result<Delivery> {
        self.0 += 1;
        Ok(Delivery::Delivered)
    }

    fn focus(&mut self, _: NodeId, _: Limits) -> Result<Delivery> {
        Ok(Delivery::Delivered)
    }

    fn fill(&mut self, _: NodeId, _: &str, _: Limits) -> Result<Delivery> {
        Ok(Delivery::Delivered)
    }
}

/// Returns a valid response for `schema`.
pub fn get_valid_response(schema: &str) -> &'static str {
    match schema {
        "locate" => r#"{"elements": [2], "box": null, "confidence": 0.9, "reasoning": "It is."}"#,
        "verdict" => r#"{"holds": true, "evidence": [1], "reasoning": "It does."}"#,
        "extract" => r#"{"value": {"score": 3}, "evidence": [1]}"#,
        _ => {
            r#"{"actions": [{"do": "click", "element": 2, "text": "", "x": null, "y": null, "args": null}],
                "done": true, "reasoning": ""}"#
        }
    }
}

/// For each `(index, text)`, replaces the value at that post-order index in `json` with `text`, parsed as
/// JSON or else taken as a string.
pub fn mutate_json(json: &mut serde_json::Value, edits: &[(u16, &str)]) {
    use serde_json::Value;
    fn collect_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
        let fields =
            value.as_object().into_iter().flatten().map(|(key, child)| (key.clone(), child));
        let items = value.as_array().into_iter().flatten().enumerate();
        for (key, child) in fields.chain(items.map(|(index, child)| (index.to_string(), child))) {
            collect_pointers(child, format!("{pointer}/{key}"), pointers);
        }
        pointers.push(pointer);
    }
    for (index, text) in edits {
        let mut pointers = Vec::new();
        collect_pointers(json, String::new(), &mut pointers);
        if let Some(value) = json.pointer_mut(&pointers[usize::from(*index) % pointers.len()]) {
            *value = serde_json::from_str(text).unwrap_or_else(|_| (*text).into());
        }
    }
}
