// The cases that run.py times. Each round finds a key, clicks it and checks that the display changed.

fn run_rounds(round_count, check) {
    launch("galculator");
    for index in 0..round_count {
        let digits = "123456789".sub_string(0, (index + 1) % 10);
        step("round", || {
            find(if digits == "" { "AC button" } else { `"${digits[-1]}" button` }).click();
            check.call(if digits == "" { "0" } else { digits });
        });
    }
}

// The keys 0 and 1 have the same text as the display, so the assertion is scoped to the display.
fn find_display() { find("the topmost number") }

test "tdscript" {
    let display = ();
    run_rounds(100, |digits| {
        if display == () { display = find_display(); }
        assert(`'${digits}' is visible`, #{ within: display });
    });
}

test "tdscript, settled read" {
    run_rounds(10, |digits| assert_eq(find_display().text(), digits));
}

for peer in [["pyatspi", 100], ["dogtail-no-delay", 100], ["dogtail", 10]] {
    test peer[0] {
        launch("galculator");
        print(peer[0] + " " + exec(`/usr/bin/python3 peer.py "$@"`, #{ args: peer, silent: true }));
    }
}

for index in 0..10 {
    test `start ${index}` { use_desktop(); }
}

test "OCR" {
    launch("xterm -e sh -c 'seq -f \"Line %g of the build log is fine\" 20; exec cat'");
    assert("'Line 20' is visible");
    for index in 0..10 {
        type(`ready ${index + 10} `);
        step("changed line", || assert(`'ready ${index + 10}' is visible`));
        press("ctrl+u");
    }
}
