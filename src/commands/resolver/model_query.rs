//! Sends one query to the model, and applies `zoom`, `confidence` and `verify` to the response.

use image::RgbImage;

use super::query::Query;
use super::screen_capture::ScreenCapture;
use crate::cache::{self, QueryKind, QueryResponse};
use crate::commands::context::CallContext;
use crate::error::Result;
use crate::geometry::Rect;
use crate::model::{
    LocateResponse, ModelClient, PromptContext, PromptInput, PromptRunner, Sampling,
};
use crate::tree::{Role, State, Tree};
use crate::vision;

const OUTLINE_COLOR: [u8; 3] = [255, 0, 255];

pub struct ModelQuery<'a> {
    query: &'a Query<'a>,
    client: &'a ModelClient,
    sampling: Sampling,
    input: PromptInput<'a>,
}

impl<'a> ModelQuery<'a> {
    pub fn new(
        context: &'a CallContext,
        query: &'a Query<'a>,
        client: &'a ModelClient,
        capture: &'a ScreenCapture,
    ) -> Self {
        let input = PromptInput {
            tree: &capture.fingerprint.tree,
            frame: &capture.screenshot,
            within: capture.fingerprint.within,
            ignore: &capture.fingerprint.ignore,
            zoom: None,
            query: query.text,
            include_url: cache::mentions_url(query.text),
            secrets: context.secrets(),
        };
        let sampling = Sampling::from_options(&query.options.ai, &context.options().model.ai);
        Self { query, client, sampling, input }
    }

    /// Returns the response, and the reason for rejecting it, if any.
    pub fn execute(&self) -> Result<(QueryResponse, Option<String>)> {
        let text = self.query.text;
        let response = match self.query.kind {
            QueryKind::Find | QueryKind::FindAll => return self.locate(),
            QueryKind::Assert => {
                let verdict =
                    self.run_prompt(self.input, |runner| runner.evaluate_assertion(text))?;
                QueryResponse {
                    nodes: verdict.evidence,
                    value: verdict.is_true.into(),
                    reasoning: verdict.reasoning,
                    ..QueryResponse::default()
                }
            }
            QueryKind::Extract => {
                let schema = self.query.schema.clone().unwrap_or_default();
                let extracted =
                    self.run_prompt(self.input, |runner| runner.extract(text, &schema))?;
                QueryResponse {
                    nodes: extracted.evidence,
                    value: extracted.value,
                    ..QueryResponse::default()
                }
            }
        };
        Ok((response, None))
    }

    fn run_prompt<T>(
        &self,
        input: PromptInput,
        prompt: impl FnOnce(PromptRunner) -> Result<T>,
    ) -> Result<T> {
        let prompt_context = PromptContext::new(&input, self.client.box_format())?;
        prompt(PromptRunner {
            client: self.client,
            context: &prompt_context,
            sampling: self.sampling,
        })
    }

    fn locate(&self) -> Result<(QueryResponse, Option<String>)> {
        let (query, tree) = (self.query, self.input.tree);
        let locate_in = |input| {
            let location = self.run_prompt(input, |runner| runner.locate(query.text));
            location.map(|location| convert_location(location, tree))
        };
        let mut response = locate_in(self.input)?;
        if query.zoom
            && let [bounds] = get_all_bounds(&response, tree)[..]
            && bounds.intersection(tree.viewport.into()).is_some()
        {
            let margin = f64::from(tree.viewport.height) / 6.0;
            response = locate_in(PromptInput { zoom: Some(bounds.inflate(margin)), ..self.input })?;
        }
        let all_bounds = get_all_bounds(&response, tree);
        let is_usable =
            all_bounds.len() == 1 || (query.kind == QueryKind::FindAll && !all_bounds.is_empty());
        let rejection_reason = match (query.min_confidence, response.confidence) {
            (Some(minimum), Some(actual)) if actual < minimum => {
                Some(format!("The model's confidence is {actual} (below threshold {minimum})."))
            }
            (Some(_), None) => Some("The model's response has no confidence.".into()),
            _ if query.verify && is_usable => self.verify_location(&response, &all_bounds)?,
            _ => None,
        };
        Ok((response, rejection_reason))
    }

    /// Returns the reason if the model rejects its own `response`.
    fn verify_location(
        &self,
        response: &QueryResponse,
        all_bounds: &[Rect],
    ) -> Result<Option<String>> {
        let mut screenshot: RgbImage = self.input.frame.clone();
        let scale = self.input.tree.get_scale_factor(&screenshot);
        for bounds in all_bounds {
            vision::draw_outline(&mut screenshot, bounds.scale(scale), OUTLINE_COLOR);
        }
        let verdict =
            self.run_prompt(PromptInput { frame: &screenshot, ..self.input }, |runner| {
                let numbers = response
                    .nodes
                    .iter()
                    .filter_map(|&node| runner.context.find_element_number(node));
                let elements: String =
                    numbers.map(|number| format!(", element {number}")).collect();
                let assertion = format!(
                    "What is outlined in magenta{elements}, fits this description: {}",
                    self.query.text
                );
                PromptRunner { sampling: Sampling { repeatable: true, ..self.sampling }, ..runner }
                    .evaluate_assertion(&assertion)
            })?;
        Ok((!verdict.is_true)
            .then(|| format!("`verify` rejected the model's location. {}", verdict.reasoning)))
    }
}

/// Prefers nodes to a box, because nodes can be re-resolved, unless the box is part of an image.
fn convert_location(location: LocateResponse, tree: &Tree) -> QueryResponse {
    let LocateResponse { mut nodes, region: area, confidence, reasoning } = location;
    let is_image =
        |node: usize| tree[node].state.contains(State::OPAQUE) || tree[node].role == Role::Image;
    let is_usable_region = |region: &Rect| match nodes[..] {
        [] => true,
        [node] => is_image(node) && tree[node].rect.contains(region.center()),
        _ => false,
    };
    let area = area.filter(is_usable_region);
    if area.is_some() {
        nodes.clear();
    }
    QueryResponse { nodes, region: area, confidence, reasoning, ..QueryResponse::default() }
}

fn get_all_bounds(response: &QueryResponse, tree: &Tree) -> Vec<Rect> {
    response.nodes.iter().map(|&node| tree[node].rect).chain(response.region).collect()
}
