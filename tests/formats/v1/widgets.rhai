open("widgets.html");
print(ai("Enlarge it").tier);
