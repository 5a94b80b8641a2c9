//! Source ranges that Rhai's syntax tree omits: the end of a call, and the position of a map key.

use rhai::{Engine, Position, Token};

/// A token with its position, and the bracket depth after it.
pub struct ScannedToken {
    pub token: Token,
    pub start: Position,
    pub last_char: Position,
    pub depth: usize,
}

/// Calls `visit` on each token of `text` until it returns `Some`.
pub fn scan_tokens<T>(text: &str, mut visit: impl FnMut(ScannedToken) -> Option<T>) -> Option<T> {
    let (engine, inputs) = (Engine::new_raw(), [text]);
    let (mut tokens, control) = engine.lex(&inputs);
    // One entry per open bracket: whether it is the `${` of a template string.
    let (mut open_brackets, mut in_template) = (Vec::new(), false);
    while let Some((token, start)) = tokens.next() {
        match token {
            Token::EOF => break,
            Token::InterpolatedString(_) => in_template = true,
            Token::LeftParen | Token::LeftBrace | Token::MapStart => {
                open_brackets.push(std::mem::take(&mut in_template));
            }
            Token::RightParen | Token::RightBrace => {
                control.borrow_mut().is_within_text = open_brackets.pop() == Some(true);
            }
            _ => {}
        }
        let depth = open_brackets.len();
        let result = visit(ScannedToken { token, start, last_char: tokens.pos, depth });
        if result.is_some() {
            return result;
        }
    }
    None
}

/// Converts `position`, whose column counts characters, to a byte offset in `text`. `line_offset` is
/// subtracted from its line number.
pub fn to_byte_offset(text: &str, line_offset: usize, position: Position) -> usize {
    let line_index = position.line().unwrap_or(1).saturating_sub(line_offset + 1);
    let line_start: usize = text.split_inclusive('\n').take(line_index).map(str::len).sum();
    let line = text[line_start..].split('\n').next().unwrap_or_default();
    let column_index = position.position().unwrap_or(1) - 1;
    line_start + line.char_indices().nth(column_index).map_or(line.len(), |(offset, _)| offset)
}

/// Returns the length in bytes of the call that `text` starts with, or else of its first token.
pub fn measure_call(text: &str) -> usize {
    let to_end_offset = |last_char: Position| {
        let start = to_byte_offset(text, 0, last_char);
        start + text[start..].chars().next().map_or(0, char::len_utf8)
    };
    let (mut expects_name, mut in_call) = (true, false);
    let call_end = scan_tokens(text, |ScannedToken { token, last_char, depth, .. }| {
        match token {
            Token::LexError(_) => return Some(None),
            Token::Identifier(_) | Token::Reserved(_) if expects_name => expects_name = false,
            _ if expects_name => return Some(None),
            Token::RightParen | Token::Unit if depth == 0 => {
                return Some((in_call || token == Token::Unit).then_some(last_char));
            }
            _ if in_call => {}
            Token::DoubleColon => expects_name = true,
            Token::LeftParen => in_call = true,
            _ => return Some(None),
        }
        None
    });
    call_end.flatten().map(to_end_offset).unwrap_or_else(|| {
        let first_token_end = scan_tokens(text, |first| Some(to_end_offset(first.last_char)));
        first_token_end.unwrap_or(0).min(text.lines().next().unwrap_or_default().len())
    })
}

/// Returns the length in bytes of the statement that `text` starts with, without its terminator.
pub fn measure_statement(text: &str) -> usize {
    let mut previous_depth = 0;
    let end = scan_tokens(text, |ScannedToken { token, start, depth, .. }| {
        let is_terminator =
            matches!(token, Token::SemiColon | Token::RightBrace | Token::RightParen);
        (std::mem::replace(&mut previous_depth, depth) == 0 && is_terminator).then_some(start)
    });
    end.map_or(text.len(), |end| to_byte_offset(text, 0, end))
}

/// Returns the position of the nested key `path` in the map literal that `text` starts with.
pub fn find_key_position(text: &str, path: &[String]) -> Option<Position> {
    let (mut matched_count, mut key_position, mut is_key) = (0, None, false);
    scan_tokens(text, |ScannedToken { token, start, depth, .. }| {
        if let Token::Identifier(word) | Token::Reserved(word) | Token::StringConstant(word) =
            &token
            && is_key
            && depth == matched_count + 1
            && word.as_str() == path.get(matched_count)?
        {
            (matched_count, key_position) = (matched_count + 1, Some(start));
        }
        is_key = matches!(token, Token::MapStart | Token::Comma);
        (depth == 0 || matched_count == path.len()).then_some(())
    });
    key_position
}

#[cfg(test)]
mod tests {
    #[test]
    fn call_ends_at_its_matching_parenthesis() {
        for (call, rest) in [
            ("click()", ".more()"),
            (r#"find("é😀 :)", #{ a: f(1) })"#, ".click();"),
            ("open(`/a)/${id(`${x})`)}/)`)", "; next()"),
            ("step(\"a\", || {\n  b(); // )\n})", ";"),
            ("forms::fill(x)", " + 1"),
            ("name", ") + f(1)"),
            ("\"a string\"", " as x"),
            ("open", "(\"never closed"),
        ] {
            assert_eq!(super::measure_call(&format!("{call}{rest}")), call.len(), "{call}");
        }
    }
}
