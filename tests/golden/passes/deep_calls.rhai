fn measure_depth(remaining) { if remaining == 1 { 1 } else { 1 + measure_depth(remaining - 1) } }
assert_eq(measure_depth(64), 64);

let items = [];
for index in 0..50000 { items.push(index); }
assert_eq(items.len(), 50000);
