for size in [1, 2] { test "buys" { assert(true); } }
