//! The boundary between the protocol-neutral driver and a browser automation protocol.
//!
//! A backend sends commands and translates events. Frame tracking, waiting, mocks and the injected
//! scripts are above it, and are shared by all backends.

pub mod bidi;
pub mod cdp;
mod emulation;
mod events;
mod interface;
mod network;
mod pending;
mod types;
mod wire;

pub use emulation::EmulationBackend;
pub use events::{
    DialogRequest, FrameEvent, NetworkEvent, NewTab, PageEvent, PageListener, RequestInfo,
    ResponseInfo, ScreencastFrame, UncaughtException, World,
};
pub use interface::{BrowserBackend, PageBackend};
pub use network::{
    AuthChallenge, InterceptedRequest, Interception, MockedRoute, NetworkConfig, RequestResolution,
    RequestResolver, describe_network_error,
};
pub use pending::{
    COMMAND_TIMEOUT, Pending, disconnected_error, parse_response, unresponsive_error,
};
pub use types::{
    ContextLifetime, DownloadBehavior, Evaluation, FileChooser, FrameId, Headers, HistoryEntry,
    InputEvent, KeyTransition, MouseAction, NodeReference, ObjectHandle, SessionHistory, SourceId,
    TabId, TabInfo, TouchPhase,
};
