//! The error type: a kind that scripts can inspect, a message, and an optional help line.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error of a step.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    action_failure: Option<ActionFailure>,
    timestamp: Timestamp,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum ErrorKind {
    ElementNotFound {
        description: String,
        ai_response: Option<Value>,
    },
    Assertion {
        claim: Option<String>,
    },
    Ai {
        task: String,
        tries: u32,
        max_tries: u32,
        duration_ms: u64,
        cause: Error,
    },
    Exec {
        code: i32,
        stdout: String,
        stderr: String,
    },
    Action {
        description: String,
    },
    ModelRequired,
    Model {
        status: Option<u16>,
    },
    /// The app did not load, or code in its page threw.
    App,
    /// The agent reached the same page state repeatedly.
    Loop,
    AuthDetour,
    /// The browser, desktop or sandbox is unavailable or disconnected.
    Infrastructure,
    /// An invalid script, argument, option or file.
    Script,
    /// One call exceeded its timeout.
    Timeout,
    /// The test exceeded `test_timeout`.
    TestTimeout,
    Interrupted,
}

/// The class of failure that ended a test, as `--json` reports it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureClass {
    Assertion,
    NotFound,
    AppError,
    Loop,
    Timeout,
    AuthDetour,
    Script,
    Infrastructure,
}

/// The cause of an [`ErrorKind::Action`], for callers that branch on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ActionFailure {
    /// Another element would have received the input, so none was sent.
    Covered,
    /// The input was delivered, but the field does not have the new value.
    NoEffect,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            message,
            help: None,
            action_failure: None,
            timestamp: Timestamp::now(),
        }))
    }

    pub fn script(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Script, message)
    }

    pub fn infrastructure(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Infrastructure, message)
    }

    pub fn app(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::App, message)
    }

    pub fn action(description: &str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Action { description: description.into() }, message)
    }

    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    #[must_use]
    pub(crate) fn with_action_failure(mut self, failure: ActionFailure) -> Self {
        self.0.action_failure = Some(failure);
        self
    }

    pub(crate) fn action_failure(&self) -> Option<ActionFailure> {
        self.0.action_failure
    }

    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The `name` that `catch (e)` sees.
    pub fn name(&self) -> &'static str {
        match self.kind() {
            ErrorKind::ElementNotFound { .. } => "ElementNotFoundError",
            ErrorKind::Assertion { .. } => "AssertionError",
            ErrorKind::Ai { .. } => "AIError",
            ErrorKind::Exec { .. } => "ExecError",
            ErrorKind::Action { .. } => "ActionError",
            ErrorKind::ModelRequired => "ModelRequiredError",
            ErrorKind::Model { .. } => "ModelError",
            ErrorKind::App => "AppError",
            ErrorKind::Loop => "LoopError",
            ErrorKind::AuthDetour => "AuthDetour",
            ErrorKind::Infrastructure => "InfrastructureError",
            ErrorKind::Script => "ScriptError",
            ErrorKind::Timeout | ErrorKind::TestTimeout => "TimeoutError",
            ErrorKind::Interrupted => "Interrupted",
        }
    }

    pub fn class(&self) -> FailureClass {
        match self.kind() {
            ErrorKind::ElementNotFound { .. } | ErrorKind::ModelRequired => FailureClass::NotFound,
            ErrorKind::Assertion { .. } => FailureClass::Assertion,
            ErrorKind::Ai { cause, .. } => cause.class(),
            ErrorKind::Exec { .. } | ErrorKind::Action { .. } | ErrorKind::App => {
                FailureClass::AppError
            }
            ErrorKind::Loop => FailureClass::Loop,
            ErrorKind::AuthDetour => FailureClass::AuthDetour,
            ErrorKind::Model { .. } | ErrorKind::Infrastructure | ErrorKind::Interrupted => {
                FailureClass::Infrastructure
            }
            ErrorKind::Script => FailureClass::Script,
            ErrorKind::Timeout | ErrorKind::TestTimeout => FailureClass::Timeout,
        }
    }

    /// Whether the error ends the test even inside `try`.
    pub fn is_fatal(&self) -> bool {
        matches!(
            self.kind(),
            ErrorKind::TestTimeout
                | ErrorKind::Interrupted
                | ErrorKind::AuthDetour
                | ErrorKind::Infrastructure
        )
    }

    /// The properties that `catch (e)` sees.
    pub fn fields(&self) -> Map<String, Value> {
        let mut fields = Map::new();
        fields.insert("name".into(), self.name().into());
        fields.insert("message".into(), self.message().into());
        fields.insert("timestamp".into(), self.timestamp().into());
        if let Value::Object(kind_fields) = self.get_kind_fields() {
            fields.extend(kind_fields);
        }
        fields
    }

    /// The time at which the error was created, in ISO 8601.
    pub fn timestamp(&self) -> String {
        format!("{:.3}", self.0.timestamp)
    }

    fn get_kind_fields(&self) -> Value {
        match self.kind() {
            ErrorKind::ElementNotFound { description, ai_response } => {
                json!({ "description": description, "ai_response": ai_response })
            }
            ErrorKind::Assertion { claim } => json!({ "claim": claim }),
            ErrorKind::Ai { task, tries, max_tries, duration_ms, cause } => json!({
                "task": task,
                "tries": tries,
                "max_tries": max_tries,
                "duration": duration_ms,
                "cause": cause.fields(),
            }),
            ErrorKind::Exec { code, stdout, stderr } => {
                json!({ "code": code, "stdout": stdout, "stderr": stderr })
            }
            ErrorKind::Action { description } => json!({ "description": description }),
            ErrorKind::Model { status } => json!({ "status": status }),
            _ => Value::Null,
        }
    }
}

/// Returns a `map_err` closure that builds the infrastructure error "Cannot {operation}: {cause}."
pub(crate) fn map_to_infrastructure_error<E: fmt::Display>(operation: &str) -> impl Fn(E) -> Error {
    move |cause| Error::infrastructure(format!("Cannot {operation}: {cause}."))
}

/// Returns the message of the innermost source. An HTTP client's outer errors omit the cause.
pub(crate) fn format_root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), format_root_cause)
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.message())
    }
}

impl std::error::Error for Error {}
