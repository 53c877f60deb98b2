// C++'s run-time features. It prints what happens, and must print the same as a native build.
#include <coroutine>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <pthread.h>
#include <stdexcept>
#include <typeinfo>
#include <unistd.h>

extern "C" int call_from_c(void (*)(int), int);
void old_specifications();

struct Noisy {
  const char *name;
  explicit Noisy(const char *name) : name(name) { printf("+%s\n", name); }
  Noisy(const Noisy &) : Noisy("copy") {}
  ~Noisy() { printf("-%s, %d in flight\n", name, std::uncaught_exceptions()); }
};

struct Root {
  int root = 1;
  virtual ~Root() = default;
  virtual int id() const { return 10; }
};
struct Left : virtual Root {
  int left = 2;
  int plain(int x) const { return left + x; }
};
struct Right : virtual Root {
  int right = 3;
  int id() const override { return 30 + right; }
};
struct Both : Left, Right {
  Noisy member{"member"};
};

template <class T> [[gnu::noinline]] void raise(T value) {
  Noisy local("local");
  throw value;
}

static void catching() {
  try { throw Both(); } catch (int) { puts("wrong"); } catch (const Right &r) { printf("base %d %d\n", r.right, r.root); }
  try { throw Both(); } catch (Right copy) { printf("sliced %d\n", copy.right); }
  Both both;
  try { raise(&both); } catch (const Right *r) { printf("pointer %d\n", r == &both); }
  try { raise(nullptr); } catch (Left *l) { printf("null %d\n", !l); }
  try { raise(2.5); } catch (float) { puts("wrong"); } catch (double d) { printf("double %g\n", d); }
  try {
    try { raise(7); } catch (long) { puts("wrong"); }
  } catch (...) {
    try { throw; } catch (int &i) { printf("rethrown %d\n", i++); }
    try { throw; } catch (int i) { printf("changed to %d\n", i); }
  }
}

struct Fragile {
  Noisy first{"first"};
  explicit Fragile(int &left) try : first("element") { if (!left--) raise('c'); } catch (char) { puts("in the constructor"); }
};

struct CatchesWhileDying {
  ~CatchesWhileDying() {
    try { raise(1); } catch (int) { printf("inner caught, %d in flight\n", std::uncaught_exceptions()); }
  }
};

static int lazy(bool fail) {
  static int value = fail ? throw 0 : 42;
  return value;
}

static void unwinding() {
  int left = 2;
  try { delete[] new Fragile[3]{Fragile(left), Fragile(left), Fragile(left)}; } catch (char) { puts("array undone"); }
  try { CatchesWhileDying c; raise("outer"); } catch (const char *text) { puts(text); }
  try { lazy(true); } catch (int) { printf("second try %d\n", lazy(false)); }
  try { call_from_c([](int x) { raise(x); }, 5); } catch (int x) { printf("through C %d\n", x); }
  int keys[] = {2, 1};
  try { qsort(keys, 2, sizeof *keys, [](const void *, const void *) -> int { throw 6; }); } catch (int x) { printf("through qsort %d\n", x); }
  volatile size_t huge = ~size_t(0) / 2;
  try { printf("%p\n", operator new(huge)); } catch (const std::bad_alloc &) { printf("bad_alloc %d\n", !operator new(huge, std::nothrow)); }
  static jmp_buf target;
  if (!setjmp(target)) {
    try { call_from_c([](int) { longjmp(target, 1); }, 0); } catch (...) { puts("wrong"); }
  }
  old_specifications();
}

static void pointers_to_exceptions() {
  static std::exception_ptr saved;
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void *) -> void * {
    thread_local Noisy own("thread's own");
    try {
      try { throw std::out_of_range("cause"); } catch (...) { std::throw_with_nested(std::runtime_error("effect")); }
    } catch (...) { saved = std::current_exception(); }
    return nullptr;
  }, nullptr);
  pthread_join(thread, nullptr);
  try { std::rethrow_exception(saved); } catch (const std::exception &e) {
    try { std::rethrow_if_nested(e); } catch (const std::logic_error &cause) { printf("%s of %s\n", e.what(), cause.what()); }
  }
  saved = std::make_exception_ptr(Noisy("made"));
  try { std::rethrow_exception(saved); } catch (const Noisy &n) { puts(n.name); }
  saved = nullptr;
}

static void types() {
  Both both;
  Left only, *volatile left = &both, *volatile other = &only;
  printf("%d %d %s %d\n", dynamic_cast<Right *>(left)->right, !dynamic_cast<Right *>(other), typeid(*left).name(), left->id());
  try { (void)dynamic_cast<Both &>(*other); } catch (const std::bad_cast &) { puts("bad_cast"); }
  int (Both::*volatile virtual_member)() const = &Right::id, (Both::*volatile plain)(int) const = &Left::plain;
  int Both::*volatile field = &Right::right;
  printf("%d %d %d\n", (both.*virtual_member)(), (both.*plain)(5), both.*field);
  struct alignas(512) Wide { char c; } *volatile wide = new Wide;
  printf("aligned %d\n", reinterpret_cast<size_t>(wide) % 512 == 0);
  delete wide;
}

struct Numbers {
  struct promise_type {
    int value;
    std::exception_ptr failure;
    Numbers get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int v) { return value = v, std::suspend_always(); }
    void return_void() {}
    void unhandled_exception() { failure = std::current_exception(); }
  };
  std::coroutine_handle<promise_type> handle;
};

// Each turn hands over to the coroutine itself, which must not deepen the stack.
struct Turn : std::suspend_always {
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> self) { return live ? self : std::noop_coroutine(); }
  volatile bool live = true;
};

static Numbers squares(int turns) {
  Noisy frame("frame");
  for (int i = 1; i < 4; i++) co_yield i * i;
  while (turns--) co_await Turn();
  throw 99;
}

static void coroutines(int turns) {
  Numbers numbers = squares(turns);
  while (numbers.handle.resume(), !numbers.handle.done()) printf("%d\n", numbers.handle.promise().value);
  try { std::rethrow_exception(numbers.handle.promise().failure); } catch (int x) { printf("from the coroutine %d\n", x); }
  numbers.handle.destroy();
}

namespace outer {
template <class...> struct Box {};
namespace {
struct Hidden {};
} // namespace
} // namespace outer

static Noisy global("global");
[[gnu::init_priority(200)]] static Noisy early("early");

int main(int argc, char **argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  switch (argc > 1 ? argv[1][0] : 0) {
  case 'u': throw std::out_of_range("no such key");
  case 't': throw outer::Box<unsigned, const char *, Both>();
  case 'h': throw outer::Hidden();
  case 'n': try { []() noexcept { raise(1); }(); } catch (...) { puts("wrong"); }
  }
  thread_local Noisy own("main's own");
  static Noisy late("static");
  catching();
  unwinding();
  pointers_to_exceptions();
  types();
  coroutines(300000);
}
