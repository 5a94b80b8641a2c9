//! Decodes the escapes and Base64 in which text may contain a secret.

use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::bytes::{Captures, Regex};

/// Percent escapes, HTML character references and JavaScript escapes.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u)
        (?:%|\\x)(?<byte>[[:xdigit:]]{2})
        | (?<utf16>(?:[\\%]u[[:xdigit:]]{4})+)
        | &\#(?<decimal>\d+); | &\#[xX](?<hex>[[:xdigit:]]+);?
        | &(?<name>amp|lt|gt|quot|apos);
        | \\(?<literal>[[:punct:]]) | \\(?<newline>[nr])
        | \+"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Minimum length of a run of Base64 characters that is decoded.
const MIN_BASE64_CHARS: usize = 8;
/// Minimum length of a line of Base64 whose line break may have been collapsed to a space.
const MIN_COLLAPSED_LINE_CHARS: usize = 16;

/// Text with its escapes decoded, and the mapping back to the source.
pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// For each byte, the range of the source that it was decoded from.
    source_ranges: Vec<Range<usize>>,
}

impl Unescaped {
    /// Decodes one level of escapes. Returns `None` if `source` has none.
    pub fn new(source: &[u8]) -> Option<Self> {
        let mut unescaped = Self { bytes: Vec::new(), source_ranges: Vec::new() };
        let mut offset = 0;
        for escape in ESCAPE.captures_iter(source) {
            let range = escape.get_match().range();
            unescaped.copy(source, offset..range.start);
            offset = range.end;
            unescaped.bytes.extend(decode_escape(&escape));
            unescaped.source_ranges.resize(unescaped.bytes.len(), range);
        }
        (offset > 0).then(|| {
            unescaped.copy(source, offset..source.len());
            unescaped
        })
    }

    /// Maps a non-empty range of `bytes` to the source.
    pub fn get_source_range(&self, range: Range<usize>) -> Range<usize> {
        self.source_ranges[range.start].start..self.source_ranges[range.end - 1].end
    }

    fn copy(&mut self, source: &[u8], range: Range<usize>) {
        self.bytes.extend(&source[range.clone()]);
        self.source_ranges.extend(range.map(|offset| offset..offset + 1));
    }
}

fn decode_escape(escape: &Captures) -> Vec<u8> {
    let get_group =
        |name| escape.name(name).and_then(|group| str::from_utf8(group.as_bytes()).ok());
    let parse_group = |name, radix| u32::from_str_radix(get_group(name)?, radix).ok();
    if let Some(byte) = parse_group("byte", 16) {
        return vec![byte as u8];
    }
    if let Some(units) = get_group("utf16") {
        let units = units.split(['\\', '%', 'u']).flat_map(|unit| u16::from_str_radix(unit, 16));
        return String::from_utf16_lossy(&units.collect::<Vec<_>>()).into();
    }
    if let Some(code) = parse_group("decimal", 10).or(parse_group("hex", 16)) {
        return char::from_u32(code).into_iter().collect::<String>().into();
    }
    match get_group("name").or(get_group("literal")) {
        Some("amp") => "&",
        Some("lt") => "<",
        Some("gt") => ">",
        Some("quot") => "\"",
        Some("apos") => "'",
        Some(literal) => literal,
        None if escape.name("newline").is_some() => "\n",
        None => " ",
    }
    .into()
}

/// The bytes that a run of Base64 characters encodes.
pub struct DecodedBase64 {
    pub bytes: Vec<u8>,
    /// The source range of each line of the run.
    lines: Vec<Range<usize>>,
    /// The number of characters at the start of the run that were skipped.
    alignment: usize,
}

impl DecodedBase64 {
    /// Returns the source range of the lines that encode the non-empty `range` of `bytes`.
    pub fn get_source_range(&self, range: Range<usize>) -> Range<usize> {
        let find_line = |char_index: usize| {
            let mut char_count = 0;
            let line = self.lines.iter().find(|line| {
                char_count += line.len();
                self.alignment + char_index < char_count
            });
            line.unwrap_or(&self.lines[self.lines.len() - 1])
        };
        find_line(range.start * 4 / 3).start..find_line((range.end * 4).div_ceil(3) - 1).end
    }

    fn new(source: &[u8], lines: Vec<Range<usize>>, alignment: usize) -> Option<Self> {
        let to_standard = |byte: &u8| match byte {
            b'-' => b'+',
            b'_' => b'/',
            _ => *byte,
        };
        let characters = lines.iter().flat_map(|line| &source[line.clone()]);
        let mut run: Vec<_> = characters.skip(alignment).map(to_standard).collect();
        run.resize(run.len().next_multiple_of(4), b'A');
        Some(Self { bytes: BASE64_STANDARD_NO_PAD.decode(run).ok()?, lines, alignment })
    }
}

/// Decodes each run of Base64 characters in `source`, standard or URL-safe, on one or more lines.
/// A run is decoded at all four alignments, because unrelated characters may precede the data.
pub fn decode_base64_runs(source: &[u8]) -> Vec<DecodedBase64> {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let lines = source.split(|byte| !is_base64(byte)).scan(0, |offset, line| {
        let range = *offset..*offset + line.len();
        *offset = range.end + 1;
        Some(range)
    });
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    let is_continued = |previous: &Range<usize>, next: &Range<usize>| {
        let gap = &source[previous.end..next.start];
        gap.trim_ascii().is_empty()
            && (gap.contains(&b'\n') || previous.len().max(next.len()) >= MIN_COLLAPSED_LINE_CHARS)
    };
    (lines.chunk_by(is_continued))
        .filter(|run| run.iter().map(|line| line.len()).sum::<usize>() >= MIN_BASE64_CHARS)
        .flat_map(|run| {
            (0..4).filter_map(|alignment| DecodedBase64::new(source, run.into(), alignment))
        })
        .collect()
}
