//! Rewrites the string literals of a session's statements, so that they are valid in a saved test.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use crate::config::Environment;
use crate::script::{StringLiteral, list_string_literals};
use crate::secret::Secrets;

/// A shorter password is test data, and stays a literal.
pub const MIN_PASSWORD_CHARS: usize = 8;
/// The functions, keys and keywords that take a path relative to the calling file.
const PATH_OWNERS: [&str; 8] =
    ["dir", "file", "find_image", "import", "read_csv", "read_json", "read_text", "upload"];
/// The functions that take such a path if there is no base URL.
const URL_OWNERS: [&str; 2] = ["new_tab", "open"];

pub struct LiteralRewriter<'a> {
    pub secrets: &'a Secrets,
    pub environment: &'a Environment,
    /// For each locator that needed a model, one that does not.
    pub local_phrases: &'a HashMap<String, String>,
    /// The directory against which the session resolved relative paths.
    pub session_directory: &'a Path,
    /// The path from the test's directory to `session_directory`, such as `../`.
    pub path_prefix: String,
    pub has_base_url: bool,
    /// The name and value of each typed password that no variable held.
    pub new_variables: Vec<(String, String)>,
}

impl LiteralRewriter<'_> {
    pub fn rewrite_statement(&mut self, statement: &str) -> String {
        let mut text = statement.to_owned();
        for literal in list_string_literals(statement).into_iter().rev() {
            if let Some(replacement) = self.rewrite_literal(&literal) {
                text.replace_range(literal.range, &replacement);
            }
        }
        // A secret may remain in a template string or a comment.
        if ["`", "//", "/*"].iter().any(|delimiter| text.contains(delimiter)) {
            for range in self.secrets.find_ranges(&text).into_iter().rev() {
                if let Some(call) = self.find_secret_call(&text[range.clone()]) {
                    text.replace_range(range, &format!("${{{call}}}"));
                }
            }
        }
        text
    }

    fn rewrite_literal(&mut self, literal: &StringLiteral) -> Option<String> {
        let (value, owner) = (&literal.value, literal.owner.as_deref().unwrap_or_default());
        if owner == "secret" || owner == "env" {
            return None;
        }
        let local_phrase = self.local_phrases.get(value).filter(|_| owner == "find");
        let replacement = local_phrase.cloned().or_else(|| self.rebase_path(value, owner));
        replacement.map(|text| quote_text(&text)).or_else(|| self.replace_secrets(value))
    }

    fn rebase_path(&self, value: &str, owner: &str) -> Option<String> {
        let is_url = URL_OWNERS.contains(&owner) && !self.has_base_url;
        let file_name = match owner {
            "import" => format!("{}.rhai", value.trim_end_matches(".rhai")),
            _ if is_url => value.split(['?', '#']).next()?.into(),
            _ => PATH_OWNERS.contains(&owner).then(|| value.to_owned())?,
        };
        let is_relative_file = !file_name.is_empty()
            && Path::new(&file_name).is_relative()
            && self.session_directory.join(file_name).exists();
        is_relative_file.then(|| format!("{}{value}", self.path_prefix))
    }

    /// Returns an expression for `value` in which each secret is a call of `secret`, if it has one.
    fn replace_secrets(&mut self, value: &str) -> Option<String> {
        let (mut parts, mut offset) = (Vec::new(), 0);
        for range in self.secrets.find_ranges(value) {
            let is_whole_password =
                range.len() == value.len() && value.chars().count() >= MIN_PASSWORD_CHARS;
            let call = self.find_secret_call(&value[range.clone()]);
            let Some(call) = call.or_else(|| is_whole_password.then(|| self.add_variable(value)))
            else {
                continue;
            };
            parts.extend((offset < range.start).then(|| quote_text(&value[offset..range.start])));
            parts.push(call);
            offset = range.end;
        }
        parts.extend((0 < offset && offset < value.len()).then(|| quote_text(&value[offset..])));
        if parts.len() > 1 { Some(format!("({})", parts.join(" + "))) } else { parts.pop() }
    }

    /// Returns the call that reads `password`, which gets a new variable unless one holds it.
    pub fn build_secret_call(&mut self, password: &str) -> String {
        self.find_secret_call(password).unwrap_or_else(|| self.add_variable(password))
    }

    fn find_secret_call(&self, secret: &str) -> Option<String> {
        let new_variables = self.new_variables.iter().map(|(name, value)| (name, value));
        let mut variables = self.environment.iter().chain(new_variables);
        // A short password such as "root" may equal an unrelated variable.
        let (name, _) = variables.find(|(name, value)| {
            *value == secret
                && (secret.chars().count() >= MIN_PASSWORD_CHARS || is_secret_name(name))
        })?;
        Some(format!("secret({})", quote_text(name)))
    }

    /// Declares a variable for `value`, and returns the call that reads it.
    fn add_variable(&mut self, value: &str) -> String {
        let is_unused = |name: &String| {
            self.environment.get(name).is_none()
                && self.new_variables.iter().all(|(used_name, _)| used_name != name)
        };
        let name = std::iter::once("TEST_PASSWORD".to_owned())
            .chain((2..).map(|number| format!("TEST_PASSWORD_{number}")))
            .find(is_unused)
            .expect("the sequence of names is infinite");
        let call = format!("secret({})", quote_text(&name));
        self.new_variables.push((name, value.into()));
        call
    }
}

/// Whether the environment variable `name` is named like a credential.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_').to_uppercase();
    let last_word = name.rsplit('_').next().unwrap_or_default();
    // The short words also end unrelated ones, such as BYPASS.
    ["KEY", "PASS", "PIN"].contains(&last_word)
        || ["APIKEY", "CREDENTIALS", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "TOKEN"]
            .iter()
            .any(|suffix| last_word.ends_with(suffix))
}

pub fn quote_text(text: &str) -> String {
    Value::from(text).to_string()
}
