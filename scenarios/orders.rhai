import "std/forms" as forms;
import "std/tables" as tables;
import "lib/shop" as shop;

shop::sign_in();
shop::add_to_cart("Canvas bag");
find("Cart link").click();

forms::fill(#{ "Address": "12 Station Street", "Delivery": "Express", "Gift wrap": true });
find("Place order button").click();
assert("'Thank you for your order' is visible");

assert("the table has 3 rows");
assert_eq(extract("Status cell in the row for #1002"), "Shipped");

let newest_order = tables::read("the table")[0];
assert_eq(newest_order, #{
    "Order": "#1003",
    "Address": "12 Station Street",
    "Delivery": "Express",
    "Status": "Placed",
    "Total": "$18.00",
});
