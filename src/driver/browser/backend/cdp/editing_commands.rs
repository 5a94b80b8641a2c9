//! On macOS, AppKit converts editing shortcuts to commands, so a synthetic key event must name them.

use crate::driver::Modifiers;

/// Returns the editor command for the key `code` with `modifiers`.
pub fn find_macos_command(code: &str, modifiers: Modifiers) -> Option<String> {
    let has_shift = modifiers.contains(Modifiers::SHIFT);
    let command = match (modifiers - Modifiers::SHIFT, code) {
        (Modifiers::META, "KeyZ") if has_shift => "redo",
        (Modifiers::META, "KeyZ") => "undo",
        (Modifiers::META, "KeyA") if !has_shift => "selectAll",
        (Modifiers::META, "KeyC") if !has_shift => "copy",
        (Modifiers::META, "KeyX") if !has_shift => "cut",
        (Modifiers::META, "KeyV") if !has_shift => "paste",
        (Modifiers::META, "Backspace") if !has_shift => "deleteToBeginningOfLine",
        (Modifiers::META, "ArrowUp") => "moveToBeginningOfDocument",
        (Modifiers::META, "ArrowDown") => "moveToEndOfDocument",
        (Modifiers::META, "ArrowLeft") => "moveToLeftEndOfLine",
        (Modifiers::META, "ArrowRight") => "moveToRightEndOfLine",
        (Modifiers::ALT, "ArrowLeft") => "moveWordLeft",
        (Modifiers::ALT, "ArrowRight") => "moveWordRight",
        (Modifiers::ALT, "Backspace") => "deleteWordBackward",
        (Modifiers::ALT, "Delete") => "deleteWordForward",
        _ => return None,
    };
    let suffix = if has_shift && command.starts_with("move") { "AndModifySelection" } else { "" };
    Some(format!("{command}{suffix}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shift_selects_or_changes_the_command() {
        let shift_meta = Modifiers::SHIFT | Modifiers::META;
        for (code, modifiers, expected) in [
            ("KeyA", Modifiers::META, Some("selectAll")),
            ("KeyA", shift_meta, None),
            ("KeyA", Modifiers::META | Modifiers::ALT, None),
            ("KeyZ", shift_meta, Some("redo")),
            ("ArrowLeft", shift_meta, Some("moveToLeftEndOfLineAndModifySelection")),
        ] {
            assert_eq!(find_macos_command(code, modifiers).as_deref(), expected, "{code}");
        }
    }
}
