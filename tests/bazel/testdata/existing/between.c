#include <made/four.h>

int between(void) { return FOUR; }
