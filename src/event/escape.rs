//! Makes untrusted text safe to print to a terminal.

use std::borrow::Cow;

/// Replaces each control character except line feed and tab with its Unicode control picture, such
/// as `␛`, so that a terminal does not interpret it.
pub fn escape_control_characters(text: &str) -> Cow<'_, str> {
    let needs_escape =
        |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    if !text.contains(needs_escape) {
        return text.into();
    }
    let escape = |character: char| match character {
        _ if !needs_escape(character) => character,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(character)).unwrap_or(character),
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.replace("\r\n", "\n").chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(
            escape_control_characters("a\x1b[2J\u{9b}b\rc\r\n\td\x07"),
            "a␛[2J\u{fffd}b␍c\n\td␇"
        );
    }
}
