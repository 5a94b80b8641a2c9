//! Commands that change a page's viewport, position, init scripts, clock and clipboard.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde_json::Value;

use super::command::Command;
use super::context::CallContext;
use super::page::summarize_source;
use super::session::Session;
use crate::config::{Geolocation, options};
use crate::driver::{Emulation, Wait};
use crate::error::{Error, Result};
use crate::geometry::Size;

/// 100 years, so that the page's date stays valid.
const MAX_CLOCK_ADVANCE: Duration = Duration::from_hours(100 * 366 * 24);

options! {
    pub struct AdvanceClockOptions {
        /// Jumps to the end first, and then fires each due timer once, as after a computer's sleep.
        fire_once: bool = false,
    }
}

pub fn set_viewport(session: &mut Session, context: &CallContext, size: Size) -> Result<()> {
    let description = format!("{}x{}", size.width, size.height);
    run_emulation_step(session, context, Command::SetViewport, &description, |emulation| {
        emulation.set_viewport(size, context.limits())
    })
}

/// Returns the size of the browser's viewport, or of the desktop's screen.
pub(super) fn get_resolution(session: &mut Session, context: &CallContext) -> Result<Size> {
    let page = session.drivers.get_driver(context)?.page();
    let size = page.and_then(|page| page.emulation().ok()?.get_viewport_override());
    Ok(size.unwrap_or(context.options().browser.resolution))
}

pub fn set_geolocation(
    session: &mut Session,
    context: &CallContext,
    Geolocation { latitude, longitude, accuracy }: Geolocation,
) -> Result<()> {
    let description = format!("{latitude}, {longitude}");
    run_emulation_step(session, context, Command::SetGeolocation, &description, |emulation| {
        emulation.set_geolocation(latitude, longitude, accuracy, context.limits())
    })
}

pub fn add_init_script(
    session: &mut Session,
    context: &CallContext,
    source: &str,
    argument: &Value,
) -> Result<()> {
    let description = summarize_source(&context.secrets().redact(source));
    run_emulation_step(session, context, Command::AddInitScript, &description, |emulation| {
        emulation.add_init_script(source, argument, context.limits())
    })
}

/// `iso_time` is an ISO 8601 date or time. Without an offset, it is in the page's time zone.
pub fn set_clock(session: &mut Session, context: &CallContext, iso_time: &str) -> Result<()> {
    let time = normalize_time(iso_time)?;
    run_emulation_step(session, context, Command::SetClock, iso_time, |emulation| {
        emulation.set_clock(&time, context.limits())
    })
}

pub fn advance_clock(
    session: &mut Session,
    context: &CallContext,
    duration: Duration,
    options: &AdvanceClockOptions,
) -> Result<()> {
    if duration > MAX_CLOCK_ADVANCE {
        return Err(Error::script("The `ms` of `advance_clock` must be at most 100 years."));
    }
    let description = format!("{} ms", duration.as_millis());
    run_emulation_step(session, context, Command::AdvanceClock, &description, |emulation| {
        emulation.advance_clock(duration, options.fire_once, context.limits())
    })
}

/// Returns the plain text on the test's clipboard, once the page has settled.
pub fn read_clipboard(session: &mut Session, context: &CallContext) -> Result<String> {
    session.run_step(context, Command::ReadClipboard, "", |session| {
        session.read_tree(context, Wait::Settled)?;
        Ok(session.drivers.get_page(context)?.emulation()?.read_clipboard())
    })
}

/// The step description excludes `text`, which may be a password.
pub fn write_clipboard(session: &mut Session, context: &CallContext, text: &str) -> Result<()> {
    run_emulation_step(session, context, Command::WriteClipboard, "", |emulation| {
        emulation.write_clipboard(text, context.limits())
    })
}

fn run_emulation_step(
    session: &mut Session,
    context: &CallContext,
    command: Command,
    description: &str,
    apply: impl FnOnce(&mut dyn Emulation) -> Result<()>,
) -> Result<()> {
    session.run_step(context, command, description, |session| {
        if command.is_action() && session.drivers.has_active_driver() {
            session.begin_action(context)?;
        } else {
            session.wait_for_previous_action(context)?;
        }
        apply(&mut *session.drivers.get_page(context)?.emulation()?)
    })
}

/// Converts `iso_time` to ECMAScript's date-time format, in which a date alone would be in UTC.
fn normalize_time(iso_time: &str) -> Result<String> {
    if let Ok(timestamp) = iso_time.parse::<Timestamp>() {
        return Ok(format!("{timestamp:.3}"));
    }
    // A time zone's name is valid only after an offset.
    let local_time = iso_time.parse::<DateTime>().ok().filter(|_| !iso_time.contains('['));
    local_time.map(|time| format!("{time:.3}")).ok_or_else(|| {
        Error::script(format!("The `iso_time` of `set_clock` is not a valid time: {iso_time:?}."))
            .with_help(r#"Write "2031-03-14T09:30:00Z", or "2031-03-14T09:30" for local time."#)
    })
}
