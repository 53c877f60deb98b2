/* The link leads the program's calls here, so that libFuzzer learns the strings that it looks for.
 * With -fsanitize=address, that sanitizer's interceptors do the same. */
#include <string.h>
#include <strings.h>

#define WEAK __attribute__((weak))
#define LIST(...) __VA_ARGS__

#define INTERCEPT(type, name, hook, parameters, arguments)                                   \
  WEAK void __sanitizer_weak_hook_##hook(void *caller, LIST parameters, type result);        \
  WEAK type __interceptor_##name parameters {                                                \
    type result = name arguments;                                                            \
    if (__sanitizer_weak_hook_##hook) __sanitizer_weak_hook_##hook(0, LIST arguments, result); \
    return result;                                                                           \
  }

INTERCEPT(int, bcmp, memcmp, (const void *a, const void *b, size_t n), (a, b, n))
INTERCEPT(int, memcmp, memcmp, (const void *a, const void *b, size_t n), (a, b, n))
INTERCEPT(int, strcmp, strcmp, (const char *a, const char *b), (a, b))
INTERCEPT(int, strncmp, strncmp, (const char *a, const char *b, size_t n), (a, b, n))
INTERCEPT(int, strcasecmp, strcasecmp, (const char *a, const char *b), (a, b))
INTERCEPT(int, strncasecmp, strncasecmp, (const char *a, const char *b, size_t n), (a, b, n))
INTERCEPT(char *, strstr, strstr, (const char *a, const char *b), (a, b))
INTERCEPT(char *, strcasestr, strcasestr, (const char *a, const char *b), (a, b))
INTERCEPT(void *, memmem, memmem, (const void *a, size_t m, const void *b, size_t n), (a, m, b, n))
