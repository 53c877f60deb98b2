// Runs its tests in the host's process, or with the argument "separate" in another.
#include <array>
#include <atomic>

#include "check.h"
#include "shapes.h"

#include "other_sandbox.hpp"
#include "shapes_sandbox.hpp"

namespace ss = shapes_sandbox;

static bool separate;

static ss::library start(pnacl::options options = {}) {
  options.separate_process = separate;
  return ss::library({[](int32_t x) { return 2 * x; }}, options);
}

template <class Work> static pnacl::error failure(pnacl_code code, Work work) {
  try {
    work();
  } catch (const pnacl::error &e) {
    if (e.code() == code) return e;
    fprintf(stderr, "want %d, got %d: %s\n", code, e.code(), e.what());
  }
  _Exit(1);
}

static void test_values() {
  ss::library s = start();
  CHECK(s.add(2, 3) == 5 && s.is_green(shapes_sandbox_GREEN) && s.through_import(4) == 8 && s.counter().load() == 40);
  CHECK(s.moved({3, 1.5, 9}, {2}).x == 3.5 && s.half({3}).only == 1.5f);
  CHECK((s.measure)("four") == 4 && (s.measure)(std::string("three")) == 5 && s.greeting().string() == "hello");
  std::string text = "abc";
  s.upper(pnacl::inout(text), 2);
  CHECK(text == "ABc");
  char line[32];
  s.format(pnacl::inout(line), sizeof line, "%d %g %s %s %lld", -1, 2.5f, "x", s.greeting(), 1ll << 33);
  CHECK(!strcmp(line, "-1 2.5 x hello 8589934592"));
  CHECK(s.sum_flags(pnacl::in(ss::flags{5, -100, 3, 1ull << 39}), {1, 1000}, {0}) >> 39 == 1);
  CHECK(other_sandbox::library().add(1, 2) == 103);
}

static void test_memory() {
  ss::library s = start(), t = start();
  pnacl::ptr<ss::node> node;
  s.make_node("first", pnacl::out(node));
  CHECK(s.at(node.load().name).string() == "first" && node.field(&ss::node::next).load() == node);
  CHECK(s.call(node.field(&ss::node::visit).load(), 6, nullptr) == -6);
  auto name = s.copy_string("second");
  node.field(&ss::node::name).store(name);
  node.field(&ss::node::size).store(6);
  CHECK(s.at(node.load().name).string() == "second" && node.load().size == 6);
  failure(PNACL_ERROR_FOREIGN_POINTER, [&] { node.field(&ss::node::name).store(t.greeting()); });
  failure(PNACL_ERROR_FOREIGN_POINTER, [&] { (t.measure)(name); });

  auto numbers = s.copy(std::vector<int32_t>{1, 2, 3});
  numbers.subspan(1, 2).write(std::array<int32_t, 1>{7});
  numbers.access([](int32_t *p, size_t count) { p[count - 1]++; });
  CHECK((numbers.read() == std::vector<int32_t>{1, 7, 4}) && numbers.at(1).load() == 7);
  failure(PNACL_ERROR_BAD_POINTER, [&] { numbers.at(3); });
  failure(PNACL_ERROR_BAD_POINTER, [&] { numbers.write(std::vector<int32_t>(4)); });
  failure(PNACL_ERROR_BAD_POINTER, [&] { name.cast<double>().first(SIZE_MAX / 4).read(); });
  failure(PNACL_ERROR_BAD_POINTER, [&] { (node + (1 << 29)).load(); });
  failure(PNACL_ERROR_MISUSE, [&] { numbers.access([&](int32_t *, size_t) { s.close(); }); });

  ss::point stale;
  memset(&stale, 0xff, sizeof stale);
  auto point = s.alloc<ss::point>();
  point.store(stale);
  CHECK(point.cast<uint8_t>().first(2).read() == (std::vector<uint8_t>{0xff, 0}) && (s.copy(stale).cast<uint8_t>() + 1).load() == 0);
  s.close();
  failure(PNACL_ERROR_CLOSED, [&] { node.load(); });
}

struct mine { int number; };

static void test_callbacks() {
  ss::library s = start();
  auto alive = std::make_shared<int>(5);
  CHECK(s.visit([alive](int32_t x, pnacl::ptr<void>) { return x * *alive; }, 2, nullptr) == 11);
  CHECK(alive.use_count() == 1);
  CHECK(s.protect([&](auto, auto) { return s.raise_error(17), 0; }) == 17);
  CHECK(s.catching([&](auto, auto) { return s.throw_error(23), 0; }) == 23);
  CHECK(s.transform([](ss::point p, pnacl::ptr<const char> text) { return p.x += static_cast<double>(text.string().size()), p; }, {1, 2, 3}).x == 5);
  auto kept = s.callback<ss::visitor>([alive](int32_t x, auto) { return x; }).release();
  CHECK(s.in_threads(kept, 3) == 3 && alive.use_count() == 2);

  pnacl::error e = failure(PNACL_ERROR_CALLBACK, [&] { s.in_threads([](auto, auto) -> int32_t { throw mine{42}; }, 1); });
  try {
    std::rethrow_exception(e.cause());
  } catch (mine m) {
    CHECK(m.number == 42);
  }
  CHECK(failure(PNACL_ERROR_FAILED, [&] { s.nothing(); }).cause() == e.cause());
  s = start();
  CHECK(alive.use_count() == 1);
  e = failure(PNACL_ERROR_TRAPPED, [&] { s.visit([&](auto, auto) { return s.crash(nullptr), 0; }, 0, nullptr); });
  CHECK(!e.cause() && e.backtrace().find("crash") != std::string::npos);
  CHECK(failure(PNACL_ERROR_CALLBACK, [] { ss::library({[](int32_t) -> int32_t { throw mine{}; }}); }).cause());
  failure(PNACL_ERROR_MISUSE, [] { ss::library{ss::imports{}}; });
}

static void test_streams() {
  std::string input = "abc", output;
  pnacl::options options;
  options.input = [&](char *data, size_t size) { return size = input.copy(data, size), input.erase(0, size), size; };
  options.output = [&](std::string_view text) { output += text; };
  CHECK(start(options).echo() == 3);
  CHECK(output == "ABCbye");
  options.input = [](char *, size_t) -> size_t { throw std::runtime_error("no input"); };
  CHECK(strstr(failure(PNACL_ERROR_CALLBACK, [&] { start(options).echo(); }).what(), "no input"));
  ss::library s = start();
  s.set_time_limit(std::chrono::milliseconds(30));
  failure(PNACL_ERROR_TIME_LIMIT, [&] { s.spin(nullptr); });
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  separate = !strcmp(argv[1], "separate");
  test_values();
  test_memory();
  test_callbacks();
  test_streams();
  puts("passed");
}
