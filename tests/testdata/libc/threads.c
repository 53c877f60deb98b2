#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <threads.h>

enum { THREADS = 6, ROUNDS = 3000, QUEUE = 4 };

void churn(uint64_t random, int steps);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_spinlock_t spin;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static long *queue[QUEUE];
static int queued, initialized, under_spin;
static long consumed, pair[2];
static atomic_int destroyed;
static atomic_ullong wide;
static atomic_uchar narrow;
static _Atomic struct triple { long long a, b, c; } triple;
static _Thread_local long own = 7, zeroed[100];
static _Thread_local _Alignas(256) char aligned;

static void initialize(void) { initialized++; }
static void destroy(void *value) { destroyed += value == &own; }

/* Half of the threads allocate and half free, so blocks cross between their caches. */
static void trade(int producer, long value) {
  CHECK(!pthread_mutex_lock(&mutex));
  while (queued == (producer ? QUEUE : 0)) CHECK(!pthread_cond_wait(&changed, &mutex));
  if (producer) {
    *(queue[queued++] = malloc(sizeof value + value)) = value;
  } else {
    consumed += *queue[--queued];
    free(queue[queued]);
  }
  CHECK(!pthread_cond_broadcast(&changed) && !pthread_mutex_unlock(&mutex));
}

static void *work(void *argument) {
  long id = (intptr_t)argument;
  CHECK(own == 7 && zeroed[99] == 0 && (uintptr_t)&aligned % 256 == 0);
  CHECK(!pthread_once(&once, initialize) && !pthread_setspecific(key, &own));
  own = id;
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < ROUNDS; i++) {
    trade(id % 2, i);
    wide += 0x100000001;
    narrow++;
    zeroed[99]++;
    struct triple seen = triple;
    do CHECK(seen.a == seen.b && seen.b == seen.c);
    while (!atomic_compare_exchange_weak(&triple, &seen, ((struct triple){seen.a + 1, seen.b + 1, seen.c + 1})));
    CHECK(!(i % 8 ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&rwlock) && pair[0] == pair[1]);
    if (i % 8 == 0) pair[0]++, pair[1]++;
    CHECK(!pthread_rwlock_unlock(&rwlock) && !pthread_spin_lock(&spin));
    under_spin++;
    CHECK(!pthread_spin_unlock(&spin));
  }
  errno = id;
  pthread_barrier_wait(&barrier);
  CHECK(errno == id && own == id && zeroed[99] == ROUNDS);
  churn(id, ROUNDS);
  return argument;
}

SUITE(stress) {
  pthread_t threads[THREADS];
  CHECK(!pthread_barrier_init(&barrier, 0, THREADS) && !pthread_spin_init(&spin, 0) && !pthread_key_create(&key, destroy));
  for (intptr_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], 0, work, (void *)i));
  for (intptr_t i = 0; i < THREADS; i++) {
    void *result;
    CHECK(!pthread_join(threads[i], &result) && result == (void *)i);
  }
  struct triple last = triple;
  CHECK(consumed == THREADS / 2 * (ROUNDS * (ROUNDS - 1L) / 2) && pair[0] == THREADS * ROUNDS / 8);
  CHECK(wide == 0x100000001u * THREADS * ROUNDS && narrow == THREADS * ROUNDS % 256 && last.c == THREADS * ROUNDS);
  CHECK(under_spin == THREADS * ROUNDS && initialized == 1 && destroyed == THREADS && own == 7);
}

static void *post(void *semaphore) { return (void *)(intptr_t)sem_post(semaphore); }
static void *abandon(void *robust) { return (void *)(intptr_t)pthread_mutex_lock(robust); }
static int c11_thread(void *mutex) { return mtx_trylock(mutex); }

static void *check_stack(void *argument) {
  pthread_attr_t attributes;
  char *base, name[16];
  size_t size;
  CHECK(!pthread_getattr_np(pthread_self(), &attributes) && !pthread_attr_getstack(&attributes, (void **)&base, &size));
  CHECK((uintptr_t)name - (uintptr_t)base < size && size >= 1 << 20);
  CHECK(!pthread_setname_np(pthread_self(), "worker") && !pthread_getname_np(pthread_self(), name, 16) && !strcmp(name, "worker"));
  return argument;
}

SUITE(threads) {
  static sem_t done;
  pthread_t thread;
  pthread_attr_t attributes;
  /* Their stacks together exceed the address space, so each must be freed. */
  CHECK(!sem_init(&done, 0, 0) && !pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 32 << 20));
  CHECK(!pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED));
  for (int i = 0; i < 40; i++) {
    for (int tries = 0; pthread_create(&thread, &attributes, post, &done); tries++) CHECK(tries < 1000 && !usleep(10000));
    CHECK(!sem_wait(&done));
  }
  CHECK(!check_stack(0) && !pthread_create(&thread, 0, check_stack, 0) && !pthread_join(thread, 0));

  struct timespec soon;
  CHECK(!clock_gettime(CLOCK_REALTIME, &soon) && !pthread_mutex_lock(&mutex));
  soon.tv_nsec += soon.tv_nsec < 990000000 ? 10000000 : 0;
  CHECK(pthread_cond_timedwait(&changed, &mutex, &soon) == ETIMEDOUT && !pthread_mutex_unlock(&mutex));
  FAILS(sem_timedwait(&done, &soon), ETIMEDOUT);

  pthread_mutex_t robust;
  pthread_mutexattr_t kind;
  CHECK(!pthread_mutexattr_init(&kind) && !pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST));
  CHECK(!pthread_mutex_init(&robust, &kind) && !pthread_create(&thread, 0, abandon, &robust) && !pthread_join(thread, 0));
  CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && !pthread_mutex_consistent(&robust) && !pthread_mutex_unlock(&robust));

  thrd_t c11;
  mtx_t held;
  int result;
  CHECK(mtx_init(&held, mtx_recursive) == thrd_success && !mtx_lock(&held) && !mtx_lock(&held));
  CHECK(!thrd_create(&c11, c11_thread, &held) && !thrd_join(c11, &result) && result == thrd_busy);
}

static void *outlive(void *main_thread) {
  CHECK(!pthread_join(*(pthread_t *)main_thread, 0));
  puts("outlived main");
  return 0;
}

SUITE(main_exits_first) {
  static pthread_t self, other;
  self = pthread_self();
  CHECK(!pthread_create(&other, 0, outlive, &self));
  pthread_exit(0);
}

static void *dive(void *above) {
  volatile char frame[100000];
  frame[0] = above != 0;
  return frame[0] ? (char *)dive((void *)frame) + frame[1] : 0;
}

SUITE(thread_overflow) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, 0, dive, &thread) && !pthread_join(thread, 0));
}
