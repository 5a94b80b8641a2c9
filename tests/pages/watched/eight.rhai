before_each { exec("echo run >> runs.log"); }
test "one" {
    wait(1);
    assert_eq("<b>left</b>", "right");
}
test "two" { print(2); }
test "three" { skip("not today"); }
test "four" { print(4); }
test "five" { print(5); }
test "six" { print(6); }
test "seven" { print(7); }
test "eight" { print(8); }
