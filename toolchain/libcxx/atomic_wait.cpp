// std::atomic's wait and notify, on futexes. libc++ has them for Linux alone, and otherwise polls.
// Objects share a few counters by address: a notification changes one, and wakes all who wait on it.
#include <atomic>
#include <limits.h>
#include <semaphore>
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

  void wait(int seen, uint64_t nanoseconds = UINT64_MAX) {
    pnacl_time timeout{int64_t(nanoseconds / 1'000'000'000), int64_t(nanoseconds % 1'000'000'000)};
    __atomic_add_fetch(&waiters, 1, __ATOMIC_SEQ_CST);
    __pnacl_futex_wait(&changes, seen, nanoseconds == UINT64_MAX ? nullptr : &timeout);
    __atomic_sub_fetch(&waiters, 1, __ATOMIC_SEQ_CST);
  }
};

// Objects of this one type are waited on by value. A futex is too narrow to hold it.
using Value = __cxx_contention_t;
using Word = const volatile __cxx_atomic_contention_t;

void wait_while(const volatile void *word, Value value, uint64_t nanoseconds = UINT64_MAX) {
  int seen = Counter::of(word).read();
  if (__cxx_atomic_load(static_cast<Word *>(word), memory_order_seq_cst) == value)
    Counter::of(word).wait(seen, nanoseconds);
}

} // namespace

Value __atomic_monitor_global(const void *object) noexcept { return Counter::of(object).read(); }
void __atomic_notify_one_global_table(const void *object) noexcept { Counter::of(object).notify(); }
void __atomic_notify_all_global_table(const void *object) noexcept { Counter::of(object).notify(); }
void __atomic_wait_global_table(const void *object, Value seen) noexcept { Counter::of(object).wait(seen); }

void __atomic_wait_global_table_with_timeout(const void *object, Value seen, uint64_t nanoseconds) noexcept {
  Counter::of(object).wait(seen, nanoseconds);
}

template <> void __atomic_notify_one_native<sizeof(Value)>(const void *word) noexcept { Counter::of(word).notify(); }
template <> void __atomic_notify_all_native<sizeof(Value)>(const void *word) noexcept { Counter::of(word).notify(); }

template <> void __atomic_wait_native<sizeof(Value)>(const void *word, const void *value) noexcept {
  wait_while(word, *static_cast<const Value *>(value));
}

template <>
void __atomic_wait_native_with_timeout<sizeof(Value)>(const void *word, const void *value, uint64_t nanoseconds) noexcept {
  wait_while(word, *static_cast<const Value *>(value), nanoseconds);
}

// Objects compiled with the headers of libc++ 19 call these.
void __cxx_atomic_notify_one(const volatile void *object) noexcept { Counter::of(object).notify(); }
void __cxx_atomic_notify_all(const volatile void *object) noexcept { Counter::of(object).notify(); }
Value __libcpp_atomic_monitor(const volatile void *object) noexcept { return Counter::of(object).read(); }
void __libcpp_atomic_wait(const volatile void *object, Value seen) noexcept { Counter::of(object).wait(seen); }

void __cxx_atomic_notify_one(Word *word) noexcept { Counter::of(word).notify(); }
void __cxx_atomic_notify_all(Word *word) noexcept { Counter::of(word).notify(); }
Value __libcpp_atomic_monitor(Word *word) noexcept { return __cxx_atomic_load(word, memory_order_seq_cst); }
void __libcpp_atomic_wait(Word *word, Value value) noexcept { wait_while(word, value); }

_LIBCPP_END_NAMESPACE_STD
