//! Applies the emulation options, and a test's changes to them, to each of the test's sessions.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::commands::{
    AddScriptToEvaluateOnNewDocument, AddedScript, GetFrameTree, NameValue,
    RemoveScriptToEvaluateOnNewDocument, ScreenOrientation, SetDeviceMetricsOverride,
    SetEmulatedMedia, SetFocusEmulationEnabled, SetGeolocationOverride, SetLocaleOverride,
    SetPageScaleFactor, SetTimezoneOverride, SetTouchEmulationEnabled, SetUserAgentOverride,
    UserAgentBrand, UserAgentMetadata,
};
use super::connection::{Connection, TARGET_CLOSED};
use crate::config::{
    BrowserOptions, CHROME_VERSION, Device, DevicePlatform, Geolocation, Permission,
};
use crate::deadline::Deadline;
use crate::driver::browser::backend::wire::Command;
use crate::driver::browser::backend::{EmulationBackend, Pending, TabId};
use crate::error::{Error, Result};
use crate::geometry::Size;

const MAX_TOUCH_POINTS: u8 = 5;

/// The headless shell reports "denied" here even if the permission is granted.
const NOTIFICATION_PERMISSION_SCRIPT: &str = "window.Notification && Object.defineProperty(Notification, 'permission', { get: () => 'granted' })";

pub struct EmulationManager {
    connection: Arc<Connection>,
    options: BrowserOptions,
    state: Mutex<EmulationState>,
}

#[derive(Default)]
struct EmulationState {
    viewport: Size,
    geolocation: Option<Geolocation>,
    init_scripts: Vec<String>,
    /// By session id.
    sessions: HashMap<String, EmulatedSession>,
    /// The newest tab's commands whose responses must be checked, by option name.
    option_commands: Vec<(&'static str, Pending<()>)>,
}

struct EmulatedSession {
    /// `None` for an out-of-process frame.
    tab_id: Option<TabId>,
    /// The commands that added `init_scripts`.
    script_commands: Vec<Pending<AddedScript>>,
}

impl EmulationManager {
    pub fn new(connection: &Arc<Connection>, options: &BrowserOptions) -> Self {
        let (viewport, geolocation) = (options.resolution, options.emulation.geolocation);
        let state = Mutex::new(EmulationState { viewport, geolocation, ..Default::default() });
        Self { connection: connection.clone(), options: options.clone(), state }
    }

    /// Initializes a paused target. `tab_id` is `None` for an out-of-process frame.
    pub fn add_session(&self, session_id: &str, tab_id: Option<TabId>) {
        let mut state = self.state.lock();
        let mut option_commands = Vec::new();
        if tab_id.is_some() {
            // A navigation that starts before this response may overtake the initialization.
            option_commands.push(("resolution", self.send_viewport(session_id, state.viewport)));
            // Tests run in parallel, and each page must behave as if it had the focus.
            self.send(session_id, SetFocusEmulationEnabled { enabled: true });
            if let Some(position) = state.geolocation {
                self.send_geolocation(session_id, position);
            }
        }
        option_commands.extend(self.send_options(session_id));
        if tab_id.is_some() {
            state.option_commands = option_commands;
        }
        let script_commands = self.add_scripts(session_id, &state.init_scripts, true);
        state.sessions.insert(session_id.into(), EmulatedSession { tab_id, script_commands });
    }

    pub fn remove_session(&self, session_id: &str) {
        self.state.lock().sessions.remove(session_id);
    }

    /// Waits until the newest tab is initialized.
    pub fn wait_for_options(&self, deadline: &Deadline) -> Result<()> {
        let commands = std::mem::take(&mut self.state.lock().option_commands);
        // Only the browser can validate a locale or a time zone.
        for (option, command) in commands {
            // Pages that share a renderer process share its locale and time zone.
            if let Err(message) = command.wait_for_response(deadline)?
                && !message.contains("already in effect")
            {
                return Err(Error::script(format!(
                    "The browser rejected option `{option}`: {message}."
                )));
            }
        }
        Ok(())
    }

    fn send<C: Command>(&self, session_id: &str, command: C) -> Pending<()> {
        self.connection.send(session_id, command).map(drop)
    }

    /// Sends the options that never change. Returns the commands whose responses must be checked.
    fn send_options(&self, session_id: &str) -> Vec<(&'static str, Pending<()>)> {
        let BrowserOptions { emulation, locale, timezone, color_scheme, .. } = &self.options;
        let mut commands = Vec::new();
        let device_user_agent = emulation.device.map(|device| device.format_user_agent());
        let user_agent = emulation.user_agent.as_deref().or(device_user_agent.as_deref());
        if user_agent.is_some() || locale.is_some() {
            let command = SetUserAgentOverride {
                // An empty value keeps the browser's default.
                user_agent: user_agent.unwrap_or_default(),
                accept_language: locale.as_deref(),
                user_agent_metadata: emulation.device.and_then(build_client_hints),
            };
            let option = if user_agent.is_some() { "user_agent" } else { "locale" };
            commands.push((option, self.send(session_id, command)));
        }
        if let Some(locale) = locale {
            commands.push(("locale", self.send(session_id, SetLocaleOverride { locale })));
        }
        if let Some(timezone_id) = timezone {
            commands.push(("timezone", self.send(session_id, SetTimezoneOverride { timezone_id })));
        }
        if emulation.has_touch() {
            let max_touch_points = MAX_TOUCH_POINTS;
            self.send(session_id, SetTouchEmulationEnabled { enabled: true, max_touch_points });
        }
        let features = [
            ("prefers-color-scheme", color_scheme.map(|scheme| scheme.as_str())),
            ("prefers-reduced-motion", emulation.reduced_motion.map(|motion| motion.as_str())),
        ];
        let features: Vec<_> = features
            .into_iter()
            .filter_map(|(name, value)| Some(NameValue { name, value: value? }))
            .collect();
        if !features.is_empty() {
            self.send(session_id, SetEmulatedMedia { features: &features });
        }
        if emulation.permissions.contains(&Permission::Notifications) {
            self.add_scripts(session_id, &[NOTIFICATION_PERMISSION_SCRIPT.into()], true);
        }
        commands
    }

    fn send_viewport(&self, session_id: &str, Size { width, height }: Size) -> Pending<()> {
        let mobile = self.options.emulation.device.is_some();
        let orientation = match width > height {
            true => ScreenOrientation { r#type: "landscapePrimary", angle: 90 },
            false => ScreenOrientation { r#type: "portraitPrimary", angle: 0 },
        };
        let command = SetDeviceMetricsOverride {
            width,
            height,
            screen_width: width,
            screen_height: height,
            device_scale_factor: self.options.scale.0,
            mobile,
            screen_orientation: mobile.then_some(orientation),
        };
        self.send(session_id, command)
    }

    fn send_geolocation(&self, session_id: &str, position: Geolocation) -> Pending<()> {
        let Geolocation { latitude, longitude, accuracy } = position;
        self.send(session_id, SetGeolocationOverride { latitude, longitude, accuracy })
    }

    fn add_scripts(
        &self,
        session_id: &str,
        sources: &[String],
        run_immediately: bool,
    ) -> Vec<Pending<AddedScript>> {
        let add_script = |source: &String| {
            let command =
                AddScriptToEvaluateOnNewDocument { source, run_immediately, world_name: None };
            self.connection.send(session_id, command)
        };
        sources.iter().map(add_script).collect()
    }
}

impl EmulationBackend for EmulationManager {
    fn set_viewport(&self, size: Size) -> Vec<Pending<()>> {
        let mut state = self.state.lock();
        state.viewport = size;
        state.iter_tabs().map(|(session_id, _)| self.send_viewport(session_id, size)).collect()
    }

    fn set_geolocation(&self, position: Geolocation) -> Vec<Pending<()>> {
        let mut state = self.state.lock();
        state.geolocation = Some(position);
        let tabs = state.iter_tabs();
        tabs.map(|(session_id, _)| self.send_geolocation(session_id, position)).collect()
    }

    fn set_init_scripts(&self, sources: Vec<String>, deadline: &Deadline) -> Result<()> {
        let mut state = self.state.lock();
        let mut previous_commands = Vec::new();
        for (session_id, session) in &mut state.sessions {
            let commands = self.add_scripts(session_id, &sources, false);
            let previous = std::mem::replace(&mut session.script_commands, commands);
            previous_commands.push((session_id.clone(), previous));
        }
        state.init_scripts = sources;
        drop(state);
        let mut final_commands = Vec::new();
        for (session_id, commands) in previous_commands {
            for command in commands {
                // Rejected if the session has closed.
                if let Ok(AddedScript { identifier }) = command.wait_for_response(deadline)? {
                    self.send(&session_id, RemoveScriptToEvaluateOnNewDocument { identifier });
                }
            }
            // A navigation that starts before this response may overtake the change.
            final_commands.push(self.send(&session_id, GetFrameTree {}));
        }
        let mut commands = final_commands.into_iter();
        commands.try_for_each(|command| command.wait_for_response(deadline).map(drop))
    }

    fn zoom_out(&self, tab_id: &str) -> Pending<()> {
        // The browser clamps the factor to the page's minimum.
        let command = SetPageScaleFactor { page_scale_factor: 0.01 };
        match self.state.lock().iter_tabs().find(|(_, id)| *id == tab_id) {
            Some((session_id, _)) => self.send(session_id, command),
            None => Pending::rejected(SetPageScaleFactor::METHOD, TARGET_CLOSED),
        }
    }
}

impl EmulationState {
    /// Yields the session id and the tab id of each tab.
    fn iter_tabs(&self) -> impl Iterator<Item = (&str, &str)> {
        let sessions = self.sessions.iter();
        sessions.filter_map(|(id, session)| Some((id.as_str(), session.tab_id.as_deref()?)))
    }
}

/// Safari sends no client hints.
fn build_client_hints(device: Device) -> Option<UserAgentMetadata> {
    let DevicePlatform::Android { version, model } = device.platform else { return None };
    Some(UserAgentMetadata {
        brands: [UserAgentBrand { brand: "Chromium", version: CHROME_VERSION }],
        platform: "Android",
        platform_version: version,
        architecture: "",
        model,
        mobile: device.is_phone,
    })
}
