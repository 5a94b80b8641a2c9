use serde_json::{Value, json};

use super::fixture::{Fixture, LONG_TIMEOUT, SHORT_TIMEOUT, assert_error};
use super::scripted_driver::Frame;
use crate::commands;
use crate::driver::Wait;
use crate::event::ResolutionSource;

const IS_PRESENT: &str = "'Undo' is visible";
const IS_ABSENT: &str = "'Undo' is not visible";
const SUBJECTIVE_ASSERTION: &str = "it looks friendly";

fn build_verdict_response(is_true: bool) -> Value {
    json!({ "holds": is_true, "evidence": [1], "reasoning": "Scripted." })
}

#[test]
fn retries_until_the_assertion_is_true() {
    let absent = Frame::with_buttons(&[]);
    let mut fixture = Fixture::new([absent.clone(), absent, Frame::with_buttons(&["Undo"])]);
    fixture.assert(IS_PRESENT, LONG_TIMEOUT).unwrap();
    assert_eq!(fixture.get_waits(), [Wait::Nothing, Wait::Change, Wait::Change]);
}

#[test]
fn false_assertion_fails_at_the_timeout() {
    let mut fixture = Fixture::new([Frame::with_buttons(&[])]);
    let result = fixture.assert(IS_PRESENT, SHORT_TIMEOUT);
    assert_error(result, "AssertionError", "AI Assertion failed: 'Undo' is visible");
    assert!(!fixture.evaluate_assertion(IS_PRESENT).unwrap());
}

#[test]
fn absence_waits_for_a_settled_page() {
    let loading = Frame::with_buttons(&[]).unsettled();
    let mut fixture = Fixture::new([loading, Frame::with_buttons(&["Undo"])]);
    assert_error(fixture.assert(IS_ABSENT, SHORT_TIMEOUT), "AssertionError", IS_ABSENT);
    assert_eq!(fixture.get_waits()[..2], [Wait::Nothing, Wait::Settled]);
}

#[test]
fn absence_waits_for_a_pending_request() {
    let absent = Frame::with_buttons(&[]);
    let mut fixture = Fixture::new([absent.clone().with_pending_request(), absent]);
    fixture.assert(IS_ABSENT, LONG_TIMEOUT).unwrap();
    assert_eq!(fixture.get_waits(), [Wait::Nothing, Wait::Change]);
}

#[test]
fn request_pending_at_the_timeout_is_an_error() {
    let mut fixture = Fixture::new([Frame::with_buttons(&[]).with_pending_request()]);
    let result = fixture.assert(IS_ABSENT, SHORT_TIMEOUT);
    assert_error(result, "AssertionError", "Timed out after 5 ms: a request");
    assert_error(fixture.evaluate_assertion(IS_PRESENT), "AssertionError", "still pending");
}

#[test]
fn only_an_assertion_that_the_action_made_true_passes_before_the_page_settles() {
    for (initial_buttons, expected_waits) in [
        (&["Save"][..], &[Wait::Nothing][..]),
        (&["Save", "Undo"], &[Wait::Nothing, Wait::Settled]),
    ] {
        let before = Frame::with_buttons(initial_buttons);
        let after = Frame::with_buttons(&["Save", "Undo"]).unsettled();
        let mut fixture = Fixture::new([before.clone(), before, after]);
        let button = fixture.find("'Save' button", LONG_TIMEOUT).unwrap();
        commands::click(&mut fixture.session, &fixture.context, &button).unwrap();
        fixture.assert(IS_PRESENT, LONG_TIMEOUT).unwrap();
        assert_eq!(fixture.get_waits()[2..], *expected_waits);
    }
}

#[test]
fn unresolved_assertion_without_a_fallback_requires_a_model() {
    let mut fixture = Fixture::new([Frame::with_buttons(&[])]);
    let result = fixture.assert(SUBJECTIVE_ASSERTION, SHORT_TIMEOUT);
    assert_error(result, "ModelRequiredError", "needs a model");
}

#[test]
fn unresolved_assertion_uses_the_model_and_then_the_cache() {
    let directory = tempfile::tempdir().unwrap();
    let create_fixture =
        |label| Fixture::new([Frame::with_buttons(&[label])]).with_cache(directory.path());
    let mut first_run = create_fixture("Save").with_model(build_verdict_response(true));
    first_run.assert(SUBJECTIVE_ASSERTION, LONG_TIMEOUT).unwrap();
    assert_eq!(
        (first_run.count_model_calls(), first_run.get_last_source()),
        (1, Some(ResolutionSource::Model))
    );
    first_run.session.commit_cache();

    let mut same_page = create_fixture("Save");
    same_page.assert(SUBJECTIVE_ASSERTION, LONG_TIMEOUT).unwrap();
    assert_eq!(same_page.get_last_source(), Some(ResolutionSource::Cache));

    let result = create_fixture("Delete").assert(SUBJECTIVE_ASSERTION, SHORT_TIMEOUT);
    assert_error(result, "ModelRequiredError", "The cache missed because");
}

#[test]
fn unchanged_page_is_sent_to_the_model_once() {
    let mut fixture =
        Fixture::new([Frame::with_buttons(&["Save"])]).with_model(build_verdict_response(false));
    assert_error(
        fixture.assert(SUBJECTIVE_ASSERTION, SHORT_TIMEOUT),
        "AssertionError",
        "Scripted.",
    );
    assert_eq!(fixture.count_model_calls(), 1);
}

#[test]
fn cancellation_ends_the_loop_before_the_next_snapshot() {
    let absent = Frame::with_buttons(&[]);
    let mut fixture = Fixture::new([absent.clone(), absent.with_cancellation()]);
    assert_error(fixture.assert(IS_PRESENT, LONG_TIMEOUT), "Interrupted", "");
    assert_eq!(fixture.get_waits().len(), 2);
}
