//! The CDP sessions of one test's dedicated workers and service workers.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::commands::{
    AddBinding, EnableRuntime, Evaluate, RunIfWaitingForDebugger, SetAutoAttach,
};
use super::connection::Connection;
use super::network::{TargetKind, apply_config};
use crate::driver::browser::backend::{NetworkConfig, Pending, TabId};
use crate::driver::browser::scripts::{CAUSE_BINDING, WORKER_SCRIPT};

pub struct WorkerManager {
    connection: Arc<Connection>,
    state: Mutex<WorkerState>,
}

#[derive(Default)]
struct WorkerState {
    /// By session id.
    workers: HashMap<String, Worker>,
    network: NetworkConfig,
}

#[derive(Clone)]
pub struct Worker {
    pub tab_id: TabId,
    pub is_service_worker: bool,
    /// A stopped service worker stays attached, and responds to no command.
    pub is_running: bool,
}

impl Worker {
    fn get_kind(&self) -> TargetKind {
        if self.is_service_worker { TargetKind::ServiceWorker } else { TargetKind::DedicatedWorker }
    }
}

impl WorkerManager {
    pub fn new(connection: &Arc<Connection>) -> Self {
        Self { connection: connection.clone(), state: Mutex::default() }
    }

    pub fn get_worker(&self, session_id: &str) -> Option<Worker> {
        self.state.lock().workers.get(session_id).cloned()
    }

    /// Initializes a paused worker before its script runs, then resumes it.
    pub fn start_worker(&self, session_id: &str, worker: Worker) {
        let (connection, mut state) = (&self.connection, self.state.lock());
        connection.send(session_id, EnableRuntime {});
        connection
            .send(session_id, AddBinding { name: CAUSE_BINDING, execution_context_name: None });
        self.evaluate(session_id, WORKER_SCRIPT);
        apply_config(connection, session_id, worker.get_kind(), None, &state.network);
        if !worker.is_service_worker {
            connection.send(session_id, SetAutoAttach::for_types(&["worker"]));
        }
        connection.send(session_id, RunIfWaitingForDebugger {});
        state.workers.insert(session_id.into(), Worker { is_running: true, ..worker });
    }

    pub fn mark_stopped(&self, session_id: &str) {
        self.state
            .lock()
            .workers
            .entry(session_id.into())
            .and_modify(|worker| worker.is_running = false);
    }

    /// Returns whether the session belonged to a worker of this test.
    pub fn remove_worker(&self, session_id: &str) -> bool {
        self.state.lock().workers.remove(session_id).is_some()
    }

    pub fn configure_network(&self, config: NetworkConfig) -> Vec<Pending<()>> {
        let state = &mut *self.state.lock();
        let previous = std::mem::replace(&mut state.network, config);
        let mut commands = Vec::new();
        for (session_id, worker) in state.workers.iter().filter(|(_, worker)| worker.is_running) {
            let kind = worker.get_kind();
            let sent =
                apply_config(&self.connection, session_id, kind, Some(&previous), &state.network);
            // A dedicated worker responds only when its script yields, which it may never do.
            commands.extend(sent.into_iter().filter(|_| worker.is_service_worker));
        }
        commands
    }

    /// Each command completes after its worker has run the tasks that are already queued.
    pub fn flush_tasks(&self) -> Vec<Pending<()>> {
        let state = self.state.lock();
        let workers = state.workers.iter().filter(|(_, worker)| worker.is_running);
        workers
            .map(|(session_id, _)| {
                self.evaluate(session_id, "new Promise(resolve => setTimeout(resolve, 1))")
            })
            .collect()
    }

    fn evaluate(&self, session_id: &str, expression: &str) -> Pending<()> {
        let command = Evaluate {
            expression,
            await_promise: true,
            user_gesture: false,
            unique_context_id: None,
        };
        self.connection.send(session_id, command).map(drop)
    }
}
