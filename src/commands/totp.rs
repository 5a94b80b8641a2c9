//! Time-based one-time passwords (RFC 6238).

use hmac::{Hmac, KeyInit, Mac};
use url::Url;

use crate::error::{Error, Result};

/// Returns the code for `unix_seconds`. `secret` is a Base32 key, or an `otpauth://totp/` URL.
pub fn generate_totp(secret: &str, unix_seconds: u64) -> Result<String> {
    let url = Url::parse(secret.trim()).ok().filter(|url| url.scheme() == "otpauth");
    if url.as_ref().is_some_and(|url| url.host_str() != Some("totp")) {
        return Err(Error::script("The URL of `generate_totp` must start with otpauth://totp/."));
    }
    let get_parameter = |name: &str| {
        url.as_ref()?.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value)
    };
    let build_error = |name: &str, expected: &str| {
        Error::script(format!("The `{name}` in the URL of `generate_totp` must be {expected}."))
    };
    let get_number = |name, default: u32, range: std::ops::RangeInclusive<u32>| {
        let number = get_parameter(name).map_or(Some(default), |text| text.parse().ok());
        let expected = format!("from {} to {}", range.start(), range.end());
        number.filter(|number| range.contains(number)).ok_or_else(|| build_error(name, &expected))
    };
    let (digits, period) = (get_number("digits", 6, 6..=9)?, get_number("period", 30, 1..=86_400)?);
    let key = decode_key(get_parameter("secret").as_deref().unwrap_or(secret))?;
    let counter = unix_seconds / u64::from(period);
    let digest = match get_parameter("algorithm").map(|name| name.to_uppercase()).as_deref() {
        None | Some("SHA1") => sign_counter::<Hmac<sha1::Sha1>>(&key, counter),
        Some("SHA256") => sign_counter::<Hmac<sha2::Sha256>>(&key, counter),
        Some("SHA512") => sign_counter::<Hmac<sha2::Sha512>>(&key, counter),
        Some(_) => return Err(build_error("algorithm", "SHA1, SHA256 or SHA512")),
    };
    let offset = usize::from(digest[digest.len() - 1] & 0xf);
    let number =
        u32::from_be_bytes(std::array::from_fn(|index| digest[offset + index])) & 0x7fff_ffff;
    Ok(format!("{:0width$}", number % 10_u32.pow(digits), width = digits as usize))
}

/// Apps show keys in either case, in groups, and with or without padding.
fn decode_key(text: &str) -> Result<Vec<u8>> {
    let mut specification = data_encoding::BASE32_NOPAD.specification();
    specification.check_trailing_bits = false;
    specification.ignore.push_str(" \t\n-=");
    let encoding = specification.encoding().expect("the ignored characters are not symbols");
    let key = encoding.decode(text.to_uppercase().as_bytes()).ok().filter(|key| !key.is_empty());
    key.ok_or_else(|| {
        Error::script("The `secret` of `generate_totp` is not a Base32 key.")
            .with_help("Pass the key that the app shows, of letters and the digits 2 to 7, or its otpauth:// URL.")
    })
}

fn sign_counter<M: Mac + KeyInit>(key: &[u8], counter: u64) -> Vec<u8> {
    let mac = M::new_from_slice(key).expect("HMAC accepts a key of any length");
    mac.chain_update(counter.to_be_bytes()).finalize().into_bytes().to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The vectors of RFC 6238, appendix B.
    #[test]
    fn codes_match_the_specification() {
        for (algorithm, key_length, expected_codes) in [
            ("SHA1", 20, ["94287082", "07081804", "65353130"]),
            ("SHA256", 32, ["46119246", "68084774", "77737706"]),
            ("SHA512", 64, ["90693936", "25091201", "47863826"]),
        ] {
            let key = data_encoding::BASE32_NOPAD.encode(&b"1234567890".repeat(7)[..key_length]);
            let url = format!("otpauth://totp/a?secret={key}&digits=8&algorithm={algorithm}");
            let codes =
                [59, 1_111_111_109, 20_000_000_000].map(|time| generate_totp(&url, time).unwrap());
            assert_eq!(codes, expected_codes, "{algorithm}");
        }
        assert_eq!(generate_totp("gezd gnbv gy3t qojq gezd gnbv gy3t qojq", 59).unwrap(), "287082");
    }
}
