import "cycle_a" as a;
