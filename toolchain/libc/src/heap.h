/* Blocks of any size, for malloc.c. Callers hold __heap_lock. */
#ifndef PNACL_HEAP_H
#define PNACL_HEAP_H

#include "port.h"

enum {
	HEAP_ALIGNMENT = 16,
	HEAP_OVERHEAD = 8, /* before each block */
};

hidden extern volatile int __heap_lock[1];

/* Returns null if memory is short. `*dirty` becomes the number of leading bytes that may not be zero. */
hidden void *__heap_allocate(size_t size, size_t alignment, size_t *dirty);
hidden void __heap_free(void *block);
/* Returns whether the block could be given this size where it is. */
hidden int __heap_resize(void *block, size_t size);
/* Unmaps every page that lies within a free block. Returns whether there was one. */
hidden int __heap_trim(void);
/* These two need no lock. */
hidden size_t __heap_block_size(const void *block);
hidden _Noreturn void __heap_misused(void);

#endif
