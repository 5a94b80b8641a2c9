import "../modules/shapes" as shapes;

fn verify() { shapes::check(4); }
test "failure in a nested module" { verify(); }
test "a closure called by a module" {
    shapes::with_each([1], |number| assert(number > 1, "too small"));
}
