//! When a failed HTTP request to a model provider or a cloud is sent again.

use std::time::Duration;

use backon::ExponentialBuilder;
use reqwest::header::HeaderMap;

pub const RETRY_POLICY: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(400))
    .with_max_times(3)
    .with_jitter();

/// A response that requests a longer delay is not retried.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);

/// Returns the delay that `headers` request before a retry.
pub fn parse_retry_after(headers: &HeaderMap) -> Option<Duration> {
    let parse_header = |name| parse_delay(headers.get(name)?.to_str().ok()?);
    (parse_header("retry-after-ms").map(|delay_ms| delay_ms / 1000.0))
        .or_else(|| parse_header("retry-after"))
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
}

/// Returns the delay before the next attempt, or `None` to stop. `retry_after` is the server's
/// delay. `backoff` is that of [`RETRY_POLICY`], and is `None` after the last retry.
pub fn select_retry_delay(
    retry_after: Option<Duration>,
    backoff: Option<Duration>,
) -> Option<Duration> {
    Some(retry_after.unwrap_or(backoff?)).filter(|delay| *delay <= MAX_RETRY_AFTER)
}

/// Parses a number, or an HTTP date as the number of seconds from now.
fn parse_delay(header_value: &str) -> Option<f64> {
    header_value.trim().parse().ok().or_else(|| {
        let retry_time = jiff::fmt::rfc2822::parse(header_value).ok()?.timestamp();
        Some(jiff::Timestamp::now().duration_until(retry_time).as_secs_f64().max(0.0))
    })
}
