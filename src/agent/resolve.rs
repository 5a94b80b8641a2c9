//! Resolves a recorded step's target, and heals the step as far as `replay_heal` allows.

use std::sync::Arc;

use url::Url;

use super::conditions::{find_url_mismatch, matches_url};
use super::pattern;
use super::recording::Step;
use super::target::{Target, get_element_name, get_row_text};
use super::task::TaskContext;
use super::urls::strip_query;
use crate::commands::Poll;
use crate::config::HealMode;
use crate::driver::Wait;
use crate::error::{Error, ErrorKind, Result};
use crate::model::PromptRunner;
use crate::tree::Tree;

/// The snapshot and the node that a step can run on.
pub struct ResolvedStep {
    pub tree: Arc<Tree>,
    pub node: Option<usize>,
    /// If the step was healed, a description of what had changed.
    pub healed_change: Option<String>,
}

/// Why a step does not match the current snapshot.
enum ResolveError {
    /// A precondition fails, but the target still matches exactly one element.
    PreconditionChanged(String),
    /// The target matches no element, or several.
    NoUniqueTarget(String),
    /// The URL does not match. This is never healed.
    WrongPage(String),
}

/// Waits up to `find_timeout` for the target and the precondition of `step`. The inner error is the
/// reason why the replay cannot continue.
pub fn resolve_step(
    context: &mut TaskContext,
    step: &Step,
    healing: HealMode,
) -> Result<Result<ResolvedStep, Error>> {
    let expanded = context.vars().expand_all(step);
    let timeout = context.session().options().run.find_timeout;
    context.retry_until(Wait::Ready, timeout, |context, attempt| {
        let tree = attempt.snapshot.tree.clone();
        let view = context.get_recorded_view(&attempt.snapshot.tree);
        let nodes = expanded.target.as_ref().map(|target| target.find_nodes(&view));
        let node = nodes.as_ref().and_then(|nodes| nodes.first().copied());
        let url_pattern = &step.precondition.url;
        let error = find_resolve_error(context, url_pattern, &expanded, &view, nodes.as_deref());
        // Duplicates and changed rows can be transient, but not once the page has settled.
        let is_final = attempt.is_timed_out || (attempt.snapshot.is_idle() && node.is_some());
        let resolve =
            |healed_change| Ok(Poll::Ready(Ok(ResolvedStep { tree, node, healed_change })));
        let message =
            match error {
                None => return resolve(None),
                Some(ResolveError::PreconditionChanged(change))
                    if is_final && healing != HealMode::Off =>
                {
                    return resolve(Some(change));
                }
                Some(ResolveError::NoUniqueTarget(message)) if is_final => {
                    if healing == HealMode::Llm
                        && let Some(resolved) = heal_with_model(context, &expanded)?
                    {
                        return Ok(Poll::Ready(Ok(resolved)));
                    }
                    message
                }
                Some(
                    ResolveError::PreconditionChanged(message) | ResolveError::WrongPage(message),
                ) if attempt.is_timed_out => message,
                Some(_) => return Ok(Poll::Retry(Wait::Change)),
            };
        let description = expanded.target.as_ref().map(Target::to_string).unwrap_or_default();
        let kind = ErrorKind::ElementNotFound { description, ai_response: None };
        Ok(Poll::Ready(Err(Error::new(kind, message))))
    })
}

/// `url_pattern` is the step's URL with its placeholders, and `nodes` are its target's matches.
fn find_resolve_error(
    context: &mut TaskContext,
    url_pattern: &str,
    expanded: &Step,
    tree: &Tree,
    nodes: Option<&[usize]>,
) -> Option<ResolveError> {
    // A recording stores no origin, so its preconditions could also match on another site.
    if let Some(url) = Url::parse(&tree.url).ok().filter(|url| context.is_forbidden_url(url)) {
        return Some(ResolveError::WrongPage(format!("{url} is outside the allowed domains.")));
    }
    let url_mismatch = find_url_mismatch(context, url_pattern, &tree.url);
    if !matches_url(context, url_pattern, &tree.url, strip_query) {
        return url_mismatch.map(ResolveError::WrongPage);
    }
    let (Some(target), Some(nodes)) = (&expanded.target, nodes) else {
        return url_mismatch.map(ResolveError::WrongPage);
    };
    let &[node] = nodes else {
        return Some(ResolveError::NoUniqueTarget(format_match_count(target, nodes.len())));
    };
    let (expected, actual) = (&expanded.precondition.row_text, get_row_text(tree, node));
    let has_changed = !expected.is_empty() && !pattern::matches(expected, &actual);
    let row_mismatch = has_changed
        .then(|| format!("Expected the row text \"{expected}\", but it is \"{actual}\"."));
    url_mismatch.or(row_mismatch).map(ResolveError::PreconditionChanged)
}

/// Formats the error for a `target` that does not match exactly one element.
pub fn format_match_count(target: &Target, match_count: usize) -> String {
    match match_count {
        0 => format!("No element matches {target}."),
        _ => format!("Expected one element to match {target}, but {match_count} do."),
    }
}

/// Requests the target of `step` from the model. The result must be in the recorded row, and must
/// not be one of the recorded siblings.
fn heal_with_model(context: &mut TaskContext, step: &Step) -> Result<Option<ResolvedStep>> {
    let (Some(target), Some(client)) = (&step.target, context.get_controller_client()?) else {
        return Ok(None);
    };
    let tree = context.take_snapshot(Wait::Settled)?.tree;
    let prompt_context = context.build_prompt_context(&client, &tree, true)?;
    let sampling = context.get_default_sampling();
    let locator = format!(
        "the element that does what {target} did, though it may have been renamed or moved. \
         The test will {} it, as one step of this task: {}",
        step.command.replace('_', " "),
        context.task()
    );
    let runner = PromptRunner { client: &client, context: &prompt_context, sampling };
    let [node] = runner.locate(&locator)?.nodes[..] else { return Ok(None) };
    let view = context.get_recorded_view(&tree);
    let name = get_element_name(&view, node);
    let is_plausible = target.matches_container(&view, node)
        && view[node].role.is_control() == target.role.is_control()
        && !step.precondition.sibling_names.iter().any(|sibling| pattern::matches(sibling, &name));
    let new_target = Target::from_node(&view, node, &Default::default(), false);
    Ok(new_target.filter(|_| is_plausible).map(|new_target| ResolvedStep {
        tree,
        node: Some(node),
        healed_change: Some(format!("The target is now {new_target}.")),
    }))
}
