#include <stdio.h>

int main(void) { printf("%d-bit hello\n", (int)sizeof(void *) * 8); }
