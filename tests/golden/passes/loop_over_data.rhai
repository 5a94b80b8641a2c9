let total = 0;
let add = |amount| total += amount;

for (case, index) in [#{ name: "one", amount: 1 }, #{ name: "two", amount: 2 }] {
    let read = || case.amount;
    test `adds ${case.name}` {
        add.call(case.amount);
        // No state leaks from the other test.
        assert_eq([total, index + 1, read.call()], [case.amount, case.amount, case.amount]);
    }
}
