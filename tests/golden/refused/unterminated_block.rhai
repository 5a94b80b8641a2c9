test "open" {
    print(1);
