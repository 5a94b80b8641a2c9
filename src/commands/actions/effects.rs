//! Decides whether an action had an effect, where the field itself does not show it.

use std::sync::Arc;

use super::actionability::{Action, ActionResult};
use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::commands::waiting::{Poll, SnapshotSource, retry_until};
use crate::deadline::get_instant_after;
use crate::driver::{Delivery, Wait};
use crate::error::{ActionFailure, Result};
use crate::tree::{NodeId, Role, State, Tree};

/// A field before `text` was entered in it.
pub(super) struct FieldInput<'a> {
    pub tree: &'a Tree,
    pub index: usize,
    pub text: &'a str,
}

impl FieldInput<'_> {
    /// Converts the driver's `result`. If the field did not keep the text, waits for another effect.
    pub fn confirm_effect(
        &self,
        session: &mut Session,
        context: &CallContext,
        action: Action,
        result: Result<Delivery>,
    ) -> Result<ActionResult> {
        match result {
            Err(error) if error.action_failure() == Some(ActionFailure::NoEffect) => {
                let id = self.tree[self.index].id;
                wait_for_effect(session, context, action, id, |tree| self.has_effect(tree))?;
                Ok(ActionResult::Done)
            }
            result => Ok(result?.into()),
        }
    }

    /// Whether the field is gone, a replacement has a new value, or the text has appeared elsewhere.
    fn has_effect(&self, tree: &Tree) -> bool {
        let field = &self.tree[self.index];
        let is_new_value = |value: &String| {
            !value.is_empty() && (value == self.text || Some(value) != field.value.as_ref())
        };
        let is_replacement = |&index: &usize| self.tree.find_index(tree[index].id).is_none();
        let is_gone_or_updated = tree.find_index(field.id).is_none() && {
            let matches = tree.find_by_identity(&self.tree.get_identity(self.index));
            let replacement = matches.into_iter().find(is_replacement);
            replacement.is_none_or(|index| tree[index].value.as_ref().is_some_and(is_new_value))
        };
        is_gone_or_updated || self.has_text_appeared(tree)
    }

    /// A tag input may split the text into words, and a code field into characters. Text in an alert,
    /// or beside a field that has its previous value again, is a message that quotes refused input.
    fn has_text_appeared(&self, tree: &Tree) -> bool {
        let field = &self.tree[self.index];
        let is_restored = field.value.as_ref().is_some_and(|value| !value.is_empty())
            && tree.find_index(field.id).is_some_and(|index| tree[index].value == field.value);
        let [before, after] = [self.tree, tree].map(|tree| {
            let texts = tree.nodes().iter().enumerate().flat_map(|(index, node)| {
                let is_message = is_restored
                    || tree.self_and_ancestors(index).any(|node| tree[node].role == Role::Alert);
                [(!is_message).then_some(&node.text), node.value.as_ref()]
            });
            texts.flatten().map(|text| keep_alphanumeric(text)).collect::<String>()
        });
        let has_appeared = |text: &str| {
            let text = keep_alphanumeric(text);
            !text.is_empty() && after.matches(&text).count() > before.matches(&text).count()
        };
        let words = self.text.split(|character: char| !character.is_alphanumeric());
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        has_appeared(self.text) || (words.peek().is_some() && words.all(has_appeared))
    }
}

/// Waits until `has_effect` holds, or the driver reads back an effect of the action on `target`.
pub(super) fn wait_for_effect(
    session: &mut Session,
    context: &CallContext,
    action: Action,
    target: NodeId,
    has_effect: impl Fn(&Arc<Tree>) -> bool,
) -> Result<()> {
    let deadline = get_instant_after(context.find_timeout());
    let snapshot = session.poll_snapshot(context, Wait::Nothing)?;
    retry_until(session, context, snapshot, deadline, |session, attempt| {
        if has_effect(&attempt.snapshot.tree) {
            return Ok(Poll::Ready(()));
        }
        let driver = session.drivers.get_driver(context)?;
        let Some(reason) = driver.find_missing_effect(target, context.limits())? else {
            return Ok(Poll::Ready(()));
        };
        attempt.retry_or_else(|| {
            Err(action.build_timeout_error(context, &reason).with_help(
                "To test that the page refuses the input, use `type(text)` or `click()`, which \
                 do not check the result.",
            ))
        })
    })
}

/// Whether both trees have the same URL, title, texts, values and selections.
pub(super) fn has_same_content(first: &Tree, second: &Tree) -> bool {
    fn list_content(tree: &Tree) -> impl Iterator<Item = (&str, &str, State)> {
        let content = tree.nodes().iter().map(|node| {
            let selection = node.state & (State::SELECTED | State::CHECKED);
            (node.text.trim(), node.value.as_deref().unwrap_or_default(), selection)
        });
        content.filter(|&item| item != ("", "", State::empty()))
    }
    (&first.url, &first.title) == (&second.url, &second.title)
        && list_content(first).eq(list_content(second))
}

fn keep_alphanumeric(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
