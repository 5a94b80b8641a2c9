import "../modules/cycle_a" as a;
