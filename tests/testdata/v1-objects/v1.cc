#include "v1.h"

#include <istream>
#include <ostream>
#include <stdexcept>

size_t v1_size_of_shared() { return sizeof(Shared); }

void v1_fill(Shared &shared, std::istream &in, std::ostream &out) {
  int number;
  for (std::string word; in >> number >> word;) {
    shared.hashed[word] += number;
    shared.sorted[number] = word;
    shared.list.push_back(word + " is long enough for the heap");
    shared.queue.push_front(shared.call(number));
  }
  shared.counted = std::make_shared<int>(7);
  out << 1.5 << ' ' << std::to_string(shared.hashed.size()) << std::endl;
  throw std::out_of_range("from the archive");
}

void v1_answer(std::atomic<int> &narrow, std::atomic<long long> &wide) {
  narrow.wait(0);
  wide.wait(0);
  narrow = wide = 2;
  narrow.notify_all();
  wide.notify_all();
}
