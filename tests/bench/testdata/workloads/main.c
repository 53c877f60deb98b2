#include <stdio.h>
#include <stdlib.h>

#include "work.h"

int main(int argc, char **argv) { return argc != 2 || printf("%lu\n", (unsigned long)work(atoi(argv[1]))) < 0; }
