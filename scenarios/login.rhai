before_each {
    open("/");
    find("Email field").fill("ada@example.com");
}

test "signs in and out @smoke" {
    find("Password field").fill("open sesame");
    find("Sign in button").click();
    assert("the heading says 'Products'");

    find("Sign out button").click();
    assert("the Sign in button is visible");
}

test "rejects a wrong password" {
    find("Password field").fill("let me in");
    press("Enter");
    assert("'Wrong email or password' is visible");
    assert("the Sign out button is not visible");
}
