//! The `web_server` option: the app under test, started lazily and shared by the run's tests.

use std::io::{Read, Seek, SeekFrom};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{map_request, map_request_with_state};
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tower_http::services::ServeDir;
use url::Url;

use crate::config::{Project, WebServer};
use crate::confinement::Confinement;
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::process::{Child, build_shell_command};
use crate::runtime::Runtime;

const POLL_INTERVAL: Duration = Duration::from_millis(10);
const MAX_OUTPUT_LINES: usize = 20;
const MAX_OUTPUT_BYTES: u64 = 64 << 10;

/// Startup errors are cached too, so that each test does not wait for the same error.
#[derive(Default)]
pub struct WebServers(Mutex<Vec<(WebServer, Result<Server>)>>);

struct Server {
    url: Url,
    child: Option<Child>,
    /// The output of `child`.
    log: Option<NamedTempFile>,
}

impl WebServers {
    /// Starts the server if needed, and returns its URL once it responds. `None` if `config` is empty.
    pub fn ensure_started(
        &self,
        config: &WebServer,
        project: &Project,
        confinement: &Confinement,
        runtime: &Runtime,
        deadline: &Deadline,
    ) -> Result<Option<Url>> {
        if (&config.command, &config.url, &config.dir) == (&None, &None, &None) {
            return Ok(None);
        }
        let mut servers = loop {
            deadline.check()?;
            if let Some(servers) = self.0.try_lock_for(POLL_INTERVAL) {
                break servers;
            }
        };
        if let Some((_, cached)) = servers.iter().find(|(options, _)| options == config) {
            return cached.as_ref().map(|server| Some(server.url.clone())).map_err(Error::clone);
        }
        // Stops a server with the same URL, since an edited command needs its port.
        servers.retain(|(options, _)| options.url.is_none() || options.url != config.url);
        let result = match (&config.dir, &config.command, &config.url) {
            (Some(directory), None, None) => serve_directory(directory, confinement, runtime),
            (None, Some(command), Some(url)) => {
                ServerCommand { command, url, config, runtime }.start(project, deadline)
            }
            _ => Err(Error::script("`web_server` requires either `command` and `url`, or `dir`.")),
        };
        let url = result.as_ref().map(|server| Some(server.url.clone())).map_err(Error::clone);
        tracing::debug!(
            url = result.as_ref().ok().map(|server| server.url.as_str()),
            is_ready = result.is_ok(),
            "web server startup finished"
        );
        if !url.as_ref().is_err_and(Error::is_fatal) {
            servers.push((config.clone(), result));
        }
        url
    }

    /// Returns an error with the end of the server's output, if its command exits within `timeout`.
    pub fn find_exit_error(&self, config: &WebServer, timeout: Duration) -> Option<Error> {
        let expiry = get_instant_after(timeout);
        loop {
            let mut servers = self.0.lock();
            let (_, server) = servers.iter_mut().find(|(options, _)| options == config)?;
            let server = server.as_mut().ok()?;
            let (child, log) = (server.child.as_mut()?, server.log.as_ref()?);
            if let Some(status) = child.get_exit_status()
                && (!status.success() || !is_running(child))
            {
                let reason = format!("exited ({status})");
                return Some(build_server_error(config.command.as_ref()?, &reason, log));
            }
            drop(servers);
            if Instant::now() >= expiry {
                return None;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Removes the servers that failed or have exited, so that the next run restarts them. A
    /// wrapper such as `npm` may outlive its server, so the port is checked too.
    pub fn remove_failed_servers(&self) {
        self.0.lock().retain_mut(|(_, server)| {
            server.as_mut().is_ok_and(|Server { url, child, .. }| {
                child.as_mut().is_none_or(|child| is_running(child) && is_listening(url))
            })
        });
    }

    /// Stops every server that is a child process.
    #[cfg(feature = "cli")]
    pub fn stop_all_servers(&self) {
        let configs: Vec<_> = self.0.lock().iter().map(|(config, _)| config.clone()).collect();
        configs.iter().for_each(|config| self.stop_server(config));
    }

    /// Stops the process that serves `config`, so that the next test starts a new one.
    #[cfg(feature = "cli")]
    pub fn stop_server(&self, config: &WebServer) {
        let has_process = |(options, server): &mut (WebServer, Result<Server>)| {
            options.url == config.url && server.as_ref().is_ok_and(|server| server.child.is_some())
        };
        let stopped_count = self.0.lock().extract_if(.., has_process).count();
        // A killed descendant closes its socket asynchronously.
        let expiry = get_instant_after(Duration::from_secs(2));
        while stopped_count > 0
            && config.url.as_ref().is_some_and(is_listening)
            && Instant::now() < expiry
        {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

fn is_listening(url: &Url) -> bool {
    let addresses = url.socket_addrs(|| None).unwrap_or_default();
    addresses
        .iter()
        .any(|address| TcpStream::connect_timeout(address, Duration::from_secs(1)).is_ok())
}

/// A command may start the server in the background and exit with status 0.
fn is_running(child: &mut Child) -> bool {
    child.get_exit_status().is_none() || child.has_live_processes()
}

fn build_server_error(command: &str, reason: &str, log: &NamedTempFile) -> Error {
    let tail = read_last_lines(log).unwrap_or_default();
    Error::app(format!("The web server `{command}` {reason}.\n{tail}").trim_end())
}

fn read_last_lines(log: &NamedTempFile) -> std::io::Result<String> {
    let (mut file, mut bytes) = (log.reopen()?, Vec::new());
    let offset = file.metadata()?.len().saturating_sub(MAX_OUTPUT_BYTES);
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut bytes)?;
    let output = String::from_utf8_lossy(&bytes);
    // A partial first line could contain part of a secret.
    let lines: Vec<_> = output.lines().skip(usize::from(offset > 0)).collect();
    Ok(lines[lines.len().saturating_sub(MAX_OUTPUT_LINES)..].join("\n"))
}

fn serve_directory(
    directory: &Path,
    confinement: &Confinement,
    runtime: &Runtime,
) -> Result<Server> {
    if !directory.is_dir() {
        return Err(Error::script(format!(
            "`web_server.dir` must be a directory, but {} is not.",
            directory.display()
        )));
    }
    // Only the project's configuration can name a directory that violates the confinement.
    let confinement = confinement.check_path(directory).is_ok().then(|| confinement.clone());
    let state = (directory.to_owned(), confinement.unwrap_or_default());
    let app = Router::new()
        .fallback_service(ServeDir::new(directory))
        .layer(map_request_with_state(state, reject_external_links))
        .layer(map_request(reject_dotfiles));
    let address = runtime
        .serve(app)
        .map_err(map_to_infrastructure_error(&format!("serve {}", directory.display())))?;
    let url = Url::parse(&format!("http://{address}/")).expect("a socket address is a valid host");
    Ok(Server { url, child: None, log: None })
}

/// Rejects a request for a path in `directory` that a link resolves to outside the confinement.
async fn reject_external_links(
    State((directory, confinement)): State<(PathBuf, Confinement)>,
    request: Request,
) -> Result<Request, StatusCode> {
    let path = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy();
    let path = directory.join(path.trim_start_matches('/'));
    let paths = [path.join("index.html"), path];
    let is_allowed = paths.iter().all(|path| confinement.check_path(path).is_ok());
    if is_allowed { Ok(request) } else { Err(StatusCode::FORBIDDEN) }
}

/// Other local users can connect to the port, and the directory may contain `.env` or saved states.
async fn reject_dotfiles(request: Request) -> Result<Request, StatusCode> {
    let path = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy();
    let is_hidden = path.split(std::path::is_separator).any(|segment| {
        segment.starts_with('.') && segment != ".well-known"
            || cfg!(windows) && is_short_file_name(segment)
    });
    if is_hidden { Err(StatusCode::NOT_FOUND) } else { Ok(request) }
}

/// Whether `name` has the form of an 8.3 alias, such as `ENV~1` for `.env` on Windows.
fn is_short_file_name(name: &str) -> bool {
    let stem = name.split(['.', ':', ' ']).next().unwrap_or(name);
    stem.chars().count() <= 8
        && stem.rsplit_once('~').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
}

struct ServerCommand<'a> {
    command: &'a str,
    url: &'a Url,
    config: &'a WebServer,
    runtime: &'a Runtime,
}

impl ServerCommand<'_> {
    fn start(&self, project: &Project, deadline: &Deadline) -> Result<Server> {
        let url = self.url.clone();
        if is_listening(self.url) {
            return self.config.reuse.then_some(Server { url, child: None, log: None }).ok_or_else(
                || {
                    Error::app(format!("`web_server.url` {} is already in use.", self.url))
                        .with_help(
                            "Stop that server, or set `web_server.reuse` to test against it.",
                        )
                },
            );
        }
        let (mut child, log) = self.spawn_process(project).map_err(|cause| {
            Error::app(format!("Cannot start the web server `{}`: {cause}.", self.command))
        })?;
        let expiry = get_instant_after(self.config.timeout);
        let reason = loop {
            if is_listening(self.url) && self.is_ready(deadline)? {
                return Ok(Server { url, child: Some(child), log: Some(log) });
            }
            match child.get_exit_status() {
                Some(status) if !status.success() || !is_running(&mut child) => {
                    break format!("exited ({status}) before it responded at {url}");
                }
                _ if Instant::now() >= expiry => {
                    break format!(
                        "did not respond at {url} within {} ms (`web_server.timeout`)",
                        self.config.timeout.as_millis()
                    );
                }
                _ => deadline.sleep(POLL_INTERVAL)?,
            }
        };
        Err(build_server_error(self.command, &reason, &log))
    }

    fn spawn_process(&self, project: &Project) -> std::io::Result<(Child, NamedTempFile)> {
        let log = NamedTempFile::new()?;
        let mut command = build_shell_command(self.command, &[])?;
        command.envs(project.environment.iter());
        command.current_dir(self.config.cwd.as_ref().unwrap_or(&project.root));
        command
            .stdin(Stdio::null())
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?);
        Ok((Child::spawn(&mut command)?, log))
    }

    /// A server that is still starting may accept connections and respond with 5xx.
    fn is_ready(&self, deadline: &Deadline) -> Result<bool> {
        let status = self.runtime.block_on(deadline, async {
            // The probe sends no data and ignores the body, and development certificates are often self-signed.
            let client =
                reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true);
            let client =
                client.redirect(reqwest::redirect::Policy::none()).timeout(self.config.timeout);
            Some(client.build().ok()?.get(self.url.clone()).send().await.ok()?.status())
        })?;
        Ok(status.is_some_and(|status| !status.is_server_error()))
    }
}
