/* What a program may define for -fsanitize=undefined. */
#ifndef SANITIZER_UBSAN_INTERFACE_H
#define SANITIZER_UBSAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *__ubsan_default_options(void);
const char *__ubsan_default_suppressions(void);
void __ubsan_on_report(void);

#ifdef __cplusplus
}
#endif

#endif
