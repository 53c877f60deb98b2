/* The pages that mman.c lends to the heap. */
#ifndef PNACL_PAGES_H
#define PNACL_PAGES_H

#include "port.h"

#include <sys/mman.h>

enum { PAGE_COUNT = ARGUMENTS_START / PAGE_SIZE };
enum { HEAP_PAGE = 0x40, HUGE_BLOCK_PAGE = 0x80, PAGE_OWNERS = HEAP_PAGE | HUGE_BLOCK_PAGE };

/* A page's state is 0 if it is free; otherwise its protection, its kind and its owner. */
enum { PROTECTION = PROT_READ | PROT_WRITE, KIND = 0x1c };
enum {
	PRIVATE_ZEROS = 1 << 2,
	SHARED_ZEROS = 2 << 2,
	SHARED_FILE = 3 << 2,
	PRIVATE_FILE = 4 << 2,
	CHANGED_FILE = 5 << 2, /* a private one that has been writable */
};

hidden extern unsigned char __pages[PAGE_COUNT];

/* No page is mapped, unmapped or protected between these. */
hidden void __lock_pages(void), __unlock_pages(void);

/* A page of a file may trap when it is read. */
static inline int is_anonymous(size_t page)
{
	return (__pages[page] & KIND) == PRIVATE_ZEROS || (__pages[page] & KIND) == SHARED_ZEROS;
}

/* Returns 0 for an address that is not malloc's. */
static inline int __page_owner(uintptr_t address)
{
	return address < ARGUMENTS_START ? __pages[address / PAGE_SIZE] & PAGE_OWNERS : 0;
}

/* Maps zeros, and returns their address or 0. Without an address, heap pages go as low as they
   can and a huge block as high. */
hidden uintptr_t __claim_pages(int owner, uintptr_t address, size_t size);
hidden void __release_pages(uintptr_t address, size_t size);

/* Unmaps what malloc holds and does not use, and returns whether there was any. A call that
   runs out of memory tries again after this. Null in a program without malloc. */
hidden weak int __release_free_heap(void);

static inline int made_room(void)
{
	return __release_free_heap && __release_free_heap();
}

#endif
