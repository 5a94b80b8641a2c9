//! The E2B API, which creates and terminates sandboxes. It reads the same variables as E2B's SDKs.

use std::time::{Duration, Instant};

use reqwest::{Client, Method, StatusCode};
use serde_json::{Value, json};

use super::e2b_http::{REJECTION_STATUSES, RequestError, TRANSIENT_STATUSES, send_with_retries};
use super::envd::Envd;
use super::provider::{CloudSandbox, Details, Provider, build_tags, get_variable};
use crate::config::{Environment, Options};
use crate::deadline::Deadline;
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::runtime::Runtime;
use crate::sandbox::remote::transport::Transport;
use crate::secret::REDACTED;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The longest time without data from E2B. A process with no output sends keepalive messages.
const READ_TIMEOUT: Duration = Duration::from_secs(30);

/// The only call that is not idempotent: a retry could create a second sandbox.
const CREATE_PATH: &str = "/v2/sandboxes";

pub(super) struct E2b {
    environment: Environment,
    runtime: Runtime,
    client: Client,
    key: String,
}

impl E2b {
    pub fn new(environment: &Environment, runtime: &Runtime) -> Result<Self> {
        let key = get_variable(environment, "E2B_API_KEY").ok_or_else(|| {
            Error::infrastructure("An E2B sandbox requires E2B_API_KEY, which is not set.")
                .with_help("Set it in the environment or in .env.")
        })?;
        // Following a redirect would send the API key to another host.
        let client = Client::builder().redirect(reqwest::redirect::Policy::none());
        let client = client.connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT).build();
        Ok(Self {
            environment: environment.clone(),
            runtime: runtime.clone(),
            client: client.map_err(map_to_infrastructure_error("create the E2B client"))?,
            key: key.into(),
        })
    }

    fn get_domain(&self) -> &str {
        get_variable(&self.environment, "E2B_DOMAIN").unwrap_or("e2b.app")
    }

    /// Returns the response body, or null if it is empty. An error includes the HTTP status, if any.
    fn call_api(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Value, (Option<StatusCode>, Error)> {
        let default_url = format!("https://api.{}", self.get_domain());
        let base_url = get_variable(&self.environment, "E2B_API_URL")
            .unwrap_or(&default_url)
            .trim_end_matches('/');
        let mut request =
            self.client.request(method, format!("{base_url}{path}")).header("X-API-Key", &self.key);
        if let Some(body) = &body {
            request = request.json(body);
        }
        let retryable_statuses =
            if path == CREATE_PATH { REJECTION_STATUSES } else { TRANSIENT_STATUSES };
        let response = self.runtime.block_on(&Deadline::unlimited(), async {
            Ok(send_with_retries(request, retryable_statuses)
                .await?
                .json()
                .await
                .unwrap_or_default())
        });
        response.map_err(|error| (None, error))?.map_err(
            |RequestError { status, reason, .. }| {
                let error =
                    Error::infrastructure(format!("E2B {}.", reason.replace(&self.key, REDACTED)));
                let is_unauthorized = status == Some(StatusCode::UNAUTHORIZED);
                (
                    status,
                    if is_unauthorized { error.with_help("Check E2B_API_KEY.") } else { error },
                )
            },
        )
    }

    /// Returns `None` if the sandbox has terminated.
    fn call_sandbox_api(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Option<Value>> {
        match self.call_api(method, path, body) {
            Err((Some(StatusCode::NOT_FOUND), _)) => Ok(None),
            response => response.map(Some).map_err(|(_, error)| error),
        }
    }
}

impl Provider for E2b {
    fn create_sandbox(
        &self,
        image: &str,
        options: &Options,
        ttl: Duration,
    ) -> Result<(String, Details)> {
        let request = json!({
            "templateID": image,
            "timeout": ttl.as_secs(),
            "autoPause": false,
            "metadata": build_tags(options),
            "network": { "allowPublicTraffic": false },
        });
        let response =
            self.call_api(Method::POST, CREATE_PATH, Some(request)).map_err(|(_, error)| error)?;
        let id = response["sandboxID"].as_str();
        Ok((
            id.ok_or_else(|| Error::infrastructure("E2B's response contains no `sandboxID`."))?
                .into(),
            Details::new(),
        ))
    }

    fn connect(
        &self,
        sandbox: CloudSandbox,
        options: &Options,
        _: Instant,
        _: &Deadline,
    ) -> Result<Option<Box<dyn Transport>>> {
        let path = format!("/v2/sandboxes/{}/connect", sandbox.id);
        let Some(response) = self.call_sandbox_api(Method::POST, &path, Some(json!({})))? else {
            return Ok(None);
        };
        let domain = response["domain"].as_str().unwrap_or(self.get_domain());
        let default_url = format!("https://{}-{}.{domain}", Envd::PORT, sandbox.id);
        let base_url = get_variable(&self.environment, "E2B_SANDBOX_URL")
            .unwrap_or(&default_url)
            .trim_end_matches('/');
        let token = response["envdAccessToken"].as_str().unwrap_or_default();
        let envd = Envd::new(self.client.clone(), &self.runtime, base_url, sandbox.id, token);
        let mut transport: Box<dyn Transport> = Box::new(envd);

        let (vnc, size) = (&options.machine.vnc, options.browser.resolution);
        let script = format!(
            "export DISPLAY={}; port={} size={}x{}\n{}",
            shell_words::quote(&vnc.get_x_display()),
            vnc.port,
            size.width,
            size.height,
            include_str!("desktop.sh")
        );
        transport.run_internal_script("start the sandbox's desktop", &script)?;
        Ok(Some(transport))
    }

    fn set_ttl(&self, sandbox: CloudSandbox, _: &mut dyn Transport, ttl: Duration) -> Result<()> {
        let path = format!("/sandboxes/{}/timeout", sandbox.id);
        let request = json!({ "timeout": ttl.as_secs_f64().ceil() as u64 });
        self.call_api(Method::POST, &path, Some(request)).map(drop).map_err(|(_, error)| error)
    }

    fn stop_sandbox(&self, sandbox: CloudSandbox) -> Result<()> {
        self.call_sandbox_api(Method::DELETE, &format!("/sandboxes/{}", sandbox.id), None).map(drop)
    }
}
