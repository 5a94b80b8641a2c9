use std::time::Duration;

use serde_json::{Value, json};

use super::fixture::{Fixture, LONG_TIMEOUT, SHORT_TIMEOUT, assert_error};
use super::scripted_driver::Frame;
use crate::driver::Wait;
use crate::event::ResolutionSource;

const SAVE_BUTTON: &str = "'Save' button";
const SUBJECTIVE_LOCATOR: &str = "the thing that looks nicest";

fn build_locate_response(elements: &[usize]) -> Value {
    json!({ "elements": elements, "box": null, "confidence": 0.9, "reasoning": "Scripted." })
}

#[test]
fn retries_until_the_element_is_present() {
    let absent = Frame::with_buttons(&[]);
    let mut fixture =
        Fixture::new([absent.clone(), absent, Frame::with_buttons(&["Save"]).unsettled()]);
    assert!(fixture.find(SAVE_BUTTON, LONG_TIMEOUT).unwrap().is_found().unwrap());
    assert_eq!(fixture.get_waits(), [Wait::Ready, Wait::Change, Wait::Change]);
}

#[test]
fn timeout_returns_an_absent_element_that_fails_on_use() {
    let mut fixture = Fixture::new([Frame::with_buttons(&["Cancel"])]);
    let element = fixture.find(SAVE_BUTTON, SHORT_TIMEOUT).unwrap();
    assert!(!element.is_found().unwrap());
    assert_error(element.require_resolved(), "ElementNotFoundError", "'Save' button");
    assert!(fixture.session.deferred_failures.take_errors().is_empty());
}

#[test]
fn unchecked_failure_is_deferred_to_the_end_of_the_test() {
    let mut fixture = Fixture::new([Frame::with_buttons(&[])]);
    fixture.find(SAVE_BUTTON, Duration::ZERO).unwrap();
    assert_eq!(fixture.get_waits(), [Wait::Settled]);
    assert_eq!(fixture.session.deferred_failures.take_errors().len(), 1);
}

#[test]
fn absence_needs_a_settled_snapshot_after_the_timeout() {
    let mut fixture = Fixture::new([Frame::with_buttons(&[]).unsettled()]);
    assert!(!fixture.find(SAVE_BUTTON, SHORT_TIMEOUT).unwrap().is_found().unwrap());
    assert_eq!(fixture.get_waits().last(), Some(&Wait::Settled));
}

#[test]
fn absence_is_inconclusive_while_a_request_is_pending() {
    let mut fixture = Fixture::new([Frame::with_buttons(&[]).with_pending_request()]);
    let element = fixture.find(SAVE_BUTTON, SHORT_TIMEOUT).unwrap();
    assert_error(element.is_found(), "ElementNotFoundError", "still pending");
}

#[test]
fn duplicates_on_a_settled_page_are_ambiguous_without_a_retry() {
    let mut fixture = Fixture::new([Frame::with_buttons(&["Save", "Save"])]);
    let element = fixture.find(SAVE_BUTTON, LONG_TIMEOUT).unwrap();
    assert_error(element.is_found(), "ElementNotFoundError", "ambiguous: 2 elements");
    assert_eq!(fixture.get_waits(), [Wait::Ready]);
}

#[test]
fn duplicates_on_an_unsettled_page_are_retried() {
    let duplicates = Frame::with_buttons(&["Save", "Save"]).unsettled();
    let mut fixture = Fixture::new([duplicates, Frame::with_buttons(&["Save"])]);
    assert!(fixture.find(SAVE_BUTTON, LONG_TIMEOUT).unwrap().is_found().unwrap());
}

#[test]
fn local_match_calls_no_model() {
    let mut fixture =
        Fixture::new([Frame::with_buttons(&["Save"])]).with_model(build_locate_response(&[0]));
    assert!(fixture.find(SAVE_BUTTON, LONG_TIMEOUT).unwrap().is_found().unwrap());
    assert_eq!(
        (fixture.count_model_calls(), fixture.get_last_source()),
        (0, Some(ResolutionSource::Local))
    );
}

#[test]
fn unresolved_locator_without_a_fallback_requires_a_model() {
    let mut fixture = Fixture::new([Frame::with_buttons(&["Save"])]);
    let element = fixture.find(SUBJECTIVE_LOCATOR, Duration::ZERO).unwrap();
    assert_error(element.is_found(), "ModelRequiredError", "needs a model");
}

#[test]
fn unresolved_locator_uses_the_model_and_then_the_cache() {
    let directory = tempfile::tempdir().unwrap();
    let create_fixture =
        || Fixture::new([Frame::with_buttons(&["Save"])]).with_cache(directory.path());
    let mut first_run = create_fixture().with_model(build_locate_response(&[1]));
    let expected = first_run.find(SUBJECTIVE_LOCATOR, LONG_TIMEOUT).unwrap().get_bounds().unwrap();
    assert_eq!(
        (first_run.count_model_calls(), first_run.get_last_source()),
        (1, Some(ResolutionSource::Model))
    );
    first_run.session.commit_cache();

    let mut second_run = create_fixture();
    let element = second_run.find(SUBJECTIVE_LOCATOR, LONG_TIMEOUT).unwrap();
    assert_eq!(element.get_bounds().unwrap(), expected);
    assert_eq!(second_run.get_last_source(), Some(ResolutionSource::Cache));
}

#[test]
fn ambiguous_model_response_is_not_retried() {
    let mut fixture = Fixture::new([Frame::with_buttons(&["Save", "Cancel"])])
        .with_model(build_locate_response(&[1, 2]));
    let element = fixture.find(SUBJECTIVE_LOCATOR, LONG_TIMEOUT).unwrap();
    assert_error(element.is_found(), "ElementNotFoundError", "ambiguous: 2 elements");
    assert_eq!(fixture.count_model_calls(), 1);
}

#[test]
fn cancellation_ends_the_loop_before_the_next_snapshot() {
    let absent = Frame::with_buttons(&[]);
    let mut fixture = Fixture::new([absent.clone(), absent.with_cancellation()]);
    assert_error(fixture.find(SAVE_BUTTON, LONG_TIMEOUT), "Interrupted", "");
    assert_eq!(fixture.get_waits().len(), 2);
}
