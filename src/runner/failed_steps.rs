//! Finds the step that caused each failure of an attempt.

use std::collections::BTreeMap;

use crate::event::{Attempt, Step};

/// Sets `failure_index` on the step of each failure. Sets `error` on that step, on the steps that
/// enclose it, and on the locator whose missing element it used. `locator_errors` has the error of
/// each step that found no element, by index.
pub fn mark_failed_steps(attempt: &mut Attempt, locator_errors: &BTreeMap<usize, String>) {
    let steps = &mut attempt.steps;
    // In reverse, because the last of several steps with one message is the innermost, and because
    // an earlier one may have been caught.
    for (failure_index, failure) in attempt.failures.iter().enumerate().rev() {
        let message = &failure.message;
        let find_locator = |steps: &[Step]| {
            let mut errors = locator_errors.range(..steps.len()).rev();
            let found = errors
                .find(|&(&index, error)| error == message && steps[index].failure_index.is_none());
            found.map(|(&index, _)| index)
        };
        let is_cause = |&index: &usize| {
            let step = &steps[index];
            let mut descendants =
                steps[index + 1..].iter().take_while(|next| next.depth > step.depth);
            step.failure_index.is_none()
                && step.error.as_ref() == Some(message)
                && descendants.all(|descendant| descendant.error != step.error)
        };
        let cause_index = (0..steps.len()).rev().find(is_cause).or_else(|| find_locator(steps));
        let Some(cause_index) = cause_index else { continue };
        let locator_index = find_locator(&steps[..=cause_index]);
        steps[cause_index].failure_index = Some(failure_index);
        for index in [cause_index].into_iter().chain(locator_index) {
            mark_with_ancestors(&mut steps[..=index], message);
        }
    }
}

/// Sets the `error` of the last of `steps` and of its ancestors, unless they have one.
fn mark_with_ancestors(steps: &mut [Step], message: &str) {
    let mut depth = u32::MAX;
    for step in steps.iter_mut().rev() {
        if step.depth < depth {
            depth = step.depth;
            step.error.get_or_insert_with(|| message.into());
        }
        if depth == 0 {
            break;
        }
    }
}
