import "lib" as gitea;
import "std/data" as data;
import "std/tables" as tables;

before_each { let repo = gitea::create_repository(#{ issue_labels: "Default" }); }

test "rejects a wrong password, signs in and out @smoke" {
    open("/user/login");
    find("Username or Email Address field").fill("ada");
    find("Password field").fill("not-the-password");
    find("Remember This Device checkbox").check();
    find("Sign In button").click();
    assert("the error says 'Username or password is incorrect'");
    gitea::sign_in("ada");
    assert("the page title contains 'Dashboard'");
    assert("there is no Register link");
    find("Profile and Settings").click();
    assert("'Signed in as ada' is visible");
    find("Sign Out").click();
    assert("the Sign In link is visible");
}

test "creates, renames and deletes a repository" {
    gitea::sign_in("ada");
    let name = data::unique("new");
    find("plus icon in the header").click();
    find("first New Repository menu item").click();
    assert("the heading says 'New Repository'");
    find("Repository Name field").fill(name);
    find("Make repository private checkbox").check();
    find("Description field").fill("Made by a test");
    find("'Select a license file.'").select("MIT");
    find("Initialize Repository checkbox").check();
    find("Create Repository button").click();
    assert(`the URL ends with '/ada/${name}'`);
    assert("the Private badge is visible");
    assert("the file list contains 'LICENSE'");
    assert_eq(extract("the text directly under Description"), "Made by a test");
    find("Settings tab").click();
    find("Repository Name field").fill(name + "-2");
    find("Update Settings button under Basic Settings").click();
    assert("'settings have been updated' is visible");
    find("Delete This Repository button").click();
    assert("the dialog says 'Delete This Repository'");
    find("Repository Name field in the dialog").fill(name + "-2");
    find("Delete Repository button").click();
    assert("'The repository has been deleted.' is visible");
    assert(`'${name}-2' is not visible`);
}

test "files, labels, edits and closes an issue" {
    gitea::sign_in("ada");
    open(`/ada/${repo}`);
    find("second Issues link").click();
    find("New Issue button").click();
    find("Title field").fill("Crash on start");
    find("Leave a comment field").fill("It **always** crashes");
    find("Preview tab").click();
    assert("'It always crashes' is visible");
    find("Drop files or click here to upload").upload("../gitea/notes.txt");
    assert("'Remove file' is visible");
    find("Create Issue button").click();
    assert("the heading says 'Crash on start'");
    assert("'Open' is visible");
    assert("the notes.txt link is visible");
    assert("the Comment button is disabled");
    find("Labels").click();
    find("bug option").click();
    find("'Crash on start #1' heading").click();
    assert("'added the bug label' is visible");
    assert("the sidebar shows 'bug'");
    assert("'No Label' is not visible");
    find("Edit button").click();
    find("title field").fill("Crash on exit");
    find("Save button").click();
    assert("the heading says 'Crash on exit'");
    find("Leave a comment field").fill("Fixed in main");
    find("Close with Comment button").click();
    assert("the Reopen button is visible");
    assert("'Fixed in main' is visible");
}

test "searches and bulk-closes issues" {
    for issue_title in ["Crash on start", "Typo in docs", "Crash on save"] { gitea::call_api("POST", `/repos/ada/${repo}/issues`, #{ title: issue_title }); }
    gitea::sign_in("ada");
    open(`/ada/${repo}/issues`);
    assert("there are 3 issues");
    assert("the 'Issues 3' link is visible");
    assert("'Crash on save' is above 'Typo in docs'");
    find("Sort dropdown").select("Oldest");
    assert("'Crash on start' is above 'Crash on save'");
    find("checkbox next to Typo in docs").check();
    find("Close button").click();
    assert("'1 Closed' is visible");
    assert("'Typo in docs' is not visible");
    find("search box").fill("save").press("Enter");
    assert("'Crash on save' is visible");
    assert("'Crash on start' is not visible");
}

test "writes a file in the code editor and uploads another" {
    gitea::sign_in("ada");
    open(`/ada/${repo}`);
    find("Add File button").click();
    find("New File").click();
    find("Name your file field").fill("hello.txt");
    find("the code editor").fill("hello from monaco");
    assert("'hello from monaco' is visible");
    assert("'Commit directly to the main branch' is selected");
    find("Commit Changes button").click();
    assert("the URL ends with 'hello.txt'");
    assert("'hello from monaco' is visible");
    open(`/ada/${repo}/_upload/main/`);
    find("Drop files or click here to upload").upload("../gitea/notes.txt");
    assert("'Remove file' is visible");
    find("Commit Changes button").click();
    assert("the row for notes.txt says 'Upload files'");
    assert("the row for hello.txt says 'Add hello.txt'");
    find("notes.txt link").click();
    let path = download(|| find("download icon").click());
    assert(read_text(path).contains("release notes"));
}

test "adds, edits and deletes a label" {
    gitea::sign_in("ada");
    open(`/ada/${repo}/labels`);
    find("New Label button").click();
    find("Name field").fill("flaky");
    find("Color field").fill("#ff8800");
    find("Save button").click();
    assert("'8 labels' is visible");
    assert("the dialog is closed");
    find("Edit link in the row for flaky").click();
    assert("the Name field is 'flaky'");
    find("Description field").fill("Fails now and then");
    find("Save button").click();
    assert("the flaky row contains 'Fails now and then'");
    find("Delete link in the row for wontfix").click();
    find("Confirm button in the dialog").click();
    assert("'7 labels' is visible");
    assert("there is no row for 'wontfix'");
}

test "changes the profile and the theme, and lists users" {
    gitea::sign_in("ada");
    open("/user/settings");
    find("Full Name field").fill("Ada Lovelace");
    find("Biography field").fill("Writes tests");
    assert_eq(extract("Email Address"), "ada@example.com");
    find("Update Profile button").click();
    assert("'Your profile has been updated' is visible");
    assert("Full Name is 'Ada Lovelace'");
    assert("User visibility is Public");
    find("Appearance link").click();
    find("Theme dropdown").select("gitea-dark");
    find("Update Theme button").click();
    assert("'gitea-dark' is visible");
    find("Theme dropdown").select("gitea-auto"); find("Update Theme button").click();
    open("/-/admin/users");
    assert("the table has 2 rows");
    assert_eq(extract("bob's email address"), "bob@example.com");
    assert_eq(tables::column("the table", "Email Address"), ["ada@example.com", "bob@example.com"]);
    find("pencil icon in the row for bob").click();
    assert("the Is Administrator checkbox is not checked");
}
