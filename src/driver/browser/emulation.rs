//! A test's changes to its viewport, position, init scripts, clock and clipboard.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::backend::unresponsive_error;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use crate::config::{Geolocation, Permission};
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::{Emulation, Limits};
use crate::error::{Error, Result};
use crate::geometry::Size;

/// The object that `injected/main/clock.js` defines.
const CLOCK: &str = "window['tdscript:clock']";

/// The number of timers that one `advance_clock` may fire in a document.
const MAX_FIRED_TIMERS: u32 = 100_000;

#[derive(Default)]
pub struct EmulationState {
    viewport: Option<Size>,
    init_scripts: Vec<String>,
    /// The page's time minus the browser's, in milliseconds.
    clock_offset: Option<i64>,
}

pub struct PageEmulation<'a> {
    pub page: &'a PageSession,
    pub snapshotter: &'a mut Snapshotter,
    pub state: &'a mut EmulationState,
}

impl Emulation for PageEmulation<'_> {
    fn set_viewport(&mut self, size: Size, limits: Limits) -> Result<()> {
        self.begin_action("the viewport was changed");
        self.state.viewport = Some(size);
        let commands = self.page.backend().emulation().set_viewport(size);
        self.page.wait_for_commands(commands, limits.deadline)?;
        self.wait_for_rendering(limits.deadline)
    }

    fn get_viewport_override(&self) -> Option<Size> {
        self.state.viewport
    }

    fn set_geolocation(
        &mut self,
        latitude: f64,
        longitude: f64,
        accuracy: f64,
        limits: Limits,
    ) -> Result<()> {
        self.begin_action("the position was changed");
        let position = Geolocation { latitude, longitude, accuracy };
        let commands = self.page.backend().emulation().set_geolocation(position);
        self.page.wait_for_commands(commands, limits.deadline)?;
        self.page.context().grant_permissions([Permission::Geolocation], limits.deadline)?;
        self.wait_for_rendering(limits.deadline)
    }

    fn add_init_script(&mut self, source: &str, argument: &Value, limits: Limits) -> Result<()> {
        let arguments = json!([source, argument.to_string()]);
        let expression = format!("tdscript.call('buildInitScript', {arguments})");
        let script: Result<String, String> = self.evaluate_json(&expression, limits.deadline)?;
        self.state.init_scripts.push(script.map_err(|cause| {
            Error::script(format!(
                "The `source` of `add_init_script` is not valid JavaScript: {cause}."
            ))
        })?);
        self.update_init_scripts(limits.deadline)
    }

    fn set_clock(&mut self, time: &str, limits: Limits) -> Result<()> {
        // The browser's machine has its own clock, and the page its own time zone.
        let expression = format!("String(Date.parse({}) - Date.now())", json!(time));
        let offset = self.evaluate_json(&expression, limits.deadline)?;
        self.update_clocks::<()>(offset, &format!("setOffset({offset})"), limits).map(drop)
    }

    fn advance_clock(
        &mut self,
        duration: Duration,
        fires_once: bool,
        limits: Limits,
    ) -> Result<()> {
        self.page.share_clipboard(limits.deadline)?;
        let offset = self.state.clock_offset.unwrap_or(0) + duration.as_millis() as i64;
        let call = format!("advance({offset}, {fires_once}, {MAX_FIRED_TIMERS})");
        if !self.update_clocks(offset, &call, limits)?.contains(&false) {
            return Ok(());
        }
        let message = format!(
            "Cannot advance the clock by {} ms: more than {MAX_FIRED_TIMERS} timers fall due.",
            duration.as_millis()
        );
        Err(Error::action("advance_clock", message)
            .with_help("Pass `#{ fire_once: true }` to fire each timer at most once."))
    }

    fn read_clipboard(&self) -> String {
        self.page.lock_state().clipboard.get_text()
    }

    fn write_clipboard(&mut self, text: &str, limits: Limits) -> Result<()> {
        self.page.lock_state().clipboard.set_text(text);
        self.page.share_clipboard(limits.deadline)
    }
}

impl PageEmulation<'_> {
    fn begin_action(&mut self, reuse_blocker: &'static str) {
        self.page.lock_state().block_reuse(reuse_blocker);
        self.snapshotter.invalidate_cache();
        self.snapshotter.begin_action();
    }

    /// A page receives `resize`, media query and observer callbacks in its next animation frame.
    fn wait_for_rendering(&self, deadline: &Deadline) -> Result<()> {
        let contexts = self.page.lock_state().frames.list_utility_contexts();
        let calls: Vec<_> = contexts
            .iter()
            .map(|(_, context)| {
                context.call_api(self.page.backend(), "waitForRendering", json!([]))
            })
            .collect();
        calls.into_iter().try_for_each(|call| call.wait::<()>(deadline).map(drop))
    }

    /// Evaluates `expression` in the utility world, whose clock is never changed.
    fn evaluate_json<T: DeserializeOwned>(
        &self,
        expression: &str,
        deadline: &Deadline,
    ) -> Result<T> {
        loop {
            self.page.get_current_tab_id()?;
            let context =
                self.page.wait_for(deadline, |state| state.frames.get_top_utility_context())?;
            if let Some(value) =
                context.evaluate_json(self.page.backend(), expression).wait(deadline)?
            {
                return Ok(value);
            }
            // The document was replaced.
            self.page.wait_for(deadline, |state| {
                (state.frames.get_top_utility_context().as_ref() != Some(&context)).then_some(())
            })?;
        }
    }

    fn update_init_scripts(&self, deadline: &Deadline) -> Result<()> {
        self.page.lock_state().block_reuse("it has an init script or a changed clock");
        let clock_script =
            self.state.clock_offset.map(|offset| format!("{CLOCK}.setOffset({offset})"));
        let sources = clock_script.into_iter().chain(self.state.init_scripts.iter().cloned());
        self.page.backend().emulation().set_init_scripts(sources.collect(), deadline)
    }

    /// Gives later documents `offset`, and then makes the method call `call` on the clock of each
    /// open one. Returns the results of the documents that still exist.
    fn update_clocks<T: DeserializeOwned>(
        &mut self,
        offset: i64,
        call: &str,
        Limits { deadline, .. }: Limits,
    ) -> Result<Vec<T>> {
        self.snapshotter.invalidate_cache();
        self.state.clock_offset = Some(offset);
        self.update_init_scripts(deadline)?;
        let contexts = self.page.lock_state().frames.list_main_contexts();
        let expression = format!("{CLOCK}?.{call} ?? 'null'");
        let backend = self.page.backend();
        let calls: Vec<_> =
            contexts.iter().map(|context| context.evaluate_json(backend, &expression)).collect();
        let mut results = Vec::new();
        for call in calls {
            let response =
                call.wait_until::<Option<T>>(get_instant_after(deadline.remaining()), deadline)?;
            results.extend(response.ok_or_else(unresponsive_error)?.flatten());
        }
        Ok(results)
    }
}
