fn find(locator) { locator }
find("Save");
