#include "words/words.h"

#include <cstdio>
#include <stdexcept>

int main() {
  if (commonest_word("one pexe one bundle five ISAs") != "one") return 1;
  try {
    commonest_word("  ");
  } catch (const std::logic_error &error) {
    std::printf("caught: %s\n", error.what());
    return 0;
  }
  return 1;
}
