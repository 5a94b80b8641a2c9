import "lib" as gitea;

before_all {
    let repo = gitea::create_repository(#{ "private": true });
    for user in ["ada", "bob"] {
        use_context(user);
        gitea::sign_in(user);
        assert("the page title contains 'Dashboard'");
        save_state(user);
    }
}

test "shares a private repository with a second user" {
    use_context("bob", #{ state: "bob" });
    open("/");
    find("Explore link").click();
    find("Search repos field").fill(repo).press("Enter");
    assert("'No matching results found' is visible");

    use_context("ada", #{ state: "ada" });
    open(`/ada/${repo}/settings`);
    find("Collaborators link").click();
    find("Search users field").fill("bob");
    defer(|| gitea::call_api("DELETE", `/repos/ada/${repo}/collaborators/bob`, #{}));
    find("Add Collaborator button").click();
    assert("bob is in the list of collaborators");
    find("dropdown in the row for bob").select("Read");

    use_context("bob");
    open(`/ada/${repo}`);
    assert("the README.md link is visible");
    assert("there is no Settings tab");
    assert("the Fork button is visible");

    use_context("ada");
    assert("bob is in the list of collaborators");
}
