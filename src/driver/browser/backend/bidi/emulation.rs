//! Applies the emulation options, and a test's changes to them, to the test's tabs.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

use super::commands::{
    AddedScript, RemovePreloadScript, Scope, Scoped, SetGeolocationOverride, SetLocaleOverride,
    SetNetworkConditions, SetScreenSettingsOverride, SetTimezoneOverride, SetUserAgentOverride,
    SetViewport,
};
use super::connection::{Call, Connection};
use super::preload::build_init_script;
use crate::config::{BrowserOptions, Geolocation};
use crate::deadline::Deadline;
use crate::driver::browser::backend::wire::Command;
use crate::driver::browser::backend::{EmulationBackend, Pending};
use crate::driver::browser::firefox_limits::{DEVICES, build_unsupported_error};
use crate::error::{Error, Result};
use crate::geometry::Size;

pub struct EmulationManager {
    connection: Arc<Connection>,
    options: BrowserOptions,
    state: Mutex<EmulationState>,
}

#[derive(Default)]
struct EmulationState {
    /// The user context, or each of the test's tabs if other tests share that context.
    scopes: Vec<Scope>,
    viewport: Size,
    geolocation: Option<Geolocation>,
    is_offline: bool,
    init_scripts: Vec<String>,
    /// The commands that added `init_scripts`.
    script_calls: Vec<Call<AddedScript>>,
    /// The newest scope's commands whose responses must be checked, by option name.
    option_commands: Vec<(&'static str, Pending<()>)>,
}

impl EmulationManager {
    pub fn new(connection: &Arc<Connection>, options: &BrowserOptions) -> Self {
        let (viewport, geolocation) = (options.resolution, options.emulation.geolocation);
        let state = Mutex::new(EmulationState { viewport, geolocation, ..Default::default() });
        Self { connection: connection.clone(), options: options.clone(), state }
    }

    /// Applies every setting to `scope`.
    pub fn add_scope(&self, scope: Scope) {
        let (BrowserOptions { locale, timezone, emulation, .. }, state) =
            (&self.options, &mut *self.state.lock());
        let mut commands = Vec::from(
            self.send_viewport(&scope, state.viewport).map(|command| ("resolution", command)),
        );
        if let Some(locale) = locale {
            commands.push(("locale", self.send(&scope, SetLocaleOverride { locale })));
        }
        if let Some(timezone) = timezone {
            commands.push(("timezone", self.send(&scope, SetTimezoneOverride { timezone })));
        }
        if let Some(user_agent) = &emulation.user_agent {
            commands.push(("user_agent", self.send(&scope, SetUserAgentOverride { user_agent })));
        }
        if let Some(position) = state.geolocation {
            commands.push(("geolocation", self.send_geolocation(&scope, position)));
        }
        if state.is_offline {
            self.send_network_conditions(&scope, true);
        }
        state.option_commands = commands;
        state.script_calls.extend(self.add_scripts(&scope, &state.init_scripts));
        state.scopes.push(scope);
    }

    pub fn remove_scope(&self, scope: &Scope) {
        self.state.lock().scopes.retain(|other| other != scope);
    }

    /// Waits until the newest scope is initialized.
    pub fn wait_for_options(&self, deadline: &Deadline) -> Result<()> {
        let commands = std::mem::take(&mut self.state.lock().option_commands);
        commands.into_iter().try_for_each(|(option, command)| {
            command.wait_for_response(deadline)?.map_err(|message| {
                Error::script(format!("The browser rejected option `{option}`: {message}."))
            })
        })
    }

    pub fn set_offline(&self, is_offline: bool) -> Vec<Pending<()>> {
        let mut state = self.state.lock();
        let has_changed = std::mem::replace(&mut state.is_offline, is_offline) != is_offline;
        let scopes = state.scopes.iter().filter(|_| has_changed);
        scopes.map(|scope| self.send_network_conditions(scope, is_offline)).collect()
    }

    fn send<C: Command>(&self, scope: &Scope, command: C) -> Pending<()> {
        self.connection.send(Scoped { command, scope }).map(drop)
    }

    fn send_viewport(&self, scope: &Scope, size: Size) -> [Pending<()>; 2] {
        let viewport_scope = match scope {
            Scope::Contexts([tab_id]) => &Scope::Context(tab_id.clone()),
            _ => scope,
        };
        let viewport = SetViewport { viewport: size, device_pixel_ratio: self.options.scale.0 };
        let screen = SetScreenSettingsOverride { screen_area: size };
        [self.send(scope, screen), self.send(viewport_scope, viewport)]
    }

    fn send_geolocation(&self, scope: &Scope, position: Geolocation) -> Pending<()> {
        let Geolocation { latitude, longitude, accuracy } = position;
        let coordinates =
            json!({ "latitude": latitude, "longitude": longitude, "accuracy": accuracy });
        self.send(scope, SetGeolocationOverride { coordinates })
    }

    fn send_network_conditions(&self, scope: &Scope, is_offline: bool) -> Pending<()> {
        let network_conditions = is_offline.then(|| json!({ "type": "offline" }));
        self.send(scope, SetNetworkConditions { network_conditions })
    }

    fn add_scripts(&self, scope: &Scope, sources: &[String]) -> Vec<Call<AddedScript>> {
        let add_script = |source: &String| {
            self.connection.call(Scoped { command: build_init_script(source), scope })
        };
        sources.iter().map(add_script).collect()
    }
}

impl EmulationBackend for EmulationManager {
    fn set_viewport(&self, size: Size) -> Vec<Pending<()>> {
        let mut state = self.state.lock();
        state.viewport = size;
        state.scopes.iter().flat_map(|scope| self.send_viewport(scope, size)).collect()
    }

    fn set_geolocation(&self, position: Geolocation) -> Vec<Pending<()>> {
        let mut state = self.state.lock();
        state.geolocation = Some(position);
        state.scopes.iter().map(|scope| self.send_geolocation(scope, position)).collect()
    }

    fn set_init_scripts(&self, sources: Vec<String>, deadline: &Deadline) -> Result<()> {
        let mut state = self.state.lock();
        let calls =
            state.scopes.iter().flat_map(|scope| self.add_scripts(scope, &sources)).collect();
        let removal =
            remove_scripts(&self.connection, std::mem::replace(&mut state.script_calls, calls));
        state.init_scripts = sources;
        drop(state);
        self.connection
            .spawn("an init script", async {
                removal.await;
                Ok(())
            })
            .wait(deadline)
    }

    fn zoom_out(&self, _: &str) -> Pending<()> {
        Pending::failed(build_unsupported_error(DEVICES))
    }
}

impl Drop for EmulationManager {
    /// The browser keeps a script after its scope has closed, and sends it to every new process.
    fn drop(&mut self) {
        let calls = std::mem::take(&mut self.state.get_mut().script_calls);
        self.connection.run_in_background(remove_scripts(&self.connection, calls));
    }
}

/// Removes the scripts that `calls` added.
fn remove_scripts(
    connection: &Arc<Connection>,
    calls: Vec<Call<AddedScript>>,
) -> impl Future<Output = ()> + Send + use<> {
    let connection = connection.clone();
    async move {
        for call in calls {
            if let Ok(AddedScript { script }) = call.await {
                let _ = connection.call(RemovePreloadScript { script }).await;
            }
        }
    }
}
