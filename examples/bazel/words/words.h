#ifndef WORDS_WORDS_H
#define WORDS_WORDS_H

#include <string>
#include <string_view>

// Returns the word that text has most often. Throws std::invalid_argument if it has none.
std::string commonest_word(std::string_view text);

#endif
