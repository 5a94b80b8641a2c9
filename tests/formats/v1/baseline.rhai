open("page.html");
assert_screenshot("palette");
