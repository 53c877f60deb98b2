/* What happens to freed memory, and to frees that are wrong. */
#include "check.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#ifdef __pnacl__
#define RW (PROT_READ | PROT_WRITE)
#define ZEROS (MAP_PRIVATE | MAP_ANONYMOUS)
#define MIB (1 << 20)

/* A mapping that finds no room makes the heap give up its free pages. */
static void trim_heap(void) { CHECK(mmap(0, 1024 * MIB, RW, ZEROS, -1, 0) == MAP_FAILED); }

static void *nothing(void *argument) { return argument; }

/* Fills the memory with blocks, and frees all but the newest. */
static void *peak(size_t size, size_t *total) {
  void **list = 0;
  *total = 0;
  for (void **block; (block = malloc(size)); list = block, *total += size) *block = list;
  for (void **block = *list, **next; block; block = next) next = *block, free(block);
  return list;
}

/* To be run under a memory limit. Later rounds find a heap that keeps what is freed. */
SUITE(peaks) {
  static const size_t sizes[] = {24, 1000, 5000, 300000};
  for (int round = 0; round < 16; round++) {
    size_t total;
    void *kept = peak(sizes[round % 4], &total), *area;
    pthread_t thread;
    CHECK(total > 15 * MIB);
    switch ((round + round / 4) % 4) {
    case 0:
      CHECK((area = mmap(0, total - MIB, RW, ZEROS, -1, 0)) != MAP_FAILED && !munmap(area, total - MIB));
      break;
    case 1:
      CHECK((area = mmap(0, total - MIB, PROT_NONE, ZEROS, -1, 0)) != MAP_FAILED);
      CHECK(!mprotect(area, total - MIB, RW) && !munmap(area, total - MIB));
      break;
    case 2:
      CHECK((area = malloc(total - MIB)));
      free(area);
      break;
    case 3:
      CHECK(!pthread_create(&thread, 0, nothing, 0) && !pthread_join(thread, 0));
    }
    free(kept);
  }
}

/* Without a limit, it is addresses that run out. */
SUITE(peak_addresses) {
  size_t total;
  void *kept = peak(200000, &total), *area = mmap(0, 900 * MIB, RW, ZEROS, -1, 0);
  CHECK(area != MAP_FAILED && !munmap(area, 900 * MIB));
  free(kept);
}

/* The system gets memory back without being short of it. */
SUITE(peak_returned) {
  static char *blocks[40000];
  int mapped = 0;
  for (int i = 0; i < 40000; i++) CHECK((blocks[i] = malloc(1000)));
  for (int i = 0; i < 39999; i++) free(blocks[i]);
  for (int i = 0; i < 40000; i++) mapped += !madvise((void *)((uintptr_t)blocks[i] & -65536), 1, MADV_NORMAL);
  CHECK(mapped > 0 && mapped < 5000);
  free(blocks[39999]);
}

/* Blocks and mappings take each other's pages. Sizes near whole pages leave the smallest remnants. */
SUITE(holes) {
  enum { SLOTS = 40 };
  struct {
    unsigned char *block;
    size_t size;
  } slots[SLOTS] = {0};
  uint64_t random = 2;
  for (int step = 0; step < 3000; step++) {
    unsigned i = next_random(&random) % SLOTS, kind = next_random(&random) % 8, is_mapping = i < 4;
    size_t old = slots[i].size, size = (1 + next_random(&random) % 6) * 32768 + next_random(&random) % 9 * 16 - 72;
    unsigned char *block = slots[i].block;
    CHECK(!old || (block[0] == i + 1 && !memcmp(block, block + 1, old - 1)));
    if (is_mapping) {
      CHECK(!block || !munmap(block, old));
      CHECK((block = mmap(slots[SLOTS - 1 - i].block + 65536, size, RW, ZEROS, -1, 0)) != MAP_FAILED);
    } else if (kind < 2) {
      CHECK((block = realloc(block, size)) && (!old || block[(old < size ? old : size) - 1] == i + 1));
    } else {
      free(block);
      if (kind < 5) trim_heap();
      if (kind % 3 == 0) CHECK((block = aligned_alloc(65536, size)));
      else CHECK((block = calloc(size, 1)) && !block[0] && !memcmp(block, block + 1, size - 1));
    }
    slots[i].block = memset(block, i + 1, slots[i].size = size);
  }
}

static void *free_it(void *block) { return free(block), NULL; }

static void free_in_thread(void *block) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, 0, free_it, block) && !pthread_join(thread, 0));
}

/* BAD_FREE names the mistake and the size of the block. */
SUITE(bad_free) {
  static char *others[5000];
  char how[20];
  size_t size;
  CHECK(sscanf(getenv("BAD_FREE"), "%19s %zu", how, &size) == 2);
  int count = size < 5000 ? 5000 : 3;
  for (int i = 0; i < count; i++) CHECK((others[i] = malloc(size)));
  char *volatile a = others[count / 2], *b = others[count / 2 - 1];
  if (!strcmp(how, "between")) free(a), free(b);
  if (!strcmp(how, "overwritten")) free(a), memset(a, 0, 16);
  if (!strcmp(how, "thread")) free_in_thread(a);
  if (!strcmp(how, "moved")) CHECK(realloc(a, 3 * size + 5000) != a);
  if (!strcmp(how, "trimmed")) {
    for (int i = 0; i < count; i++) free(others[i]);
    trim_heap();
  }
  if (!strcmp(how, "inside")) a = (char *)memset(a, 3, 32) + 16;
  if (!strcmp(how, "odd")) a += 1;
  if (!strcmp(how, "static")) a = (char *)others;
  if (!strcmp(how, "stack")) a = how;
  if (!strcmp(how, "mapped")) a = mmap(0, size, RW, ZEROS, -1, 0);
  if (!strcmp(how, "realloc")) {
    free(a), free(b);
    fputs("reached\n", stderr);
    CHECK(realloc(a, size) && !"stopped");
  }
  fputs("reached\n", stderr);
  free(a);
}
#endif
