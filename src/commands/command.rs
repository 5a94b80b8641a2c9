//! The commands that are reported as steps.

use crate::artifacts::StepKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    AddInitScript,
    AdvanceClock,
    Ai,
    Assert,
    AssertAccessible,
    AssertScreenshot,
    Attr,
    Back,
    Check,
    Clear,
    ClearCookies,
    Click,
    CloseTab,
    Css,
    CssAll,
    DoubleClick,
    Download,
    DragTo,
    Exec,
    Extract,
    Fill,
    Find,
    FindAll,
    FindImage,
    FocusApplication,
    Forward,
    GetCookies,
    GetRequests,
    GetConsoleMessages,
    Holds,
    Hover,
    Http,
    Inspect,
    Js,
    KeyDown,
    KeyUp,
    Launch,
    LongPress,
    Mock,
    MouseDown,
    MouseUp,
    NewTab,
    Open,
    Parse,
    Pause,
    Press,
    PressKeys,
    ReadClipboard,
    /// Signs in again after an auth redirect.
    Recover,
    Reload,
    RemoveMock,
    RightClick,
    SaveState,
    Screenshot,
    Scroll,
    ScrollIntoView,
    Select,
    SetCookie,
    SetOffline,
    SetClock,
    SetGeolocation,
    SetViewport,
    /// A named group of steps.
    Step,
    Swipe,
    SwitchTab,
    Tap,
    Text,
    Type,
    Uncheck,
    Upload,
    UseBrowser,
    UseContext,
    UseDesktop,
    Value,
    Wait,
    WaitForRequest,
    WriteClipboard,
}

impl Command {
    /// The step name in events and reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::AddInitScript => "add_init_script",
            Self::AdvanceClock => "advance_clock",
            Self::Ai => "ai",
            Self::Assert => "assert",
            Self::AssertAccessible => "assert_accessible",
            Self::AssertScreenshot => "assert_screenshot",
            Self::Attr => "attr",
            Self::Back => "back",
            Self::Check => "check",
            Self::Clear => "clear",
            Self::ClearCookies => "clear_cookies",
            Self::Click => "click",
            Self::CloseTab => "close_tab",
            Self::Css => "css",
            Self::CssAll => "css_all",
            Self::DoubleClick => "double_click",
            Self::Download => "download",
            Self::DragTo => "drag_to",
            Self::Exec => "exec",
            Self::Extract => "extract",
            Self::Fill => "fill",
            Self::Find => "find",
            Self::FindAll => "find_all",
            Self::FindImage => "find_image",
            Self::FocusApplication => "focus_application",
            Self::Forward => "forward",
            Self::GetCookies => "get_cookies",
            Self::GetRequests => "get_requests",
            Self::GetConsoleMessages => "get_console_messages",
            Self::Holds => "holds",
            Self::Hover => "hover",
            Self::Http => "http",
            Self::Inspect => "inspect",
            Self::Js => "js",
            Self::KeyDown => "key_down",
            Self::KeyUp => "key_up",
            Self::Launch => "launch",
            Self::LongPress => "long_press",
            Self::Mock => "mock",
            Self::MouseDown => "mouse_down",
            Self::MouseUp => "mouse_up",
            Self::NewTab => "new_tab",
            Self::Open => "open",
            Self::Parse => "parse",
            Self::Pause => "pause",
            Self::Press => "press",
            Self::PressKeys => "press_keys",
            Self::ReadClipboard => "read_clipboard",
            Self::Recover => "recover",
            Self::Reload => "reload",
            Self::RemoveMock => "remove_mock",
            Self::RightClick => "right_click",
            Self::SaveState => "save_state",
            Self::Screenshot => "screenshot",
            Self::Scroll => "scroll",
            Self::ScrollIntoView => "scroll_into_view",
            Self::Select => "select",
            Self::SetCookie => "set_cookie",
            Self::SetOffline => "set_offline",
            Self::SetClock => "set_clock",
            Self::SetGeolocation => "set_geolocation",
            Self::SetViewport => "set_viewport",
            Self::Step => "step",
            Self::Swipe => "swipe",
            Self::SwitchTab => "switch_tab",
            Self::Tap => "tap",
            Self::Text => "text",
            Self::Type => "type",
            Self::Uncheck => "uncheck",
            Self::Upload => "upload",
            Self::UseBrowser => "use_browser",
            Self::UseContext => "use_context",
            Self::UseDesktop => "use_desktop",
            Self::Value => "value",
            Self::Wait => "wait",
            Self::WaitForRequest => "wait_for_request",
            Self::WriteClipboard => "write_clipboard",
        }
    }

    /// Whether the command acts on the page, and so can cause an app error.
    pub(super) fn is_action(self) -> bool {
        matches!(
            self,
            Self::Back
                | Self::Check
                | Self::Clear
                | Self::Click
                | Self::CloseTab
                | Self::DoubleClick
                | Self::DragTo
                | Self::Fill
                | Self::Forward
                | Self::Hover
                | Self::Js
                | Self::MouseDown
                | Self::MouseUp
                | Self::NewTab
                | Self::Open
                | Self::Press
                | Self::PressKeys
                | Self::Reload
                | Self::RightClick
                | Self::Scroll
                | Self::ScrollIntoView
                | Self::Select
                | Self::SetOffline
                | Self::Type
                | Self::Uncheck
                | Self::Upload
                | Self::AdvanceClock
                | Self::KeyDown
                | Self::KeyUp
                | Self::LongPress
                | Self::SetGeolocation
                | Self::SetViewport
                | Self::Swipe
                | Self::Tap
        )
    }

    pub(super) fn get_step_kind(self) -> StepKind {
        match self {
            Self::Open | Self::NewTab | Self::Reload | Self::Back | Self::Forward => {
                StepKind::Other
            }
            Self::Ai | Self::UseContext => StepKind::Other,
            Self::Attr | Self::Text | Self::Value => StepKind::Read,
            _ if self.is_action() => StepKind::Input,
            _ if self.is_passive() => StepKind::Read,
            _ => StepKind::Other,
        }
    }

    /// Whether the command has the same meaning on every page.
    pub(super) fn is_page_independent(self) -> bool {
        matches!(
            self,
            Self::Step
                | Self::Open
                | Self::Back
                | Self::Forward
                | Self::Reload
                | Self::Wait
                | Self::Js
                | Self::Screenshot
                | Self::SaveState
                | Self::Mock
                | Self::RemoveMock
                | Self::SetCookie
                | Self::ClearCookies
                | Self::SetOffline
                | Self::GetCookies
                | Self::GetRequests
                | Self::WaitForRequest
                | Self::Parse
                | Self::Pause
                | Self::SwitchTab
                | Self::CloseTab
                | Self::Download
                | Self::Launch
                | Self::UseDesktop
                | Self::UseBrowser
                | Self::UseContext
                | Self::NewTab
                | Self::FocusApplication
                | Self::AddInitScript
                | Self::AdvanceClock
                | Self::SetClock
                | Self::SetGeolocation
                | Self::SetViewport
                | Self::ReadClipboard
                | Self::WriteClipboard
                | Self::GetConsoleMessages
        )
    }

    /// Whether the command only reads the page or groups other steps, and so cannot itself cause
    /// a navigation.
    pub(super) fn is_passive(self) -> bool {
        matches!(
            self,
            Self::Step
                | Self::Find
                | Self::FindAll
                | Self::FindImage
                | Self::Css
                | Self::CssAll
                | Self::Extract
                | Self::Assert
                | Self::Holds
                | Self::Parse
                | Self::Wait
                | Self::Screenshot
                | Self::AssertScreenshot
                | Self::GetCookies
                | Self::GetRequests
                | Self::WaitForRequest
                | Self::AssertAccessible
                | Self::GetConsoleMessages
                | Self::ReadClipboard
                | Self::SaveState
                | Self::UseContext
                | Self::Ai
        )
    }
}
