//! Finds the secrets that the text of a script mentions. It does not parse the script, so it works
//! despite syntax errors.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::redactor::Secrets;

/// A string literal or a variable.
const OPERAND: &str = r#"(?:"(?<literal>(?:[^"\\\n]|\\.)*)"|`(?<raw>[^`$]*)`|(?<variable>\w+))"#;
const PASSWORD: &str = "(?i:passw(?:or)?d|passphrase|passcode|pwd)";
const HEADER: &str = "(?i:bearer|authorization|api[-_]?key|-token)";

static SECRET_CALL: LazyLock<Regex> = LazyLock::new(|| compile_pattern(r"\bsecret\s*\(\s*"));
static DECLARATION: LazyLock<Regex> =
    LazyLock::new(|| compile_pattern(r"\b(?:let|const)\s+(?<name>\w+)\s*=\s*"));
/// Input to a password field, or the value of a variable or property that is named like a password
/// or like a header with a credential.
static PASSWORD_USE: LazyLock<Regex> = LazyLock::new(|| {
    let field = format!(r#"\b(?:find|css)\(\s*["`][^;\n]*?{PASSWORD}[^;]*?|{PASSWORD}\w*\s*"#);
    compile_pattern(&format!(
        r#"(?:(?:{field})\.(?:fill|type)\(|{PASSWORD}(?:\s*=|"?:)|{HEADER}"?:)\s*"#
    ))
});

fn compile_pattern(prefix: &str) -> Regex {
    Regex::new(&format!("(?-u){prefix}{OPERAND}")).expect("the pattern is valid")
}

/// Registers the value of each name that `source` passes to `secret`, and its password literals.
pub fn register_script_secrets<'a>(
    source: &str,
    get_variable: impl Fn(&str) -> Option<&'a str>,
    secrets: &Secrets,
) {
    // These checks keep a run without secrets from compiling the patterns.
    if source.contains("secret") {
        for name in find_operands(&SECRET_CALL, source) {
            get_variable(name).inspect(|value| secrets.add(name, value));
        }
    }
    let lowercase = source.to_ascii_lowercase();
    if [
        "passw",
        "passphrase",
        "passcode",
        "pwd",
        "bearer",
        "authorization",
        "key\":",
        "key:",
        "-token",
    ]
    .iter()
    .any(|word| lowercase.contains(word))
    {
        for literal in find_operands(&PASSWORD_USE, source) {
            secrets.add_password_literal(literal);
        }
    }
}

/// Returns the content of the literals that `pattern` matches. A variable stands for each literal
/// with which `source` declares it.
fn find_operands<'a>(pattern: &Regex, source: &'a str) -> Vec<&'a str> {
    let get_group = |captures: &Captures, name| source.get(captures.name(name)?.range());
    let get_literal =
        |captures: &Captures| get_group(captures, "literal").or(get_group(captures, "raw"));
    let (mut literals, mut variables) = (Vec::new(), Vec::new());
    for captures in pattern.captures_iter(source.as_bytes()) {
        literals.extend(get_literal(&captures));
        variables.extend(get_group(&captures, "variable"));
    }
    if !variables.is_empty() {
        let declarations = DECLARATION.captures_iter(source.as_bytes()).filter(|captures| {
            get_group(captures, "name").is_some_and(|name| variables.contains(&name))
        });
        literals.extend(declarations.filter_map(|captures| get_literal(&captures)));
    }
    literals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_in_literals_and_constants() {
        let source =
            r#"const NAME = "C"; secret("A"); secret( `B` ); secret(NAME); no_secret("D");"#;
        assert_eq!(find_operands(&SECRET_CALL, source), ["A", "B", "C"]);
    }

    #[test]
    fn only_literals_that_are_used_as_passwords_are_found() {
        let source = r#"test "password reset" { find("Email").fill("ada@example.com");
            let value = "fourth"; let user = #{ name: "ada", password: "first" };
            find("Password field", #{ timeout: 1 })
                .fill("sec\"ond"); password_field.type("third");
            css("[type=password]").fill(value); assert("'Password' is visible");
            http("GET", "/", #{ auth: #{ bearer: "fifth" }, headers: #{ "X-Api-Key": "sixth" } }); }"#;
        assert_eq!(
            find_operands(&PASSWORD_USE, source),
            ["first", r#"sec\"ond"#, "third", "fifth", "sixth", "fourth"]
        );
    }
}
