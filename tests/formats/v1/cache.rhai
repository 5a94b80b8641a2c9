open("page.html");
assert("the palette looks tidy");
find("the color of a sunset").click();
assert("the Warm swatch image is visible");
