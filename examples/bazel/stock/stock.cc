#include "stock.h"

#include <cstdio>

int count_items(const std::string &path) {
  std::FILE *file = std::fopen(path.c_str(), "r");
  if (!file)
    return -1;
  int total = 0;
  for (int count; std::fscanf(file, "%*s %d", &count) == 1;)
    total += count;
  std::fclose(file);
  return total;
}
