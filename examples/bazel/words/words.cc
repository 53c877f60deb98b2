#include "words/words.h"

#include <algorithm>
#include <map>
#include <stdexcept>

std::string commonest_word(std::string_view text) {
  std::map<std::string_view, int> counts;
  for (size_t start = 0, end; start < text.size(); start = end + 1) {
    end = std::min(text.find(' ', start), text.size());
    if (end > start) counts[text.substr(start, end - start)]++;
  }
  if (counts.empty()) throw std::invalid_argument("no words");
  auto by_count = [](const auto &a, const auto &b) { return a.second < b.second; };
  return std::string(std::max_element(counts.begin(), counts.end(), by_count)->first);
}
