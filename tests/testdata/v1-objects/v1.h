// What v1.a offers. Release 0.1.0 compiled it, against musl 1.2.3 and libc++ 19, with
//   pnacl cc -Oz -c v1.c -o c.o && pnacl c++ -std=c++20 -Oz -c v1.cc -o cxx.o && pnacl ar rcs v1.a c.o cxx.o
#include <atomic>
#include <deque>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

extern "C" long long v1_size_after_writing(const char *path);

struct Shared {
  std::unordered_map<std::string, int> hashed;
  std::map<int, std::string> sorted;
  std::vector<std::string> list;
  std::deque<int> queue;
  std::shared_ptr<int> counted;
  std::function<int(int)> call;
};

size_t v1_size_of_shared();
void v1_fill(Shared &, std::istream &, std::ostream &);
void v1_answer(std::atomic<int> &narrow, std::atomic<long long> &wide);
