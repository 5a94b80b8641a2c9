// One MiniWoB++ episode. JavaScript only sets the seed and reads the task and the reward.

fn start_episode(task, seed) {
    open(`/miniwob/${task}.html`);
    js("seed => { Math.seedrandom(seed); }", `${seed}`);
    find("'START'").click();
    js("document.querySelector('#query').textContent.replace(/\\s+/g, ' ').trim()")
}

fn assert_solved() {
    assert("'START' is visible");
    assert_eq(js("WOB_RAW_REWARD_GLOBAL"), 1);
}

// Returns the substring of `task` between `prefix` and `suffix`.
fn get_text_between(task, prefix, suffix) {
    let rest = task.split(prefix, 2)[1];
    rest.split(suffix)[0]
}

// Returns the quoted string at the zero-based `index` in `task`.
fn get_quoted_text(task, index) {
    task.split("\"")[index * 2 + 1]
}

fn is_done() { js("WOB_DONE_GLOBAL") }

// Clicks the visible link whose text is exactly `word`. Returns whether there was one.
fn click_word(word) {
    try {
        for link in find_all(`"${word}" links`) {
            if link.text() == word { link.click(); return true; }
        }
    } catch (error) {
        // The page has a canvas, so the local resolver cannot prove that an element is absent.
        if error.name != "ModelRequiredError" { throw error; }
    }
    false
}
