// Solves MiniWoB++ tasks with natural-language locators only. Run it with scripts/miniwob.
import "episode" as wob;

fn click_submit() { find("Submit button").click(); }

fn submit_answer(text) {
    find("text field").fill(text);
    click_submit();
}

fn check_all(task) {
    let names = wob::get_text_between(task, "Select ", " and click");
    if names != "nothing" {
        for name in names.split(", ") { find(`"${name}" checkbox`).check(); }
    }
    click_submit();
}

fn click_named_button(task) {
    let name = wob::get_quoted_text(task, 0);
    find_all(`"${name}" buttons`).filter(|button| button.text() == name)[0].click();
}

fn search_tabs(task) {
    for tab in find_all("tabs") {
        tab.click();
        if wob::click_word(wob::get_quoted_text(task, 0)) { return; }
    }
}

fn log_in(task) {
    find("Username field").fill(wob::get_quoted_text(task, 0));
    find("Password field").fill(wob::get_quoted_text(task, 1));
    find("Login button").click();
}

fn expand_and_submit(task) {
    find("first tab").click();
    click_submit();
}

fn select_completion(task) {
    find("Tags field").type(wob::get_quoted_text(task, 0));
    let suffix = if task.contains("ends with") { wob::get_quoted_text(task, 1) } else { "" };
    find("first item in the list");
    find_all("items in the list").filter(|item| item.text().ends_with(suffix))[0].click();
    click_submit();
}

fn pick_date(task) {
    let date = wob::get_text_between(task, "Select ", " as").split("/").map(|part| parse_int(part));
    find("Date field").click();
    for month in date[0]..12 { find("Prev link").click(); }
    find(`"${date[1]}" link`).click();
    click_submit();
}

fn build_email_locator(task) { `the email from "${wob::get_text_between(task, " by ", " and ")}"` }

fn reply_to_email(task) {
    find(build_email_locator(task)).click();
    find("Reply").click();
    find("text area").fill(wob::get_quoted_text(task, 0));
    find("send reply icon").click();
}

fn forward_email(task) {
    find(build_email_locator(task)).click();
    find("Forward").click();
    find("to field").fill(wob::get_text_between(task, "email to ", "."));
    find("send forward icon").click();
}

fn click_in_email(task) {
    find(`${wob::get_text_between(task, "click the ", " icon")} icon in ${build_email_locator(task)}`).click();
}

fn handle_email(task) {
    if task.contains("reply") { reply_to_email(task) }
    else if task.contains("forward") { forward_email(task) }
    else { click_in_email(task) }
}

fn search_movies(task) {
    find("Genre field").fill(wob::get_text_between(task, "for ", " movies"));
    find("Director field").fill(wob::get_text_between(task, "by ", " from"));
    find("Year field").fill(wob::get_text_between(task, "year ", "."));
    click_submit();
}

const SOLVERS = #{
    "choose-date": Fn("pick_date"),
    "choose-date-easy": Fn("pick_date"),
    "choose-date-medium": Fn("pick_date"),
    "choose-date-nodelay": Fn("pick_date"),
    "choose-list": |task| {
        find("dropdown").select(wob::get_text_between(task, "Select ", " from the"));
        click_submit();
    },
    "click-button": Fn("click_named_button"),
    "click-button-sequence": |task| {
        find("ONE button").press("Enter");
        find("TWO button").press("Enter");
    },
    "click-checkboxes": Fn("check_all"),
    "click-checkboxes-large": Fn("check_all"),
    "click-checkboxes-transfer": Fn("check_all"),
    "click-collapsible": Fn("expand_and_submit"),
    "click-collapsible-nodelay": Fn("expand_and_submit"),
    "click-dialog": |task| find("Close button in the dialog").click(),
    "click-dialog-2": |task| {
        let name = wob::get_quoted_text(task, 0);
        find(`${if name == "x" { "Close" } else { name }} button in the dialog`).click();
    },
    "click-link": |task| wob::click_word(wob::get_quoted_text(task, 0)),
    "click-option": |task| {
        find(`"${wob::get_text_between(task, "Select ", " and click")}" radio button`).check();
        click_submit();
    },
    "click-scroll-list": |task| {
        find("list box").select(wob::get_text_between(task, "Select ", " from the").split(", "));
        click_submit();
    },
    "click-tab": |task| find(`"${wob::get_text_between(task, "on ", ".")}" tab`).click(),
    "click-tab-2": Fn("search_tabs"),
    "click-tab-2-hard": Fn("search_tabs"),
    "click-test": |task| find("the button").click(),
    "click-test-2": |task| find("ONE button").press("Enter"),
    "click-test-transfer": |task| find(`${wob::get_text_between(task, "button ", ".")} button`).press("Enter"),
    "copy-paste": |task| {
        find("the empty field").fill(find("text area").value());
        click_submit();
    },
    "copy-paste-2": |task| {
        find("last field").fill(find(wob::get_text_between(task, "from the ", " below")).value());
        click_submit();
    },
    "email-inbox": Fn("handle_email"),
    "enter-date": |task| {
        let date = wob::get_text_between(task, "Enter ", " as").split("/");
        submit_answer(`${date[2]}-${date[0]}-${date[1]}`);
    },
    "enter-password": |task| {
        find("Password field").fill(wob::get_quoted_text(task, 0));
        find("Verify password field").fill(wob::get_quoted_text(task, 0));
        click_submit();
    },
    "enter-text": |task| submit_answer(wob::get_quoted_text(task, 0)),
    "enter-text-2": |task| {
        let text = wob::get_quoted_text(task, 0);
        submit_answer(if task.contains("upper") { text.to_upper() } else { text.to_lower() });
    },
    "enter-text-dynamic": |task| submit_answer(wob::get_quoted_text(task, 0)),
    "enter-time": |task| {
        let time = wob::get_text_between(task, "Enter ", " ").split(":");
        let hour = parse_int(time[0]) % 12 + if task.contains("PM") { 12 } else { 0 };
        submit_answer(`${hour / 10}${hour % 10}:${time[1]}`);
    },
    "focus-text": |task| find("the textbox").click(),
    "focus-text-2": |task| find(`${wob::get_text_between(task, "the ", " input")} textbox`).click(),
    "form-sequence-2": |task| {
        find(wob::get_text_between(task, "Check ", " and")).check();
        find(wob::get_text_between(task, "into ", ".")).fill(wob::get_quoted_text(task, 0));
        click_submit();
    },
    "guess-number": |task| {
        for guess in 0..10 {
            submit_answer(`${guess}`);
            if wob::is_done() { return; }
        }
    },
    "login-user": Fn("log_in"),
    "multi-orderings": Fn("search_movies"),
    "read-table": |task| submit_answer(extract(`"${wob::get_text_between(task, "value of ", " into")}" in the table`)),
    "scroll-text": |task| {
        let words = find("text area").value().split();
        find("second field").fill(words[-1].split(".")[0]);
        click_submit();
    },
    "simple-arithmetic": |task| {
        let terms = find("text left of the field").text().split();
        let left = parse_int(terms[0]);
        let right = parse_int(terms[2]);
        submit_answer(`${switch terms[1] { "+" => left + right, "-" => left - right, _ => left * right }}`);
    },
    "unicode-test": Fn("click_named_button"),
    "use-autocomplete": Fn("select_completion"),
    "use-autocomplete-nodelay": Fn("select_completion"),
    "use-spinner": |task| {
        let steps = parse_int(wob::get_text_between(task, "Select ", " with"));
        let arrow = find(`${if steps > 0 { "first" } else { "second" }} button`);
        for step in 0..steps.abs() { arrow.click(); }
        click_submit();
    },
};

for name in SOLVERS.keys() {
    test name {
        for seed in 1..=10 {
            SOLVERS[name].call(wob::start_episode(name, seed));
            wob::assert_solved();
        }
    }
}
