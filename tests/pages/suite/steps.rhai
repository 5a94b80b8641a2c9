options(#{ find_timeout: 0, assert_timeout: 0 });
before_each { open("../colors.html"); }

describe "with cleanup" {
    after_each { find("Yellow button").click(); }
    test "fails late" {
        find("Lime button").click();
        assert("'Now lime' is visible");
        find("Blue button").click();
        assert("'Now purple' is visible");
    }
}

test "fails softly" {
    step("check the colors", || {
        find("Lime button").click();
        assert("'Now purple' is visible", #{ soft: true });
        find("Blue button").click();
    });
    assert_eq(1, 2, #{ soft: true });
    find("Yellow button").click();
}

test "misses an element" {
    assert(!find("'Help' button").found());
    find("'Pay now' button").click();
}

test "never checks an element" {
    let button = find("'Pay now' button");
    find("Blue button").click();
}

test "throws" {
    try { assert("'Now purple' is visible"); } catch { }
    find("Blue button").click();
    throw "Out of stock";
}

test "crashes the app" {
    find("Crash button").click();
    find("Blue button").click();
}

test "has a long line" {
    let first_padding_variable = "padding padding padding padding padding"; let second_padding_variable = "padding padding padding padding padding"; assert_eq("left", "right");
}

test "looks different" {
    if env("PAINT") != () { find("Blue button").click(); }
    assert_screenshot("home");
}

test "passes" { find("Lime button").click(); }
