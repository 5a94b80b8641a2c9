//! Converts cookies between BiDi's format and that of a saved state file.

use serde_json::{Map, Value, json};

use super::commands::Cookie;

/// The values of `sameSite` in a saved state. BiDi has them in lowercase.
const SAME_SITE_VALUES: [&str; 3] = ["Strict", "Lax", "None"];

/// Without a partition, the browser would use the cookies of every user context.
pub fn build_partition(user_context: &str) -> Value {
    json!({ "type": "storageKey", "userContext": user_context })
}

pub fn to_stored_cookie(cookie: Cookie) -> Value {
    let Cookie { name, value, domain, path, expiry, http_only, secure, same_site } = cookie;
    let mut stored = json!({
        "name": name,
        "value": value.into_text(),
        "domain": domain,
        "path": path,
        "expires": expiry.map_or(json!(-1), Value::from),
        "httpOnly": http_only,
        "secure": secure,
        "session": expiry.is_none(),
    });
    if let Some(value) = SAME_SITE_VALUES.iter().find(|name| name.eq_ignore_ascii_case(&same_site))
    {
        stored["sameSite"] = (*value).into();
    }
    stored
}

pub fn from_stored_cookie(stored: &Value) -> Value {
    let expiry = stored["expires"].as_f64().filter(|_| stored["session"] != true);
    let converted = [
        ("value", json!({ "type": "string", "value": stored["value"] })),
        ("expiry", expiry.filter(|seconds| *seconds > 0.0).map(|seconds| seconds as u64).into()),
        ("sameSite", stored["sameSite"].as_str().map(str::to_lowercase).into()),
    ];
    let copied =
        ["name", "domain", "path", "httpOnly", "secure"].map(|key| (key, stored[key].clone()));
    let fields = copied.into_iter().chain(converted).filter(|(_, value)| !value.is_null());
    fields.map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>().into()
}
