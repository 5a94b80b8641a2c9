//! Parses a model's response, which is mutated and wrapped in arbitrary text, for each schema.
#![no_main]

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use tdscript::Deadline;
use tdscript::driver::RgbImage;
use tdscript::event::Emitter;
use tdscript::internals::agent::parse_plan;
use tdscript::internals::config::ModelOptions;
use tdscript::internals::model::{
    ModelRegistry, PromptContext, PromptInput, PromptRunner, ValueSchema,
};
use tdscript::internals::secret::Secrets;
use tdscript::model::{BoxFormat, Sampling};
use tdscript::tree::{Role, Tree};
use tdscript_fuzz::{MockModel, build_tree, get_valid_response, mutate_json};

static PAGE: LazyLock<(Arc<Tree>, PromptContext)> = LazyLock::new(|| {
    let rows = [(Role::Heading, "Count: 1"), (Role::Button, "Add one"), (Role::Textbox, "Note")];
    let tree = build_tree(rows.map(|(role, text)| (None, role, text))).unwrap();
    let input = PromptInput {
        tree: &tree,
        frame: &RgbImage::new(tree.viewport.width, tree.viewport.height),
        within: None,
        ignore: &[],
        zoom: None,
        query: "",
        include_url: false,
        secrets: &Secrets::default(),
    };
    let context = PromptContext::new(&input, BoxFormat::Pixels).unwrap();
    (tree.into(), context)
});

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u16, &str)>, &str)| {
    let (schema_index, edits, wrapper) = input;
    let schema = ["locate", "verdict", "extract", "plan"][usize::from(schema_index % 4)];
    let mut response = serde_json::from_str(get_valid_response(schema)).unwrap();
    mutate_json(&mut response, &edits);
    let (prefix, suffix) = wrapper.split_once('|').unwrap_or((wrapper, ""));
    let text = format!("{prefix}{response}{suffix}");

    let mut registry = ModelRegistry::default();
    registry.set_custom_model("mock", Arc::new(MockModel(move |_: &str| text.clone())));
    let (emitter, deadline) = (Emitter::new(Secrets::default(), drop), Deadline::unlimited());
    let client = registry.create_client(None, &ModelOptions::default(), &emitter, &deadline);
    let (client, (tree, context)) = (client.unwrap().unwrap(), &*PAGE);
    let runner = PromptRunner { client: &client, context, sampling: Sampling::default() };
    let _ = match schema {
        "locate" => runner.locate("it").map(drop),
        "verdict" => runner.evaluate_assertion("it").map(drop),
        "extract" => runner
            .extract("it", &ValueSchema::parse(&json!({ "score": "number" })).unwrap())
            .map(drop),
        _ => {
            let request = runner.build_request("plan", Value::Null, "", String::new());
            client.send_request(request, |response| parse_plan(response, context, tree)).map(drop)
        }
    };
});
