int right(void) { return 3; }
