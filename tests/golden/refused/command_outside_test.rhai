exec("echo once");
test "a" { assert(true); }
