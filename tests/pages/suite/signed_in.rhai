before_each {
    open("../colors.html");
    find("Password field").fill("correct horse");
}

test "times out" { find("'Pay now' button", #{ timeout: 2500 }).click(); }

test "waits" {
    wait(2500);
    js("paint('blue')");
    assert(false);
}
