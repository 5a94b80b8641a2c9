import "std/wait" as waiting;

fn call_api(method, path) { http(method, "/api/" + path, #{ headers: #{ Authorization: "token " + secret("PASSWORD") } }) }
fn open_lab() {
    open("/lab?reset&token=" + secret("PASSWORD"));
    assert("the Launcher tab is visible", #{ timeout: 20000 });
}

before_each {
    for session in call_api("GET", "sessions").json { call_api("DELETE", "sessions/" + session.id); }
    for terminal in call_api("GET", "terminals").json { call_api("DELETE", "terminals/" + terminal.name); }
    exec("cd $APP_DIRECTORY/jupyterlab && rm -rf root/* home/.jupyter/lab/user-settings/* home/.jupyter/lab/workspaces/* && echo 'hello world' > root/notes.txt && echo x > root/todo.txt");
}

test "rejects a wrong token and signs in @smoke" {
    open("/login");
    find("Password or token field").fill("not-the-token");
    find("Log in button").click();
    assert("the error says 'Invalid credentials'");
    find("Password or token field").fill(secret("PASSWORD")).press("Enter");
    assert("the page title contains 'JupyterLab'", #{ timeout: 20000 });
    assert("'notes.txt' is visible", #{ timeout: 10000 });
}

test "runs cells in a notebook and saves it" {
    open_lab();
    find("Python 3 card under Notebook").click();
    assert("the Untitled.ipynb tab is selected");
    assert("'Idle' is visible", #{ timeout: 10000 });
    find("the first cell").type("print(6*7)");
    find("Run this cell and advance button").click();
    assert("'42' is visible");
    assert_eq(css_all(".jp-Cell").len(), 2);
    type("1/0");
    press("shift+Enter");
    assert("'ZeroDivisionError' is visible");
    find("Cell type dropdown").select("Markdown");
    find("Save and create checkpoint button").click();
    assert("the dialog says 'Rename file'");
    find("the field in the dialog").fill("answer.ipynb");
    find("Rename and Save button").click();
    assert("the answer.ipynb tab is visible");
    assert("'Untitled.ipynb' is not visible");
    waiting::poll(|| call_api("GET", "contents/answer.ipynb").body.contains("print(6*7)"));
}

test "edits and searches a text file" {
    open_lab();
    find("notes.txt").double_click();
    assert("the editor contains 'hello world'");
    find("the editor").fill("one fish\ntwo fish");
    press("ctrl+f");
    find("Find field").fill("fish");
    assert("'1/2' is visible");
    find("File menu").click();
    find("Save Text").click();
    waiting::poll(|| call_api("GET", "contents/notes.txt").json.content == "one fish\ntwo fish");
    find("Close notes.txt").click();
    assert("the Launcher tab is selected");
}

test "creates a folder, renames, moves and deletes files" {
    open_lab();
    find("New Folder button").click();
    assert("the field is focused");
    type("archive\n");
    assert_eq(css_all(".jp-DirListing-item").len(), 3);
    find("todo.txt").drag_to(find("archive"));
    assert("'todo.txt' is not visible");
    find("notes.txt").right_click();
    find("Rename menu item").click();
    type("diary\n");
    find("diary.txt").right_click();
    find("Move to Trash").click();
    assert("the dialog says 'diary.txt'");
    find("the red button").click();
    assert("there is no row for 'diary.txt'");
    find("archive").double_click();
    assert("'todo.txt' is visible");
}

test "uploads, filters and downloads a file" {
    open_lab();
    find("Upload Files button").upload("fruit.csv");
    assert("'fruit.csv' is visible");
    find("Toggle File Filter button").click();
    find("Filter files by name field").fill("fruit");
    assert("'notes.txt' is not visible", #{ within: css(".jp-DirListing") });
    css(".jp-DirListing").find("fruit.csv").right_click();
    let path = download(|| find("Download").click());
    assert(read_text(path).contains("pear,5"));
    assert("the fruit.csv tab is selected");
    assert("the Delimiter dropdown shows ','");
    assert("'apple' is visible");
}

test "changes the theme and a setting" {
    open_lab();
    find("Settings menu").click();
    assert("Autosave Documents is checked");
    find("Theme").hover();
    find("JupyterLab Dark").click();
    waiting::poll(|| js("document.body.dataset.jpThemeName") == "JupyterLab Dark");
    find("Settings menu").click();
    find("Settings Editor").click();
    find("Search settings field").fill("cell toolbar");
    find("Show cell toolbar checkbox").uncheck();
    assert("the Restore to Defaults button is visible");
}

test "opens a terminal from the command palette" {
    open_lab();
    press("ctrl+shift+c");
    find("search box").type("new term");
    find("New Terminal option").click();
    assert("the Terminal 1 tab is visible");
    find("the terminal").type("echo $((6*7)) | tee out.txt\n");
    assert("'42' is visible");
    find("Running Terminals and Kernels tab").click();
    assert("the Shut Down All button is visible");
}
