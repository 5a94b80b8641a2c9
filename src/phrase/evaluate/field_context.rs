//! What the markup around a field says that the field's own attributes do not. Where it says
//! anything, a missing attribute proves nothing.

use super::context::Context;
use crate::tree::structure::folding::fold_text;
use crate::tree::structure::labels::find_labels;
use crate::tree::structure::panels::find_title;
use crate::tree::{Role, State};

/// Returns `field`, then the small ancestors that contain no other field.
pub fn walk_field_wrappers(context: &Context, field: usize) -> impl Iterator<Item = usize> {
    context.walk_up(field).take(6).take_while(move |&outer| {
        outer == field
            || context.get_fields(context.get_subtree(outer)).len() == 1
                && context.count_lines(outer) <= 4
    })
}

fn is_label_text(context: &Context, run: usize) -> bool {
    context.walk_up(run).take(3).any(|outer| context[outer].role == Role::Label)
}

/// Whether `field` may be marked as required by an asterisk, which a style sheet can draw.
pub fn may_be_required(context: &Context, field: usize) -> bool {
    let has_mark = |node: usize| context[node].hints.contains("required");
    let declares_required = || {
        let mut fields = context.get_fields(0..context.tree().nodes().len()).iter();
        fields.any(|&other| context[other].state.contains(State::REQUIRED))
    };
    context[field].name.contains('*')
        || find_labels(context, field)
            .any(|label| context.get_text(label).contains('*') || has_mark(label))
        || walk_field_wrappers(context, field)
            .any(|wrapper| context.get_subtree(wrapper).take(4).any(has_mark))
        || context[field].name.is_empty() && !declares_required()
}

/// Whether a text that is not a label is directly below `field`, which may be its error message.
pub fn has_text_below(context: &Context, field: usize) -> bool {
    let following = context.get_runs(context.get_end(field)..context.tree().nodes().len());
    let wrapper = walk_field_wrappers(context, field).last().unwrap_or(field);
    let runs =
        following.iter().map(|run| run.node).filter(|&run| context.find_control(run).is_none());
    runs.take(3).enumerate().any(|(position, run)| {
        let gap = context.get_bounds(run).y - context.get_bounds(field).bottom();
        // A label may wrap its field and the message too.
        let is_label = is_label_text(context, run) && !context.contains(wrapper, run)
            || find_title(context, run).is_some();
        (position == 0 || context.contains(wrapper, run))
            && !is_label
            && (-8.0..40.0).contains(&gap)
    })
}

/// Whether the borderless input `field` shares its frame with text that may be its value, as in a
/// tag input or a custom dropdown.
pub fn has_text_in_frame(context: &Context, field: usize) -> bool {
    let is_frame = |&outer: &usize| context[outer].state.contains(State::BOXED);
    let frame = context.walk_up(field).take(6).find(is_frame).filter(|&frame| {
        frame != field && context.get_bounds(frame).height < context.get_bounds(field).height + 48.0
    });
    let (name, placeholder) =
        (fold_text(&context[field].name), fold_text(&context[field].placeholder));
    frame.into_iter().flat_map(|frame| context.get_runs(frame..field)).any(|run| {
        let text = context.get_text(run.node);
        text.contains(char::is_alphabetic)
            && text != name
            && text != placeholder
            && !is_label_text(context, run.node)
    })
}
