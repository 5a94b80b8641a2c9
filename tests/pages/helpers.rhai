// Returns the name of the color near the bottom of the image that matches `selector`.
fn get_color(selector) {
    js(`async selector => {
        const image = document.querySelector(selector);
        await image.decode().catch(() => {});
        const context = new OffscreenCanvas(1, 1).getContext("2d");
        if (image.naturalWidth && image.checkVisibility()) context.drawImage(image, -200, -280);
        const channels = [...context.getImageData(0, 0, 1, 1).data].slice(0, 3).map(value => Number(value > 128));
        return { "100": "red", "010": "lime", "001": "blue", "110": "yellow" }[channels.join("")] ?? "other";
    }`, selector)
}

// Calls `read` until it returns `expected`.
fn wait_for_value(read, expected) {
    for attempt in 0..300 {
        if read.call() == expected { return; }
        wait(50);
    }
    assert_eq(read.call(), expected);
}

fn assert_screen(color, caption) {
    let read_screen = || {
        let actual = js("document.querySelector('#caption').textContent");
        [if actual.contains(caption) { caption } else { actual }, get_color("img.screen")]
    };
    wait_for_value(read_screen, [caption, color]);
}

fn assert_contains(selector, expected) {
    let actual = css(selector).text();
    assert(actual.contains(expected), `${selector} has no "${expected}": ${actual}`);
}

// `number` starts at 1.
fn select_step(number) {
    css(`#steps li:nth-child(${number}) summary`).click();
}

// Returns "action: state" for each step.
fn list_steps() {
    js(`[...document.querySelectorAll("#steps summary")].map(row =>
        row.querySelector("b").textContent + ": " + row.querySelector(".mark").ariaLabel)`)
}

// Returns "name: status" for each test in the list.
fn list_tests() {
    js(`[...document.querySelectorAll("nav a")].map(row =>
        row.querySelector(".name").textContent + ": " + row.querySelector(".mark").ariaLabel)`)
}

// Whether all of the element is in the viewport, and no other element covers its center.
fn is_in_view(selector) {
    css(selector).js(`element => {
        const boxes = [...element.getClientRects()];
        return boxes.every(({ left, top, right, bottom }) =>
            left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight
                && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2)));
    }`)
}
