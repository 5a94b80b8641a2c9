// A model runs each task once. Later runs replay it from replays/, without a model or an API key.
import "lib/shop" as shop;

shop::sign_in();

ai("Add the {colour} T-shirt to the cart", #{ vars: #{ colour: "green" } });
ai("Order what is in the cart, by express delivery to {address}", #{
    vars: #{ address: "12 Mill Lane" },
});

assert("the row for 12 Mill Lane contains '$26.00'");
