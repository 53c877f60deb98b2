/* What all the sanitizers share: options, reports, backtraces and suppressions. */
#ifndef SANITIZER_COMMON_H
#define SANITIZER_COMMON_H

#include "port.h"

#include <sanitizer/common_interface_defs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* In the order of the service sanitizer_options. */
enum tool { ASAN, LSAN, UBSAN, TOOL_COUNT };

/* Null unless the program is linked with -fsanitize=address. */
weak void __asan_init(void);

/* X(name, default). Each has one value, whichever variable sets it. */
#define NUMBER_OPTIONS(X)                       \
	X(abort_on_error, 0)                    \
	X(alloc_dealloc_mismatch, 1)            \
	X(allocator_may_return_null, 0)         \
	X(allow_user_poisoning, 1)              \
	X(check_initialization_order, 0)        \
	X(detect_container_overflow, 1)         \
	X(detect_leaks, 1)                      \
	X(detect_stack_use_after_return, 1)     \
	X(exitcode, -1)                         \
	X(leak_check_at_exit, 1)                \
	X(malloc_context_size, 30)              \
	X(malloc_fill_byte, 0xbe)               \
	X(max_allocation_size_mb, 0)            \
	X(max_leaks, 0)                         \
	X(max_malloc_fill_size, 4096)           \
	X(new_delete_type_mismatch, 1)          \
	X(print_legend, 1)                      \
	X(print_stacktrace, 0)                  \
	X(print_summary, 1)                     \
	X(print_suppressions, 1)                \
	X(quarantine_size_mb, 64)               \
	X(redzone, 16)                          \
	X(report_error_type, 0)                 \
	X(report_objects, 0)                    \
	X(silence_unsigned_overflow, 0)         \
	X(strict_init_order, 0)                 \
	X(strict_memcmp, 1)                     \
	X(strict_string_checks, 0)              \
	X(symbolize, 1)

struct settings {
#define FIELD(name, value) int name;
	NUMBER_OPTIONS(FIELD)
#undef FIELD
	int halt_on_error[TOOL_COUNT];
	const char *suppressions[TOOL_COUNT], *log_path, *strip_path_prefix;
};

hidden extern struct settings __sanitizer_options;
#define options __sanitizer_options

/* Only the first call does anything. */
hidden void __read_sanitizer_options(void);

/* One thread reports at a time, and no signal handler interrupts it. Reports may nest. */
hidden void __begin_report(void);
hidden void __end_report(void);
hidden __attribute__((__format__(printf, 1, 2))) void __report(const char *format, ...);
/* The same, after "==PID==". */
hidden __attribute__((__format__(printf, 1, 2))) void __report_heading(const char *format, ...);
hidden __attribute__((__format__(printf, 1, 2))) void __report_summary(const char *format, ...);
/* The status is the option exitcode, if that is set. */
hidden _Noreturn void __sanitizer_die(int status);

enum { MOST_FRAMES = 128 };

struct backtrace {
	unsigned count, places[MOST_FRAMES];
};

/* Frame 0 is the calling function, after `skip` frames are dropped. Whoever counts them must not be inlined. */
static always_inline void capture(struct backtrace *trace, unsigned most, unsigned skip)
{
	int count = __pnacl_call_stack(trace->places, most, skip);
	trace->count = MAX(count, 0);
}

hidden void __report_backtrace(const unsigned *places, unsigned count);
/* Writes "FILE:LINE:COLUMN in FUNCTION", or as much of it as is known. */
hidden void __summarize_place(unsigned place, char *text, size_t size);
hidden const char *__shown_path(const char *path);

struct suppression {
	struct suppression *next;
	const char *kind, *pattern;
	size_t count, bytes; /* of the leaks that it has hidden */
};

/* These need a report to have begun. Each returns the rule that applies, or null. */
hidden struct suppression *__suppressions(enum tool);
hidden struct suppression *__suppress_name(enum tool, const char *kind, const char *name);
hidden struct suppression *__suppress_places(enum tool, const char *kind, const unsigned *places, unsigned count);

#endif
