#include <cstdio>

#include "stock.h"

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) std::printf("%s: %d items\n", argv[i], count_items(argv[i]));
}
