//! Replaces secrets in text with a mask or with placeholders.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{RwLock, RwLockReadGuard};
use serde_json::Value;

use super::credentials::{find_credential_ranges, find_credentials, is_credential_name};
use super::set::{MatchMode, SecretMatch, SecretSet};

/// The replacement for a secret in output.
pub const REDACTED: &str = "****";

/// A shorter password matches only as a whole word. Otherwise `a` would redact most of a page.
const MIN_SUBSTRING_PASSWORD_CHARS: usize = 5;
/// A shorter password is test data, such as `abc`, which occurs in the pages of other tests.
const MIN_SHARED_PASSWORD_CHARS: usize = 8;
/// A shorter API key is not redacted. Local servers accept any word as a key.
const MIN_KEY_BYTES: usize = 8;

/// The secrets of a run and of one test. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets {
    run_secrets: Arc<RwLock<SecretSet>>,
    /// Whether `run_secrets` has a value other than an API key.
    has_named_secret: Arc<AtomicBool>,
    /// The passwords that one test used.
    test_secrets: Arc<RwLock<SecretSet>>,
    /// The longer passwords of all tests so far.
    shared_passwords: Arc<RwLock<SecretSet>>,
    /// The passwords in the source of scripts, which are redacted where they are quoted.
    password_literals: Arc<RwLock<BTreeSet<String>>>,
}

impl Secrets {
    /// Returns a handle that shares the run's secrets and has no passwords of its own.
    #[must_use]
    pub fn fork_for_test(&self) -> Self {
        Self { test_secrets: Arc::default(), ..self.clone() }
    }

    /// Returns a handle without the passwords of other tests, for results that must not depend on
    /// the order of tests.
    #[must_use]
    pub fn exclude_other_tests(&self) -> Self {
        Self { shared_passwords: Arc::default(), ..self.clone() }
    }

    /// Registers a secret. `name` labels its placeholder, so it must be the same on every run.
    pub fn add(&self, name: &str, value: &str) {
        self.has_named_secret.fetch_or(!value.trim().is_empty(), Ordering::Relaxed);
        self.run_secrets.write().add(name, value, MatchMode::Prefix);
    }

    /// Registers a credential that no script requested, unless it is too short to be a real key.
    pub fn add_key(&self, name: &str, value: &str) {
        if value.len() >= MIN_KEY_BYTES {
            self.run_secrets.write().add(name, value, MatchMode::Prefix);
        }
    }

    /// Registers a value typed into a password field.
    pub fn add_password(&self, value: &str) {
        self.add_test_secret("password", value);
    }

    /// Registers the password or token in `url` like a typed password.
    pub fn add_url_credentials(&self, url: &str) {
        for credential in find_credentials(url) {
            self.add_test_secret("URL password", &credential);
        }
    }

    /// Registers the value of a request header like a typed password, if `name` suggests a credential.
    pub fn add_header(&self, name: &str, value: &str) {
        // The scheme, as in `Bearer token`, is public.
        let parts =
            value.split_once(' ').filter(|_| name.to_lowercase().ends_with("authorization"));
        let credential = parts.map_or(value, |(_, credential)| credential);
        if is_credential_name(name) && credential.len() >= MIN_KEY_BYTES {
            self.add_test_secret("header", credential);
        }
    }

    /// Registers what remains of a secret after a field has cut it or OCR has misread it.
    pub(super) fn add_fragment(&self, fragment: &str) {
        if self.redact(fragment) != REDACTED {
            self.add_test_secret("fragment", fragment);
        }
    }

    /// Registers the value of a cookie like that of a header. A session id is a credential too.
    pub fn add_cookie(&self, name: &str, value: &str) {
        self.add_header(if name.to_lowercase().contains("sess") { "cookie" } else { name }, value);
    }

    /// Registers the part of a secret that remains when `text` is cut to `max_length` UTF-16 units.
    pub fn add_truncated(&self, text: &str, max_length: usize) {
        let mut length = 0;
        let Some(cut) = text.find(|character: char| {
            length += character.len_utf16();
            length > max_length
        }) else {
            return;
        };
        if let Some(secret) = self.find_ranges(text).iter().find(|range| range.contains(&cut)) {
            self.add_fragment(&text[secret.start..cut]);
        }
    }

    /// Registers the content of a string literal, as the source has it.
    pub(super) fn add_password_literal(&self, literal: &str) {
        if literal.chars().count() >= MIN_SHARED_PASSWORD_CHARS {
            self.password_literals.write().insert(literal.into());
        }
    }

    /// Whether there is a secret that the app may know: a named one, or a password of this test.
    pub(super) fn has_app_secret(&self) -> bool {
        self.has_named_secret.load(Ordering::Relaxed) || !self.test_secrets.read().is_empty()
    }

    pub(super) fn list_values(&self) -> Vec<String> {
        self.read_sets().iter().flat_map(|set| set.list_values()).map(Into::into).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.read_sets().iter().all(|set| set.is_empty())
    }

    /// Whether `text` contains a secret in any encoding.
    pub fn is_present_in(&self, text: &str) -> bool {
        self.read_sets().iter().any(|set| !set.find_matches(text).is_empty())
    }

    /// Returns the byte ranges of the secrets in `text`, in order.
    pub fn find_ranges(&self, text: &str) -> Vec<Range<usize>> {
        find_non_overlapping(&self.read_sets(), text).into_iter().map(|found| found.range).collect()
    }

    /// Replaces every secret, password literal and URL credential in `text` with `****`.
    pub fn redact(&self, text: &str) -> String {
        let mut text = self.replace_secrets(text, |_| REDACTED.into());
        for range in find_credential_ranges(&text).into_iter().rev() {
            text.replace_range(range, REDACTED);
        }
        for literal in self.password_literals.read().iter() {
            if text.contains(literal) {
                for quote in ['"', '`'] {
                    let quoted = format!("{quote}{literal}{quote}");
                    text = text.replace(&quoted, &format!("{quote}{REDACTED}{quote}"));
                }
            }
        }
        text
    }

    /// Replaces every secret in `text` with `{{secret:NAME}}`, for stored files and models.
    pub fn insert_placeholders(&self, text: &str) -> String {
        // Expanding first keeps a password such as `secret` from corrupting existing placeholders.
        self.replace_secrets(&self.expand_placeholders(text), |found| found.get_placeholder())
    }

    /// Replaces every placeholder in `text` with its secret.
    pub fn expand_placeholders(&self, text: &str) -> String {
        if !text.contains("{{secret:") {
            return text.to_owned();
        }
        let sets = self.read_sets();
        let encodings = sets.iter().flat_map(|set| set.encodings());
        encodings.fold(text.to_owned(), |text, secret| secret.expand_placeholders(&text))
    }

    /// Expands the placeholders in every string of `value`.
    pub fn expand_json_placeholders(&self, value: Value) -> Value {
        map_strings(value, &|text| self.expand_placeholders(text))
    }

    /// Replaces the secrets in every string of `value` with placeholders.
    pub fn insert_json_placeholders(&self, value: Value) -> Value {
        map_strings(value, &|text| self.insert_placeholders(text))
    }

    fn add_test_secret(&self, name: &str, value: &str) {
        if self.run_secrets.read().find_encoding(value).is_some() {
            return;
        }
        let length = value.chars().count();
        if length >= MIN_SHARED_PASSWORD_CHARS {
            self.shared_passwords.write().add("typed password", value, MatchMode::Substring);
        }
        let is_short = length < MIN_SUBSTRING_PASSWORD_CHARS;
        let mode = if is_short { MatchMode::WholeWord } else { MatchMode::Substring };
        self.test_secrets.write().add(name, value, mode);
    }

    fn replace_secrets(
        &self,
        text: &str,
        get_replacement: for<'a> fn(&SecretMatch<'a>) -> Cow<'a, str>,
    ) -> String {
        let (sets, mut output, mut offset) =
            (self.read_sets(), String::with_capacity(text.len()), 0);
        for found in find_non_overlapping(&sets, text) {
            output.extend([&text[offset..found.range.start], &get_replacement(&found)]);
            offset = found.range.end;
        }
        output + &text[offset..]
    }

    /// The test's set comes first, because its placeholders do not depend on the order of tests.
    fn read_sets(&self) -> [RwLockReadGuard<'_, SecretSet>; 3] {
        [self.test_secrets.read(), self.run_secrets.read(), self.shared_passwords.read()]
    }
}

/// Returns the matches in `text` in order. A match inside another is dropped, and one that overlaps
/// the previous match starts where that one ends.
fn find_non_overlapping<'a>(
    sets: &'a [RwLockReadGuard<SecretSet>],
    text: &str,
) -> Vec<SecretMatch<'a>> {
    let mut matches: Vec<_> = sets.iter().flat_map(|set| set.find_matches(text)).collect();
    matches.sort_by_key(|found| (found.range.start, Reverse(found.range.end), found.prefix_chars));
    matches.dedup_by(|next, previous| {
        next.range.start = next.range.start.max(previous.range.end);
        next.range.is_empty()
    });
    matches
}

fn map_strings(value: Value, transform: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => transform(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| map_strings(item, transform)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, map_strings(field, transform))).collect()
        }
        other => other,
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secrets(..)")
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};

    use super::*;

    fn build_secrets(value: &str) -> Secrets {
        let secrets = Secrets::default();
        secrets.add("KEY", value);
        secrets
    }

    #[test]
    fn encoded_forms_are_redacted() {
        let secrets = build_secrets(r#"p@ss "wörd""#);
        for form in [
            r#"p@ss "wörd""#,
            "p%40ss%20%22w%C3%B6rd%22",
            "p%40ss+%22w%C3%B6rd%22",
            "p@ss%20%22w%C3%B6rd%22",
            r#"p@ss \"wörd\""#,
            r#"p@ss \"w\u00f6rd\""#,
            "p%40ss+\"w%c3%b6rd%2522",
            "p&#64;ss &quot;wörd&quot;",
        ] {
            assert_eq!(secrets.redact(&format!("<{form}>")), "<****>");
        }
    }

    #[test]
    fn truncated_and_split_secrets_are_redacted() {
        assert_eq!(
            build_secrets("Red fox runs").redact("is Red fox… or red fox runs"),
            "is **** or ****"
        );
        assert_eq!(
            build_secrets("first-line\nsecond-line").redact("- first-line\n- second-line"),
            "- ****\n- ****"
        );
    }

    #[test]
    fn placeholders_restore_the_exact_text() {
        let secrets = build_secrets("ad min");
        let text = "/ad%20min/login?next=ad+min as ad min";
        let stored = secrets.insert_placeholders(text);
        assert!(!secrets.is_present_in(&stored));
        assert_eq!(secrets.expand_placeholders(&stored), text);
        assert_eq!(build_secrets("secret").insert_placeholders("{{secret:KEY}}"), "{{secret:KEY}}");
    }

    #[test]
    fn two_values_with_one_name_get_distinct_placeholders() {
        let secrets = build_secrets("first");
        secrets.add("KEY", "second");
        assert_eq!(secrets.insert_placeholders("first second"), "{{secret:KEY}} {{secret:KEY#2}}");
    }

    #[test]
    fn short_password_is_redacted_in_its_test_and_long_password_in_all() {
        let run = build_secrets("key-1");
        let [first, second] = [(); 2].map(|()| run.fork_for_test());
        ["a", "letmein", "password", "hunter-42", "key-1"]
            .iter()
            .for_each(|typed| first.add_password(typed));
        let text = "a bad letmein password: hunter-42 key-1";
        assert_eq!(first.redact(text), "**** bad **** ****: **** ****");
        assert_eq!(second.redact(text), "a bad letmein ****: **** ****");
        assert_eq!(
            second.exclude_other_tests().redact(text),
            "a bad letmein password: hunter-42 ****"
        );
        second.add_password("hunter-42");
        assert_eq!(
            second.insert_placeholders("hunter-42 key-1"),
            "{{secret:password}} {{secret:KEY}}"
        );
    }

    #[test]
    fn longest_nested_secret_is_redacted() {
        let secrets = build_secrets("abc");
        secrets.add("LONG", "abcdef");
        assert_eq!(secrets.redact("abcdef abc"), "**** ****");
    }

    #[test]
    fn escaped_and_base64_secrets_are_redacted_in_place() {
        const SECRET: &str = "t0p/s&cr<ét'?";
        let secrets = build_secrets(SECRET);
        let latin1: Vec<_> = SECRET.chars().map(|character| character as u8).collect();
        for encoded in [
            "t0p/s&amp;cr&lt;&#233;t&#x27;?".into(),
            r"t0p\/s\u0026cr\u003c\u00e9t'?".into(),
            "t0p/s%26cr%3C%E9t%27%3F".into(),
            "%740p/s%26cr%3c%c3%a9t%27%3f".into(),
            BASE64_STANDARD.encode(format!("ada:{SECRET}")),
            BASE64_STANDARD.encode(latin1),
            format!("/in/{}", BASE64_URL_SAFE.encode(SECRET)),
        ] {
            let redacted = secrets.redact(&format!("before {encoded} after"));
            assert_eq!(redacted.replace('=', ""), "before **** after", "{encoded}");
        }
    }

    #[test]
    fn secret_that_contains_escape_sequences_is_redacted_when_partly_escaped() {
        assert_eq!(build_secrets(r"a\&b+c%41").redact(r"<a\&amp;b+c%41>"), "<****>");
    }

    #[test]
    fn encoded_text_without_a_secret_is_unchanged() {
        let secrets = build_secrets("t0p-secret");
        secrets.add_password("a");
        for text in
            ["nothing &amp; to%20hide aGVsbG8gd29ybGQ= YSBhIGEgYSBh".into(), "B".repeat(70_001)]
        {
            assert_eq!(secrets.redact(&text), text);
        }
    }

    #[test]
    fn base64_on_several_lines_is_redacted() {
        const SECRET: &str = "Zq7wK9pLm3Xv8RtY";
        let secrets = build_secrets(SECRET);
        for padding in 0..60 {
            let encoded = BASE64_STANDARD.encode(format!("{}{SECRET}", "x".repeat(padding)));
            let lines: Vec<_> = encoded.as_bytes().chunks(20).flat_map(str::from_utf8).collect();
            for separator in ["\n", "\r\n  ", " ", r"\n"] {
                // The `n` of an escaped line break is a Base64 character, so it may be redacted too.
                let redacted =
                    secrets.redact(&lines.join(separator)).replace(r"\********", r"\n****");
                let kept =
                    lines[..padding * 4 / 3 / 20].iter().map(|line| format!("{line}{separator}"));
                let expected = kept.collect::<String>() + REDACTED;
                assert_eq!(redacted.trim_end_matches('='), expected, "{padding} {separator:?}");
            }
        }
    }

    #[test]
    fn prefix_of_12_or_more_characters_is_redacted_and_restored() {
        let secrets = build_secrets("Zq7wK9pLm3Xvé8RtY");
        let text = "Zq7wK9pLm3X Zq7wK9pLm3Xv… Zq7wK9pLm3Xvé8! Zq7wK9pLm3Xvè";
        assert_eq!(secrets.redact(text), "Zq7wK9pLm3X ****… ****! ****è");
        assert_eq!(secrets.insert_placeholders("Zq7wK9pLm3Xvé8"), "{{secret:KEY|first14}}");
        assert_eq!(secrets.expand_placeholders(&secrets.insert_placeholders(text)), text);
        assert_eq!(secrets.expand_placeholders("{{secret:KEY|first3}}"), "{{secret:KEY|first3}}");
        let secrets = build_secrets("https://example.com/hook/Zq7wK9pLm3");
        let text = "https://example.com/help https://example.com/hook/Zq7wK9p";
        assert_eq!(secrets.redact(text), "https://example.com/help ****");
    }

    #[test]
    fn secret_cut_by_a_field_is_redacted() {
        let secrets = build_secrets("Zq7wK9pLm3Xv8RtY");
        secrets.add_truncated("key Zq7wK9pLm3Xv8RtY", 10);
        secrets.add_truncated("plain text", 5);
        assert_eq!(secrets.redact("plain key Zq7wK9"), "plain key ****");
    }

    #[test]
    fn url_credentials_are_redacted_without_registration() {
        let text = "db://ada:p@w@host/ https://0123456789@host ssh://git@host http://host:80/@ada";
        assert_eq!(
            Secrets::default().redact(text),
            "db://ada:****@host/ https://****@host ssh://git@host http://host:80/@ada"
        );
    }

    #[test]
    fn overlapping_secrets_are_both_redacted() {
        let secrets = build_secrets("abcdef");
        secrets.add("OTHER", "defghi");
        assert_eq!(secrets.redact("<abcdefghi>"), "<********>");
    }
}
