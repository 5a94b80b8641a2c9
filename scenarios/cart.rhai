import "lib/shop" as shop;

before_each { shop::sign_in(); }

test "adds and removes products @smoke" {
    shop::add_to_cart("Blue T-shirt");
    shop::add_to_cart("Coffee mug");
    find("Cart link").click();
    assert("the cart shows 2 items");
    assert("the total is $36.50");

    find("Remove button in the row for Blue T-shirt").click();
    assert("the cart shows 1 item");
    assert("'Blue T-shirt' is not visible");
}

test "cannot order an empty cart" {
    find("Cart link").click();
    assert("the Place order button is disabled");
}

// A loop over data declares one test per entry.
for search in [#{ query: "shirt", result_count: 3 }, #{ query: "mug", result_count: 1 }] {
    test `a search for ${search.query} finds ${search.result_count}` {
        find("Search field").fill(search.query);
        assert_eq(find_all("Add to cart button").len(), search.result_count);
    }
}
