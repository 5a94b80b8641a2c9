assert(1 > 2, #{ soft: true });
assert_eq("a\nb\nc", "a\nB\nc", #{ soft: true });
print("continued");
