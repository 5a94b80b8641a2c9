assert_eq(#{ count: "0" }, #{ count: 0 });
