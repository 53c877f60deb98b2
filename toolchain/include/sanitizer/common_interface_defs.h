/* What a program may call of any sanitizer's runtime. */
#ifndef SANITIZER_COMMON_INTERFACE_DEFS_H
#define SANITIZER_COMMON_INTERFACE_DEFS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void __sanitizer_print_stack_trace(void);
/* Describes a word that backtrace() gave. The format takes %n, %p, %f, %F, %s, %l, %c and %L. */
void __sanitizer_symbolize_pc(void *pc, const char *format, char *text, size_t size);

/* Reports go to PATH.PID, or to a descriptor. */
void __sanitizer_set_report_path(const char *path);
void __sanitizer_set_report_fd(void *fd);
/* The callback runs before an error ends the program. */
void __sanitizer_set_death_callback(void (*callback)(void));
/* Returns 1 to its first caller, and 0 to all others. */
int __sanitizer_acquire_crash_state(void);
/* A program may define this, to receive each report's last line. */
void __sanitizer_report_error_summary(const char *summary);

/* The rest need -fsanitize=address. These say which part of a container's storage is in use. */
void __sanitizer_annotate_contiguous_container(const void *start, const void *end, const void *old_middle, const void *middle);
void __sanitizer_annotate_double_ended_contiguous_container(const void *start, const void *end, const void *old_first,
                                                            const void *old_last, const void *first, const void *last);
int __sanitizer_verify_contiguous_container(const void *start, const void *middle, const void *end);
int __sanitizer_verify_double_ended_contiguous_container(const void *start, const void *first, const void *last, const void *end);

/* swapcontext needs neither. The old stack is always given as the thread's own. */
void __sanitizer_start_switch_fiber(void **saved, const void *stack, size_t size);
void __sanitizer_finish_switch_fiber(void *saved, const void **old_stack, size_t *old_size);

#ifdef __cplusplus
}
#endif

#endif
