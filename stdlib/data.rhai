//! Generates test data that differs on every run. Do not use it in locators: a locator that changes
//! misses the cache.

/// Returns `prefix` with a random suffix, such as "Lamp-3f9a1c07be".
fn unique(prefix) {
    `${prefix}-${random_id()}`
}

/// Returns a unique email address at example.com.
fn email() {
    `${unique("test")}@example.com`
}

/// Returns today's date, such as "2025-09-04".
fn today() {
    days_from_now(0)
}

/// Returns the date `days` days from today, such as "2025-09-04". A negative value is in the past.
fn days_from_now(days) {
    days_from_now(days, "%Y-%m-%d")
}

/// Returns the date `days` days from today in a `strftime` format, such as "%d.%m.%Y".
fn days_from_now(days, format) {
    format_date(format, days)
}
