#include <cstddef>

extern "C" int greeting_length(const char *name);
