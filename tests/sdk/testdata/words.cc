#include <cstdio>
#include <stdexcept>

int main() {
  try {
    throw std::runtime_error("no words");
  } catch (const std::exception &e) {
    std::printf("caught: %s\n", e.what());
  }
}
