open("page.html");
print(ai("Pick the {tone} color", #{ vars: #{ tone: "Warm" } }).tier);
assert("the Warm swatch image is visible");
