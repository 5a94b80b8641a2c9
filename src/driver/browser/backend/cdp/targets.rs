//! The CDP sessions of one test: one for each tab and each out-of-process frame. Initializes new
//! targets, and routes commands from tab ids and execution context ids to sessions.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::commands::{
    AddBinding, AddScriptToEvaluateOnNewDocument, EnableLog, EnablePage, EnableRuntime,
    RunIfWaitingForDebugger, SetAutoAttach, SetInterceptFileChooserDialog,
};
use super::connection::{Connection, TARGET_CLOSED};
use super::emulation::EmulationManager;
use super::network::{TargetKind, apply_config};
use crate::config::BrowserOptions;
use crate::driver::browser::backend::wire::Command;
use crate::driver::browser::backend::{FrameId, NetworkConfig, Pending, TabId};
use crate::driver::browser::scripts::{
    CAUSE_BINDING, CLIPBOARD_BINDING, MAIN_WORLD_SCRIPT, PERSISTENT_STATE_BINDING,
    RECORDER_BINDING, UTILITY_WORLD_NAME, UTILITY_WORLD_SCRIPT,
};

/// A worklet starts paused even if the filter excludes it, so it is attached, only to be resumed and
/// detached.
const CHILD_TARGET_TYPES: [&str; 4] = ["iframe", "service_worker", "worker", "worklet"];

pub struct TargetManager {
    connection: Arc<Connection>,
    emulation: EmulationManager,
    state: Mutex<TargetState>,
}

#[derive(Default)]
struct TargetState {
    /// By session id.
    sessions: HashMap<String, Session>,
    /// By unique context id.
    contexts: HashMap<String, ContextRoute>,
    network: NetworkConfig,
    has_native_dialogs: bool,
}

#[derive(Clone)]
pub struct Session {
    pub tab_id: TabId,
    /// False for an out-of-process frame.
    pub is_tab: bool,
}

#[derive(Clone)]
pub struct ContextRoute {
    pub session_id: String,
    /// Unique only within one renderer process.
    pub numeric_id: i64,
    pub frame_id: FrameId,
}

impl TargetManager {
    pub fn new(connection: &Arc<Connection>, options: &BrowserOptions) -> Self {
        let emulation = EmulationManager::new(connection, options);
        Self { connection: connection.clone(), emulation, state: Mutex::default() }
    }

    pub fn get_session(&self, session_id: &str) -> Option<Session> {
        self.state.lock().sessions.get(session_id).cloned()
    }

    pub fn list_session_ids(&self) -> Vec<String> {
        self.state.lock().sessions.keys().cloned().collect()
    }

    pub fn find_tab_session_id(&self, tab_id: &str) -> Option<String> {
        let state = self.state.lock();
        let mut sessions = state.sessions.iter();
        let (session_id, _) =
            sessions.find(|(_, session)| session.is_tab && session.tab_id == tab_id)?;
        Some(session_id.clone())
    }

    pub fn get_context_route(&self, context_id: &str) -> Option<ContextRoute> {
        self.state.lock().contexts.get(context_id).cloned()
    }

    pub fn find_context_frame_id(&self, session_id: &str, numeric_id: i64) -> Option<FrameId> {
        let state = self.state.lock();
        let mut routes = state.contexts.values();
        let route = routes
            .find(|route| route.session_id == session_id && route.numeric_id == numeric_id)?;
        Some(route.frame_id.clone())
    }

    pub fn send_to_tab<C: Command>(&self, tab_id: &str, command: C) -> Pending<C::Output> {
        self.send_or_reject(self.find_tab_session_id(tab_id), command)
    }

    pub fn send_to_context<C: Command>(&self, context_id: &str, command: C) -> Pending<C::Output> {
        self.send_or_reject(
            self.get_context_route(context_id).map(|route| route.session_id),
            command,
        )
    }

    pub fn add_context(&self, context_id: String, route: ContextRoute) {
        self.state.lock().contexts.insert(context_id, route);
    }

    pub fn remove_context(&self, context_id: &str) {
        self.state.lock().contexts.remove(context_id);
    }

    /// Returns the ids of the removed contexts.
    pub fn remove_session_contexts(&self, session_id: &str) -> Vec<String> {
        let mut state = self.state.lock();
        let removed = state.contexts.extract_if(|_, route| route.session_id == session_id);
        removed.map(|(context_id, _)| context_id).collect()
    }

    /// Removing a tab's session also removes those of its frames. Returns the session and the ids
    /// of the removed contexts.
    pub fn remove_session(&self, session_id: &str) -> Option<(Session, Vec<String>)> {
        let TargetState { sessions, contexts, .. } = &mut *self.state.lock();
        self.emulation.remove_session(session_id);
        let removed = sessions.remove(session_id)?;
        if removed.is_tab {
            sessions.retain(|_, session| session.tab_id != removed.tab_id);
        }
        let orphaned = contexts.extract_if(|_, route| !sessions.contains_key(&route.session_id));
        Some((removed, orphaned.map(|(context_id, _)| context_id).collect()))
    }

    /// Initializes a paused target before any of its scripts run, then resumes it.
    pub fn add_session(&self, session_id: &str, session: Session) {
        // Held throughout, so that no other thread's command precedes the initialization.
        let mut state = self.state.lock();
        let (connection, tab_id) =
            (&self.connection, session.is_tab.then(|| session.tab_id.clone()));
        state.sessions.insert(session_id.into(), session);
        connection.send(session_id, EnablePage {});
        for (source, world_name) in
            [(UTILITY_WORLD_SCRIPT, Some(UTILITY_WORLD_NAME)), (MAIN_WORLD_SCRIPT, None)]
        {
            connection.send(
                session_id,
                AddScriptToEvaluateOnNewDocument { source, run_immediately: true, world_name },
            );
        }
        connection.send(session_id, EnableRuntime {});
        for name in [PERSISTENT_STATE_BINDING, CAUSE_BINDING, CLIPBOARD_BINDING, RECORDER_BINDING] {
            let execution_context_name = Some(UTILITY_WORLD_NAME);
            connection.send(session_id, AddBinding { name, execution_context_name });
        }
        connection.send(session_id, EnableLog {});
        apply_config(connection, session_id, TargetKind::Document, None, &state.network);
        connection
            .send(session_id, SetInterceptFileChooserDialog { enabled: !state.has_native_dialogs });
        connection.send(session_id, SetAutoAttach::for_types(&CHILD_TARGET_TYPES));
        self.emulation.add_session(session_id, tab_id);
        connection.send(session_id, RunIfWaitingForDebugger {});
    }

    pub fn emulation(&self) -> &EmulationManager {
        &self.emulation
    }

    pub fn configure_network(&self, config: NetworkConfig) -> Vec<Pending<()>> {
        let state = &mut *self.state.lock();
        let previous = std::mem::replace(&mut state.network, config);
        let apply = |session_id: &String| {
            let kind = TargetKind::Document;
            apply_config(&self.connection, session_id, kind, Some(&previous), &state.network)
        };
        state.sessions.keys().flat_map(apply).collect()
    }

    pub fn set_native_dialogs(&self, is_enabled: bool) {
        let mut state = self.state.lock();
        state.has_native_dialogs = is_enabled;
        for session_id in state.sessions.keys() {
            self.connection
                .send(session_id, SetInterceptFileChooserDialog { enabled: !is_enabled });
        }
    }

    pub fn has_native_dialogs(&self) -> bool {
        self.state.lock().has_native_dialogs
    }

    pub fn captures_bodies(&self) -> bool {
        self.state.lock().network.captures_bodies
    }

    fn send_or_reject<C: Command>(
        &self,
        session_id: Option<String>,
        command: C,
    ) -> Pending<C::Output> {
        match session_id {
            Some(session_id) => self.connection.send(&session_id, command),
            None => Pending::rejected(C::METHOD, TARGET_CLOSED),
        }
    }
}
