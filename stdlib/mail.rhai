//! Reads the mail that the app sends to a Mailpit server, which is at `MAILPIT_URL` or else at
//! `http://localhost:8025`.

/// Waits up to 10 seconds for an unread message to the address `recipient`, marks the newest one as read, and
/// returns it as `#{ from, to, subject, text, html }`.
fn wait_for_message(recipient) {
    wait_for_message(recipient, #{})
}

/// Like `wait_for_message(recipient)`, with the options `subject` (text that the subject contains), `timeout`
/// (default 10000 milliseconds) and `url` (of the Mailpit server).
fn wait_for_message(recipient, options) {
    let defaults = #{ subject: "", timeout: 10000, url: env("MAILPIT_URL", "http://localhost:8025") };
    for key in options.keys() {
        assert(key in defaults, `wait_for_message has no option ${key}; valid options: ${defaults.keys()}`);
    }
    let settings = defaults + options;
    if !settings.url.ends_with("/") { settings.url += "/"; }
    let start_time = timestamp();
    loop {
        // The search matches a part of an address, so its results are filtered again.
        for summary in call_api(settings, "search", #{ query: `is:unread addressed:"${recipient}"` }).messages {
            if recipient.to_lower() in list_recipients(summary) && summary.Subject.contains(settings.subject) {
                let message = call_api(settings, `message/${summary.ID}`, #{});
                let to = (message.To ?? []).map(|entry| entry.Address);
                return #{ from: message.From?.Address, to: to, subject: message.Subject, text: message.Text, html: message.HTML };
            }
        }
        if start_time.elapsed * 1000.0 >= settings.timeout { break; }
        wait(100);
    }
    let details = "";
    for summary in call_api(settings, "messages", #{ limit: 5 }).messages {
        details += `${"\n"}  to ${list_recipients(summary)}: "${summary.Subject}"${if summary.Read { " (read)" } else { "" }}`;
    }
    let subject = if settings.subject == "" { "" } else { ` with the subject "${settings.subject}"` };
    let mailbox = if details == "" { "the mailbox is empty" } else { `the newest messages are:${details}` };
    assert(false, `no unread message to ${recipient}${subject} arrived within ${settings.timeout} ms; ${mailbox}`);
}

/// Returns the distinct HTTP URLs that `message` links to: those of its HTML part, then those in its text part.
fn get_links(message) {
    let links = [];
    for link in list_html_links(message.html) + list_text_links(message.text) {
        if (link.starts_with("http://") || link.starts_with("https://")) && link !in links { links.push(link); }
    }
    links
}

private fn call_api(settings, path, query) {
    let response = http("GET", `${settings.url}api/v1/${path}`, #{ query: query });
    assert(
        response.status == 200 && type_of(response.json) == "map",
        `${settings.url} did not respond as a Mailpit server (status ${response.status}); set MAILPIT_URL`
    );
    response.json
}

private fn list_recipients(summary) {
    ((summary.To ?? []) + (summary.Cc ?? []) + (summary.Bcc ?? [])).map(|entry| entry.Address.to_lower())
}

private fn list_html_links(html) {
    let links = [];
    for tag in html.split("<") {
        if tag.len() < 2 || tag[0].to_lower() != 'a' || tag[1] !in " \t\r\n" { continue; }
        let index = tag.to_lower().index_of("href=");
        if index < 0 { continue; }
        let value = tag.sub_string(index + "href=".len());
        let link = if value[0] in "\"'" { value.split(value[0])[1] } else { value.split(">")[0].split()[0] };
        for entity in [["&#x3D;", "="], ["&#61;", "="], ["&#x2F;", "/"], ["&#43;", "+"], ["&#38;", "&"], ["&amp;", "&"]] {
            link.replace(entity[0], entity[1]);
        }
        link.trim();
        links.push(link);
    }
    links
}

private fn list_text_links(text) {
    let links = [];
    for word in text.split() {
        let index = word.index_of("http");
        if index < 0 { continue; }
        let link = word.sub_string(index);
        while link[-1] in ".,;:!?)]>\"'" { link.pop(); }
        links.push(link);
    }
    links
}
