/* Calls sandboxed libraries from C. `pnacl bind --lang c` writes this file beside a library's own
 * header, which has a typed function for each export. docs/hosting-c.md explains both.
 *
 * A function that can fail returns null or an error. Any thread may call any function. */
#ifndef PNACL_HOST_H
#define PNACL_HOST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PNACL_HOST_VERSION 1

#define PNACL_CHECKED __attribute__((__warn_unused_result__))
#define PNACL_ALIGNED(bytes) __attribute__((__aligned__(bytes)))
#define PNACL_PACKED __attribute__((__packed__))
#ifndef PNACL_PUBLIC
#define PNACL_PUBLIC
#endif
#if defined __cplusplus && __cplusplus >= 201103L
#define PNACL_ASSERT(condition) static_assert(condition, #condition)
#else
#define PNACL_ASSERT(condition) extern char pnacl_layout_holds[(condition) ? 1 : -1]
#endif

/* Errors */

typedef enum pnacl_code {
  /* After these the instance has failed, and can only be closed. */
  PNACL_ERROR_TRAPPED = 1, /* as by a bad access, a stack overflow or a division by zero */
  PNACL_ERROR_EXITED,      /* the library called exit */
  PNACL_ERROR_SIGNALLED,   /* as by abort, a failed assertion or an uncaught exception */
  PNACL_ERROR_REFUSED,     /* the runtime or the system could not go on */
  PNACL_ERROR_CALLBACK,    /* a callback failed, or was called wrongly */
  PNACL_ERROR_INTERRUPTED,
  PNACL_ERROR_TIME_LIMIT,
  PNACL_ERROR_FAILED, /* one of the above happened before this call */
  /* These do the instance no harm. */
  PNACL_ERROR_CLOSED,
  PNACL_ERROR_BAD_POINTER,
  PNACL_ERROR_FOREIGN_POINTER,
  PNACL_ERROR_NO_MEMORY,
  PNACL_ERROR_MISUSE,
  /* A call from a callback ended in longjmp or a C++ exception, as lua_error does. The callback
   * should return, with or without this error; the library then goes on to its own handler. */
  PNACL_ERROR_UNWINDING
} pnacl_code;

/* It belongs to the thread that got it, and lasts until that thread's next error. */
typedef struct pnacl_error {
  pnacl_code code;
  int status;            /* of exit, or the signal */
  const char *message;   /* one line */
  const char *backtrace; /* a line for each function of the library, innermost first; or empty */
} pnacl_error;

/* Makes an error for a callback to return. */
PNACL_PUBLIC const pnacl_error *pnacl_fail(const char *message);

/* Instances */

/* One running copy of a library. The number is never used again, so a closed one stays closed. */
typedef struct pnacl_sandbox { uint64_t id; } pnacl_sandbox;

/* A zeroed stream is empty, and discards what is written. A function returns a count or -errno.
 * To fail the instance instead, it calls pnacl_fail and returns PNACL_STREAM_FAILED. */
#define PNACL_STREAM_FAILED PTRDIFF_MIN
typedef struct pnacl_stream {
  ptrdiff_t (*transfer)(void *user, void *data, size_t size);
  void *user;
  int has_descriptor, descriptor;
} pnacl_stream;

/* The descriptor must stay open as long as the instance. */
static inline pnacl_stream pnacl_descriptor(int descriptor) {
  pnacl_stream stream = {NULL, NULL, 1, descriptor};
  return stream;
}

static inline pnacl_stream pnacl_stream_function(ptrdiff_t (*transfer)(void *, void *, size_t), void *user) {
  pnacl_stream stream = {transfer, user, 0, 0};
  return stream;
}

typedef struct pnacl_dir {
  const char *path;
  const char *at; /* the absolute path at which the library sees it; null for the host's own */
  int writable;
} pnacl_dir;

/* With all of it zero, or with no options, a library sees nothing of the outside. */
typedef struct pnacl_options {
  pnacl_stream input, output, errors;
  const pnacl_dir *dirs;
  size_t dir_count;
  const char *const *variables; /* NAME=VALUE strings, with a null after them */
  uint64_t memory_limit;        /* in bytes; 0 for 1 GiB */
  uint32_t time_limit_ms;       /* of each call, with its callbacks; 0 for none */
  int separate_process;         /* always so on a 32-bit host */
  /* Where it may connect to and serve, by TCP and UDP: HOST:PORT strings, with a null after them. HOST is a
   * name, an IP address or *, and PORT a number or *. Names are looked up when the instance is made. */
  const char *const *connect, *const *listen;
} pnacl_options;

/* Runs the library's destructors, flushes its streams and frees all that it holds. A call that is
 * under way is stopped instead, and waited for. The error is that of the destructors. */
PNACL_PUBLIC const pnacl_error *pnacl_close(pnacl_sandbox);

/* Fails the instance, and returns once none of its code runs. Not for a signal handler. */
PNACL_PUBLIC const pnacl_error *pnacl_interrupt(pnacl_sandbox);

/* Changes the limit for calls that start later. */
PNACL_PUBLIC const pnacl_error *pnacl_set_time_limit(pnacl_sandbox, uint32_t milliseconds);

/* For a handler of SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGURG, SIGPIPE or SIGXFSZ that is set
 * after an instance was made, with SA_SIGINFO | SA_ONSTACK. If this returns 1, return at once. */
PNACL_PUBLIC int pnacl_handle_signal(int signal, void *info, void *context);

/* A thread's first call gives it an alternate signal stack and unblocks the signals of faults.
 * Call this if the thread has undone either since. */
PNACL_PUBLIC const pnacl_error *pnacl_prepare_thread(void);

/* Pointers */

enum {
  PNACL_IS_POINTER, PNACL_IS_NUMBER, PNACL_IS_WIDE_NUMBER, PNACL_IS_IN, PNACL_IS_INOUT,
  PNACL_IS_OUT_POINTER, PNACL_IS_VARIADIC
};

/* A place in an instance's memory, or an argument that is to be copied there. Zeroed, it is null. */
typedef struct pnacl_ptr {
  uint64_t owner;
  uint32_t address, kind;
} pnacl_ptr;

/* A pointer as the library stores it, as in a field of a struct. */
typedef struct pnacl_ref { uint32_t address; } pnacl_ref;

static inline pnacl_ptr pnacl_at(pnacl_sandbox sandbox, pnacl_ref ref) {
  pnacl_ptr p = {sandbox.id, ref.address, PNACL_IS_POINTER};
  return p;
}

static inline pnacl_ptr pnacl_null(void) {
  pnacl_ptr p = {0, 0, PNACL_IS_POINTER};
  return p;
}

static inline int pnacl_is_null(pnacl_ptr p) { return p.kind == PNACL_IS_POINTER && !p.address; }

/* A step from null, or one that wraps, gives a pointer that no access accepts. */
static inline pnacl_ptr pnacl_offset(pnacl_ptr p, int64_t bytes) {
  uint64_t address = p.address + (uint64_t)bytes;
  if (!bytes) return p;
  if (p.kind != PNACL_IS_POINTER) p = pnacl_null();
  p.address = !p.address || p.address == UINT32_MAX || address >> 32 ? UINT32_MAX : (uint32_t)address;
  return p;
}

/* The form in which this instance stores a pointer. */
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_ref_of(pnacl_sandbox, pnacl_ptr, pnacl_ref *result);

static inline pnacl_ptr pnacl_copied(const void *data, size_t size, uint32_t kind) {
  pnacl_ptr p = {(uintptr_t)data, size < UINT32_MAX ? (uint32_t)size : UINT32_MAX, kind};
  return data ? p : pnacl_null();
}

/* Arguments that are copied for the length of one call. pnacl_inout is copied back after it, and
 * pnacl_out_ptr receives the pointer that the library stores, as through a `sqlite3 **`. */
static inline pnacl_ptr pnacl_in(const void *data, size_t size) { return pnacl_copied(data, size, PNACL_IS_IN); }
static inline pnacl_ptr pnacl_inout(void *data, size_t size) { return pnacl_copied(data, size, PNACL_IS_INOUT); }
static inline pnacl_ptr pnacl_string(const char *text) { return pnacl_in(text, text ? __builtin_strlen(text) + 1 : 0); }
static inline pnacl_ptr pnacl_out_ptr(pnacl_ptr *result) { return pnacl_copied(result, 4, PNACL_IS_OUT_POINTER); }

/* The library's malloc and free. The memory is a copy of `data`, or zeroed if that is null. */
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_alloc(pnacl_sandbox, const void *data, size_t size, pnacl_ptr *result);
/* It also frees a callback. */
PNACL_PUBLIC const pnacl_error *pnacl_free(pnacl_ptr);

/* An access succeeds only if the library itself may make it. */
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_read(pnacl_ptr from, void *to, size_t size);
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_write(pnacl_ptr to, const void *from, size_t size);
/* Copies a string of at most `longest` bytes. Give the result to the host's own free. */
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_read_string(pnacl_ptr from, size_t longest, char **result);
/* Lends the memory itself to `use`. A thread of the library may change it meanwhile. */
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_access(pnacl_ptr, size_t size, int writes,
                                                           void (*use)(void *user, void *memory, size_t size), void *user);

/* Arguments, as a variadic function takes them. The library's long and size_t have 32 bits. */

typedef struct pnacl_value {
  uint64_t bits;
  uint32_t size, kind;
} pnacl_value;

static inline pnacl_value pnacl_int32(int64_t number) {
  pnacl_value v = {(uint32_t)number, 0, PNACL_IS_NUMBER};
  return v;
}

static inline pnacl_value pnacl_int64(int64_t number) {
  pnacl_value v = {(uint64_t)number, 0, PNACL_IS_WIDE_NUMBER};
  return v;
}

static inline pnacl_value pnacl_double(double number) {
  pnacl_value v = {0, 0, PNACL_IS_WIDE_NUMBER};
  __builtin_memcpy(&v.bits, &number, sizeof number);
  return v;
}

static inline pnacl_value pnacl_pointer(pnacl_ptr p) {
  pnacl_value v = {p.owner, p.address, p.kind};
  return v;
}

/* The rest is for generated headers. */

typedef struct pnacl_library {
  uint32_t version, export_count, import_count;
  const unsigned char *module, *module_end;
  void *image;
  const void *symbols; /* for a debugger; or null */
} pnacl_library;

/* A function of the host. `run` converts the arguments and calls `target`. `release`, if there is
 * one, gets `user` once the function is freed and no longer runs, also if it could not be made. */
typedef struct pnacl_function {
  uint64_t signature;
  const pnacl_error *(*run)(const struct pnacl_function *, pnacl_sandbox, const uint64_t *arguments, uint64_t *result);
  void (*target)(void);
  void *user;
  void (*release)(void *user);
  const char *name; /* of an import */
} pnacl_function;

PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_new(pnacl_library *, const pnacl_options *, const pnacl_function *imports, pnacl_sandbox *result);
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_new_callback(pnacl_sandbox, const pnacl_function *, pnacl_ptr *result);
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_address(pnacl_sandbox, const pnacl_library *, uint32_t number, pnacl_ptr *result);

/* What a call needs that is known when it is bound. Without a library, `function` is a pointer. */
typedef struct pnacl_target {
  const pnacl_library *library;
  uint32_t function, count;
  uint64_t signature;
} pnacl_target;

/* The result is 0 after an error. */
PNACL_PUBLIC PNACL_CHECKED const pnacl_error *pnacl_call(pnacl_sandbox, const pnacl_target *, const pnacl_value *arguments, uint64_t *result);

static inline pnacl_value pnacl_variadic(const pnacl_value *values, size_t count) {
  pnacl_value v = {(uintptr_t)values, count < UINT32_MAX ? (uint32_t)count : UINT32_MAX, PNACL_IS_VARIADIC};
  return v;
}

/* A scalar, or a struct that travels as one, lies in the low bytes of a slot. */
static inline pnacl_value pnacl_bytes(const void *data, size_t size) {
  pnacl_value v = {0, 0, PNACL_IS_NUMBER};
  __builtin_memcpy(&v.bits, data, size);
  return v;
}

static inline pnacl_ptr pnacl_slot_ptr(pnacl_sandbox sandbox, uint64_t slot) {
  pnacl_ref ref = {(uint32_t)slot};
  return pnacl_at(sandbox, ref);
}

static inline const pnacl_error *pnacl_ptr_slot(pnacl_sandbox sandbox, pnacl_ptr p, uint64_t *slot) {
  pnacl_ref ref = {0};
  const pnacl_error *error = pnacl_ref_of(sandbox, p, &ref);
  *slot = ref.address;
  return error;
}

static inline const pnacl_error *pnacl_unbound_import(const pnacl_function *f, pnacl_sandbox sandbox, const uint64_t *arguments, uint64_t *result) {
  (void)f, (void)sandbox, (void)arguments, (void)result;
  return pnacl_fail("the library called an import that pnacl bind could not bind");
}

#ifdef __cplusplus
}
#endif
#endif
