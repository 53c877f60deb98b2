/* The heap of -fsanitize=address and -fsanitize=leak. */
#ifndef SANITIZER_ALLOCATOR_INTERFACE_H
#define SANITIZER_ALLOCATOR_INTERFACE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether this is the start of a live block, its size, and the start of the block that holds an address. */
int __sanitizer_get_ownership(const volatile void *block);
size_t __sanitizer_get_allocated_size(const volatile void *block);
const void *__sanitizer_get_allocated_begin(const void *address);
size_t __sanitizer_get_estimated_allocated_size(size_t size);

/* The bytes in live blocks, in the heap's pages, and in the second but not the first. */
size_t __sanitizer_get_current_allocated_bytes(void);
size_t __sanitizer_get_heap_size(void);
size_t __sanitizer_get_free_bytes(void);

/* Empties the quarantine, and unmaps what it can. */
void __sanitizer_purge_allocator(void);

/* Returns 0 if five pairs are installed already. */
int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *, size_t), void (*freed)(const volatile void *));

/* A program may define these. */
void __sanitizer_malloc_hook(const volatile void *block, size_t size);
void __sanitizer_free_hook(const volatile void *block);

#ifdef __cplusplus
}
#endif

#endif
