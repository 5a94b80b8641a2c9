/// A doc comment is allowed above a block.
test "sees the hooks below it" {
    print(`test sees ${greeting} and ${LATE}`);
    let count = 0;
    let increment = || count += prepared;
    increment.call();
    assert_eq(count, 2);
    let outcome = "from the test";
    return;
    print("never");
}

before_each {
    let greeting = "hello";
    let prepared = 2;
    if prepared == 2 { return; }
    print("never");
}
after_each { print(`after_each sees ${outcome}`); }
const LATE = "a later constant";
