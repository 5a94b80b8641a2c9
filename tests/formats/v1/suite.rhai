test "passes" { open("page.html"); find("Warm button").click(); }
test "fails" { open("page.html"); print("before the failure"); assert("'Saved' is visible", #{ timeout: 700 }); }
test "is skipped" { skip("not ready"); }
