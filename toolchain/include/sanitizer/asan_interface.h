/* The interface of -fsanitize=address. Only the macros can be used without that flag. */
#ifndef SANITIZER_ASAN_INTERFACE_H
#define SANITIZER_ASAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Memory is poisoned in granules of 8 bytes, so the edges of a region that is not aligned may stay usable. */
void __asan_poison_memory_region(void const volatile *start, size_t size);
void __asan_unpoison_memory_region(void const volatile *start, size_t size);

#if __has_feature(address_sanitizer)
#define ASAN_POISON_MEMORY_REGION(start, size) __asan_poison_memory_region((start), (size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) __asan_unpoison_memory_region((start), (size))
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

int __asan_address_is_poisoned(void const volatile *address);
/* Returns the first byte that is poisoned, or null. */
void *__asan_region_is_poisoned(void *start, size_t size);
/* Prints what a report would say about the address. */
void __asan_describe_address(void *address);
int __asan_report_present(void);
void __asan_get_shadow_mapping(size_t *scale, size_t *offset);
void __asan_set_death_callback(void (*callback)(void));
/* Unpoisons the calling thread's stack. */
void __asan_handle_no_return(void);

/* A program may define these. */
void __asan_on_error(void);
const char *__asan_default_options(void);
const char *__asan_default_suppressions(void);

#ifdef __cplusplus
}
#endif

#endif
