/// Opens the profile, and enters `name`.
fn edit_profile(name) {
    open("/");
    find("Name field").fill(name);
}
