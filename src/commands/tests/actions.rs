use super::fixture::{Fixture, LONG_TIMEOUT, SHORT_TIMEOUT, assert_error};
use super::scripted_driver::Frame;
use crate::commands;
use crate::error::ActionFailure;

#[test]
fn click_waits_until_the_element_is_uncovered() {
    let page = Frame::with_buttons(&["Save"]);
    let mut fixture = Fixture::new([page.clone(), page.clone().covered(), page]);
    let button = fixture.find("'Save' button", LONG_TIMEOUT).unwrap();
    let context = fixture.context.with_timeout(Some(LONG_TIMEOUT));
    commands::click(&mut fixture.session, &context, &button).unwrap();
    assert_eq!(fixture.get_waits().len(), 3);
    assert_eq!(fixture.driver_log.lock().input_count, 1);
}

#[test]
fn covered_element_fails_with_a_typed_error_at_the_timeout_of_the_call() {
    let mut fixture = Fixture::new([Frame::with_buttons(&["Save"]).covered()]);
    let button = fixture.find("'Save' button", LONG_TIMEOUT).unwrap();
    let context = fixture.context.with_timeout(Some(SHORT_TIMEOUT));
    let result = commands::click(&mut fixture.session, &context, &button);
    assert_eq!(result.as_ref().unwrap_err().action_failure(), Some(ActionFailure::Covered));
    assert_error(result, "ActionError", "covered by another element. Timed out after 5 ms.");
    assert_eq!(fixture.driver_log.lock().input_count, 0);
}
