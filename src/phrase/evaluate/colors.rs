//! Plain names for computed colors. A color between two names proves neither.

use super::context::Context;
use crate::phrase::grammar::Color;
use crate::tree::{Rgb, Role, State};

pub fn has_color(context: &Context, node: usize, color: Color) -> Option<bool> {
    let names = get_color_names(get_dominant_color(context, node)?);
    match names.iter().position(|&name| name == color) {
        Some(0) => Some(true),
        Some(_) => None,
        None => Some(false),
    }
}

/// Returns the background color of `node`, or else its text color.
fn get_dominant_color(context: &Context, node: usize) -> Option<Rgb> {
    let bounds = context.get_bounds(node);
    let covers_node = |&inner: &usize| {
        let layer = context.get_bounds(inner);
        match context[node].role {
            Role::ProgressBar => layer.height >= bounds.height * 0.8,
            _ => layer.area() >= bounds.area() * 0.8,
        }
    };
    let layers =
        || context.get_subtree(node).take(8).filter(covers_node).map(|inner| &context[inner]);
    let styles = || layers().filter_map(|layer| layer.look.as_ref());
    if layers().any(|layer| layer.role == Role::Image || layer.state.contains(State::OPAQUE))
        || styles().any(|style| style.paint.contains("gradient") || style.paint.contains("url("))
    {
        return None;
    }
    let background = styles().filter_map(|style| style.background).last();
    let text_node =
        context.get_runs(context.get_subtree(node)).first().map_or(node, |run| run.node);
    let foreground =
        context.walk_up(text_node).find_map(|outer| context[outer].look.as_ref()?.color);
    let is_neutral =
        |rgb| matches!(get_color_names(rgb)[0], Color::White | Color::Black | Color::Gray);
    match (background, foreground) {
        // Red text on white may be called red or white.
        (Some(background), Some(foreground))
            if is_neutral(background) && !is_neutral(foreground) =>
        {
            None
        }
        _ => background.or(foreground),
    }
}

/// Returns the best name for `rgb`, then the others that a user might choose.
fn get_color_names(rgb: Rgb) -> &'static [Color] {
    use Color::*;
    let [red, green, blue] = rgb.map(f64::from);
    let (max, min) = (red.max(green).max(blue), red.min(green).min(blue));
    let range = max - min;
    if range < 12.0 || range < 32.0 && max < 200.0 {
        return match max as u8 {
            0..40 => &[Black, Gray],
            40..80 => &[Gray, Black, Blue],
            80..225 => &[Gray],
            225..245 => &[Gray, White],
            _ => &[White, Gray],
        };
    }
    let sector = match max {
        _ if max == red => (green - blue) / range,
        _ if max == green => 2.0 + (blue - red) / range,
        _ => 4.0 + (red - green) / range,
    };
    match (sector * 60.0).rem_euclid(360.0) as u16 {
        0..12 | 345.. => &[Red, Pink, Orange],
        12..38 => &[Orange, Red, Yellow],
        38..66 => &[Yellow, Orange],
        66..90 => &[Green, Yellow],
        90..150 => &[Green],
        150..172 => &[Green, Teal],
        172..196 => &[Teal, Green, Blue],
        196..235 => &[Blue, Teal, Gray],
        235..255 => &[Blue, Purple],
        255..300 => &[Purple, Blue, Pink],
        _ => &[Pink, Purple, Red],
    }
}
