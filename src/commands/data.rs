//! Generated and decoded test data.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::context::CallContext;
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::secret::Secrets;

/// Returns ten random hexadecimal digits.
pub fn generate_random_id() -> Result<String> {
    let random =
        getrandom::u64().map_err(map_to_infrastructure_error("generate a random number"))?;
    Ok(format!("{:010x}", random >> 24))
}

/// Formats the time `day_offset` days from now, in the `timezone` option, with a `strftime` format.
pub fn format_date(context: &CallContext, format: &str, day_offset: i64) -> Result<String> {
    let try_format = || {
        let mut now = jiff::ZonedDateTime::now();
        if let Some(timezone) = &context.options().browser.timezone {
            now = now.in_tz(timezone)?;
        }
        let time = now.checked_add(jiff::Span::new().try_days(day_offset)?)?;
        jiff::fmt::strtime::format(format, &time)
    };
    try_format().map_err(|cause| Error::script(format!("Cannot format the date: {cause}.")))
}

/// Accepts both alphabets, white space and missing padding. What a secret decodes to is a secret.
pub fn decode_base64(text: &str, secrets: &Secrets) -> Result<String> {
    let symbols = text.split_whitespace().collect::<String>().replace('-', "+").replace('_', "/");
    let bytes = BASE64_STANDARD_NO_PAD
        .decode(symbols.trim_end_matches('='))
        .map_err(|_| Error::script("The `text` of `decode_base64` is not valid Base64."))?;
    let decoded = String::from_utf8(bytes)
        .map_err(|_| Error::script("The `text` of `decode_base64` does not encode UTF-8 text."))?;
    if secrets.is_present_in(text) && !secrets.is_present_in(&decoded) {
        secrets.add("decoded", &decoded);
    }
    Ok(decoded)
}
