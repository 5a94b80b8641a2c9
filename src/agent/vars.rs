//! A task's variables: expands `{name}` placeholders, and replaces values with placeholders.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::serialization::map_strings;
use crate::config::AgentOptions;
use crate::phrase::fold_text;
use crate::secret::Secrets;

/// Matches `{name}` and `{name|filter}`.
static PLACEHOLDER_REGEX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([^{}|: ]+)(?:\|([a-z]+))?\}").expect("the pattern is valid"));

/// The transformations that a page or a model may apply to a value. See [`apply_filter`].
const FILTERS: [&str; 7] = ["", "lower", "upper", "title", "grouped", "slug", "url"];

#[derive(Debug, Clone, Default)]
pub struct Vars {
    values: BTreeMap<String, String>,
    /// Each value under each filter, with its placeholder, longest first.
    variants: Vec<(String, String)>,
    /// A placeholder never splits one of these: the remainder would escape redaction.
    secrets: Secrets,
}

impl Vars {
    pub fn new(values: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut vars = Self::default();
        values.into_iter().for_each(|(name, value)| vars.insert(name, value));
        vars
    }

    #[must_use]
    pub fn with_secrets(self, secrets: &Secrets) -> Self {
        Self { secrets: secrets.clone(), ..self }
    }

    pub fn insert(&mut self, name: String, value: String) {
        self.values.insert(name, value);
        let build_variants = |(name, value): (&String, &String)| {
            FILTERS.map(|filter| {
                let expression = format!("{name}|{filter}");
                (apply_filter(value, filter), format!("{{{}}}", expression.trim_end_matches('|')))
            })
        };
        self.variants = self.values.iter().flat_map(build_variants).collect();
        self.variants.retain(|(text, _)| !text.trim().is_empty());
        self.variants.sort_by_key(|(text, _)| std::cmp::Reverse(text.chars().count()));
    }

    pub fn values(&self) -> &BTreeMap<String, String> {
        &self.values
    }

    /// Replaces each defined placeholder in `template` with its value.
    pub fn expand(&self, template: &str) -> String {
        let get_value = |captures: &Captures| match self.values.get(&captures[1]) {
            Some(value) => {
                apply_filter(value, captures.get(2).map_or("", |filter| filter.as_str()))
            }
            None => captures[0].to_owned(),
        };
        PLACEHOLDER_REGEX.replace_all(template, get_value).into_owned()
    }

    /// Applies [`expand`](Self::expand) to every string in `part` of a recording.
    pub fn expand_all<T: Serialize + DeserializeOwned>(&self, part: &T) -> T {
        map_strings(part, &|text| self.expand(text))
    }

    /// Replaces each whole-word value in `text` with its placeholder, ignoring case. For text that
    /// is compared.
    pub fn parameterize(&self, text: &str) -> String {
        self.replace_values(text, false)
    }

    /// Like [`parameterize`](Self::parameterize), with a filter that preserves the case of each
    /// value. For text that is typed.
    pub fn parameterize_with_case(&self, text: &str) -> String {
        self.replace_values(text, true)
    }

    /// Whether `text` contains the value of any variable.
    pub fn has_value_in(&self, text: &str) -> bool {
        !self.variants.is_empty() && self.parameterize(text) != text
    }

    pub fn has_secret_in(&self, text: &str) -> bool {
        self.secrets.is_present_in(text)
    }

    fn replace_values(&self, text: &str, preserve_case: bool) -> String {
        let (mut template, mut offset) = (String::new(), 0);
        let secret_ranges = self.secrets.find_ranges(text);
        let splits_secret = |offset: usize| {
            secret_ranges.iter().any(|range| range.start < offset && offset < range.end)
        };
        while let Some(character) = text[offset..].chars().next() {
            let (before, rest) = text.split_at(offset);
            let mut matches = self.variants.iter().filter_map(|(variant, placeholder)| {
                let length = match_prefix_ignoring_case(rest, variant)?;
                let (matched, after) = rest.split_at(length);
                let is_whole_word = is_boundary(before, rest) && is_boundary(matched, after);
                (is_whole_word && !splits_secret(offset) && !splits_secret(offset + length))
                    .then(|| (length, placeholder, matched == variant))
            });
            let Some((length, placeholder, is_exact)) = matches.next() else {
                template.push(character);
                offset += character.len_utf8();
                continue;
            };
            let exact_match = (preserve_case && !is_exact).then(|| {
                matches.find(|&(other_length, _, is_exact)| is_exact && other_length == length)
            });
            template +=
                exact_match.flatten().map_or(placeholder, |(_, placeholder, _)| placeholder);
            offset += length;
        }
        template
    }
}

/// Returns the `vars` option as strings.
pub fn get_option_values(options: &AgentOptions) -> BTreeMap<String, String> {
    options.vars.iter().map(|(name, value)| (name.clone(), value.0.clone())).collect()
}

pub fn find_placeholder_names(template: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER_REGEX.captures_iter(template).filter_map(|captures| Some(captures.get(1)?.as_str()))
}

/// Applies `transform` to the text of `template` between the placeholders whose name `is_var`.
pub fn map_literals(
    template: &str,
    is_var: impl Fn(&str) -> bool,
    transform: impl Fn(&str) -> String,
) -> String {
    let (mut output, mut offset) = (String::new(), 0);
    for captures in PLACEHOLDER_REGEX.captures_iter(template).filter(|found| is_var(&found[1])) {
        let placeholder = captures.get_match();
        output += &transform(&template[offset..placeholder.start()]);
        output += placeholder.as_str();
        offset = placeholder.end();
    }
    output + transform(&template[offset..]).as_str()
}

/// Replaces each number in `args` that is a value of `vars` with `{"$number": "{name}"}`.
pub fn parameterize_numbers(args: Value, vars: &Vars) -> Value {
    match args {
        Value::Number(number) if vars.has_value_in(&number.to_string()) => {
            json!({ "$number": vars.parameterize(&number.to_string()) })
        }
        Value::Array(items) => {
            items.into_iter().map(|item| parameterize_numbers(item, vars)).collect()
        }
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, parameterize_numbers(value, vars)))
            .collect(),
        scalar => scalar,
    }
}

/// The inverse of [`parameterize_numbers`], for `args` whose placeholders are expanded.
pub fn restore_numbers(args: Value) -> Value {
    match args {
        Value::Array(items) => items.into_iter().map(restore_numbers).collect(),
        Value::Object(fields) => match fields.get("$number").and_then(Value::as_str) {
            Some(text) => text.parse().map_or_else(|_| text.into(), Value::Number),
            None => fields.into_iter().map(|(key, value)| (key, restore_numbers(value))).collect(),
        },
        scalar => scalar,
    }
}

fn apply_filter(value: &str, filter: &str) -> String {
    let capitalize = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    match filter {
        "lower" => value.to_lowercase(),
        "upper" => value.to_uppercase(),
        "title" => value.split_inclusive(' ').map(capitalize).collect(),
        "grouped" => group_digits(value),
        "slug" => fold_text(value).replace(' ', "-"),
        "url" => utf8_percent_encode(value, NON_ALPHANUMERIC).to_string(),
        _ => value.into(),
    }
}

/// Formats `1400.5` as `1,400.5`.
fn group_digits(value: &str) -> String {
    let mut text = value.to_owned();
    let integer_part = value.split('.').next().unwrap_or_default();
    if integer_part.bytes().all(|byte| byte.is_ascii_digit()) {
        (1..integer_part.len()).rev().skip(2).step_by(3).for_each(|index| text.insert(index, ','));
    }
    text
}

/// If `text` starts with `prefix`, ignoring case, returns the length of the match in bytes.
fn match_prefix_ignoring_case(text: &str, prefix: &str) -> Option<usize> {
    let mut characters = text.chars();
    let matches_next = |expected: char| {
        characters.next().is_some_and(|actual| actual.to_lowercase().eq(expected.to_lowercase()))
    };
    prefix.chars().all(matches_next).then(|| text.len() - characters.as_str().len())
}

/// Whether a word or a number can end between `before` and `after`. `1400` ends in `1400.00`, but
/// not in `1400.5`.
fn is_boundary(before: &str, after: &str) -> bool {
    let (mut preceding, mut following) = (before.chars().rev(), after.chars());
    let (Some(last), Some(next)) = (preceding.next(), following.next()) else { return true };
    // Scripts without case, such as Chinese, have no spaces between words.
    let is_cased = |character: char| character.is_lowercase() || character.is_uppercase();
    match (last, next) {
        ('0'..='9', '0'..='9') => false,
        ('0'..='9', '.' | ',' | ':') => {
            let digits: String = following.take_while(char::is_ascii_digit).collect();
            digits.is_empty() || (next == '.' && digits == "00")
        }
        ('.' | ',' | ':', '0'..='9') => !matches!(preceding.next(), Some('0'..='9')),
        _ => !(is_cased(last) && is_cased(next)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_vars(value: &str) -> Vars {
        Vars::new([("v".into(), value.into())])
    }

    #[test]
    fn only_whole_word_values_become_placeholders() {
        for (value, text, expected) in [
            ("blue", "Blue T-shirt, blues, BLUE", "{v} T-shirt, blues, {v}"),
            ("1400", "$1400.00 1,400 1400USD", "${v}.00 {v|grouped} {v}USD"),
            ("14", "140 1.14 14.5 14:30 14.", "140 1.14 14.5 14:30 {v}."),
            ("Blue Hat", "/p/blue-hat?q=Blue%20Hat", "/p/{v|slug}?q={v|url}"),
            ("牛乳", "牛乳を買う", "{v}を買う"),
            ("", "anything", "anything"),
        ] {
            assert_eq!(build_vars(value).parameterize(text), expected);
        }
    }

    #[test]
    fn value_inside_a_secret_is_not_parameterized() {
        let secrets = Secrets::default();
        secrets.add("PW", "ada2024!x");
        let vars = build_vars("ada").with_secrets(&secrets);
        assert_eq!(vars.parameterize("ada ada2024!x"), "{v} ada2024!x");
    }

    #[test]
    fn typed_text_preserves_its_case() {
        let template = build_vars("blue").parameterize_with_case("Blue, BLUE, blue");
        assert_eq!(build_vars("red").expand(&template), "Red, RED, red");
    }

    #[test]
    fn expansion_is_not_recursive() {
        let actual = build_vars("{v} $1").expand("{v} {other} {{secret:v}}");
        assert_eq!(actual, "{v} $1 {other} {{secret:v}}");
        assert_eq!(build_vars("1234567.25").expand("{v|grouped}"), "1,234,567.25");
    }
}
