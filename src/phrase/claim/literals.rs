//! Replaces the quoted texts and the regular expressions of a claim with placeholders, so that their
//! words are never read as syntax.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

use crate::error::{Error, Result};

/// Matches one placeholder: the literal's index between two control characters.
pub const PLACEHOLDER: &str = r"\x01[0-9]+\x02";

static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let regex = r"(?<verb>match(?:es|ing)? )(?<regex>/(?:\\.|[^\\])+?/[a-z]*)(?<end> and |\.?$)";
    Regex::new(&format!(r#"(?s){regex}|\B'.*?'\B|"[^"]*"|`[^`]*`"#)).expect("the pattern is valid")
});

pub struct MaskedClaim {
    pub text: String,
    /// As written, with their delimiters.
    literals: Vec<String>,
}

impl MaskedClaim {
    pub fn new(claim: &str) -> Self {
        let mut literals = Vec::new();
        let text = LITERAL.replace_all(claim.trim(), |captures: &Captures| {
            let get_group = |name| captures.name(name).map_or("", |group| group.as_str());
            literals.push(
                captures.name("regex").map_or(&captures[0], |regex| regex.as_str()).to_owned(),
            );
            format!("{}\x01{}\x02{}", get_group("verb"), literals.len() - 1, get_group("end"))
        });
        Self { text: text.trim_end_matches('.').into(), literals }
    }

    /// Returns `masked`, a part of the text, as it was written.
    pub fn unmask(&self, masked: &str) -> String {
        let parts = masked.split(['\x01', '\x02']).enumerate();
        let get_literal = |part: &str| self.literals.get(part.parse::<usize>().ok()?);
        parts
            .map(|(position, part)| {
                get_literal(part).filter(|_| position % 2 == 1).map_or(part, String::as_str)
            })
            .collect()
    }

    /// Returns the content of a quoted text, or `word` itself if it is not quoted.
    pub fn read_text(&self, word: &str) -> String {
        let text = self.unmask(word);
        let is_quoted = text != word && text.starts_with(['\'', '"', '`']);
        if is_quoted { text[1..text.len() - 1].into() } else { text }
    }

    /// Returns `None` unless `word` is the placeholder of a regular expression.
    pub fn read_regex(&self, word: &str) -> Option<Result<Regex>> {
        let literal = Some(self.unmask(word)).filter(|literal| literal != word)?;
        let (pattern, flags) = literal.strip_prefix('/')?.rsplit_once('/')?;
        Some(compile_regex(pattern, flags))
    }
}

/// `flags` are those of a JavaScript regular expression.
pub fn compile_regex(pattern: &str, flags: &str) -> Result<Regex> {
    let build_error = |cause: &str| {
        Error::script(format!("The regular expression /{pattern}/{flags} is invalid: {cause}."))
    };
    if let Some(flag) = flags.chars().find(|&flag| !"imsu".contains(flag)) {
        return Err(build_error(&format!("it has the flag `{flag}`"))
            .with_help("The flags are `i`, `m`, `s` and `u`. The pattern ends at the last `/`."));
    }
    let result = RegexBuilder::new(pattern)
        .case_insensitive(flags.contains('i'))
        .multi_line(flags.contains('m'))
        .dot_matches_new_line(flags.contains('s'))
        .build();
    result.map_err(|cause| {
        let cause = cause.to_string();
        build_error(cause.rsplit("error: ").next().unwrap_or_default().trim_end_matches('.'))
    })
}
