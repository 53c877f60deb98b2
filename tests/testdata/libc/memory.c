#include "check.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#if defined(__arm__) && defined(__GLIBC__)
#define MALLOC_ALIGNMENT 8
#else
#define MALLOC_ALIGNMENT 16
#endif

#define RW (PROT_READ | PROT_WRITE)
#define ZEROS (MAP_PRIVATE | MAP_ANONYMOUS)

static int is_filled(const unsigned char *block, size_t size, unsigned char byte) {
  return !size || (block[0] == byte && !memcmp(block, block + 1, size - 1));
}

/* Blocks that overlapped, or a realloc that lost bytes, would spoil a block's filling. */
void churn(uint64_t random, int steps) {
  enum { SLOTS = 500 };
  struct {
    unsigned char *block;
    size_t size;
  } slots[SLOTS] = {0};
  while (steps--) {
    unsigned i = next_random(&random) % SLOTS, kind = next_random(&random) % 16;
    size_t old = slots[i].size, size = 1 + next_random(&random) % (1u << next_random(&random) % (steps % 16 ? 13 : 19));
    size_t alignment = (size_t)16 << next_random(&random) % 13;
    void *block = slots[i].block;
    CHECK(is_filled(block, old, i));
    if (kind < 5) {
      block = realloc(block, size);
      CHECK(block && is_filled(block, old < size ? old : size, i));
    } else {
      free(block);
      if (kind == 5) CHECK(!posix_memalign(&block, alignment, size) && (uintptr_t)block % alignment == 0);
      else if (kind < 9) CHECK((block = calloc(size, 1)) && is_filled(block, size, 0));
      else block = malloc(size);
    }
    CHECK(block && (uintptr_t)block % MALLOC_ALIGNMENT == 0 && malloc_usable_size(block) >= size);
    slots[i].block = memset(block, i, slots[i].size = malloc_usable_size(block));
  }
  for (int i = 0; i < SLOTS; i++) free(slots[i].block);
}

SUITE(malloc) {
  churn(1, 30000);
  for (size_t size = 0; size < 2200; size++) {
    void *block = malloc(size);
    CHECK(block && malloc_usable_size(block) >= size && malloc_usable_size(block) <= size + size / 4 + 64);
    free(block);
  }
  volatile size_t huge = SIZE_MAX;
  errno = 0;
  CHECK(!malloc(huge) && errno == ENOMEM && !malloc(huge - 20) && !calloc(huge / 2 + 2, 2));
  char *block = strdup("kept");
  CHECK(!realloc(block, huge - 20));
  for (size_t size = 1 << 20; size <= 64 << 20; size *= 4) CHECK((block = realloc(block, size)) && (block[size - 1] = 1));
  CHECK((block = realloc(block, 40 << 20)) && (block = realloc(block, 5)) && !strcmp(block, "kept"));
  free(block);
  CHECK(posix_memalign((void **)&block, 24, 8) == EINVAL);
}

SUITE(mmap) {
  size_t page = sysconf(_SC_PAGESIZE);
  char *area = mmap(0, 4 * page, RW, ZEROS, -1, 0), byte;
  CHECK(area != MAP_FAILED && (uintptr_t)area % page == 0 && is_filled((void *)area, 4 * page, 0));
  memset(area, 1, 4 * page);
  CHECK(!munmap(area + page, page) && area[0] == 1 && area[2 * page] == 1);
  FAILS(mprotect(area, 2 * page, RW), ENOMEM);
  FAILS(munmap(area + 1, page), EINVAL);
  CHECK(mmap(area + page, 1, RW, ZEROS, -1, 0) == area + page && area[page] == 0);
  CHECK(mmap(area, page, RW, ZEROS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED && errno == EEXIST);
  CHECK(mmap(area, page, RW, ZEROS | MAP_FIXED, -1, 0) == area && area[0] == 0);
  CHECK(!madvise(area + 2 * page, page, MADV_DONTNEED) && area[2 * page] == 0 && area[3 * page] == 1);
  CHECK(mmap(0, 0, RW, ZEROS, -1, 0) == MAP_FAILED && errno == EINVAL);
  CHECK(mmap(0, SIZE_MAX, RW, ZEROS, -1, 0) == MAP_FAILED && errno == ENOMEM);
  CHECK(mmap(0, page, RW, MAP_SHARED, 99, 0) == MAP_FAILED && errno == EBADF);
  CHECK(!munmap(area, 4 * page));

  int fd = open("mapped", O_RDWR | O_CREAT | O_TRUNC, 0600);
  CHECK(fd >= 0 && !ftruncate(fd, 3 * page) && pwrite(fd, "file", 4, page) == 4);
  char *shared = mmap(0, 3 * page, RW, MAP_SHARED, fd, 0), *private = mmap(0, 4, RW, MAP_PRIVATE, fd, page);
  CHECK(shared != MAP_FAILED && private != MAP_FAILED && !strcmp(private, "file"));
  private[0] = 'p';
  CHECK(shared[page] == 'f' && !munmap(shared, page));
  shared[2 * page] = 's';
  CHECK(!msync(shared + page, 2 * page, MS_SYNC) && pread(fd, &byte, 1, 2 * page) == 1 && byte == 's');
  CHECK(pwrite(fd, "w", 1, page) == 1 && shared[page] == 'w' && private[0] == 'p');
  CHECK(!munmap(shared + page, 2 * page) && !munmap(private, 4) && !close(fd) && !unlink("mapped"));
}

SUITE(advice) {
  size_t page = sysconf(_SC_PAGESIZE);
  char *shared = mmap(0, page, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0), *zeros = mmap(0, page, RW, ZEROS, -1, 0);
  *shared = *zeros = 1;
  CHECK(!madvise(shared, page, MADV_DONTNEED) && *shared == 1);
  CHECK(!madvise(shared, page, MADV_REMOVE) && *shared == 0);
  FAILS(madvise(shared, page, MADV_FREE), EINVAL);
  FAILS(madvise(zeros, page, MADV_REMOVE), EINVAL);
  FAILS(madvise(zeros, page, 77), EINVAL);
  CHECK(!madvise(zeros, page, MADV_WILLNEED) && !madvise(zeros, page, MADV_DONTDUMP) && *zeros == 1);
  CHECK(!madvise(zeros, page, MADV_FREE));

  int fd = open("advised", O_RDWR | O_CREAT | O_TRUNC, 0600);
  CHECK(write(fd, "file", 4) == 4);
  char *private = mmap(0, 4, PROT_READ, MAP_PRIVATE, fd, 0);
  CHECK(!madvise(private, page, MADV_DONTNEED) && *private == 'f' && !mprotect(private, page, RW));
  *private = 'p';
  CHECK(madvise(private, page, MADV_DONTNEED) ? errno == EINVAL : *private == 'f');
  CHECK(mmap(0, 4, RW, MAP_SHARED_VALIDATE | 0x800000, fd, 0) == MAP_FAILED && errno == EOPNOTSUPP);
#ifdef __pnacl__
  CHECK(mmap(0, page, RW, ZEROS | MAP_LOCKED, -1, 0) == MAP_FAILED && errno == EPERM);
#endif
  CHECK(!munmap(private, 4) && !munmap(shared, page) && !munmap(zeros, page) && !close(fd) && !unlink("advised"));
}

#ifdef __pnacl__
void check_sort(unsigned char *elements, size_t count, size_t size);

static void *nothing(void *argument) { return argument; }

/* Returns how much it got, with the blocks in a list. */
static size_t exhaust(void **list, size_t size) {
  size_t total = 0;
  for (; size >= sizeof list; size /= 2)
    for (void **block; (block = malloc(size)); total += size) {
      *block = *list;
      *list = block;
    }
  CHECK(errno == ENOMEM);
  return total;
}

SUITE(exhaustion) {
  static unsigned char elements[1000 * 5];
  for (size_t size = 1 << 20; size <= 100 << 20; size *= 100) {
    void *list = 0;
    pthread_t thread;
    CHECK(exhaust(&list, size) > 990 << 20);
    CHECK(mmap(0, 1, RW, ZEROS, -1, 0) == MAP_FAILED && errno == ENOMEM);
    CHECK(pthread_create(&thread, 0, nothing, 0) == EAGAIN && !fopen("absent", "w+x") && errno == ENOMEM);
    CHECK(!unlink("absent"));
    check_sort(elements, 1000, 5);
    for (void *next; list; list = next) next = *(void **)list, free(list);
    /* All of it is usable again, in one piece. */
    CHECK((list = calloc(900, 1 << 20)));
    free(list);
    CHECK((list = mmap(0, 900 << 20, RW, ZEROS, -1, 0)) != MAP_FAILED && !munmap(list, 900 << 20));
  }
}

/* Only a few freed blocks may stay in the thread's cache, or they would pin their slabs. */
SUITE(reuse) {
  void *list = 0, *first = malloc(100000);
  for (int i = 0; i < 500000; i++) {
    void **block = malloc(48);
    *block = list;
    list = block;
  }
  for (void *next; list; list = next) next = *(void **)list, free(list);
  list = malloc(20 << 20);
  CHECK(list && (uintptr_t)list < (uintptr_t)first + (4 << 20));
  free(list);
  free(first);
}

static void *print_thread(void *label) {
  static _Thread_local int own;
  int local;
  printf("%s: stack %p, TLS %p, heap %p\n", (char *)label, (void *)&local, (void *)&own, malloc(1));
  return 0;
}

SUITE(addresses) {
  pthread_t thread;
  printf("data %p, function %p, mapping %p\n", (void *)&stdout, (void *)print_thread, mmap(0, 1, RW, ZEROS, -1, 0));
  printf("large %p, huge %p\n", malloc(100000), malloc(50 << 20));
  print_thread("main");
  CHECK(!pthread_create(&thread, 0, print_thread, "thread") && !pthread_join(thread, 0));
}

SUITE(touch_unmapped) {
  volatile char *area = mmap(0, 2 * 65536, RW, ZEROS, -1, 0);
  CHECK(!munmap((char *)area + 65536, 65536));
  area[65535] = 1;
  puts("first page kept");
  fflush(stdout);
  area[65536] = 1;
}
#endif
