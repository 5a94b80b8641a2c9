//! Waits for conditions that an assertion cannot express.

/// Calls `condition` every 100 ms until it returns `true`. Fails after 10 seconds.
fn poll(condition) {
    poll(condition, #{});
}

/// Like `poll(condition)`, with the options `timeout` (default 10000) and `interval` (default 100), in milliseconds.
fn poll(condition, options) {
    let settings = merge_options(options, #{ timeout: 10000, interval: 100 });
    let start_time = timestamp();
    while !condition.call() {
        assert(start_time.elapsed * 1000.0 < settings.timeout, `timed out after ${settings.timeout} ms waiting for the condition`);
        wait(settings.interval);
    }
}

/// Calls `action` until it does not throw, at most 3 times, and returns its value.
fn retry(action) {
    retry(action, #{});
}

/// Like `retry(action)`, with the options `tries` (default 3) and `interval` (default 250 milliseconds).
fn retry(action, options) {
    let settings = merge_options(options, #{ tries: 3, interval: 250 });
    for attempt in 1..settings.tries {
        try {
            return action.call();
        } catch (retry_error) {
            if type_of(retry_error) == "map" && retry_error.get("name") == "ScriptError" { throw; }
            wait(settings.interval);
        }
    }
    action.call()
}

/// Scrolls down until the locator `description` matches, and returns the element. Throws if it reaches
/// the end without a match.
fn scroll_until_found(description) {
    scroll_until_found(description, #{});
}

/// Like `scroll_until_found(description)`, with the options `direction` (default `"down"`), `amount` (pixels
/// per scroll, default 90% of the visible area), `within` (the element to scroll) and `max_scrolls` (default 1000).
fn scroll_until_found(description, options) {
    let settings = merge_options(options, #{ direction: "down", amount: (), within: (), max_scrolls: 1000 });
    let is_scoped = type_of(settings.within) != "()";
    let find_options = if is_scoped { #{ timeout: 0, within: settings.within } } else { #{ timeout: 0 } };
    let amount = if type_of(settings.amount) == "()" { #{ pages: 0.9 } } else { #{ amount: settings.amount } };
    let previous_snapshot = "";
    for scroll_count in 0..settings.max_scrolls {
        let element = find(description, find_options);
        if element.to_json().found { return element; }
        let snapshot = parse().to_string();
        if snapshot == previous_snapshot { break; }
        previous_snapshot = snapshot;
        if is_scoped { settings.within.scroll(settings.direction, amount); } else { scroll(settings.direction, amount); }
    }
    // An action on an element that was not found throws its locator error.
    find(description, find_options).scroll_into_view()
}

private fn merge_options(options, defaults) {
    for key in options.keys() {
        assert(key in defaults, `there is no option ${key}; valid options: ${defaults.keys()}`);
    }
    defaults + options
}
