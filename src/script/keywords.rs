//! Adjusts Rhai's keywords. Rhai reserves many words that it never uses, even as map keys, and
//! custom syntax would reserve `test` in every position.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rhai::{Engine, Position, Token};

use super::span::to_byte_offset;
use crate::event::Hook;

pub const TEST: &str = "test";
pub const DESCRIBE: &str = "describe";
pub const BEFORE_ALL: &str = Hook::BeforeAll.as_str();
pub const BEFORE_EACH: &str = "before_each";
pub const AFTER_EACH: &str = "after_each";
pub const AFTER_ALL: &str = Hook::AfterAll.as_str();
pub const HOOKS: [&str; 4] = [BEFORE_ALL, BEFORE_EACH, AFTER_EACH, AFTER_ALL];

/// Keywords only where a block follows, so that they can also name a variable or a function.
const CONTEXTUAL_KEYWORDS: [&str; 3] = [DESCRIBE, BEFORE_ALL, AFTER_ALL];

/// Words that Rhai reserves and tdscript allows as variable names and map keys.
#[rustfmt::skip]
pub const UNRESERVED_WORDS: [&str; 19] = [
    "case", "default", "go", "goto", "is", "match", "module", "new", "package", "protected",
    "public", "shared", "spawn", "static", "super", "sync", "thread", "use", "with",
];

/// The kind of the previous token.
#[derive(Clone, Copy, Default, PartialEq)]
enum PreviousToken {
    /// `;`, `{` or the start of the file.
    #[default]
    StatementBoundary,
    BlockEnd,
    /// The text of a template string, up to its `${`.
    TemplateText,
    Other,
}

/// Rewrites tokens between Rhai's lexer and its parser.
pub struct TokenMapper(Rc<MapperState>);

#[derive(Default)]
struct MapperState {
    previous: Cell<PreviousToken>,
    /// The text that is being parsed, with its line offset. The lexer offers no look-ahead.
    source: RefCell<(String, usize)>,
}

impl TokenMapper {
    #[expect(deprecated, reason = "Rhai marks unstable APIs as deprecated; its version is pinned")]
    pub fn install(engine: &mut Engine) -> Self {
        let state = Rc::<MapperState>::default();
        let mapper = Self(state.clone());
        engine.on_parse_token(move |token, position, _| {
            let previous = &state.previous;
            let token = map_token(token, previous.get(), |word| state.begins_block(word, position));
            previous.set(match token {
                Token::LeftBrace if previous.get() == PreviousToken::TemplateText => {
                    PreviousToken::Other
                }
                Token::LeftBrace | Token::SemiColon => PreviousToken::StatementBoundary,
                Token::RightBrace => PreviousToken::BlockEnd,
                Token::InterpolatedString(_) => PreviousToken::TemplateText,
                _ => PreviousToken::Other,
            });
            token
        });
        mapper
    }

    /// Call it before parsing `text`, whose line numbers are shifted by `line_offset`.
    pub fn reset(&self, text: &str, line_offset: usize) {
        self.0.previous.take();
        self.0.source.replace((text.into(), line_offset));
    }
}

impl MapperState {
    /// Whether `word`, which starts a statement at `position`, is the keyword of a block.
    fn begins_block(&self, word: &str, position: Position) -> bool {
        if !CONTEXTUAL_KEYWORDS.contains(&word) {
            return [TEST, BEFORE_EACH, AFTER_EACH].contains(&word);
        }
        let (text, line_offset) = &*self.source.borrow();
        let statement = &text[to_byte_offset(text, *line_offset, position)..];
        let operands = statement.strip_prefix(word).unwrap_or_default().trim_start();
        let begins_name = |first: char| first.is_alphabetic() || "_\"`".contains(first);
        match word {
            DESCRIBE => operands.starts_with(begins_name) && !operands.starts_with("in "),
            _ => operands.starts_with('{'),
        }
    }
}

/// Returns the name under which the block `keyword` is registered with Rhai. It ends in a space, so
/// it cannot collide with an identifier.
pub fn to_internal_keyword(keyword: &str) -> String {
    format!("{keyword} ")
}

fn map_token(token: Token, previous: PreviousToken, begins_block: impl Fn(&str) -> bool) -> Token {
    let to_identifier = |word: &str| Token::Identifier(Box::new(word.into()));
    let starts_statement =
        matches!(previous, PreviousToken::StatementBoundary | PreviousToken::BlockEnd);
    match token {
        Token::Reserved(word) if UNRESERVED_WORDS.contains(&word.as_str()) => to_identifier(&word),
        Token::Until if previous != PreviousToken::BlockEnd => to_identifier("until"),
        Token::Identifier(word) if starts_statement && begins_block(&word) => {
            to_identifier(&to_internal_keyword(&word))
        }
        // Rhai allows `///` only above a `fn`.
        Token::Comment(_) if starts_statement => Token::SemiColon,
        token => token,
    }
}
