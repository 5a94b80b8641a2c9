before_each { assert(false, "in before_each"); }
after_each { print("cleanup ran"); assert(false, "in after_each"); }
test "never starts" { print("never"); }
