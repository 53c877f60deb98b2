#include "greeter.h"

#include <string>

int greeting_length(const char *name) { return static_cast<int>((std::string("hello, ") + name).size()); }
