import "lib/pages" as pages;

describe "profile" {
    test "saves a name" {
        pages::edit_profile(`Zoë ${1 + 1}`);
        find("Save changes button").click();
        assert("'Saved' is visible");
    }

    // The locator is misspelled, so that the run suggests another.
    test "has a typo" {
        pages::edit_profile("😀"); find("Save chnges button").click();
    }
}
