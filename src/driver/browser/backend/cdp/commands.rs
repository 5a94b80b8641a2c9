//! The CDP commands in use, with their parameters and results.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::runtime::{EvaluationResult, RemoteObject};
use crate::driver::browser::backend::wire::{Command, commands, decode_base64, payloads};
use crate::driver::browser::backend::{NodeReference, ObjectHandle};
use crate::error::Result;
use crate::geometry::Point;

commands! {
    "Browser.getVersion" => GetVersion {} -> Version;
    "Browser.getWindowForTarget" => GetWindowForTarget<'a> { target_id: &'a str } -> TargetWindow;
    "Browser.setContentsSize" => SetContentsSize { window_id: i64, width: u32, height: u32 } -> IgnoredAny;
    "Browser.setDownloadBehavior" => SetDownloadBehavior<'a> {
        behavior: &'a str, browser_context_id: &'a str, events_enabled: bool;
        download_path?: &'a Path
    } -> IgnoredAny;
    "Browser.setPermission" => SetPermission<'a> {
        permission: PermissionDescriptor, setting: &'a str, browser_context_id: &'a str
    } -> IgnoredAny;

    "DOM.describeNode" => DescribeNode<'a> {
        depth: u32, pierce: bool;
        object_id?: &'a ObjectHandle, backend_node_id?: &'a NodeReference
    } -> DescribedNode;
    "DOM.getFrameOwner" => GetFrameOwner<'a> { frame_id: &'a str } -> FrameOwner;
    "DOM.resolveNode" => ResolveNode<'a> {
        backend_node_id: &'a NodeReference; execution_context_id?: i64
    } -> ResolvedNode;
    "DOM.setFileInputFiles" => SetFileInputFiles<'a> {
        files: &'a [PathBuf]; object_id?: &'a ObjectHandle, backend_node_id?: &'a NodeReference
    } -> IgnoredAny;

    "Emulation.setDeviceMetricsOverride" => SetDeviceMetricsOverride {
        width: u32, height: u32, screen_width: u32, screen_height: u32,
        device_scale_factor: f64, mobile: bool; screen_orientation?: ScreenOrientation
    } -> IgnoredAny;
    "Emulation.setEmitTouchEventsForMouse" => SetEmitTouchEventsForMouse {
        enabled: bool, configuration: &'static str
    } -> IgnoredAny;
    "Emulation.setEmulatedMedia" => SetEmulatedMedia<'a> { features: &'a [NameValue<'a>] } -> IgnoredAny;
    "Emulation.setFocusEmulationEnabled" => SetFocusEmulationEnabled { enabled: bool } -> IgnoredAny;
    "Emulation.setGeolocationOverride" => SetGeolocationOverride {
        latitude: f64, longitude: f64, accuracy: f64
    } -> IgnoredAny;
    "Emulation.setLocaleOverride" => SetLocaleOverride<'a> { locale: &'a str } -> IgnoredAny;
    "Emulation.setPageScaleFactor" => SetPageScaleFactor { page_scale_factor: f64 } -> IgnoredAny;
    "Emulation.setTimezoneOverride" => SetTimezoneOverride<'a> { timezone_id: &'a str } -> IgnoredAny;
    "Emulation.setTouchEmulationEnabled" => SetTouchEmulationEnabled { enabled: bool, max_touch_points: u8 } -> IgnoredAny;
    "Emulation.setUserAgentOverride" => SetUserAgentOverride<'a> {
        user_agent: &'a str; accept_language?: &'a str, user_agent_metadata?: UserAgentMetadata
    } -> IgnoredAny;

    "Fetch.continueRequest" => ContinueRequest<'a> {
        request_id: &'a str; headers?: Vec<NameValue<'a>>, post_data?: String
    } -> IgnoredAny;
    "Fetch.continueWithAuth" => ContinueWithAuth<'a> {
        request_id: &'a str, auth_challenge_response: AuthChallengeResponse
    } -> IgnoredAny;
    "Fetch.disable" => DisableFetch {} -> IgnoredAny;
    "Fetch.enable" => EnableFetch<'a> { handle_auth_requests: bool; patterns?: &'a [RequestPattern] } -> IgnoredAny;
    "Fetch.failRequest" => FailRequest<'a> { request_id: &'a str, error_reason: &'a str } -> IgnoredAny;
    "Fetch.fulfillRequest" => FulfillRequest<'a> {
        request_id: &'a str, response_code: u16, response_phrase: &'a str,
        response_headers: Vec<NameValue<'a>>, body: String
    } -> IgnoredAny;

    "Input.dispatchKeyEvent" => DispatchKeyEvent {
        r#type: &'static str, key: String, code: String, windows_virtual_key_code: u32, modifiers: u8,
        auto_repeat: bool, is_keypad: bool;
        text?: String, location?: u8, commands?: [String; 1]
    } -> IgnoredAny;
    "Input.dispatchMouseEvent" => DispatchMouseEvent {
        r#type: &'static str, x: f64, y: f64, button: &'static str, buttons: u8, click_count: u8,
        force: f64, modifiers: u8;
        delta_x?: f64, delta_y?: f64
    } -> IgnoredAny;
    "Input.dispatchTouchEvent" => DispatchTouchEvent {
        r#type: &'static str, touch_points: Vec<Point>, modifiers: u8
    } -> IgnoredAny;
    "Input.emulateTouchFromMouseEvent" => EmulateTouchFromMouseEvent {
        r#type: &'static str, x: i32, y: i32, button: &'static str, click_count: u8, modifiers: u8
    } -> IgnoredAny;
    "Input.insertText" => InsertText<'a> { text: &'a str } -> IgnoredAny;

    "Log.enable" => EnableLog {} -> IgnoredAny;

    "Network.clearBrowserCache" => ClearBrowserCache {} -> IgnoredAny;
    "Network.emulateNetworkConditions" => EmulateNetworkConditions {
        offline: bool, latency: f64, download_throughput: f64, upload_throughput: f64
    } -> IgnoredAny;
    "Network.enable" => EnableNetwork {
        ; max_total_buffer_size?: u32, max_resource_buffer_size?: u32, max_post_data_size?: u32
    } -> IgnoredAny;
    "Network.getResponseBody" => GetResponseBody<'a> { request_id: &'a str } -> EncodedData;
    "Network.setCacheDisabled" => SetCacheDisabled { cache_disabled: bool } -> IgnoredAny;

    "Page.addScriptToEvaluateOnNewDocument" => AddScriptToEvaluateOnNewDocument<'a> {
        source: &'a str, run_immediately: bool; world_name?: &'a str
    } -> AddedScript;
    "Page.bringToFront" => BringToFront {} -> IgnoredAny;
    "Page.captureScreenshot" => CaptureScreenshot { format: &'static str, optimize_for_speed: bool } -> Screenshot;
    "Page.enable" => EnablePage {} -> IgnoredAny;
    "Page.getFrameTree" => GetFrameTree {} -> FrameTreeRoot;
    "Page.getNavigationHistory" => GetNavigationHistory {} -> NavigationHistory;
    "Page.getResourceContent" => GetResourceContent<'a> { frame_id: &'a str, url: &'a str } -> EncodedData;
    "Page.handleJavaScriptDialog" => HandleJavaScriptDialog { accept: bool; prompt_text?: String } -> IgnoredAny;
    "Page.navigate" => Navigate<'a> { url: &'a str } -> NavigationResult;
    "Page.navigateToHistoryEntry" => NavigateToHistoryEntry { entry_id: i64 } -> IgnoredAny;
    "Page.reload" => Reload {} -> IgnoredAny;
    "Page.removeScriptToEvaluateOnNewDocument" => RemoveScriptToEvaluateOnNewDocument { identifier: String } -> IgnoredAny;
    "Page.resetNavigationHistory" => ResetNavigationHistory {} -> IgnoredAny;
    "Page.screencastFrameAck" => ScreencastFrameAck { session_id: i64 } -> IgnoredAny;
    "Page.setInterceptFileChooserDialog" => SetInterceptFileChooserDialog { enabled: bool } -> IgnoredAny;
    "Page.startScreencast" => StartScreencast { format: &'static str, quality: u8 } -> IgnoredAny;
    "Page.stopLoading" => StopLoading {} -> IgnoredAny;
    "Page.stopScreencast" => StopScreencast {} -> IgnoredAny;

    "Runtime.addBinding" => AddBinding<'a> { name: &'a str; execution_context_name?: &'a str } -> IgnoredAny;
    "Runtime.callFunctionOn" => CallFunctionOn<'a> {
        function_declaration: &'a str, arguments: Vec<CallArgument<'a>>, await_promise: bool;
        object_id?: &'a ObjectHandle, unique_context_id?: &'a str
    } -> EvaluationResult;
    "Runtime.enable" => EnableRuntime {} -> IgnoredAny;
    "Runtime.evaluate" => Evaluate<'a> {
        expression: &'a str, await_promise: bool, user_gesture: bool; unique_context_id?: &'a str
    } -> EvaluationResult;
    "Runtime.runIfWaitingForDebugger" => RunIfWaitingForDebugger {} -> IgnoredAny;

    "Security.setIgnoreCertificateErrors" => SetIgnoreCertificateErrors { ignore: bool } -> IgnoredAny;

    "Storage.clearCookies" => ClearCookies<'a> { browser_context_id: &'a str } -> IgnoredAny;
    "Storage.clearDataForOrigin" => ClearDataForOrigin<'a> { origin: &'a str, storage_types: &'a str } -> IgnoredAny;
    "Storage.getCookies" => GetCookies<'a> { browser_context_id: &'a str } -> Cookies;
    "Storage.setCookies" => SetCookies<'a> { browser_context_id: &'a str, cookies: Vec<Value> } -> IgnoredAny;

    "Target.attachToBrowserTarget" => AttachToBrowserTarget {} -> AttachedSession;
    "Target.attachToTarget" => AttachToTarget<'a> { target_id: &'a str, flatten: bool } -> AttachedSession;
    "Target.closeTarget" => CloseTarget<'a> { target_id: &'a str } -> IgnoredAny;
    "Target.createBrowserContext" => CreateBrowserContext {
        dispose_on_detach: bool; proxy_server?: String, proxy_bypass_list?: String
    } -> CreatedContext;
    "Target.createTarget" => CreateTarget<'a> { url: &'a str, browser_context_id: &'a str } -> IgnoredAny;
    "Target.detachFromTarget" => DetachFromTarget<'a> { session_id: &'a str } -> IgnoredAny;
    "Target.disposeBrowserContext" => DisposeBrowserContext<'a> { browser_context_id: &'a str } -> IgnoredAny;
    "Target.getBrowserContexts" => GetBrowserContexts {} -> BrowserContexts;
    "Target.getTargetInfo" => GetTargetInfo<'a> { ; target_id?: &'a str } -> DescribedTarget;
    "Target.sendMessageToTarget" => SendMessageToTarget<'a> { session_id: &'a str, message: &'a str } -> IgnoredAny;
    "Target.setAutoAttach" => SetAutoAttach {
        auto_attach: bool, wait_for_debugger_on_start: bool, flatten: bool, filter: Vec<TargetFilter>
    } -> IgnoredAny;
}

/// Declared without the macro, because `includeShadowDOM` is not camelCase.
#[derive(Serialize)]
pub struct GetOuterHtml<'a> {
    #[serde(rename = "objectId")]
    pub object_id: &'a ObjectHandle,
    #[serde(rename = "includeShadowDOM")]
    pub include_shadow_dom: bool,
}

impl Command for GetOuterHtml<'_> {
    const METHOD: &'static str = "DOM.getOuterHTML";
    type Output = OuterHtml;
}

#[derive(Serialize)]
#[serde(tag = "response")]
pub enum AuthChallengeResponse {
    CancelAuth,
    ProvideCredentials { username: String, password: String },
}

#[derive(Serialize)]
pub struct NameValue<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

#[derive(Serialize)]
pub struct CallArgument<'a> {
    pub value: &'a Value,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestPattern {
    pub resource_type: &'static str,
}

#[derive(Serialize)]
pub struct TargetFilter {
    r#type: &'static str,
}

#[derive(Serialize)]
pub struct PermissionDescriptor {
    pub name: &'static str,
}

#[derive(Serialize)]
pub struct ScreenOrientation {
    pub r#type: &'static str,
    pub angle: u16,
}

/// The user agent's client hints.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UserAgentMetadata {
    pub brands: [UserAgentBrand; 1],
    pub platform: &'static str,
    pub platform_version: &'static str,
    pub architecture: &'static str,
    pub model: &'static str,
    pub mobile: bool,
}

#[derive(Serialize)]
pub struct UserAgentBrand {
    pub brand: &'static str,
    pub version: &'static str,
}

payloads! {
    AddedScript { identifier: String }
    AttachedSession { session_id: String }
    TargetWindow { window_id: i64 }
    BrowserContexts { browser_context_ids: Vec<String>, default_browser_context_id: Option<String> }
    Cookies { cookies: Vec<Value> }
    CreatedContext { browser_context_id: String }
    DescribedNode { node: DomNode }
    DescribedTarget { target_info: TargetInfo }
    DomNode {
        backend_node_id: NodeReference,
        shadow_root_type: Option<String>,
        child_node_count: Option<u32>,
        children: Option<Vec<DomNode>>,
        shadow_roots: Option<Vec<DomNode>>,
    }
    Frame {
        id: String,
        parent_id: Option<String>,
        security_origin: String,
        unreachable_url: Option<String>,
    }
    FrameOwner { backend_node_id: NodeReference }
    FrameTree { frame: Frame, child_frames: Option<Vec<FrameTree>> }
    FrameTreeRoot { frame_tree: FrameTree }
    NavigationEntry { id: i64, url: String }
    NavigationHistory { current_index: usize, entries: Vec<NavigationEntry> }
    NavigationResult { error_text: Option<String>, is_download: Option<bool> }
    OuterHtml { #[serde(rename = "outerHTML")] outer_html: String }
    ResolvedNode { object: RemoteObject }
    Screenshot { data: String }
    TargetInfo {
        target_id: String,
        r#type: String,
        url: String,
        title: String,
        browser_context_id: Option<String>,
        opener_id: Option<String>,
        parent_frame_id: Option<String>,
    }
    Version { product: String, user_agent: String }
}

/// A response body or a resource.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EncodedData {
    #[serde(alias = "body", alias = "content")]
    data: String,
    base64_encoded: Option<bool>,
}

impl EncodedData {
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        match self.base64_encoded {
            Some(true) => decode_base64(&self.data),
            _ => Ok(self.data.into_bytes()),
        }
    }
}

impl EnableNetwork {
    /// Unless `captures_bodies` is set, the browser buffers no request or response body.
    pub fn with_bodies(captures_bodies: bool) -> Self {
        let limit_size = |byte_count| (!captures_bodies).then_some(byte_count);
        Self {
            max_total_buffer_size: limit_size(0),
            max_resource_buffer_size: limit_size(0),
            max_post_data_size: limit_size(1),
        }
    }
}

impl SetAutoAttach {
    /// Attaches new targets of `target_types`, and pauses each until it is initialized.
    pub fn for_types(target_types: &[&'static str]) -> Self {
        let filter = target_types.iter().map(|&r#type| TargetFilter { r#type }).collect();
        Self { auto_attach: true, wait_for_debugger_on_start: true, flatten: true, filter }
    }
}
