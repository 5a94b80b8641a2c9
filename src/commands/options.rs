//! `options(...)`: changes the options of a running test.

use super::session::Session;
use crate::config::Options;
use crate::error::{Error, Result};
use crate::event::Location;

/// How far the script has run when it changes its options.
#[derive(Debug, Clone, Copy)]
pub struct TestPhase {
    /// Whether the script runs only to list its tests. Its deadline is then never extended.
    pub is_listing: bool,
    /// Whether the test body has begun, so that the scheduling options are fixed.
    pub has_begun: bool,
}

/// Replaces the options. Fails if one that changes has already taken effect.
pub fn set_options(session: &mut Session, options: Options, phase: TestPhase) -> Result<()> {
    if let Some(message) = find_late_change(session, &options, phase) {
        return Err(Error::script(message).with_help("Move `options(...)` to the top of the file."));
    }
    let changes_network = options.browser.network != session.options().browser.network;
    let config = session.config_mut();
    if !phase.is_listing || options.run.test_timeout < config.options.run.test_timeout {
        config.deadline = config.deadline.with_timeout(options.run.test_timeout);
    }
    config.options = options;
    if changes_network && session.drivers.has_started() {
        let context = session.create_context(Location::default());
        session.wait_for_previous_action(&context)?;
        session.drivers.apply_network_policy(&context)?;
    }
    Ok(())
}

fn find_late_change(session: &Session, new: &Options, phase: TestPhase) -> Option<&'static str> {
    let (old, has_driver) = (session.options(), session.drivers.has_started());
    let changes_schedule = old.run.setup != new.run.setup
        || old.browser.browser_session != new.browser.browser_session;
    // These two can change while the browser is open.
    let mut fixed_browser = new.browser.clone();
    fixed_browser.network.extra_headers.clone_from(&old.browser.network.extra_headers);
    fixed_browser.network.network_throttling.clone_from(&old.browser.network.network_throttling);
    if has_driver && fixed_browser != old.browser {
        Some("The browser is already open, so its options can no longer change.")
    } else if has_driver && (new.desktop != old.desktop || new.machine != old.machine) {
        Some("The test has already begun, so the desktop's options can no longer change.")
    } else if has_driver && new.sandbox != old.sandbox {
        Some("The test has already begun, so its sandbox's options can no longer change.")
    } else if phase.has_begun && changes_schedule {
        Some("The test has already begun, so `setup` and `browser_session` can no longer change.")
    } else if phase.has_begun
        && (old.run.teardown != new.run.teardown || old.run.serial != new.run.serial)
    {
        Some("The test has already begun, so `teardown` and `serial` can no longer change.")
    } else {
        None
    }
}
