#ifndef STOCK_H
#define STOCK_H

#include <string>

// Adds up a file whose lines are each a name and a count. Returns -1 if it cannot be read.
int count_items(const std::string &path);

#endif
