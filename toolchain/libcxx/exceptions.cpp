// Joins libc++abi to the portable machine's unwinding, in the place of an unwinder and a
// personality routine. linker/internal/legalize turns each landing pad into a call of
// __pnacl_eh_select with a table of its clauses; docs/unwinding.md has the whole.
#include <exception>
#include <stdint.h>

#include "cxa_exception.h"
#include "cxa_handlers.h"
#include "private_typeinfo.h"

extern "C" {
#include "services.h"
}

using namespace __cxxabiv1;

namespace {

// An exception specification is a run of `allow` clauses that ends in a `filter`.
struct Clause {
  enum { end, catch_, allow, filter } kind;
  const __shim_type_info *type; // null for catch (...)
};

enum : intptr_t { select_none = 0, select_all = 1, select_unexpected = -1 };

__cxa_exception *header_of(_Unwind_Exception *exception) {
  return reinterpret_cast<__cxa_exception *>(exception + 1) - 1;
}

// std::rethrow_exception throws a second header that points to the object.
void *object_of(__cxa_exception *header) {
  if (header->unwindHeader.exception_class == kOurDependentExceptionClass)
    return reinterpret_cast<__cxa_dependent_exception *>(header)->primaryException;
  return header + 1;
}

// On a match, moves `object` to the base class that was asked for.
bool catches(const __shim_type_info *wanted, const std::type_info *thrown, void *&object) {
  return !wanted || wanted->can_catch(static_cast<const __shim_type_info *>(thrown), object);
}

bool allows(const Clause *specification, const std::type_info *thrown, void *object) {
  for (; specification->kind == Clause::allow; specification++)
    if (void *adjusted = object; catches(specification->type, thrown, adjusted))
      return true;
  return false;
}

// By the time that an exception turns out to have no handler, its frames are gone. So a thread keeps the call stacks of
// its last few throws. They are not in the exceptions, so that throwing std::bad_alloc needs no more memory.
struct Throw {
  const _Unwind_Exception *exception;
  unsigned count, places[PNACL_MAX_BLAMED];
};

constexpr unsigned kept_throws = 4;
thread_local Throw throws[kept_throws];
thread_local unsigned throw_count;

Throw *find_throw(const _Unwind_Exception *exception) {
  for (Throw &t : throws)
    if (t.exception == exception)
      return &t;
  return nullptr;
}

// A plain `throw;` keeps the first throw's stack.
[[gnu::noinline]] void note_throw(_Unwind_Exception *exception) {
  Throw *t = find_throw(exception);
  if (t && header_of(exception)->handlerCount < 0)
    return;
  if (!t)
    t = &throws[throw_count++ % kept_throws];
  t->exception = exception;
  t->count = __pnacl_call_stack(t->places, PNACL_MAX_BLAMED, 1);
}

void blame_throw(const _Unwind_Exception *exception) {
  if (const Throw *t = find_throw(exception))
    __pnacl_blame(t->places, t->count);
}

} // namespace

extern "C" {

[[noreturn]] void __pnacl_throw(_Unwind_Exception *);

_Unwind_Reason_Code _Unwind_RaiseException(_Unwind_Exception *exception) {
  note_throw(exception);
  __pnacl_throw(exception);
}

// std::terminate calls this first, in the place of __cxa_get_globals_fast.
__cxa_eh_globals *__pnacl_begin_terminate() {
  __cxa_eh_globals *globals = __cxa_get_globals_fast();
  if (globals && globals->caughtExceptions)
    blame_throw(&globals->caughtExceptions->unwindHeader);
  return globals;
}

void _Unwind_DeleteException(_Unwind_Exception *exception) {
  if (exception->exception_cleanup)
    exception->exception_cleanup(_URC_FOREIGN_EXCEPTION_CAUGHT, exception);
}

// Returns the landing pad's selector: for a catch of a type, that type's address.
// It is not noexcept, since that would give it a landing pad of its own.
intptr_t __pnacl_eh_select(_Unwind_Exception *exception, const Clause *clause) {
  __cxa_exception *header = header_of(exception);
  for (; clause->kind != Clause::end; clause++) {
    void *object = header->adjustedPtr = object_of(header);
    if (clause->kind == Clause::catch_) {
      if (!catches(clause->type, header->exceptionType, object))
        continue;
      header->adjustedPtr = object;
      return clause->type ? reinterpret_cast<intptr_t>(clause->type) : select_all;
    }
    if (!allows(clause, header->exceptionType, object)) {
      header->languageSpecificData = reinterpret_cast<const unsigned char *>(clause);
      return select_unexpected;
    }
    while (clause->kind == Clause::allow)
      clause++;
  }
  return select_none;
}

[[noreturn]] void __pnacl_eh_uncaught(_Unwind_Exception *exception) noexcept {
  __cxa_begin_catch(exception);
  blame_throw(exception);
  std::__terminate(header_of(exception)->terminateHandler);
}

// Before C++17, a function may throw what its specification forbids. The unexpected-handler
// may then throw something else in its place.
[[noreturn]] void __cxa_call_unexpected(void *unwinding) {
  __cxa_exception *header = header_of(static_cast<_Unwind_Exception *>(unwinding));
  auto *specification = reinterpret_cast<const Clause *>(header->languageSpecificData);
  __cxa_begin_catch(unwinding);
  struct Handling {
    ~Handling() { __cxa_end_catch(); }
  } original;
  try {
    std::__unexpected(header->unexpectedHandler);
  } catch (...) {
    __cxa_exception *replacement = __cxa_get_globals()->caughtExceptions;
    if (allows(specification, replacement->exceptionType, object_of(replacement)))
      throw;
    if (std::bad_exception substitute; allows(specification, &typeid(substitute), &substitute))
      throw substitute;
    std::__terminate(header->terminateHandler);
  }
}

} // extern "C"
