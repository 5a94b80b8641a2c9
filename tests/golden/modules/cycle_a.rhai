import "cycle_b" as b;
