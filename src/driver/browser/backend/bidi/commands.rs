//! The BiDi commands in use, with their parameters and results.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::values::{BytesValue, EvaluationResult, Header, RemoteNode};
use crate::driver::browser::backend::wire::{Command, commands, payloads};
use crate::geometry::Size;

commands! {
    "browser.createUserContext" => CreateUserContext { ; proxy?: Value } -> CreatedUserContext;
    "browser.removeUserContext" => RemoveUserContext<'a> { user_context: &'a str } -> IgnoredAny;
    "browser.setDownloadBehavior" => SetDownloadBehavior<'a> {
        download_behavior: Option<DownloadPolicy<'a>>, user_contexts: [&'a str; 1]
    } -> IgnoredAny;

    "browsingContext.activate" => Activate<'a> { context: &'a str } -> IgnoredAny;
    "browsingContext.captureScreenshot" => CaptureScreenshot<'a> { context: &'a str; format?: Value } -> Screenshot;
    "browsingContext.close" => CloseContext<'a> { context: &'a str } -> IgnoredAny;
    "browsingContext.create" => CreateContext<'a> { r#type: &'a str, user_context: &'a str } -> IgnoredAny;
    "browsingContext.handleUserPrompt" => HandleUserPrompt<'a> { context: &'a str, accept: bool; user_text?: String } -> IgnoredAny;
    "browsingContext.locateNodes" => LocateNodes<'a> { context: &'a str, locator: Value } -> LocatedNodes;
    "browsingContext.navigate" => Navigate<'a> { context: &'a str, url: &'a str } -> IgnoredAny;
    "browsingContext.reload" => Reload<'a> { context: &'a str } -> IgnoredAny;
    "browsingContext.setViewport" => SetViewport { viewport: Size, device_pixel_ratio: f64 } -> IgnoredAny;
    "browsingContext.traverseHistory" => TraverseHistory<'a> { context: &'a str, delta: i64 } -> IgnoredAny;

    "emulation.setGeolocationOverride" => SetGeolocationOverride { coordinates: Value } -> IgnoredAny;
    "emulation.setLocaleOverride" => SetLocaleOverride<'a> { locale: &'a str } -> IgnoredAny;
    "emulation.setNetworkConditions" => SetNetworkConditions { network_conditions: Option<Value> } -> IgnoredAny;
    "emulation.setScreenSettingsOverride" => SetScreenSettingsOverride { screen_area: Size } -> IgnoredAny;
    "emulation.setTimezoneOverride" => SetTimezoneOverride<'a> { timezone: &'a str } -> IgnoredAny;
    "emulation.setUserAgentOverride" => SetUserAgentOverride<'a> { user_agent: &'a str } -> IgnoredAny;

    "input.performActions" => PerformActions<'a> { context: &'a str, actions: [Value; 1] } -> IgnoredAny;
    "input.setFiles" => SetFiles<'a> { context: &'a str, element: Value, files: &'a [PathBuf] } -> IgnoredAny;

    "network.addDataCollector" => AddDataCollector<'a> {
        data_types: &'a [&'a str], max_encoded_data_size: u64, user_contexts: [&'a str; 1]
    } -> AddedCollector;
    "network.addIntercept" => AddIntercept { phases: [&'static str; 1] } -> AddedIntercept;
    "network.continueRequest" => ContinueRequest<'a> { request: &'a str; headers?: Vec<Header>, body?: BytesValue } -> IgnoredAny;
    "network.continueWithAuth" => ContinueWithAuth<'a> { request: &'a str, action: &'a str; credentials?: Value } -> IgnoredAny;
    "network.failRequest" => FailRequest<'a> { request: &'a str } -> IgnoredAny;
    "network.getData" => GetData<'a> { request: &'a str, data_type: &'a str } -> CollectedData;
    "network.provideResponse" => ProvideResponse<'a> {
        request: &'a str, status_code: u16, reason_phrase: &'a str, headers: Vec<Header>, body: BytesValue
    } -> IgnoredAny;
    "network.removeDataCollector" => RemoveDataCollector { collector: String } -> IgnoredAny;
    "network.removeIntercept" => RemoveIntercept { intercept: String } -> IgnoredAny;

    "permissions.setPermission" => SetPermission<'a> {
        descriptor: Value, state: &'a str, origin: &'a str, user_context: &'a str
    } -> IgnoredAny;

    "script.addPreloadScript" => AddPreloadScript<'a> {
        function_declaration: String, arguments: Vec<Value>; sandbox?: &'a str
    } -> AddedScript;
    "script.callFunction" => CallFunction<'a> {
        function_declaration: String, target: Target<'a>, arguments: Vec<Value>,
        await_promise: bool, user_activation: bool; this?: Value
    } -> EvaluationResult;
    "script.removePreloadScript" => RemovePreloadScript { script: String } -> IgnoredAny;

    "session.new" => NewSession { capabilities: Value } -> CreatedSession;
    "session.status" => GetStatus {} -> IgnoredAny;
    "session.subscribe" => Subscribe<'a> { events: &'a [&'a str] } -> IgnoredAny;

    "storage.getCookies" => GetCookies { partition: Value } -> Cookies;
    "storage.setCookie" => SetCookie { cookie: Value, partition: Value } -> IgnoredAny;
}

/// The tabs to which a setting applies.
#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    UserContexts([String; 1]),
    Contexts([String; 1]),
    /// `Contexts`, as `browsingContext.setViewport` names it.
    Context(String),
}

/// `command`, with the parameter of `scope`.
#[derive(Serialize)]
pub struct Scoped<'a, C> {
    #[serde(flatten)]
    pub command: C,
    #[serde(flatten)]
    pub scope: &'a Scope,
}

impl<C: Command> Command for Scoped<'_, C> {
    const METHOD: &'static str = C::METHOD;
    type Output = C::Output;
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum DownloadPolicy<'a> {
    Allowed { destination_folder: &'a Path },
    Denied,
}

#[derive(Serialize)]
pub struct Target<'a> {
    pub context: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<&'a str>,
}

payloads! {
    AddedCollector { collector: String }
    AddedIntercept { intercept: String }
    AddedScript { script: String }
    Capabilities { browser_version: String }
    CollectedData { bytes: BytesValue }
    Cookie {
        name: String,
        value: BytesValue,
        domain: String,
        path: String,
        expiry: Option<u64>,
        http_only: bool,
        secure: bool,
        same_site: String,
    }
    Cookies { cookies: Vec<Cookie> }
    CreatedSession { capabilities: Capabilities }
    CreatedUserContext { user_context: String }
    LocatedNodes { nodes: Vec<RemoteNode> }
    Screenshot { data: String }
}
