#include <parts.h>

int left(void) { return PRIVATE; }
