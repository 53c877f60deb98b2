// Containers, strings, sorting and virtual calls. Nothing is thrown.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "work.h"

namespace {

struct Node {
  virtual ~Node() = default;
  virtual uint32_t value(const std::vector<uint32_t> &inputs) const = 0;
};

struct Input : Node {
  explicit Input(size_t index) : index(index) {}
  uint32_t value(const std::vector<uint32_t> &inputs) const override { return inputs.at(index); }
  size_t index;
};

template <class Operation> struct Binary : Node {
  Binary(std::unique_ptr<Node> left, std::unique_ptr<Node> right) : left(std::move(left)), right(std::move(right)) {}
  uint32_t value(const std::vector<uint32_t> &inputs) const override { return Operation()(left->value(inputs), right->value(inputs)); }
  std::unique_ptr<Node> left, right;
};

std::unique_ptr<Node> grow(int depth, uint32_t &state) {
  if (depth == 0) return std::make_unique<Input>(next_random(&state) % 8);
  auto left = grow(depth - 1, state);
  auto right = grow(depth - 1, state);
  if (next_random(&state) % 2) return std::make_unique<Binary<std::plus<uint32_t>>>(std::move(left), std::move(right));
  return std::make_unique<Binary<std::bit_xor<uint32_t>>>(std::move(left), std::move(right));
}

uint32_t index_words(const std::string &text) {
  std::unordered_map<std::string, std::vector<uint32_t>> places;
  for (size_t at = 0, end; (end = text.find(' ', at)) != text.npos; at = end + 1) places[text.substr(at, end - at)].push_back(at);
  std::map<std::string, uint32_t> counts;
  for (const auto &[word, list] : places) counts[word + ":" + std::to_string(list.front())] = list.size();
  std::vector<std::pair<uint32_t, std::string>> ranking;
  for (const auto &[word, count] : counts) ranking.emplace_back(count, word);
  std::sort(ranking.begin(), ranking.end());
  uint32_t sum = 0;
  for (const auto &[count, word] : ranking) sum = mix(sum, count + word.size());
  return sum;
}

} // namespace

uint32_t work(int scale) {
  std::string text(150000, ' ');
  fill_with_text(reinterpret_cast<unsigned char *>(text.data()), text.size());
  uint32_t state = 1, sum = 0;
  for (int round = 0; round < scale; round++) {
    sum = mix(sum, index_words(text));
    auto formula = grow(10, state);
    std::vector<uint32_t> inputs(8, round);
    for (int step = 0; step < 200; step++) inputs[step % 8] = formula->value(inputs) + step;
    sum = mix(sum, inputs[0]);
  }
  return sum;
}
