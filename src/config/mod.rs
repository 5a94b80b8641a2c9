//! Options. Each is declared once with `options!`, which generates its validation and its reference entry.

mod agent;
mod artifacts;
mod browser;
mod call;
mod callback;
mod desktop;
mod device;
mod dotenv;
mod emulation;
mod environment;
mod error;
mod group;
mod group_list;
mod machine;
mod macros;
mod model;
mod named_project;
mod network;
mod network_policy;
mod overrides;
mod pixels;
mod project;
mod remote;
mod requests;
mod run;
mod sandbox;
mod setting;
mod test_options;
mod wait;

pub use agent::{AgentOptions, HealMode, JudgeFrequency, Oracle, OracleType, ScoringWeights, Tier};
pub use artifacts::{ArtifactOptions, DashcamMode, PreviewMode, TraceMode};
pub use browser::{BrowserName, BrowserOptions, BrowserSession, ColorScheme};
pub use call::{AssertOptions, CssOptions, ExecOptions, FindOptions, HoldsOptions, ScrollOptions};
pub use callback::Callback;
pub use desktop::{AppLaunchOptions, DisplayMode};
pub use device::{CHROME_VERSION, Device, DevicePlatform};
pub use emulation::{Geolocation, Permission};
pub use environment::Environment;
pub use error::ConfigError;
pub use group::OptionGroup;
pub use machine::{MachineOptions, Os, SshOptions, VncOptions};
pub(crate) use macros::{choices, options};
pub use model::{AiOptions, BoxFormat, FallbackOptions, ModelOptions};
pub use network::{
    CERTIFICATE_HINT, Credentials, NetworkOptions, ProxyOptions, Throttling, find_header_error,
};
pub use network_policy::NetworkPolicy;
pub use overrides::Override;
pub use pixels::{AssertScreenshotOptions, FindImageOptions};
pub use project::{CONFIG_FILE, Project};
pub use remote::{ConnectType, Endpoint, RemoteOptions};
pub use requests::{
    CookieOptions, HttpAuth, HttpMethod, HttpOptions, MockOptions, MockResponse, RequestOptions,
    ServerEvent, WaitForRequestOptions,
};
pub use run::WebServer;
pub use sandbox::SandboxOptions;
pub use setting::{OptionDoc, ScalarSetting, Setting, Text};
pub use test_options::Options;
pub use wait::WaitOptions;
