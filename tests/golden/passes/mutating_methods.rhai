const PADDED = " a ";
assert_eq(PADDED.trim(), "a");
assert_eq(PADDED, " a ");
assert_eq("a-b".replace("-", "+").make_upper().crop(1), "+B");
assert_eq([3, 1, 2].sort().reverse(), [3, 2, 1]);
assert_eq([1, 3].sort(|a, b| b - a), [3, 1]);

let text = " in place ";
let read_text_variable = || text;
text.trim();
assert_eq([text, read_text_variable.call()], ["in place", "in place"]);
assert_eq(2, 2.0);
assert_eq([1, 2, 3].find(|number| number > 1), 2);
