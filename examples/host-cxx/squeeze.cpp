// Compresses its standard input with zlib in a sandbox, and then with a library that has a bug.
#include <iostream>

#include "broken_sandbox.hpp"
#include "zlib_sandbox.hpp"

template <class Library> static void squeeze(const char *name, const std::string &text) try {
  Library library;
  uint32_t size = library.compressBound(text.size());
  std::vector<uint8_t> packed(size);
  if (library.compress(pnacl::inout(packed), pnacl::inout(size), pnacl::in(text), text.size()) != zlib_sandbox_Z_OK)
    std::cout << name << ": cannot compress\n";
  else
    std::cout << name << ": " << text.size() << " bytes became " << size << "\n";
} catch (const pnacl::error &e) {
  std::cout << name << ": " << e.what() << "\n" << e.backtrace() << "\n";
}

int main() {
  std::string text(std::istreambuf_iterator<char>(std::cin), {});
  squeeze<zlib_sandbox::library>("zlib", text);
  squeeze<broken_sandbox::library>("broken", text);
  squeeze<zlib_sandbox::library>("zlib again", text);
}
