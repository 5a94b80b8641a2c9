//! Signs in and out with a standard login form.

/// Fills the login form on the current page, submits it with Enter and waits until the password field
/// is hidden. `user` goes into the first match of "Email field", "Username field", "User field" and
/// "Login field".
fn sign_in(user, password) {
    sign_in(user, password, #{});
}

/// Signs in with custom locators. `form` may contain the locators `user_field`, `password_field` and
/// `submit`, and `signed_in`, an assertion that is true after a successful sign-in.
fn sign_in(user, password, form) {
    for key in form.keys() {
        assert(key in ["user_field", "password_field", "submit", "signed_in"], `sign_in has no option ${key}`);
    }
    let password_locator = form.get("password_field") ?? "Password field";
    let password_field = find(password_locator);
    let user_field = if "user_field" in form { find(form.user_field) } else { find_default_user_field() };
    user_field.fill(user);
    password_field.fill(password);
    if "submit" in form { find(form.submit).click(); } else { password_field.press("Enter"); }
    assert(form.get("signed_in") ?? `the ${password_locator} is not visible`);
}

/// Signs in, then saves the storage state as `name`, for use with the `state` option.
fn sign_in_and_save(name, user, password) {
    sign_in(user, password);
    save_state(name);
}

/// Clicks "Sign out" or "Log out".
fn sign_out() {
    find("Sign out").click();
}

private fn find_default_user_field() {
    for locator in ["Email field", "Username field", "User field"] {
        let field = find(locator, #{ timeout: 0 });
        if field.found() { return field; }
    }
    find("Login field")
}
