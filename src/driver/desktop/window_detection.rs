//! Detects that a launched application has opened a window.

use image::RgbImage;

use super::backend::{DisplayBackend, Window, is_placeholder_list};
use crate::error::Result;

/// More pixels than a clock or a caret changes, and fewer than a small window's title bar has.
const MIN_CHANGED_PIXELS: usize = 3000;

/// Holds the state of the display before the launch.
pub(super) enum WindowDetector {
    Windows(Vec<Window>),
    /// For a display that cannot list windows.
    Screenshot(RgbImage),
}

impl WindowDetector {
    pub fn new(display: &mut dyn DisplayBackend) -> Result<Self> {
        match display.list_windows()? {
            windows if is_placeholder_list(&windows) => {
                display.capture_screen().map(Self::Screenshot)
            }
            windows => Ok(Self::Windows(windows)),
        }
    }

    pub fn find_new_window(&self, display: &mut dyn DisplayBackend) -> Result<Option<Window>> {
        let mut windows = display.list_windows()?.into_iter();
        Ok(match self {
            Self::Windows(previous) => windows.rfind(|window| {
                window.is_top_level() && previous.iter().all(|existing| existing.id != window.id)
            }),
            Self::Screenshot(previous) => {
                let current = display.capture_screen()?;
                let mut changed_pixels =
                    current.pixels().zip(previous.pixels()).filter(|(new, old)| new != old);
                windows.next().filter(|_| {
                    current != *previous && changed_pixels.nth(MIN_CHANGED_PIXELS).is_some()
                })
            }
        })
    }
}
