wait("1s");
