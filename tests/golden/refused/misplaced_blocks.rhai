import "../modules/has_test" as other;
fn declare_test() { test "in a function" { } }
test "outer" { test "inner" { } }
if true { before_each { } }
