/* Two processes meet in a mapped file. The first argument is the role: init, first, second, holder or heir. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROUNDS = 50, PAGE = 65536 };
enum { PLAIN, RECURSIVE, CHECKED, ROBUST, ALSO_ROBUST, MUTEXES };

static struct {
  sem_t turns[2];
  pthread_mutex_t mutexes[MUTEXES];
  pthread_cond_t changed;
  pthread_rwlock_t rwlock;
  pthread_barrier_t barrier;
  volatile int turn, count;
} *shared;
static int me;

#define OK(call) assert((call) == 0)

static void init(void) {
  pthread_mutexattr_t mutex;
  pthread_condattr_t cond;
  pthread_rwlockattr_t rwlock;
  pthread_barrierattr_t barrier;
  OK(sem_init(&shared->turns[0], 1, 0) | sem_init(&shared->turns[1], 1, 0));
  for (int i = 0; i < MUTEXES; i++) {
    OK(pthread_mutexattr_init(&mutex) || pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED));
    if (i == RECURSIVE || i == CHECKED)
      OK(pthread_mutexattr_settype(&mutex, i == CHECKED ? PTHREAD_MUTEX_ERRORCHECK : PTHREAD_MUTEX_RECURSIVE));
    if (i >= ROBUST) OK(pthread_mutexattr_setrobust(&mutex, PTHREAD_MUTEX_ROBUST));
    OK(pthread_mutex_init(&shared->mutexes[i], &mutex));
  }
  OK(pthread_condattr_init(&cond) || pthread_condattr_setpshared(&cond, 1) || pthread_cond_init(&shared->changed, &cond));
  OK(pthread_rwlockattr_init(&rwlock) || pthread_rwlockattr_setpshared(&rwlock, 1) || pthread_rwlock_init(&shared->rwlock, &rwlock));
  OK(pthread_barrierattr_init(&barrier) || pthread_barrierattr_setpshared(&barrier, 1) || pthread_barrier_init(&shared->barrier, &barrier, 2));
}

static void meet(void) { assert(pthread_barrier_wait(&shared->barrier) <= 0); }

static void count_slowly(void) {
  int before = shared->count;
  usleep(100);
  shared->count = before + 1;
}

/* The same thread of each process runs this, so their IDs must not be alike. */
static void *take_turns(void *unused) {
  for (int i = 0; i < ROUNDS; i++) {
    if (me) OK(sem_wait(&shared->turns[me]));
    OK(sem_post(&shared->turns[!me]));
    if (!me) OK(sem_wait(&shared->turns[me]));
  }
  for (pthread_mutex_t *mutex = shared->mutexes; mutex <= shared->mutexes + ROBUST; mutex++) {
    if (me) OK(pthread_mutex_lock(mutex));
    meet();
    if (!me) assert(pthread_mutex_trylock(mutex) == EBUSY && (mutex == shared->mutexes || pthread_mutex_unlock(mutex) == EPERM));
    meet();
    if (me) OK(pthread_mutex_unlock(mutex));
    for (int i = 0; i < ROUNDS; i++) {
      OK(pthread_mutex_lock(mutex));
      while (shared->turn != me) OK(pthread_cond_wait(&shared->changed, mutex));
      count_slowly();
      shared->turn = !me;
      OK(pthread_cond_broadcast(&shared->changed) | pthread_mutex_unlock(mutex));
    }
    meet();
  }
  for (int i = 0; i < ROUNDS; i++) {
    OK(pthread_rwlock_wrlock(&shared->rwlock));
    count_slowly();
    OK(pthread_rwlock_unlock(&shared->rwlock) || pthread_rwlock_rdlock(&shared->rwlock) || pthread_rwlock_unlock(&shared->rwlock));
  }
  meet();
  return unused;
}

int main(int argc, char **argv) {
  int fd = open("shared", O_RDWR | O_CREAT, 0600);
  assert(argc == 2 && !ftruncate(fd, PAGE));
  shared = mmap(0, PAGE, PROT_READ, MAP_SHARED, fd, 0);
  OK(mprotect(shared, PAGE, PROT_READ | PROT_WRITE));
  if (!strcmp(argv[1], "init")) return init(), 0;
  pthread_mutex_t *robust = &shared->mutexes[ROBUST];
  if (!strcmp(argv[1], "holder")) {
    OK(pthread_mutex_lock(robust) | pthread_mutex_lock(robust + 1));
    meet(), meet(), usleep(50000);
    _exit(0);
  }
  if (!strcmp(argv[1], "heir")) {
    meet();
    assert(pthread_mutex_trylock(robust) == EBUSY);
    meet();
    assert(pthread_mutex_lock(robust) == EOWNERDEAD && pthread_mutex_lock(robust + 1) == EOWNERDEAD);
    OK(pthread_mutex_consistent(robust) || pthread_mutex_unlock(robust) || pthread_mutex_lock(robust));
    return puts("recovered"), 0;
  }
  pthread_t thread;
  me = !strcmp(argv[1], "second");
  take_turns(0);
  OK(pthread_create(&thread, 0, take_turns, 0) || pthread_join(thread, 0));
  if (me) printf("counted %d\n", shared->count);
}
