// std::atomic's wait and notify, on futexes. libc++ has them for Linux alone, and otherwise polls.
// Objects share a few counters by address: a notification changes one, and wakes all who wait on it.
#include <atomic>
#include <limits.h>
#include <stdint.h>

extern "C" {
#include "services.h"
}

_LIBCPP_BEGIN_NAMESPACE_STD

namespace {

struct alignas(64) Counter {
  int changes, waiters;

  static Counter &of(const volatile void *object) {
    static Counter counters[64];
    return counters[reinterpret_cast<uintptr_t>(object) * 0x9e3779b1u >> 26];
  }

  int read() { return __atomic_load_n(&changes, __ATOMIC_SEQ_CST); }

  void notify() {
    __atomic_add_fetch(&changes, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&waiters, __ATOMIC_SEQ_CST))
      __pnacl_futex_wake(&changes, INT_MAX);
  }

  void wait(int seen) {
    __atomic_add_fetch(&waiters, 1, __ATOMIC_SEQ_CST);
    __pnacl_futex_wait(&changes, seen, nullptr);
    __atomic_sub_fetch(&waiters, 1, __ATOMIC_SEQ_CST);
  }
};

} // namespace

void __cxx_atomic_notify_one(const volatile void *object) noexcept { Counter::of(object).notify(); }
void __cxx_atomic_notify_all(const volatile void *object) noexcept { Counter::of(object).notify(); }
__cxx_contention_t __libcpp_atomic_monitor(const volatile void *object) noexcept { return Counter::of(object).read(); }
void __libcpp_atomic_wait(const volatile void *object, __cxx_contention_t seen) noexcept { Counter::of(object).wait(seen); }

// For objects of this one type, the headers monitor the object's own value.
using Word = const volatile __cxx_atomic_contention_t;

void __cxx_atomic_notify_one(Word *word) noexcept { Counter::of(word).notify(); }
void __cxx_atomic_notify_all(Word *word) noexcept { Counter::of(word).notify(); }
__cxx_contention_t __libcpp_atomic_monitor(Word *word) noexcept { return __cxx_atomic_load(word, memory_order_seq_cst); }

void __libcpp_atomic_wait(Word *word, __cxx_contention_t value) noexcept {
  int seen = Counter::of(word).read();
  if (__libcpp_atomic_monitor(word) == value)
    Counter::of(word).wait(seen);
}

_LIBCPP_END_NAMESPACE_STD
