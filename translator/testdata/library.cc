// A library that draws in reference counts, locks, exceptions and the formatting of numbers.
#include <cassert>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>

static std::mutex lock;
static std::shared_ptr<std::string> last;

extern "C" int describe(double x) {
  std::lock_guard<std::mutex> held(lock);
  std::weak_ptr<std::string> before = last;
  try {
    if (x < 0) throw std::range_error(std::to_string(x));
    last = std::make_shared<std::string>(std::to_string(x));
  } catch (const std::exception &e) {
    last = std::make_shared<std::string>(e.what());
  }
  return last->size() + before.expired();
}

extern "C" void insist(int x) { assert(x); }
