//! The daemon process, which keeps a local sandbox alive between runs and stops it on expiry.

use std::io::{self, BufReader};
use std::net::Shutdown;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};
use socket2::Socket;

use super::protocol::{LeaseState, Request, close_gracefully, receive_message, send_message};
use super::spawn::{DaemonSocket, bind_private_socket};
use crate::deadline::get_instant_after;
use crate::driver::browser::{CdpProxy, LaunchOptions};
use crate::error::{Error, Result};
use crate::sandbox::{SandboxLocation, SandboxRecord, SandboxRegistry};

/// Timeout for the first lease, which the run that started the daemon requests.
const INITIAL_LEASE_TIMEOUT: Duration = Duration::from_secs(10);

struct SandboxDaemon {
    registry: SandboxRegistry,
    state: Mutex<DaemonState>,
    changed: Condvar,
}

struct DaemonState {
    record: SandboxRecord,
    lease_state: LeaseState,
    /// `None` while the sandbox is leased.
    expiry: Option<Instant>,
    is_stopping: bool,
    proxy: Option<Arc<CdpProxy>>,
    liveness_pipes: Vec<Socket>,
    /// Clients blocked on `Request::Stop`. They read EOF when the daemon exits.
    shutdown_waiters: Vec<Socket>,
}

/// Serves one sandbox, and returns when it has stopped. `on_ready` receives its id.
pub fn run_daemon(data_directory: &Path, on_ready: impl FnOnce(&str)) -> Result<()> {
    let to_socket_error =
        |cause| Error::infrastructure(format!("Cannot open the sandbox's socket: {cause}."));
    let DaemonSocket { listener, path: socket, directory: _directory } =
        bind_private_socket().map_err(to_socket_error)?;
    let random_id =
        getrandom::u32().map_err(|cause| to_socket_error(io::Error::other(cause.to_string())))?;
    let record =
        SandboxRecord::new(format!("local-{random_id:08x}"), SandboxLocation::Local { socket });
    let (id, registry) = (record.id.clone(), SandboxRegistry::new(data_directory));
    registry.save_record(&record)?;
    let state = DaemonState {
        record,
        lease_state: LeaseState::default(),
        expiry: Some(get_instant_after(INITIAL_LEASE_TIMEOUT)),
        is_stopping: false,
        proxy: None,
        liveness_pipes: Vec::new(),
        shutdown_waiters: Vec::new(),
    };
    let daemon = Arc::new(SandboxDaemon { registry, state: state.into(), changed: Condvar::new() });
    let server = daemon.clone();
    std::thread::spawn(move || {
        for (stream, _) in std::iter::repeat_with(|| listener.accept()).flatten() {
            let daemon = server.clone();
            std::thread::spawn(move || daemon.serve_client(stream));
        }
    });
    on_ready(&id);
    daemon.stop_on_expiry();
    Ok(())
}

impl SandboxDaemon {
    fn stop_on_expiry(&self) {
        let mut state = self.state.lock();
        while !state.is_stopping {
            match state.expiry {
                None => self.changed.wait(&mut state),
                Some(expiry) if Instant::now() < expiry => {
                    _ = self.changed.wait_until(&mut state, expiry)
                }
                Some(_) => state.is_stopping = true,
            }
        }
        self.registry.remove_record(&state.record.id);
        if let Some(proxy) = state.proxy.take() {
            proxy.kill();
        }
        state.liveness_pipes.iter().for_each(|pipe| drop(pipe.shutdown(Shutdown::Write)));
        state.liveness_pipes.iter().for_each(close_gracefully);
    }

    fn serve_client(&self, stream: Socket) -> io::Result<()> {
        match receive_message(&stream)? {
            Request::Lease => self.serve_lease(stream),
            Request::Browser(launch) => self.proxy_browser(launch, &stream),
            Request::LivenessPipe => {
                self.state.lock().liveness_pipes.push(stream.try_clone()?);
                send_message(&stream, &())
            }
            Request::StopProcesses => {
                self.state.lock().liveness_pipes.clear();
                send_message(&stream, &())
            }
            Request::Stop => {
                self.begin_shutdown(&mut self.state.lock(), stream);
                Ok(())
            }
        }
    }

    fn begin_shutdown(&self, state: &mut DaemonState, waiter: Socket) {
        state.is_stopping = true;
        state.shutdown_waiters.push(waiter);
        self.changed.notify_all();
    }

    fn serve_lease(&self, stream: Socket) -> io::Result<()> {
        let mut state = self.state.lock();
        if state.is_stopping {
            return Ok(());
        }
        let Some(expiry) = state.expiry.take() else {
            return send_message(&stream, &None::<LeaseState>);
        };
        state.lease_state.ttl = expiry.saturating_duration_since(Instant::now());
        let mut send_result = send_message(&stream, &state.lease_state);
        self.publish_state(&mut state);
        drop(state);
        while let Ok(lease_state) = send_result.and_then(|()| receive_message(&stream)) {
            self.state.lock().lease_state = lease_state;
            send_result = send_message(&stream, &());
        }
        let mut state = self.state.lock();
        state.expiry = Some(get_instant_after(state.lease_state.ttl));
        match state.lease_state.ttl {
            Duration::ZERO => self.begin_shutdown(&mut state, stream),
            _ => self.publish_state(&mut state),
        }
        Ok(())
    }

    fn publish_state(&self, state: &mut DaemonState) {
        let remaining = state.expiry.map(|expiry| expiry.saturating_duration_since(Instant::now()));
        state.record.expires_at =
            remaining.and_then(|remaining| Timestamp::now().checked_add(remaining).ok());
        state.record.failed_test.clone_from(&state.lease_state.failed_test);
        if !state.is_stopping {
            // The sandbox still expires on time if its record cannot be written.
            let _ = self.registry.save_record(&state.record);
        }
        self.changed.notify_all();
    }

    fn proxy_browser(&self, launch: Option<LaunchOptions>, stream: &Socket) -> io::Result<()> {
        let (proxy, writer) = (self.get_or_start_proxy(launch), stream.try_clone()?);
        match proxy.as_ref().map_err(Error::clone).and_then(|proxy| proxy.accept_client(writer)) {
            Ok(client_session) => {
                send_message(stream, &Ok::<(), ()>(()))?;
                client_session.serve(BufReader::new(stream));
                Ok(())
            }
            Err(error) => send_message(stream, &Err::<(), _>(error.message())),
        }
    }

    /// Replaces a browser that has exited, or that was started with other options than `launch`.
    fn get_or_start_proxy(&self, launch: Option<LaunchOptions>) -> Result<Arc<CdpProxy>> {
        let mut state = self.state.lock();
        let is_reusable = |proxy: &Arc<CdpProxy>| {
            proxy.is_alive() && launch.as_ref().is_none_or(|launch| *launch == proxy.launch_options)
        };
        if let Some(proxy) = state.proxy.clone().filter(is_reusable) {
            return Ok(proxy);
        }
        let launch = launch.filter(|_| !state.is_stopping);
        let launch =
            launch.ok_or_else(|| Error::infrastructure("The sandbox's browser has exited."))?;
        Ok(state.proxy.insert(Arc::new(CdpProxy::start(launch)?)).clone())
    }
}
