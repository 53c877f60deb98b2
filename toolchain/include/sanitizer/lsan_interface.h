/* The interface of the leak check, which -fsanitize=address and -fsanitize=leak link. */
#ifndef SANITIZER_LSAN_INTERFACE_H
#define SANITIZER_LSAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a thread allocates between these two is never a leak. They nest. */
void __lsan_disable(void);
void __lsan_enable(void);
void __lsan_ignore_object(const void *block);

/* Has the check look for pointers in more memory, such as a mapped file. */
void __lsan_register_root_region(const void *start, size_t size);
void __lsan_unregister_root_region(const void *start, size_t size);

/* Checks now and not at exit, and ends the program if there are leaks. */
void __lsan_do_leak_check(void);
/* Reports the leaks, and returns whether there are any. */
int __lsan_do_recoverable_leak_check(void);

/* A program may define these. */
int __lsan_is_turned_off(void);
const char *__lsan_default_options(void);
const char *__lsan_default_suppressions(void);

#ifdef __cplusplus
extern "C++" {
namespace __lsan {
struct ScopedDisabler {
  ScopedDisabler() { __lsan_disable(); }
  ~ScopedDisabler() { __lsan_enable(); }
};
}
}
#endif

#ifdef __cplusplus
}
#endif

#endif
