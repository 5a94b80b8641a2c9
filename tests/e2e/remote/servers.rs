//! Real servers to connect to, on loopback.

use std::process::{Command, Stdio};

use serde_json::Value;
use tdscript::internals::process::Child;
use tempfile::TempDir;

use crate::runner::wait_until;
use crate::support::get_component_path;

/// A server process, which is killed on drop.
pub struct Remote {
    pub url: String,
    pub child: Child,
}

impl Remote {
    pub fn start_chromium(program: &str) -> Self {
        Self::start(
            "DevTools listening on ",
            &[
                program,
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--remote-debugging-port=0",
                "--user-data-dir=profile",
                "about:blank",
            ],
        )
    }

    pub fn start_playwright() -> Self {
        let script = "require(process.argv[1]).chromium
            .launchServer({ executablePath: process.argv[2], host: '127.0.0.1' })
            .then(server => console.log('At', server.wsEndpoint()))";
        let browser = which::which("chromium-headless-shell").unwrap();
        let module = get_component_path("node_modules/playwright-core");
        Self::start(
            "At ",
            &["node", "-e", script, module.to_str().unwrap(), browser.to_str().unwrap()],
        )
    }

    /// Runs `arguments`, and reads the server's URL from the output that follows `marker`.
    pub fn start(marker: &str, arguments: &[&str]) -> Self {
        let directory = TempDir::new().unwrap();
        let log = directory.path().join("log");
        let output = std::fs::File::create(&log).unwrap();
        let mut command = Command::new(arguments[0]);
        command.args(&arguments[1..]).current_dir(&directory).stdin(Stdio::null());
        command.stdout(output.try_clone().unwrap()).stderr(output);
        let child = Child::spawn_with_temp_directory(&mut command, Some(directory)).unwrap();
        let read_url = || {
            let log = std::fs::read_to_string(&log).unwrap();
            Some(log.split_once(marker)?.1.split_once('\n')?.0.to_owned())
        };
        wait_until("the server is listening", || read_url().is_some());
        Self { url: read_url().unwrap(), child }
    }

    pub fn port(&self) -> u16 {
        url::Url::parse(&self.url).unwrap().port().unwrap()
    }

    pub fn build_http_url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port())
    }
}

/// Returns `Value::Null` if the request fails.
pub fn fetch_json(method: &str, url: &str, body: Value) -> Value {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = client
        .request(method.parse().unwrap(), url)
        .header("content-type", "application/json; charset=utf-8");
    let request = if body.is_null() { request } else { request.json(&body) };
    runtime.block_on(async { request.send().await?.json().await }).unwrap_or_default()
}

pub fn find_free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
