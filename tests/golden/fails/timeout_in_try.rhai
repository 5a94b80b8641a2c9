options(#{ test_timeout: 200 });
after_each { wait(1); print("cleanup ran"); }
test "try cannot catch a timeout" {
    try { [1].map(|_item| wait(5000)); } catch { print("never"); }
}
