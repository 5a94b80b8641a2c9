//! The options of the pointer, touch and keyboard commands.

use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::config::{ScalarSetting, options};
use crate::driver::{KeyCombination, Modifiers};
use crate::geometry::Point;

options! {
    pub struct MouseOptions {
        /// The keys that are held during the action.
        modifiers: Modifiers = Modifiers::empty(),
        /// The number of move events in which the pointer travels to its point.
        steps: NonZeroU32 = NonZeroU32::MIN,
    }
}

options! {
    pub struct PositionOptions {
        /// The point to use, in pixels from the top left corner of the element's bounding box.
        position: Option<Point> = None,
    }
}

options! {
    pub struct PointerOptions {
        ..mouse: MouseOptions,
        ..point: PositionOptions,
    }
}

options! {
    pub struct DragOptions {
        ..point: PositionOptions,
        /// The point to drop at, in pixels from the top left corner of the target's bounding box.
        target_position: Option<Point> = None,
    }
}

options! {
    pub struct TypeOptions {
        /// The pause between two keys.
        delay: Duration = Duration::ZERO,
    }
}

options! {
    pub struct LongPressOptions {
        ..point: PositionOptions,
        /// How long the finger stays down. The browser fires `contextmenu` after about 700 ms.
        duration: Duration = Duration::from_secs(1),
    }
}

options! {
    pub struct SwipeOptions {
        ..point: PositionOptions,
        /// How far the finger moves, in pixels. By default, 60% of the element and at least 100.
        distance: Option<NonZeroU32> = None,
    }
}

impl ScalarSetting for Modifiers {
    fn describe_type() -> String {
        r#"an array of "shift", "ctrl", "alt", "meta" or "cmdorctrl""#.into()
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        let parse_names = |names: &String| {
            let KeyCombination { modifiers, key } = names.parse().ok()?;
            key.is_none().then_some(modifiers)
        };
        Vec::<String>::parse(value, base_directory)?.iter().map(parse_names).collect()
    }

    fn format_value(&self) -> String {
        let names = self.iter_names().map(|(name, _)| name.to_lowercase());
        names.collect::<Vec<_>>().format_value()
    }
}

impl ScalarSetting for Point {
    fn describe_type() -> String {
        "a map such as `#{ x: 10, y: 5 }`".into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        let point = Self { x: value.get("x")?.as_f64()?, y: value.get("y")?.as_f64()? };
        (value.as_object()?.len() == 2).then_some(point)
    }

    fn format_value(&self) -> String {
        format!("#{{x: {}, y: {}}}", self.x, self.y)
    }
}
