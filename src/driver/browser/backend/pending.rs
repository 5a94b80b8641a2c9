//! The response to a command that has been sent. Sending never blocks, so commands can be pipelined.

use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, ErrorKind, Result};

/// Timeout for a command that does not itself wait for a page condition.
pub const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

/// A command's result, or the error message with which the browser rejected it.
pub type Response<T> = std::result::Result<T, String>;

pub type ResponseSender = SyncSender<Response<Box<RawValue>>>;

type Decoder<T> = Box<dyn FnOnce(&RawValue) -> Result<T> + Send>;

/// An in-flight command. Dropping it discards the response.
pub struct Pending<T> {
    command_name: &'static str,
    receiver: Receiver<Response<Box<RawValue>>>,
    buffered: Option<Response<Box<RawValue>>>,
    /// Runs on the waiting thread, so the transport thread only routes messages.
    decode: Decoder<T>,
}

impl<T: DeserializeOwned + 'static> Pending<T> {
    /// Dropping the sender without a response means that the connection closed.
    pub(super) fn new(command_name: &'static str) -> (ResponseSender, Self) {
        let (sender, receiver) = sync_channel(1);
        let decode = Box::new(move |json: &RawValue| parse_response(command_name, json.get()));
        (sender, Self { command_name, receiver, buffered: None, decode })
    }

    /// A command that was not sent, because its target no longer exists.
    pub(super) fn rejected(command_name: &'static str, message: &str) -> Self {
        Self { buffered: Some(Err(message.into())), ..Self::new(command_name).1 }
    }

    /// A command that needs no message. Its result is `value`, converted through JSON.
    pub(super) fn resolved(value: &impl Serialize) -> Self {
        let response = to_raw_value(value).map_err(|cause| cause.to_string());
        Self { buffered: Some(response), ..Self::new("a local command").1 }
    }
}

impl<T: 'static> Pending<T> {
    /// A command that the backend cannot send. Unlike a rejection, `error` fails the step.
    pub(super) fn failed(error: Error) -> Self {
        Pending::<()>::resolved(&()).and_then(|()| Err(error))
    }

    pub(super) fn map<U: 'static>(self, convert: fn(T) -> U) -> Pending<U> {
        self.and_then(move |result| Ok(convert(result)))
    }

    pub(super) fn and_then<U>(
        self,
        convert: impl FnOnce(T) -> Result<U> + Send + 'static,
    ) -> Pending<U> {
        let Self { command_name, receiver, buffered, decode } = self;
        let decode = Box::new(move |json: &RawValue| convert(decode(json)?));
        Pending { command_name, receiver, buffered, decode }
    }

    /// Waits for a command that is expected to succeed: a rejection is an infrastructure error.
    pub fn wait(self, deadline: &Deadline) -> Result<T> {
        let command_name = self.command_name;
        self.wait_for_response(deadline)?.map_err(|message| {
            Error::infrastructure(format!("The browser rejected {command_name}: {message}."))
        })
    }

    /// Waits up to [`COMMAND_TIMEOUT`].
    pub fn wait_for_response(self, deadline: &Deadline) -> Result<Response<T>> {
        self.wait_until(get_instant_after(COMMAND_TIMEOUT), deadline)?
            .ok_or_else(unresponsive_error)
    }

    /// Returns whether the response arrives before `expiry`, without consuming it.
    pub fn is_ready_by(&mut self, expiry: Instant) -> bool {
        let timeout = expiry.saturating_duration_since(Instant::now());
        self.buffered = self.buffered.take().or_else(|| self.receiver.recv_timeout(timeout).ok());
        self.buffered.is_some()
    }

    /// Returns `None` if no response arrives before `expiry`.
    pub fn wait_until(
        mut self,
        expiry: Instant,
        deadline: &Deadline,
    ) -> Result<Option<Response<T>>> {
        while let Some(timeout) = deadline.get_poll_interval(expiry)? {
            match self.buffered.take().map_or_else(|| self.receiver.recv_timeout(timeout), Ok) {
                Ok(Ok(json)) => return Ok(Some(Ok((self.decode)(&json)?))),
                Ok(Err(message)) => return Ok(Some(Err(message))),
                Err(RecvTimeoutError::Disconnected) => return Err(disconnected_error()),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Ok(None)
    }
}

pub fn parse_response<T: DeserializeOwned>(command_name: &str, json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| {
        Error::infrastructure(format!(
            "Cannot parse the browser's response to {command_name}: {cause}."
        ))
    })
}

pub fn disconnected_error() -> Error {
    Error::infrastructure("The browser crashed, or the connection to it closed.")
}

pub fn unresponsive_error() -> Error {
    let timeout = COMMAND_TIMEOUT.as_millis();
    Error::new(ErrorKind::Timeout, format!("The page did not respond within {timeout} ms."))
        .with_help("A page script may be in an infinite loop, or its server may not be responding.")
}
