// Calls sandboxed libraries from C++17. `pnacl bind --lang c` writes this file beside a library's own
// header, which has a class with a method for each export. docs/hosting-c.md explains both.
//
// No type here turns into a host pointer, or takes one: memory is reached only by checked copies.
#ifndef PNACL_HOST_HPP
#define PNACL_HOST_HPP

#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <exception>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "pnacl_host.h"

namespace pnacl {

// Whatever fails throws this.
class error : public std::runtime_error {
 public:
  explicit error(const pnacl_error &e, std::exception_ptr cause = nullptr)
      : std::runtime_error(e.message), code_(e.code), status_(e.status), backtrace_(e.backtrace), cause_(std::move(cause)) {}
  pnacl_code code() const noexcept { return code_; }
  int status() const noexcept { return status_; }
  const std::string &backtrace() const noexcept { return backtrace_; }
  // What a callback or a stream threw, if that failed the instance.
  std::exception_ptr cause() const noexcept { return cause_; }

 private:
  pnacl_code code_;
  int status_;
  std::string backtrace_;
  std::exception_ptr cause_;
};

// A pointer as the library stores it, as in a field of a struct. sandbox::at makes it usable.
template <class T> struct ref { uint32_t address; };

// A function type of the library. Its header has a name for each.
template <class Traits> struct function;

template <class T> class ptr;
template <class T> class span;

namespace detail {

inline void check(const pnacl_error *e) {
  if (e) throw error(*e);
}

[[noreturn]] inline void refuse(const char *message) { throw error(pnacl_error{PNACL_ERROR_BAD_POINTER, 0, message, ""}); }

// A type is plain if any bytes make a valid one, and it means the same in the library. Generated headers add their structs.
template <class T> struct layout {
  static constexpr bool plain = (std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && !std::is_same_v<T, long double>) || std::is_same_v<T, std::byte>;
  static constexpr void (*clear_padding)(void *) = nullptr;
  static constexpr bool padded = false;
};
template <class T> struct layout<ref<T>> : layout<uint32_t> {};
template <class T> struct layout<const T> : layout<T> {};
template <class T> constexpr bool plain = layout<std::remove_all_extents_t<T>>::plain;

// Padding holds whatever the host last had there, which the library must not see.
template <class T> void clear_padding([[maybe_unused]] void *data, [[maybe_unused]] size_t size) {
  using element = std::remove_all_extents_t<T>;
  if constexpr (layout<element>::padded)
    for (size_t at = 0; at < size; at += sizeof(element)) layout<element>::clear_padding(static_cast<char *>(data) + at);
}

// With `auto`, the compiler names the line that used the type.
template <class T> auto bytes(size_t count) {
  static_assert(plain<T>, "this type has no layout in the library's memory: use sized numbers, pnacl::ref, and the library's structs");
  if (count > UINT32_MAX / sizeof(T)) refuse("bad pointer: so many elements cannot be in the library's memory");
  return count * sizeof(T);
}

// Whether a From may stand for a To, constness aside.
template <class From, class To> constexpr bool alike() {
  using F = std::remove_const_t<From>;
  using T = std::remove_const_t<To>;
  if constexpr (std::is_same_v<F, T> || std::is_void_v<T>)
    return true;
  else if constexpr ((std::is_integral_v<F> || std::is_same_v<F, std::byte>) && std::is_integral_v<T>)
    return sizeof(F) == sizeof(T) && (sizeof(T) == 1 || std::is_signed_v<F> == std::is_signed_v<T>);
  else
    return false;
}
template <class From, class To> constexpr bool converts = alike<From, To>() && (std::is_const_v<To> || !std::is_const_v<From>);

template <class T> struct referent {};
template <class T> struct referent<ref<T>> { using type = T; };
template <class T, class = void> constexpr bool is_ref = false;
template <class T> constexpr bool is_ref<T, std::void_t<typename referent<std::remove_const_t<T>>::type>> = true;

template <class T, class = void> constexpr bool is_range = false;
template <class T> constexpr bool is_range<T, std::void_t<decltype(std::data(std::declval<T &>())), decltype(std::size(std::declval<T &>()))>> = true;

// The host's memory, on its way into the library.
template <class T> struct copied {
  pnacl_ptr raw;
  std::shared_ptr<std::string> unpadded;
};

// The elements of a range, or else the one object.
template <class T> auto elements(T &value) {
  if constexpr (is_range<T>)
    return std::make_pair(std::data(value), static_cast<size_t>(std::size(value)));
  else
    return std::make_pair(std::addressof(value), size_t{1});
}

}  // namespace detail

// Copies an object, or a contiguous range, into the library for the length of a call.
template <class T> auto in(const T &value) {
  auto [data, count] = detail::elements(value);
  using element = std::remove_const_t<std::remove_pointer_t<decltype(data)>>;
  size_t size = detail::bytes<element>(count);
  detail::copied<element> copy{pnacl_in(size ? static_cast<const void *>(data) : "", size), nullptr};
  if constexpr (detail::layout<std::remove_all_extents_t<element>>::padded) {
    copy.unpadded = std::make_shared<std::string>(reinterpret_cast<const char *>(data), size);
    detail::clear_padding<element>(copy.unpadded->data(), size);
    copy.raw = pnacl_in(copy.unpadded->data(), size);
  }
  return copy;
}

// Likewise, and back again after the call.
template <class T> auto inout(T &value) {
  auto [data, count] = detail::elements(value);
  using element = std::remove_pointer_t<decltype(data)>;
  static_assert(!std::is_const_v<element>, "the library cannot write to a constant: use pnacl::in");
  size_t size = detail::bytes<element>(count);
  detail::clear_padding<element>(data, size);
  return detail::copied<element>{size ? pnacl_inout(data, size) : pnacl_in("", 0), nullptr};
}

// A place in one instance's memory.
template <class T> class ptr {
 public:
  ptr(std::nullptr_t = nullptr) noexcept {}
  explicit ptr(pnacl_ptr raw) noexcept : raw_(raw) {}
  template <class U, class = std::enable_if_t<detail::converts<U, T>>> ptr(const ptr<U> &other) noexcept : raw_(other.raw()) {}

  pnacl_ptr raw() const noexcept { return raw_; }
  explicit operator bool() const noexcept { return !pnacl_is_null(raw_); }
  friend bool operator==(const ptr &a, const ptr &b) noexcept { return a.raw_.address == b.raw_.address && (!a || a.raw_.owner == b.raw_.owner); }
  friend bool operator!=(const ptr &a, const ptr &b) noexcept { return !(a == b); }
  template <class U> ptr<U> cast() const noexcept { return ptr<U>(raw_); }

  ptr operator+(int64_t count) const {
    constexpr int64_t far = int64_t{1} << 32;
    return ptr(pnacl_offset(raw_, count <= -far || count >= far ? far : count * static_cast<int64_t>(detail::bytes<T>(1))));
  }

  // As in p.field(&z_stream::avail_in). For an array, it points to the first element.
  template <class Member, class Record> auto field(Member Record::*member) const {
    static_assert(std::is_same_v<Record, std::remove_const_t<T>>, "the field is of another struct");
    static Record model;
    using element = std::remove_extent_t<Member>;
    auto offset = reinterpret_cast<const char *>(&(model.*member)) - reinterpret_cast<const char *>(&model);
    return ptr<std::conditional_t<std::is_const_v<T>, const element, element>>(pnacl_offset(raw_, offset));
  }

  // A copy of what it points to. A stored pointer comes as a ptr.
  auto load() const {
    std::remove_const_t<T> value;
    detail::check(pnacl_read(raw_, &value, detail::bytes<T>(1)));
    if constexpr (detail::is_ref<T>)
      return ptr<typename detail::referent<std::remove_const_t<T>>::type>(pnacl_slot_ptr({raw_.owner}, value.address));
    else
      return value;
  }

  template <class Value> void store(const Value &value) const {
    static_assert(!std::is_const_v<T>, "it points to a constant");
    T stored;
    if constexpr (detail::is_ref<T> && !detail::is_ref<Value>) {
      ptr<typename detail::referent<T>::type> target = value;
      pnacl_ref address;
      detail::check(pnacl_ref_of({raw_.owner}, target.raw(), &address));
      stored.address = address.address;
    } else if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<Value>) {
      stored = static_cast<T>(value);
    } else {
      stored = value;
    }
    detail::check(pnacl_write(raw_, reinterpret_cast<const void *>(static_cast<uintptr_t>(in(stored).raw.owner)), sizeof(T)));
  }

  // So many elements from here.
  span<T> first(size_t count) const { return span<T>(*this, count); }

  // A copy of the C string that it points to.
  std::string string(size_t longest = size_t{1} << 30) const {
    static_assert(detail::alike<T, char>(), "it does not point to characters");
    char *text;
    detail::check(pnacl_read_string(raw_, longest, &text));
    return std::unique_ptr<char, void (*)(void *)>(text, std::free).get();
  }

 protected:
  template <class U> friend detail::copied<ref<U>> out(ptr<U> &);
  pnacl_ptr raw_ = {};
};

// Receives the pointer that the library stores, as through a `sqlite3 **`.
template <class T> detail::copied<ref<T>> out(ptr<T> &result) { return {pnacl_out_ptr(&result.raw_), nullptr}; }

// A pointer with a number of elements.
template <class T> class span : public ptr<T> {
 public:
  span() = default;
  span(ptr<T> start, size_t count) noexcept : ptr<T>(start), size_(count) {}
  size_t size() const noexcept { return size_; }

  span subspan(size_t start, size_t count) const {
    if (start > size_ || count > size_ - start) detail::refuse("bad pointer: the elements lie outside the span");
    return span(*this + static_cast<int64_t>(start), count);
  }
  span first(size_t count) const { return subspan(0, count); }
  ptr<T> at(size_t index) const { return subspan(index, 1); }

  auto read() const {
    char none;
    size_t length = detail::bytes<T>(size_);
    if (length) detail::check(pnacl_read(pnacl_offset(this->raw_, static_cast<int64_t>(length) - 1), &none, 1));  // before the host allocates
    std::vector<std::remove_const_t<T>> values(size_);
    detail::check(pnacl_read(this->raw_, values.data(), length));
    return values;
  }

  // Copies a range to its start.
  template <class Range> void write(const Range &values) const {
    static_assert(!std::is_const_v<T>, "it points to constants");
    auto [data, count] = detail::elements(values);
    static_assert(detail::alike<std::remove_pointer_t<decltype(data)>, T>(), "the elements have another type");
    auto copy = in(values);
    detail::check(pnacl_write(first(count).raw(), reinterpret_cast<const void *>(static_cast<uintptr_t>(copy.raw.owner)), copy.raw.address));
  }

  // Lends the memory itself to use(T *, size_t), unless it is empty. A thread of the library may change it meanwhile.
  template <class Use> void access(Use &&use) const {
    struct loan { Use &borrower; size_t count; std::exception_ptr thrown; } lent{use, size_, nullptr};
    size_t length = detail::bytes<T>(size_);
    if (this->raw_.address % alignof(T)) detail::refuse("bad pointer: it is not aligned");
    const pnacl_error *e = pnacl_access(this->raw_, length, !std::is_const_v<T>, [](void *user, void *memory, size_t) noexcept {
      loan &l = *static_cast<loan *>(user);
      try { l.borrower(static_cast<T *>(memory), l.count); } catch (...) { l.thrown = std::current_exception(); }
    }, &lent);
    if (lent.thrown) std::rethrow_exception(lent.thrown);
    detail::check(e);
  }

 private:
  size_t size_ = 0;
};

// Memory or a callback that is freed with this object.
template <class T> class owned : public span<T> {
 public:
  owned() = default;
  explicit owned(span<T> s) noexcept : span<T>(s) {}
  owned(owned &&other) noexcept : span<T>(other.release()) {}
  owned &operator=(owned other) noexcept { return std::swap<span<T>>(*this, other), *this; }
  ~owned() { pnacl_free(this->raw_); }
  // Leaves it to the library, or to the end of the instance.
  span<T> release() noexcept { return std::exchange<span<T>>(*this, span<T>()); }
};

// Without any, a library sees nothing of the outside.
struct options {
  struct dir {
    std::string path;
    bool writable = false;
    std::string at = {};  // the absolute path at which the library sees it, if not the host's own
  };
  // A function comes before a descriptor.
  std::function<size_t(char *data, size_t size)> input;
  std::function<void(std::string_view)> output, errors;
  int input_descriptor = -1, output_descriptor = -1, errors_descriptor = -1;
  std::vector<dir> dirs;
  std::vector<std::string> variables;       // NAME=VALUE
  uint64_t memory_limit = 0;                // in bytes; 0 for 1 GiB
  std::chrono::milliseconds time_limit{0};  // of each call; 0 for none
  bool separate_process = false;            // always so on a 32-bit host
  std::vector<std::string> connect, listen;  // HOST:PORT
};

namespace detail {

// What an instance's callbacks share with it.
struct state {
  options given;
  std::mutex mutex;
  std::exception_ptr thrown;

  // No exception may unwind through the C host, so the first is kept as the cause of the failure.
  template <class Work> const pnacl_error *guard(Work &&work) noexcept {
    static constexpr pnacl_error unwinding = {PNACL_ERROR_UNWINDING, 0, "a callback passed on the unwinding of another call", ""};
    try {
      return work(), nullptr;
    } catch (const error &e) {
      return e.code() == PNACL_ERROR_UNWINDING ? &unwinding : keep(e.what());
    } catch (const std::exception &e) {
      return keep(e.what());
    } catch (...) {
      return keep("a callback threw an exception");
    }
  }

  const pnacl_error *keep(const char *message) {
    std::lock_guard<std::mutex> lock(mutex);
    if (!thrown) thrown = std::current_exception();
    return pnacl_fail(message);
  }

  static ptrdiff_t read(void *user, void *data, size_t size) {
    state &s = *static_cast<state *>(user);
    return s.guard([&] { size = s.given.input(static_cast<char *>(data), size); }) ? PNACL_STREAM_FAILED : static_cast<ptrdiff_t>(size);
  }

  template <std::function<void(std::string_view)> options::*stream> static ptrdiff_t write(void *user, void *data, size_t size) {
    state &s = *static_cast<state *>(user);
    return s.guard([&] { (s.given.*stream)({static_cast<char *>(data), size}); }) ? PNACL_STREAM_FAILED : static_cast<ptrdiff_t>(size);
  }
};

template <class Traits> struct closure {
  typename Traits::type body;
  std::shared_ptr<state> shared;

  static const pnacl_error *run(const pnacl_function *f, pnacl_sandbox handle, const uint64_t *arguments, uint64_t *result) {
    closure &c = *static_cast<closure *>(f->user);
    return c.shared->guard([&] { Traits::run(c.body, handle, arguments, result); });
  }
  static void release(void *user) { delete static_cast<closure *>(user); }
};

template <class Traits> pnacl_function enclose(typename Traits::type body, const std::shared_ptr<state> &shared, const char *name = nullptr) {
  auto run = body ? closure<Traits>::run : nullptr;
  return {Traits::signature, run, nullptr, new closure<Traits>{std::move(body), shared}, closure<Traits>::release, name};
}

template <class Function> struct traits_of;
template <class Traits> struct traits_of<function<Traits>> { using type = Traits; };

inline uint32_t milliseconds(std::chrono::milliseconds limit) {
  return limit.count() < 0 ? 1 : limit.count() > UINT32_MAX ? UINT32_MAX : static_cast<uint32_t>(limit.count());
}

inline const char *c_string(const std::string &text) {
  if (text.find('\0') != text.npos) throw error(pnacl_error{PNACL_ERROR_MISUSE, 0, "a directory or a variable has a NUL in it", ""});
  return text.c_str();
}

}  // namespace detail

// One running copy of a library, which is closed with this object. Each library's class derives from it.
class sandbox {
 public:
  sandbox(sandbox &&other) noexcept : handle_(std::exchange(other.handle_, {})), shared_(std::move(other.shared_)) {}
  sandbox &operator=(sandbox &&other) noexcept {
    sandbox taken(std::move(other));
    return std::swap(handle_, taken.handle_), shared_.swap(taken.shared_), *this;
  }
  ~sandbox() {
    if (handle_.id) pnacl_close(handle_);
  }

  pnacl_sandbox handle() const noexcept { return handle_; }
  // Unlike the destructor, it reports an error of the library's destructors.
  void close() const { check(pnacl_close(handle_)); }
  void interrupt() const { check(pnacl_interrupt(handle_)); }
  void set_time_limit(std::chrono::milliseconds limit) const { check(pnacl_set_time_limit(handle_, detail::milliseconds(limit))); }

  template <class T> ptr<T> at(ref<T> stored) const noexcept { return ptr<T>(pnacl_slot_ptr(handle_, stored.address)); }
  template <class T> ref<T> ref_of(const ptr<T> &p) const {
    pnacl_ref stored;
    return check(pnacl_ref_of(handle_, p.raw(), &stored)), ref<T>{stored.address};
  }

  // Zeroed elements on the library's heap.
  template <class T> owned<T> alloc(size_t count = 1) const { return allocate<T>(nullptr, count); }

  // A copy of an object or a range, on the library's heap.
  template <class T> auto copy(const T &value) const { return keep(in(value)); }
  owned<char> copy_string(std::string_view text) const { return allocate<char>(std::string(text).c_str(), text.size() + 1); }

  // Frees what the library has allocated.
  template <class T> void free(const ptr<T> &p) const { check(pnacl_free(p.raw())); }

  // A function pointer that the library may keep.
  template <class Function> owned<Function> callback(typename detail::traits_of<Function>::type::type body) const {
    pnacl_function f = detail::enclose<typename detail::traits_of<Function>::type>(std::move(body), shared_);
    pnacl_ptr made;
    return check(pnacl_new_callback(handle_, &f, &made)), owned<Function>({ptr<Function>(made), 0});
  }

 protected:
  explicit sandbox(options given) : shared_(std::make_shared<detail::state>()) { shared_->given = std::move(given); }

  // The imports are made last, since pnacl_new is what frees them.
  template <class Imports> void pnacl_start(pnacl_library *library, Imports &&imports) {
    using detail::state;
    const options &given = shared_->given;
    std::vector<pnacl_dir> dirs;
    for (const options::dir &d : given.dirs) dirs.push_back({detail::c_string(d.path), detail::c_string(d.at), d.writable});
    auto list = [](const std::vector<std::string> &strings) {
      std::vector<const char *> pointers;
      for (const std::string &s : strings) pointers.push_back(detail::c_string(s));
      pointers.push_back(nullptr);
      return pointers;
    };
    std::vector<const char *> variables = list(given.variables), connect = list(given.connect), listen = list(given.listen);
    pnacl_options o = {
        {given.input ? state::read : nullptr, shared_.get(), given.input_descriptor >= 0, given.input_descriptor},
        {given.output ? state::write<&options::output> : nullptr, shared_.get(), given.output_descriptor >= 0, given.output_descriptor},
        {given.errors ? state::write<&options::errors> : nullptr, shared_.get(), given.errors_descriptor >= 0, given.errors_descriptor},
        dirs.data(), dirs.size(), variables.data(), given.memory_limit, detail::milliseconds(given.time_limit), given.separate_process,
        connect.data(), listen.data()};
    check(pnacl_new(library, &o, imports(shared_).data(), &handle_));
  }

  void check(const pnacl_error *e) const {
    if (e) raise(*e);
  }

 private:
  [[noreturn]] void raise(const pnacl_error &e) const {
    if (e.code != PNACL_ERROR_CALLBACK && e.code != PNACL_ERROR_FAILED) throw error(e);
    std::lock_guard<std::mutex> lock(shared_->mutex);
    throw error(e, shared_->thrown);
  }

  template <class T> owned<T> allocate(const void *data, size_t count) const {
    pnacl_ptr made;
    return check(pnacl_alloc(handle_, data, detail::bytes<T>(count), &made)), owned<T>({ptr<T>(made), count});
  }

  template <class T> owned<T> keep(const detail::copied<T> &c) const {
    return allocate<T>(reinterpret_cast<const void *>(static_cast<uintptr_t>(c.raw.owner)), c.raw.address / sizeof(T));
  }

  pnacl_sandbox handle_ = {};
  std::shared_ptr<detail::state> shared_;
};

// A pointer parameter. It takes a ptr, a copy from in, inout or out, and for constant characters a string.
template <class T> class arg {
  template <class Text> static constexpr bool takes = std::is_const_v<T> && detail::alike<char, T>() &&
      (std::is_same_v<Text, const char *> || std::is_same_v<Text, char *>);

 public:
  arg(std::nullptr_t) noexcept {}
  template <class U, std::enable_if_t<detail::converts<U, T>, int> = 0> arg(const ptr<U> &p) noexcept : raw_(p.raw()) {}
  template <class U, std::enable_if_t<detail::alike<U, T>(), int> = 0> arg(const detail::copied<U> &c) noexcept : raw_(c.raw) {}
  template <class Text, std::enable_if_t<takes<Text> && !std::is_void_v<T>, int> = 0> arg(Text text) noexcept : raw_(pnacl_string(text)) {}
  template <class Text, std::enable_if_t<std::is_same_v<Text, std::string> && takes<decltype(std::declval<Text>().c_str())>, int> = 0>
  arg(const Text &text) noexcept : raw_(pnacl_in(text.c_str(), text.size() + 1)) {}
  pnacl_value value(const sandbox &) const noexcept { return pnacl_pointer(raw_); }

 private:
  pnacl_ptr raw_ = {};
};

// A function parameter also takes a lambda, which the library may call until the end of that statement.
template <class Traits> class arg<function<Traits>> {
 public:
  arg(std::nullptr_t) noexcept {}
  arg(const ptr<function<Traits>> &p) noexcept : pointer_(p) {}
  template <class Body, class = std::enable_if_t<std::is_convertible_v<Body, typename Traits::type>>> arg(Body body) : body_(std::move(body)) {}
  pnacl_value value(const sandbox &s) const {
    return pnacl_pointer(body_ ? (made_ = s.callback<function<Traits>>(body_)).raw() : pointer_.raw());
  }

 private:
  ptr<function<Traits>> pointer_;
  typename Traits::type body_;
  mutable owned<function<Traits>> made_;
};

// A variadic argument. An integer of 64 bits stays so; the library's long and size_t have 32.
class vararg {
 public:
  template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0> vararg(T number) noexcept {
    if constexpr (std::is_floating_point_v<T>)
      value_ = pnacl_double(static_cast<double>(number));
    else
      value_ = sizeof(T) > 4 ? pnacl_int64(static_cast<int64_t>(number)) : pnacl_int32(static_cast<int64_t>(number));
  }
  vararg(std::nullptr_t) noexcept {}
  vararg(const char *text) noexcept : value_(pnacl_pointer(pnacl_string(text))) {}
  vararg(const std::string &text) noexcept : value_(pnacl_pointer(pnacl_in(text.c_str(), text.size() + 1))) {}
  template <class T> vararg(const ptr<T> &p) noexcept : value_(pnacl_pointer(p.raw())) {}
  template <class T> vararg(const detail::copied<T> &c) noexcept : value_(pnacl_pointer(c.raw)) {}
  pnacl_value value() const noexcept { return value_; }

 private:
  pnacl_value value_ = {};
};

}  // namespace pnacl
#endif
